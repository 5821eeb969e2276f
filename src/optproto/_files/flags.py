"""A program's whole command line: a flag for each field, over its files and variables."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NoReturn

from google.protobuf.message import Message

from optproto._base.errors import OptionsError, Problem
from optproto._base.paths import is_within
from optproto._base.wording import SECRET, fold, show
from optproto._classes.options import Options
from optproto._classes.type_names import resolve_type
from optproto._files.assignments import FLAG, Flagged
from optproto._files.flag_help import add_sections, literal
from optproto._files.flag_names import FlagNames
from optproto._files.formats.table import Parsed
from optproto._files.reading import Input, Named, analyse, file_inputs, parse
from optproto._files.saving import dumps
from optproto._inspect.describe import comment_of
from optproto._model import Schema

# A flag, and the value after its `=`. A selector such as [name=x] belongs to the flag.
_WORD = re.compile(r"((?:\[[^\]]*\]|[^=])*)(?:=(.*))?", re.DOTALL)
_ONE_WORD = "a list is one word, as in '[a, b]', and a bool is true or false"
_SWITCH_VALUES = ("true", "false", "null")
# argparse's own pattern leaves out -1e-3, -5s and -inf.
_NEGATIVE = re.compile(r"-\.?(\d|inf(inity)?$)", re.IGNORECASE)

# Of the program's parser, where `parents` does not carry them over. A subclass may have overridden
# the methods.
_SETTINGS = ("color", "suggest_on_error", "exit")


def parse_args(
    type: type[Named] | type[Message] | str,
    args: Sequence[str] | None = None,
    *,
    files: Iterable[str | os.PathLike[str]] = (),
    env_prefix: str | None = None,
    parser: argparse.ArgumentParser | None = None,
    namespace: object = None,
    allow: Iterable[str] = (),
) -> Named:
    """The validated options that the command line gives, with a flag for each field.

    `files` come first, then each `--config FILE`, the variables that start with `env_prefix`, and
    last the flags and each `--set`, as typed. If the first `--config` is a whole value, such as a
    saved run, `files` are left out. The flags of `parser` are the program's own, and land in
    `namespace`. Prints every problem and exits with status 2, as argparse does, or with
    `exit_on_error=False` raises `argparse.ArgumentError`.
    """
    if isinstance(args, str) or isinstance(files, (str, os.PathLike)):
        raise TypeError("args and files: expected a list")
    cls, names = resolve_type(type), [*map(os.fsdecode, files)]
    line = _CommandLine(cls._schema, parser, _order_of_layers(names, env_prefix))
    line.read(sys.argv[1:] if args is None else args, namespace)
    try:
        inputs = _stack(names, line.files, cls)
        options = analyse(
            inputs, cls, env_prefix=env_prefix, assignments=line.assignments, allow=allow
        ).result()
        if line.prints_config:
            print(dumps(options, "yaml", redact=True), end="")
            line.exit()
    except OptionsError as error:
        line.refuse(error.problems)
    return options  # type: ignore[return-value]


def _stack(files: list[str], configs: list[str], cls: type[Options]) -> Sequence[Input | Parsed]:
    """A whole value, such as a saved run, takes the place of the program's own files."""
    own, given = file_inputs(files, None), file_inputs(configs, None)
    if not (own and given):
        return own + given
    first = parse(given[0], cls)
    return [*([] if first.is_whole else own), first, *given[1:]]


def _order_of_layers(files: Sequence[str], env_prefix: str | None) -> str:
    variables = [f"variables such as {env_prefix}SECTION__FIELD"] if env_prefix else []
    layers = ", ".join(["the defaults below", *files, "each --config", *variables])
    return (
        f"Values come from {layers}, and then the flags; a later one wins. "
        "A list or a mapping is one word, as in '[a, b]', and null resets a field."
    )


class _Call(argparse.Action):
    """Gives the flag's values to the function in `const`, and leaves the namespace alone."""

    def __call__(self, parser: object, namespace: object, values: Any, flag: object = None) -> None:
        self.const(*([] if self.nargs == 0 else [values]))


class _CommandLine(argparse.ArgumentParser):
    """A new parser with the program's flags and ours, so that the program's own stays as it is."""

    def __init__(self, schema: Schema, own: argparse.ArgumentParser | None, order: str) -> None:
        own = own or argparse.ArgumentParser()
        super().__init__(
            prog=own.prog,
            usage=own.usage,
            description=own.description or literal(comment_of(schema)),
            parents=[own],
            formatter_class=own.formatter_class,
            prefix_chars=own.prefix_chars,
            add_help=False,
            allow_abbrev=False,
            argument_default=own.argument_default,
            exit_on_error=own.exit_on_error,
        )
        self._own, self._negative_number_matcher = own, _NEGATIVE
        for name in _SETTINGS:
            if hasattr(own, name):
                setattr(self, name, getattr(own, name))
        self.files: list[str] = []
        self.assignments: list[str] = []
        self.prints_config = False
        if "--help" not in self._option_string_actions:
            self.add_argument("--help", action="help", help="show this help message and exit")
        self._group = self.add_argument_group("configuration", literal(order))
        for flag, metavar, function, help in (
            ("--config", "FILE", self.files.append, "read a config file; may be repeated"),
            (FLAG, "PATH=VALUE", self.assignments.append, "set any value, such as a list's item"),
            ("--print-config", None, self._print_later, "print the result as YAML, and exit"),
        ):
            self._group.add_argument(
                flag, help=help, metavar=metavar, **_calling(function, metavar)
            )
        self._names = FlagNames(schema, self._option_string_actions)

    def _print_later(self) -> None:
        self.prints_config = True

    def read(self, args: Sequence[str], namespace: object) -> None:
        if self._own.fromfile_prefix_chars:
            args = self._own._read_args_from_files([*args])
        words = [*self._with_truth_joined(args)]
        for word in words:
            if word not in self._option_string_actions:
                self._learn(word)
        _, left_over = self.parse_known_args(words, namespace)
        if left_over:
            after_end = words[words.index("--") :] if "--" in words else []
            self.refuse(self._unknown(left_over, after_end))

    def _with_truth_joined(self, args: Sequence[str]) -> Iterator[str]:
        """Launchers write `--shuffle False`. Any other word after a switch is not its value."""
        words = [*args][::-1]
        while words and words[-1] != "--":
            target = self._names.find(word := words.pop())
            if target and target.switch and words and words[-1].lower() in _SWITCH_VALUES:
                word += "=" + words.pop()
            yield word
        yield from words[::-1]

    def _learn(self, word: str) -> None:
        """Adds the word as a flag, if it names a field.

        `--flag=VALUE` is added whole, since argparse has no flag that takes a value only after `=`.
        """
        flag, given = _split(word)
        if not (target := self._names.find(flag)):
            return

        def note(*values: str) -> None:
            if target.switch == "false" and given is not None:
                self.refuse([Problem("", "takes no value", flag)])
            text = values[0] if values else target.switch if given is None else given
            self.assignments.append(assignment := Flagged(f"{target.path}={text}"))
            assignment.flag = flag

        takes_value = given is None and not target.switch
        self.add_argument(word, help=argparse.SUPPRESS, **_calling(note, takes_value))

    def _unknown(self, words: Sequence[str], after_end: Sequence[str]) -> list[Problem]:
        """Any word but a long flag may be the value of a misspelt one, and so a secret."""
        has_secrets = bool(self._names.schema.secret_keys)
        like_a_flag = r"--[^\W\d]" if has_secrets else r"--?[^\W\d]"
        before_end = (word for word in words if word not in after_end)
        flags = [_split(word)[0] for word in before_end if re.match(like_a_flag, word)]
        if has_secrets:  # As in "--token abc" given as one word.
            flags = [re.sub(r"(?s)[\s:].*", " " + SECRET, flag) for flag in flags]
        stray = SECRET if has_secrets else show(words[-1])
        return [Problem("", self._why_unknown(flag), flag) for flag in flags] or [
            Problem("", f"{stray} belongs to no flag; {_ONE_WORD}")
        ]

    def _why_unknown(self, flag: str) -> str:
        if self._names.find(flag) or flag in self._option_string_actions:
            return "must come before the command"  # Only a subparser leaves a known flag over.
        meant = self._names.meant_by(flag)
        return f"unknown flag; did you mean {meant}?" if meant else "unknown flag"

    def refuse(self, problems: Iterable[Problem]) -> NoReturn:
        lines = [str(self._by_flag(each)) for each in problems]
        if not self.exit_on_error:
            raise argparse.ArgumentError(None, "\n".join(lines))
        if self._has_own_error:
            self.error("\n".join(lines))
        self.exit(2, "".join(f"{self.prog}: error: {line}\n" for line in lines))

    def error(self, message: str) -> NoReturn:
        if self._has_own_error:
            self._own.error(message)
        super().error(message)

    @property
    def _has_own_error(self) -> bool:
        return type(self._own).error is not argparse.ArgumentParser.error

    def _by_flag(self, problem: Problem) -> Problem:
        """Names a field by its flag, unless a file, a variable or `--set` is to blame."""
        blamed = self._names.find(problem.file or "")
        if blamed and fold(problem.path) == fold(blamed.path):
            return problem._replace(path="")
        if problem.code == "oneof-dropped":
            return problem
        is_elsewhere = blamed and not is_within(fold(problem.path), fold(blamed.path))
        flag = "--" + problem.path.replace("_", "-")
        is_field = re.fullmatch(r"[\w.]+", problem.path) and self._names.find(flag)
        if is_field and (problem.file is None or is_elsewhere):
            return problem._replace(file=flag, path="")
        return problem

    def format_help(self) -> str:
        fields = argparse.ArgumentParser(
            prog=self.prog,
            usage=argparse.SUPPRESS,
            epilog=self._own.epilog,
            formatter_class=self.formatter_class,
            add_help=False,
        )
        # For the usage line. Nothing is parsed after this.
        self._group.add_argument("--FIELD", metavar="VALUE", help="set one of the fields below")
        add_sections(fields, self._names)
        return f"{super().format_help()}\n{fields.format_help()}"


def _split(word: str) -> tuple[str, str | None]:
    parts = _WORD.fullmatch(word)
    assert parts
    return parts[1], parts[2]


def _calling(function: object, takes_value: object) -> dict[str, Any]:
    unlisted = {"dest": argparse.SUPPRESS, "default": argparse.SUPPRESS}
    return {"action": _Call, "const": function, "nargs": None if takes_value else 0, **unlisted}
