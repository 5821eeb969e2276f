"""The command that writes the defaults and rules of types as Go or TypeScript."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from optproto._base.errors import OptionsError
from optproto._classes.type_names import resolve_type
from optproto._files.atomic_write import blaming, write_atomically
from optproto._tools.cli import flags
from optproto._tools.cli.console import make_folder_of, write_output
from optproto._tools.export.source import DEFAULT_PACKAGE, FILE_NAMES, check_package, source_in


def declare_export(parser: ArgumentParser) -> None:
    flags.add_example(parser, "acme.Deploy --proto acme/deploy.proto --lang go -o rules/rules.go")
    parser.add_argument(
        "types", nargs="+", metavar="TYPE", help="a message; name those that an Any may hold too"
    )
    parser.add_argument("--lang", required=True, choices=list(FILE_NAMES))
    parser.add_argument("-o", dest="out", metavar="FILE", help="the file to write; default stdout")
    parser.add_argument(
        "--package", metavar="NAME", help=f"the Go package's name (default: {DEFAULT_PACKAGE})"
    )
    flags.add_own_types(parser)
    parser.set_defaults(run=export)


def export(arguments: Namespace) -> None:
    try:
        check_package(arguments.lang, arguments.package)
    except OptionsError as error:
        arguments.usage_error(f"--package: {error}")
    roots = [resolve_type(name)._schema for name in arguments.types]
    source = source_in(arguments.lang, roots, arguments.package)
    if arguments.out in (None, "-"):
        write_output(source.encode())
        return
    make_folder_of(arguments.out)
    with blaming(arguments.out):
        write_atomically(arguments.out, source.encode())
