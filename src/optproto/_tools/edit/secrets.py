"""A file's text with its secrets masked, line for line, so that a diff can show it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from optproto._base.wording import SECRET, closest, fold
from optproto._files.formats.table import Parsed
from optproto._model import AnyKind, Schema
from optproto._syntax.nodes import Items, Node, Pairs, value_span
from optproto._tools.edit.splices import Splice, merged, spliced
from optproto._tools.edit.targets import KeyTarget, repeated_keys, type_name_in

# A name that is given a value: `a: b`, `a = b`, `a { b }`, `a.b: c` or TOML's `[a]`.
_ASSIGNED = re.compile(r"""(?<![\w-])[\w-]+(?=(?:[.\[]\S[^\n:=]{0,200})?[+"' \t]*[:={<\]])""")
_COMMENT = re.compile(r"#(.*)")
_COMMENTS = re.compile(r"#.*(?:\n[ \t]*#.*)*")
_COMMENT_BESIDE = re.compile(r"[ \t,;]*#.*")
_COMMENTS_AFTER = re.compile(r"[ \t\r,;\]]*(?:#.*)?(?:\n[ \t]*#.*)*")
# Of each line, what stays (the end of a key, or the indentation) and what goes.
_LINE = re.compile(r"""(?m)(\A(?:\.|["'\]]?[ \t]*[:=]|\]+)?[ \t]*|^[ \t#]*)(.*[^\r\n])?""")
# A shorter value may equal a secret by chance, and a shorter name may be part of any other.
_TELLING_LENGTH = 6


def masked_texts(files: Sequence[Parsed], format: str, *schemas: Schema) -> list[str]:
    """For versions of one file and of its schema. What is a secret in any is masked in all."""
    found = [_Secrets(file, format, schemas) for file in files]
    values = {value for each in found for value in each.values()}
    return [each.masked(values) for each in found]


class _Secrets:
    """The schema says which keys are secrets. For any other key, and in comments, names do."""

    def __init__(self, file: Parsed, format: str, schemas: Sequence[Schema]) -> None:
        assert file.tree
        self._text = file.source.text
        self._names = {name for schema in schemas for name in schema.secret_keys or ()}
        self._resembles = cache(self._resembles_a_secret)
        self._spans: list[Splice] = []
        # The keys and strings outside secrets, and those in them. An alias repeats its anchor's.
        self._others: list[Node] = []
        self._secrets: list[Any] = []
        self._repeats = repeated_keys(tree := file.tree())
        for schema in schemas:
            self._search(tree, KeyTarget(format, schema))
        blanks = sorted({Splice(x.start, x.end, "_" * (x.end - x.start)) for x in self._others})
        for comments in _COMMENTS.finditer(spliced(self._text, blanks)):
            self._hide_assigned(*comments.span())

    def values(self) -> set[object]:
        uses = Counter(each.start for each in (*self._others, *self._secrets))
        return {x for x in self._secrets if len(x) >= _TELLING_LENGTH or uses[x.start] > 1}

    def masked(self, values: set[object]) -> str:
        copies = (Splice(each.start, each.end) for each in self._others if each in values)
        masks = []
        for start, end, _ in merged([*self._spans, *copies]):
            mask = _LINE.sub(lambda line: line[1] + SECRET * bool(line[2]), self._text[start:end])
            masks.append(Splice(start, end, mask))
        return spliced(self._text, masks)

    def _search(self, node: Any, target: KeyTarget | None) -> None:
        if isinstance(node, Items):
            for item in node:
                self._search(item, target)
        elif isinstance(node, Pairs):
            type_name = type_name_in(node)
            is_packed = target and isinstance(target.kind, AnyKind) and not type_name
            for key, value in node.pairs:
                self._search(key, None)
                if inner := target and target.under(key, type_name):
                    choice = inner.choice  # A member's value may have been given for its name.
                    is_mixed_up = choice and choice.has_secret and value not in [*choice.members]
                    is_secret = inner.is_secret or bool(is_mixed_up)
                else:  # The bytes of an `Any` may hold one.
                    is_secret = any(map(self._resembles, re.findall(r"[\w-]+", key)))
                    is_secret |= bool(is_packed) and key == "value"
                self._hide(key, value) if is_secret else self._search(value, inner)
        elif isinstance(node, Node):
            self._others.append(node)
            self._hide_assigned(node.start, node.end)

    def _resembles_a_secret(self, word: str) -> bool:
        long_names = (name for name in self._names if len(name) >= _TELLING_LENGTH)
        return any(name in fold(word) for name in long_names) or bool(closest(word, self._names))

    def _hide_assigned(self, start: int, end: int) -> None:
        """All that follows a secret's name there."""
        names = _ASSIGNED.finditer(self._text, start, end)
        if name := next((each for each in names if self._resembles(each[0])), None):
            self._spans.append(Splice(name.end(), end))

    def _hide(self, key: Any, value: object, *, is_inside: bool = False) -> None:
        """An entry's value, and the comments that may hold an earlier one. Inside a secret, keys
        are part of it.
        """
        span = value_span((key, value))
        assert span
        self._spans += (
            Splice(x.start, x.end) for x in self._repeats.get(key.start, ()) if is_inside
        )
        if value is not None or is_inside:
            self._spans.append(Splice(key.start if is_inside else key.end, max(key.end, span.end)))
        if "." in key:  # It may go on into the secret.
            self._hide_assigned(key.start, span.end)
        is_one_value = isinstance(value, (str, bytes, int)) and not is_inside
        if after := (_COMMENT_BESIDE if is_one_value else _COMMENTS_AFTER).match(
            self._text, span.end
        ):
            self._spans += (
                Splice(*x.span(1)) for x in _COMMENT.finditer(self._text, *after.span())
            )
        self._hide_parts(value)

    def _hide_parts(self, node: Any) -> None:
        """They lie elsewhere if the value is an alias, or a table of TOML."""
        if isinstance(node, Pairs):
            for key, value in node.pairs:
                self._hide(key, value, is_inside=True)
        elif isinstance(node, list):
            for item in node:
                self._hide_parts(item)
        elif isinstance(node, Node):
            self._secrets.append(node)
            self._spans.append(Splice(node.start, node.end))
