"""The command that writes the defaults and rules of types as Go or TypeScript."""

from __future__ import annotations

import os
import re
from argparse import ArgumentParser, Namespace

from optproto._base.wording import show
from optproto._classes.type_names import resolve_type
from optproto._files.atomic_write import blaming, write_atomically
from optproto._tools.cli import flags
from optproto._tools.cli.console import write_output
from optproto._tools.export.source import DEFAULT_PACKAGE, go_source, typescript_source

_GO_KEYWORDS = (
    "break|case|chan|const|continue|default|defer|else|fallthrough|for|func|go|goto|if|import|"
    "interface|map|package|range|return|select|struct|switch|type|var"
)
_GO_PACKAGE = rf"(?!(?:_|{_GO_KEYWORDS})\Z)[^\W\d]\w*"


def declare_export(parser: ArgumentParser) -> None:
    flags.add_example(parser, "acme.Deploy --proto acme/deploy.proto --lang go -o rules/rules.go")
    parser.add_argument(
        "types", nargs="+", metavar="TYPE", help="a message; name those that an Any may hold too"
    )
    parser.add_argument("--lang", required=True, choices=("go", "typescript"))
    parser.add_argument("-o", dest="out", metavar="FILE", help="the file to write; default stdout")
    parser.add_argument(
        "--package", metavar="NAME", help=f"the Go package's name (default: {DEFAULT_PACKAGE})"
    )
    flags.add_own_types(parser)
    parser.set_defaults(run=export)


def export(arguments: Namespace) -> None:
    is_go, package = arguments.lang == "go", arguments.package
    if package is not None and not is_go:
        arguments.usage_error("--package is only for --lang go")
    if package is not None and not re.fullmatch(_GO_PACKAGE, package):
        arguments.usage_error(f"--package: {show(package)} cannot be the name of a Go package")
    roots = [resolve_type(name)._schema for name in arguments.types]
    source = go_source(roots, package or DEFAULT_PACKAGE) if is_go else typescript_source(roots)
    if arguments.out in (None, "-"):
        write_output(source.encode())
        return
    with blaming(arguments.out):
        os.makedirs(os.path.dirname(arguments.out) or ".", exist_ok=True)
        write_atomically(arguments.out, source.encode())
