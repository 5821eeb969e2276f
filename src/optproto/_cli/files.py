"""The commands that read option files: convert, check and diff."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Mapping

from optproto._cli.console import print_lines, print_problems, sources, write_output
from optproto._errors import Doubt, OptionsError, report
from optproto._formats import as_file, assign, common_type, dumps, layers_of, parse_all, save
from optproto._model import OptionsEnum
from optproto._options import Options
from optproto._unknown import unknown_enum_numbers, unknown_fields


def convert(arguments: Namespace) -> None:
    layers = layers_of(parse_all(sources(arguments.files, arguments.from_format)), arguments.type)
    for path, value in arguments.set:
        assign(layers, path, value)
    options = layers.finish(validate=True)
    if arguments.out not in (None, "-"):
        save(options, arguments.out, format=arguments.to_format)
        return
    data = dumps(options, arguments.to_format or "yaml")
    write_output(as_file(data), is_text=isinstance(data, str))


def check(arguments: Namespace) -> int:
    status = 0
    for source in sources(arguments.files, arguments.from_format):
        try:
            options = layers_of(parse_all([source]), arguments.type).finish(validate=True)
        except OptionsError as error:
            print_problems(error.problems)
            status = 1
            continue
        # A relay may pass these on, but no runtime will take them.
        for find in (unknown_fields, unknown_enum_numbers):
            found = find(options._schema, options._pb)
            report(Doubt(problem.path, problem.message, source.name) for problem in found)
    return status


def diff(arguments: Namespace) -> int:
    both = sources(arguments.files, arguments.from_format)
    files = [file for source in both for file in parse_all([source])]
    cls = common_type(files, arguments.type)
    old, new = (layers_of([file], cls).finish(validate=False) for file in files)
    changes = old.diff(new)
    print_lines(f"{path}: {_spell(before)} -> {_spell(after)}" for path, before, after in changes)
    return 1 if changes else 0


def _spell(value: object) -> str:
    if isinstance(value, OptionsEnum):
        return str(value)
    return json.dumps(_plain(value), ensure_ascii=False, default=repr)


def _plain(value: object) -> object:
    if isinstance(value, Options):
        return value._schema.to_plain(value._pb)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, OptionsEnum) else value
