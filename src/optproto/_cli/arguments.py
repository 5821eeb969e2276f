"""The commands and their arguments."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence
from typing import Any

from optproto import __version__
from optproto._cli import discover, files, runtimes
from optproto._cli.console import STDIN
from optproto._formats import SUFFIXES

_SET_HELP = (
    "set one field, after the files; repeatable. VALUE is null to reset it, [a, b] or {k: v} for "
    "a list or a mapping, or @FILE for a message or bytes. Text is otherwise taken as it is"
)


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = build_parser()
    arguments, rest = parser.parse_known_args(argv)
    # argparse takes only one run of files, and leaves those that come after a flag.
    if rest and (not arguments.takes_more_files or any(re.match("-.", word) for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.files += rest
    piped = getattr(arguments, "files", []).count(STDIN)
    if piped > 1 or (piped and not arguments.from_format):
        parser.error("standard input can be read once, and needs --from to say its format")
    return arguments


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="optproto",
        description="Read, check and convert the options of ML runtimes and compilers.",
        epilog="example: optproto describe tensil.CompilerOptions --template > job.yaml",
    )
    parser.add_argument("--version", action="version", version=f"optproto {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, run: Callable[[argparse.Namespace], int | None], summary: str, example: str
    ) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=f"example:\n  optproto {name} {example}".rstrip(),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        added.set_defaults(run=run, trouble=1, takes_more_files=name in ("convert", "check"))
        return added

    _add_file_commands(command)
    _add_discovery_commands(command)
    _add_runtime_commands(command)
    return parser


def _add_file_commands(command: Any) -> None:
    convert = command(
        "convert",
        files.convert,
        "stack files as layers, check the result, and write it in any format",
        "--type tensil.CompilerOptions --set arch=pynqz1 --set input_batch_size=4 -o job.binpb",
    )
    convert.add_argument("files", nargs="*", metavar="FILE", help="later ones win; - is stdin")
    _add_input_options(convert)
    convert.add_argument(
        "--set", action="append", default=[], type=_assignment, metavar="PATH=VALUE", help=_SET_HELP
    )
    _add_format(convert, "--to", "the output's format; by default OUT's suffix says, or else yaml")
    convert.add_argument("-o", dest="out", metavar="OUT", help="the file to write; default stdout")

    check = command("check", files.check, "check files, each on its own", "configs/*.yaml")
    check.add_argument("files", nargs="+", metavar="FILE", help="- is stdin")
    _add_input_options(check)

    diff = command(
        "diff",
        files.diff,
        "show the fields in which two files differ; exit 1 if any do, and 2 on trouble",
        "board.tarch model.tmodel",
    )
    for name in "AB":
        diff.add_argument("files", action="append", metavar=name)
    _add_input_options(diff)
    diff.set_defaults(trouble=2)


def _add_discovery_commands(command: Any) -> None:
    describe = command(
        "describe",
        discover.describe,
        "list the types, or the fields of one",
        "lamp.STenOptions --template > tensor.yaml",
    )
    describe.add_argument("type", nargs="?", metavar="T")
    describe.add_argument("--template", action="store_true", help="print a YAML file to start from")
    describe.set_defaults(usage_error=describe.error)

    schema = command(
        "schema",
        discover.schema,
        "print a JSON Schema, for completion in editors",
        "armnn.DelegateOptions > delegate.schema.json",
    )
    schema.add_argument("type", metavar="T")

    command("proto-path", discover.print_proto_path, "print the folder for protoc's -I", "")


def _add_runtime_commands(command: Any) -> None:
    tensil = command(
        "tensil-command",
        runtimes.tensil_command,
        "write the .tarch, and print the `tensil compile` line that uses it",
        "job.binpb --model resnet.onnx --arch-file out/pynqz1.tarch",
    )
    tensil.add_argument(
        "files", nargs=1, metavar="FILE", help="a tensil.CompilerOptions; - is stdin"
    )
    _add_format(tensil, "--from", "the input's format, if its suffix does not say")
    tensil.add_argument("--model", required=True, metavar="M", help="the .onnx or .pb to compile")
    tensil.add_argument(
        "--arch-file",
        required=True,
        metavar="OUT.tarch",
        help="Tensil names its artifacts after it",
    )
    tensil.add_argument(
        "--output", action="append", default=[], metavar="NODE", help="an output node; repeatable"
    )
    tensil.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="PATH",
        help="leave out an option that has no flag; repeatable",
    )

    jit = command(
        "jit",
        runtimes.jit,
        "show which functions of a SavedModel compile with XLA",
        "exported/model",
    )
    jit.add_argument("directory", metavar="SAVED_MODEL_DIR")


def _add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--type", metavar="T", help='the type, if the files have no "@type"')
    _add_format(parser, "--from", "the format, where a suffix does not say it")


def _add_format(parser: argparse.ArgumentParser, flag: str, meaning: str) -> None:
    parser.add_argument(
        flag,
        dest=f"{flag.lstrip('-')}_format",
        choices=list(SUFFIXES),
        metavar="F",
        help=f"{meaning}: one of %(choices)s",
    )


def _assignment(text: str) -> tuple[str, str]:
    path, equals, value = text.partition("=")
    if not equals or not path.strip():
        raise argparse.ArgumentTypeError(f"expected PATH=VALUE, got {text!r}")
    return path.strip(), value
