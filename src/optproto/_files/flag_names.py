"""Which field a flag names, and which flag a field has."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from optproto._base.wording import closest, fold
from optproto._model import BoolKind, Choice, Field, Schema, StepError, next_step

Fields = tuple[Field, ...]
_Names = Sequence[Field | Choice]
# Past this many, a type that occurs in several places is listed in the first alone.
_MOST_ROWS = 500
# In front of the path, as argparse has it, or of its last name, as tyro has it.
_NEGATION = re.compile(r"(?<=^--)no[-_]|(?<=\.)no[-_](?=[^.]*$)")


class Target(NamedTuple):
    """What a flag sets."""

    path: str
    # The value that the flag gives when it stands alone. None if it needs one.
    switch: str | None = None


def path_of(fields: _Names) -> str:
    return ".".join(field.name for field in fields)


def flag_of(fields: _Names) -> str:
    return "--" + path_of(fields).replace("_", "-")


def negated(flag: str) -> str:
    return "--no-" + flag.removeprefix("--")


class FlagNames:
    """Flags are looked up as they are typed: a large schema has too many to list at each start."""

    def __init__(self, schema: Schema, taken: Iterable[str]) -> None:
        self.schema = schema
        self._taken = {fold(flag): flag for flag in taken if flag.startswith("--")}

    def find(self, flag: str) -> Target | None:
        """None if the flag names no field, or is the program's own in some spelling."""
        if not flag.startswith("--") or fold(flag) in self._taken:
            return None
        fields, typed, rest = self._follow(flag)
        holder = fields[-1].schema if fields and fields[-1].takes_function else None
        if (holder := holder if fields else self.schema) and holder.find_choice(rest[1:]):
            return Target(typed + rest if fields else rest[1:])
        if fields and not rest:
            return Target(typed, "true" if _is_bool(fields[-1]) else None)
        if fields and _has_parts(fields[-1], rest):
            return Target(typed + rest)
        positive, is_negated = _NEGATION.subn("", flag, 1)
        target = self.find(positive) if is_negated else None
        return Target(target.path, "false") if target and target.switch == "true" else None

    def _follow(self, flag: str) -> tuple[list[Field], str, str]:
        """The fields that the flag starts with, their path as it was spelt, and what is left."""
        fields: list[Field] = []
        names: list[str] = []
        schema, rest = self.schema, "." + flag.removeprefix("--")
        while True:
            try:
                step = next_step(schema, None, rest)
            except StepError:
                break
            if step.role == "choice":
                break
            fields.append(field := step.value)
            names.append(step.name.replace("-", "_"))
            rest = step.rest
            if not (rest and field.takes_function):
                break
            schema = field.schema
        return fields, ".".join(names), rest

    def meant_by(self, flag: str) -> str | None:
        """The flag that an unknown one is most likely a misspelling of."""
        with_dash = re.sub(r"(?<=^--)no|(?<=\.)no(?=[^.]*$)", "no-", flag, count=1)
        if with_dash != flag and self.find(with_dash):
            return with_dash
        positive, is_negated = _NEGATION.subn("", flag, 1)
        if is_negated and (meant := self._closest(positive)) and self.find(negated(meant)):
            return negated(meant)
        return self._closest(flag)

    def _closest(self, flag: str) -> str | None:
        """People also leave out the start of a path, as in --lr for --optimizer.adam.lr."""
        above, _, rest = self._follow(flag)
        choice, _, inner = rest.removeprefix(".").partition(".")
        holder = above[-1].schema if above else self.schema
        if inner and holder and holder.find_choice(choice):  # A path leaves a oneof's name out.
            rest = inner
        known = {own: own for own in self._taken.values()}
        for start in (tuple(above), ()):
            schema = start[-1].schema if start else self.schema
            paths: list[Any] = [row.fields for row in rows_of(schema)] if schema else []
            paths += [(*path[:-1], path[-1].choice) for path in paths if path[-1].choice]
            named = [(path, path) for path in paths] + [(path[-1:], path) for path in paths]
            for typed, path in named:
                if self.find(whole := flag_of((*start, *path))):
                    known.setdefault(flag_of(typed), whole)
        return known.get(closest(rest.removeprefix(".") or flag, known) or "")


class Row(NamedTuple):
    """One field, at one place in a schema."""

    # The fields from the top down to this one, and the message that has it.
    fields: Fields
    owner: Schema
    # For a message whose own fields are not listed under it: where they are.
    listed_at: Fields | None

    @property
    def opens(self) -> Schema | None:
        """The message whose fields come next."""
        field = self.fields[-1]
        has_fields = field.takes_function and field.schema and field.schema.fields
        return field.schema if has_fields and self.listed_at is None else None


def rows_of(top: Schema) -> list[Row]:
    """Every field that has a flag, as far as the first recursion."""
    rows = [*islice(_rows(top, (), {top: ()}, repeats=True), _MOST_ROWS + 1)]
    return rows if len(rows) <= _MOST_ROWS else [*_rows(top, (), {top: ()}, repeats=False)]


def _rows(
    schema: Schema, above: Fields, listed: dict[Schema, Fields], repeats: bool
) -> Iterator[Row]:
    for field in schema.fields.values():
        listed_at = listed.get(field.schema) if field.schema and field.takes_function else None
        yield (row := Row((*above, field), schema, listed_at))
        if inner := row.opens:
            listed[inner] = row.fields
            yield from _rows(inner, row.fields, listed, repeats)
            if repeats:
                del listed[inner]


def _is_bool(field: Field) -> bool:
    return not field.is_container and isinstance(field.kind.scalar, BoolKind)


def _has_parts(field: Field, rest: str) -> bool:
    """Whether the path may go on, to an item or a key. The reader judges the rest."""
    return not (field.is_scalar or field.takes_function) and rest.startswith((".", "[", "+", "-"))
