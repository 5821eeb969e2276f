"""The commands that explain the schema: describe, schema and proto-path."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from optproto._classes.binding import binder, catalog
from optproto._classes.by_name import json_schema
from optproto._classes.type_names import all_classes, resolve_type
from optproto._inspect.describe import comment_of, describe_fields, template
from optproto._proto_path import proto_path
from optproto._tools.cli import flags
from optproto._tools.cli.console import print_lines


def declare_describe(parser: ArgumentParser) -> None:
    flags.add_example(parser, "lamp.STenOptions --template > tensor.yaml")
    parser.add_argument("type", nargs="?", metavar="T")
    parser.add_argument("--template", action="store_true", help="print a YAML file to start from")
    flags.add_own_types(parser)
    parser.set_defaults(run=describe)


def declare_schema(parser: ArgumentParser) -> None:
    flags.add_example(parser, "armnn.DelegateOptions > delegate.schema.json")
    parser.add_argument("type", metavar="T")
    parser.add_argument(
        "--complete", action="store_true", help="of a whole standard document, with required fields"
    )
    flags.add_own_types(parser)
    parser.set_defaults(run=schema)


def declare_proto_path(parser: ArgumentParser) -> None:
    flags.add_example(parser, "")
    parser.set_defaults(run=print_proto_path)


def describe(arguments: Namespace) -> None:
    if arguments.type is not None:
        described = resolve_type(arguments.type)._schema
        pieces = template(described) if arguments.template else describe_fields(described)
        print_lines("\n".join(pieces).split("\n"))
    elif arguments.template:
        arguments.usage_error("--template needs a type")
    else:
        print_lines(_types(arguments.project.has_own_types))


def schema(arguments: Namespace) -> None:
    text = json.dumps(json_schema(arguments.type, complete=arguments.complete), indent=2)
    print_lines(text.split("\n"))


def print_proto_path(arguments: Namespace) -> None:
    print_lines([str(proto_path())])


def _types(with_own: bool) -> Iterator[str]:
    names = sorted(binder.by_name) if with_own else []
    own = [catalog.kind_of(binder.by_name[name]) for name in names]
    for described in [*(cls._schema for cls in all_classes()), *own]:
        first_sentence = comment_of(described).partition(". ")[0].removesuffix(".")
        yield f"{described.short_name:<38} {first_sentence}".rstrip()
