"""The commands that read only a schema: describe, schema, export and proto-path."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from optproto import _proto_path
from optproto._base.errors import OptionsError
from optproto._classes.binding import binder, catalog
from optproto._classes.functions import json_schema
from optproto._classes.type_names import all_classes, resolve_type
from optproto._inspect.describe import comment_of, describe_fields, template
from optproto._tools.cli import flags
from optproto._tools.cli.console import print_json, print_lines, write_file, write_output
from optproto._tools.export.source import DEFAULT_PACKAGE, FILE_NAMES, check_package, source_in
from optproto._tools.project.settings import TypeSources


def declare_describe(parser: ArgumentParser) -> None:
    flags.add_example(parser, "lamp.STenOptions --template > tensor.yaml")
    parser.add_argument("type", nargs="?", metavar="T")
    parser.add_argument("--template", action="store_true", help="print a YAML file to start from")
    flags.add_own_types(parser)


def declare_schema(parser: ArgumentParser) -> None:
    flags.add_example(parser, "armnn.DelegateOptions > delegate.schema.json")
    parser.add_argument("type", metavar="T")
    meaning = "of a whole standard document, with required fields"
    parser.add_argument("--complete", **flags.switch(meaning))
    flags.add_own_types(parser)


def declare_export(parser: ArgumentParser) -> None:
    flags.add_example(parser, "acme.Deploy --proto acme/deploy.proto --lang go -o rules/rules.go")
    meaning = "a message; name those that an Any may hold too"
    parser.add_argument("types", nargs="+", metavar="TYPE", help=meaning)
    parser.add_argument("--lang", required=True, choices=list(FILE_NAMES))
    parser.add_argument("-o", dest="out", metavar="FILE", help="the file to write; default stdout")
    meaning = f"the Go package's name (default: {DEFAULT_PACKAGE})"
    parser.add_argument("--package", metavar="NAME", help=meaning)
    flags.add_own_types(parser)


def declare_proto_path(parser: ArgumentParser) -> None:
    flags.add_example(parser, "")


def describe(arguments: Namespace) -> None:
    if arguments.type is not None:
        described = resolve_type(arguments.type)._schema
        pieces = template(described) if arguments.template else describe_fields(described)
        print_lines("\n".join(pieces).split("\n"))
    elif arguments.template:
        arguments.usage_error("--template needs a type")
    else:
        print_lines(_types(arguments.project.sources))


def schema(arguments: Namespace) -> None:
    print_json(json_schema(arguments.type, complete=arguments.complete))


def export(arguments: Namespace) -> None:
    try:
        check_package(arguments.lang, arguments.package)
    except OptionsError as error:
        arguments.usage_error(f"--package: {error}")
    roots = [resolve_type(name)._schema for name in arguments.types]
    source = source_in(arguments.lang, roots, arguments.package).encode()
    if arguments.out in (None, "-"):
        write_output(source)
    else:
        write_file(arguments.out, source)


def proto_path(arguments: Namespace) -> None:
    print_lines([str(_proto_path.proto_path())])


def _types(sources: list[TypeSources]) -> Iterator[str]:
    has_own = any(each.imports or each.descriptors or each.protos for each in sources)
    own = [catalog.kind_of(binder.by_name[name]) for name in sorted(binder.by_name) if has_own]
    for described in [*(cls._schema for cls in all_classes()), *own]:
        first_sentence = comment_of(described).partition(". ")[0].removesuffix(".")
        yield f"{described.short_name:<38} {first_sentence}".rstrip()
