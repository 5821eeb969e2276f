"""The commands and their arguments."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence
from typing import Any

from optproto import __version__
from optproto._base.errors import OptionsError
from optproto._files.assignments import split_assignment
from optproto._files.formats.table import FORMATS
from optproto._tools.cli import discover, files, generate, runtimes
from optproto._tools.cli.console import STDIN

_SET_HELP = (
    "set one field, after the files; repeatable. VALUE is null to reset it, [a, b] or {k: v} for "
    "a list or a mapping, or @FILE for a message or bytes. Text is otherwise taken as it is"
)
_WITH_MANY_FILES = ("check", "convert", "explain", "fingerprint", "tensil-command")


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = build_parser()
    arguments, rest = parser.parse_known_args(argv)
    # argparse takes only one run of files, and leaves those that come after a flag.
    if rest and (not arguments.takes_more_files or any(re.match("-.", word) for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.files += rest
    piped = [*getattr(arguments, "files", []), *getattr(arguments, "bases", [])].count(STDIN)
    if piped > 1 or (piped and not arguments.from_format):
        parser.error("standard input can be read once, and needs --from to say its format")
    return arguments


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="optproto",
        description="Read, check and convert options that are protobuf messages.",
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
        added.set_defaults(run=run, trouble=1, takes_more_files=name in _WITH_MANY_FILES)
        added.set_defaults(imports=[], descriptors=[], strict=False)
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
    _add_layers(convert, "*")
    _add_input_options(convert)
    # --standard would make this abbreviation of --set ambiguous.
    convert.add_argument(
        "--s", dest="set", action="append", type=_assignment, help=argparse.SUPPRESS
    )
    convert.add_argument(
        "--standard",
        action="store_true",
        help="write plain ProtoJSON, for a reader without optproto",
    )
    _add_format(convert, "--to", "the output's format; by default OUT's suffix says, or else yaml")
    convert.add_argument("-o", dest="out", metavar="OUT", help="the file to write; default stdout")

    for name, run, summary, example in (
        ("explain", files.explain, "show which layer set each value", "base.yaml prod.yaml"),
        ("fingerprint", files.fingerprint, "print a digest of the stacked files", "a.yaml b.yaml"),
    ):
        _add_layers(added := command(name, run, summary, example), "*")
        _add_input_options(added)

    check = command(
        "check", files.check, "check files, each on its own", "--base base.yaml overlays/*.yaml"
    )
    check.add_argument(
        "--base",
        dest="bases",
        action="append",
        default=[],
        metavar="FILE",
        help="check each file as a layer over this one; repeatable",
    )
    check.add_argument("--strict", action="store_true", help="exit 1 on a warning too")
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
    _add_own_types(describe)
    describe.set_defaults(usage_error=describe.error)

    schema = command(
        "schema",
        discover.schema,
        "print a JSON Schema, for completion in editors",
        "armnn.DelegateOptions > delegate.schema.json",
    )
    schema.add_argument("type", metavar="T")
    schema.add_argument(
        "--complete", action="store_true", help="of a whole standard document, with required fields"
    )
    _add_own_types(schema)

    generator = command(
        "generate",
        generate.generate,
        "write x_pb2.py, x_pb2.pyi and the wrappers, x_opt.py, for each .proto file",
        "acme/deploy/v1/deploy.proto -I proto -o src",
    )
    generator.add_argument("protos", nargs="+", metavar="FILE", help="as protoc takes it")
    generator.add_argument(
        "-I", dest="includes", action="append", metavar="DIR", help="where imports are; repeatable"
    )
    generator.add_argument("-o", dest="out", required=True, metavar="DIR", help="where to write")

    command("proto-path", discover.print_proto_path, "print the folder for protoc's -I", "")


def _add_runtime_commands(command: Any) -> None:
    tensil = command(
        "tensil-command",
        runtimes.tensil_command,
        "write the .tarch, and print the `tensil compile` line that uses it",
        "job.binpb --model resnet.onnx --arch-file out/pynqz1.tarch",
    )
    _add_layers(tensil, "+")
    tensil.add_argument(
        "--check-hardware", action="store_true", help="also refuse what a board could not run"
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


def _add_layers(parser: argparse.ArgumentParser, count: str) -> None:
    parser.add_argument("files", nargs=count, metavar="FILE", help="later ones win; - is stdin")
    parser.add_argument(
        "--env-prefix", metavar="PREFIX", help="with JOB_, the variable JOB_A__B sets a.b"
    )
    parser.add_argument(
        "--set", action="append", default=[], type=_assignment, metavar="PATH=VALUE", help=_SET_HELP
    )


def _add_own_types(parser: argparse.ArgumentParser) -> None:
    for flag, dest, metavar, meaning in (
        ("--import", "imports", "MODULE", "a wrapper module or a _pb2 module"),
        ("--descriptors", "descriptors", "FILE", "a FileDescriptorSet"),
    ):
        help = f"{meaning} with your own types; repeatable"
        parser.add_argument(flag, dest=dest, action="append", metavar=metavar, help=help)


def _add_input_options(parser: argparse.ArgumentParser) -> None:
    _add_own_types(parser)
    parser.add_argument("--type", metavar="T", help='the type, if the files have no "@type"')
    _add_format(parser, "--from", "the format, where a suffix does not say it")


def _add_format(parser: argparse.ArgumentParser, flag: str, meaning: str) -> None:
    parser.add_argument(
        flag,
        dest=f"{flag.lstrip('-')}_format",
        choices=list(FORMATS),
        metavar="F",
        help=f"{meaning}: one of %(choices)s",
    )


def _assignment(text: str) -> str:
    try:
        split_assignment(text)
    except OptionsError as error:
        raise argparse.ArgumentTypeError(error.problems[0].message) from None
    return text
