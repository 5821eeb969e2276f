"""The table of commands, and running one. Only the module of that one is imported."""

from __future__ import annotations

import argparse
import importlib
import os
import re
import sys
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NoReturn

from optproto import __version__
from optproto._base.errors import OptionsError
from optproto._files.formats.table import format_by_suffix
from optproto._tools.cli import flags
from optproto._tools.cli.console import STDIN, escaped, print_problems, warnings_printed

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # What a shell reports for SIGINT and SIGPIPE.
# The module of each command, and its summary. In the module, `declare_<command>` adds the arguments
# to the command's parser, and `<command>` runs it and gives the status.
_COMMANDS = {
    "convert": ("files", "stack files as layers, check the result, and write it in any format"),
    "explain": ("files", "show which layer set each value"),
    "fingerprint": ("files", "print a digest of the stacked files"),
    "check": ("check", "check files, each on its own"),
    "get": ("query", "print the effective value at a path, in one file or in many"),
    "diff": ("diff", "compare two files, or each with a git revision; exit 1 if values differ"),
    "edit": ("edit", "change values in files, and keep their comments and layout"),
    "breaking": ("breaking", "list the changes to a schema that break old files or programs"),
    "migrate": ("breaking", "bring files up to date with their schema, in place"),
    "describe": ("discover", "list the types, or the fields of one"),
    "schema": ("discover", "print a JSON Schema, for completion in editors"),
    "generate": ("generate", "write x_pb2.py, x_pb2.pyi and wrappers, x_opt.py, for .proto files"),
    "export": ("discover", "write the defaults and rules of types as Go or TypeScript"),
    "lsp": ("lsp", "serve an editor, over standard input and output"),
    "proto-path": ("discover", "print the folder for protoc's -I"),
    "tensil-command": ("runtimes", "write the .tarch, and print the `tensil compile` line for it"),
    "jit": ("runtimes", "show which functions of a SavedModel compile with XLA"),
}


def run(argv: Sequence[str] | None) -> int:
    """Turns what goes wrong into messages and an exit status."""
    arguments = _parse(sys.argv[1:] if argv is None else argv)
    try:
        with warnings_printed(lambda: (arguments.project or arguments).allow) as warned:
            if arguments.loads_types:
                flags.open_project(arguments)
            return int(arguments.run(arguments) or (arguments.strict and bool(warned)))
    except OptionsError as error:
        print_problems(dict.fromkeys(error.problems))  # A base's come up again with each file.
        return int(arguments.trouble)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED


def _parse(words: Sequence[str]) -> argparse.Namespace:
    if not (words and words[0] in _COMMANDS):  # This ends in help, the version or an error.
        build_parser(()).parse_args([word.partition("=")[0] for word in words[:1]])
    arguments, rest = build_parser(words[:1]).parse_known_args(words)
    # argparse takes only one run of files, and leaves those that come after a flag.
    files = [word for word in rest if arguments.takes_more_files and not re.match("-.", word)]
    arguments.files = [*arguments.files, *files]
    _refuse_stray_words(arguments, words, {*rest} - {*files, "--"})
    piped = [*arguments.files, *arguments.bases].count(STDIN)
    if piped + arguments.descriptors.count(STDIN) > 1 or (piped and not arguments.from_format):
        arguments.usage_error("standard input can be read once, and needs --from to say its format")
    return arguments


def _refuse_stray_words(
    arguments: argparse.Namespace, words: Sequence[str], strays: set[str]
) -> None:
    """A space in a value makes the rest, which may be a secret, a word of its own."""
    has_values = arguments.set or arguments.where or "--" in words
    doubtful = (word for word in arguments.files if "=" in word or (has_values and word != STDIN))
    strays |= {word for word in doubtful if not (os.path.lexists(word) or format_by_suffix(word))}
    for position, (before, word) in enumerate(pairwise(words), 2):
        if word in strays and word[:1] == "-" and "=" not in before and "--" not in words:
            arguments.usage_error(f"unrecognized arguments: {word.partition('=')[0]}")
        if word in strays or (word == arguments.path and before.endswith("=")):
            advice = "PATH=VALUE goes after its flag, in quotes if it has spaces"
            arguments.usage_error(f"word {position} is no file or flag of this command; {advice}")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse would quote the rest of a stray word that starts with -h."""
        super().error(escaped(re.sub("(?<=ignored explicit argument) .*", "", message)))


def build_parser(declared: Collection[str] = _COMMANDS) -> argparse.ArgumentParser:
    """It has those commands. With none, it lists them all, without their arguments."""
    parser = _Parser(
        prog="optproto",
        description="Read, check and convert options that are protobuf messages.",
        epilog="example: optproto describe tensil.CompilerOptions --template > job.yaml",
        formatter_class=_formatter,
    )
    parser.add_argument("--version", action="version", version=f"optproto {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in declared or _COMMANDS:
        module_name, summary = _COMMANDS[name]
        command = commands.add_parser(
            name, help=summary, description=summary, formatter_class=_formatter, allow_abbrev=False
        )
        if declared:
            members = vars(importlib.import_module(f"{__package__}.{module_name}"))
            function = name.replace("-", "_")
            command.set_defaults(
                **flags.DEFAULTS, run=members.get(function), usage_error=command.error
            )
            members[f"declare_{function}"](command)
    return parser


def _formatter(prog: str) -> argparse.HelpFormatter:
    """argparse makes one for every argument, and would import shutil to find the width."""
    columns = os.get_terminal_size(1).columns if os.isatty(1) else 0
    return argparse.RawDescriptionHelpFormatter(prog, width=(columns or 80) - 2)
