"""The table of commands. A command's module is imported only when that command is asked for."""

from __future__ import annotations

import argparse
import importlib
import os
import re
import sys
from collections.abc import Container, Sequence
from typing import Any, NoReturn

from optproto import __version__
from optproto._base.findings import SECRETS_LEFT_OUT
from optproto._base.wording import did_you_mean
from optproto._files.formats.table import format_by_suffix
from optproto._tools.cli.console import STDIN, escaped

# The module of each command, and its summary. The module has a function `declare_<command>`, which
# adds the arguments to the command's parser, and sets `run` to a function that gives the status.
_COMMANDS = {
    "convert": ("files", "stack files as layers, check the result, and write it in any format"),
    "explain": ("files", "show which layer set each value"),
    "fingerprint": ("files", "print a digest of the stacked files"),
    "check": ("check", "check files, each on its own"),
    "get": ("query", "print the effective value at a path, in one file or in many"),
    "diff": ("diff", "compare two files, or each with a git revision; exit 1 if values differ"),
    "edit": ("edit", "change values in files, and keep their comments and layout"),
    "breaking": ("breaking", "list the changes to a schema that break old files or programs"),
    "migrate": ("migrate", "bring files up to date with their schema, in place"),
    "describe": ("discover", "list the types, or the fields of one"),
    "schema": ("discover", "print a JSON Schema, for completion in editors"),
    "generate": ("generate", "write x_pb2.py, x_pb2.pyi and wrappers, x_opt.py, for .proto files"),
    "export": ("export", "write the defaults and rules of types as Go or TypeScript"),
    "lsp": ("lsp", "serve an editor, over standard input and output"),
    "proto-path": ("discover", "print the folder for protoc's -I"),
    "tensil-command": ("runtimes", "write the .tarch, and print the `tensil compile` line for it"),
    "jit": ("runtimes", "show which functions of a SavedModel compile with XLA"),
}
# What holds in a command that has no flag for it. `trouble` is the status for an OptionsError.
_DEFAULTS: dict[str, object] = {
    **dict.fromkeys(("files", "bases", "allow", "imports", "descriptors", "protos", "includes"), ()),
    **dict.fromkeys(("project", "type", "from_format", "env_prefix")),
    **dict.fromkeys(("takes_more_files", "loads_types", "strict"), False),
    "left_out": SECRETS_LEFT_OUT,
    "validate": True,
    "trouble": 1,
}


class _Parser(argparse.ArgumentParser):
    """Its errors quote no value, which may be a secret."""

    words: Sequence[str] = ()

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        self.words = args
        if self.get_default("takes_more_files"):
            self._refuse_stray_words()
        return super().parse_known_args(args, namespace)

    def _refuse_stray_words(self) -> None:
        """A space in a value, or after its equals sign, makes the rest a word of its own."""
        words, flags = [*self.words], self._option_string_actions
        end = words.index("--") if "--" in words else len(words)
        for count, word in enumerate(words[end + 1 :], 1):
            if not _may_be_file(word):
                self.error(f"word {count} after -- is not a file")
        for position, flag in enumerate(words[:end]):
            name, is_joined, value = flag.partition("=")
            value, word = [*[value] * bool(is_joined), *words[position + 1 : end], STDIN, STDIN][:2]
            if not (re.fullmatch(r"--set?|--w\w*", name) and "=" in value) or _may_be_file(word):
                continue
            start = word.partition("=")[0] if word.startswith("--") else word[:2]
            is_flag = word in flags or (start != "-h" and any(x.startswith(start) for x in flags))
            # With only a part of its value, --where matches nothing, and the path is not printed.
            is_path = self.prog.endswith(" get") and word[:1] != "-" and not value.endswith("=")
            if not (is_flag or is_path):
                hint = did_you_mean(word, flags) or "; put a value that has spaces in quotes"
                self.error(f"the word after {name} PATH=VALUE is no file or flag{hint}")

    def error(self, message: str) -> NoReturn:
        for word in (each for each in self.words if each.partition("=")[2]):
            for shown in (word, repr(word)[1:-1]):
                message = message.replace(shown, word.partition("=")[0] + "=...")
        super().error(escaped(message))


def _may_be_file(word: str) -> bool:
    return word == STDIN or os.path.lexists(word) or format_by_suffix(word) is not None


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    words = sys.argv[1:] if argv is None else argv
    asked = [word for word in words if word in _COMMANDS][:1]
    parser = build_parser(asked, lists_all=not asked or words[0] != asked[0])
    arguments, rest = parser.parse_known_args(words)
    # argparse takes only one run of files, and leaves those that come after a flag.
    if rest and (not arguments.takes_more_files or any(re.match("-.", word) for word in rest)):
        named = words[: words.index("--")] if "--" in words else words
        shown = (word if word.startswith("-") and word in named else "..." for word in rest)
        parser.error(f"unrecognized arguments: {' '.join(shown)}")
    if rest:
        arguments.files = [*arguments.files, *rest]
    piped = [*arguments.files, *arguments.bases].count(STDIN)
    if piped + arguments.descriptors.count(STDIN) > 1 or (piped and not arguments.from_format):
        parser.error("standard input can be read once, and needs --from to say its format")
    return arguments


def build_parser(
    declared: Container[str] = _COMMANDS, lists_all: bool = True
) -> argparse.ArgumentParser:
    """It knows the arguments of the commands in `declared`."""
    parser = _Parser(
        prog="optproto",
        description="Read, check and convert options that are protobuf messages.",
        epilog="example: optproto describe tensil.CompilerOptions --template > job.yaml",
        formatter_class=_formatter,
    )
    parser.add_argument("--version", action="version", version=f"optproto {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (module_name, summary) in _COMMANDS.items():
        if not (lists_all or name in declared):
            continue
        command = commands.add_parser(
            name,
            help=summary,
            description=summary,
            formatter_class=_formatter,
        )
        if name in declared:
            command.set_defaults(**_DEFAULTS, usage_error=command.error)
            module = importlib.import_module(f"{__package__}.{module_name}")
            getattr(module, f"declare_{name.replace('-', '_')}")(command)
    return parser


def _formatter(prog: str) -> argparse.HelpFormatter:
    """argparse makes one for every argument, and would import shutil to find the width."""
    columns = os.get_terminal_size(1).columns if os.isatty(1) else 0
    return argparse.RawDescriptionHelpFormatter(prog, width=(columns or 80) - 2)
