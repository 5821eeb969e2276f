"""The arguments that several commands share, and what they come to."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from functools import cache
from typing import Any, cast

from optproto._base.errors import OptionsError
from optproto._base.findings import SECRETS_LEFT_OUT
from optproto._files.assignments import split_assignment
from optproto._files.formats.table import FORMATS
from optproto._files.reading import Input
from optproto._tools.cli.console import STDIN, with_stdin
from optproto._tools.project.project import ConfigFile, Project
from optproto._tools.project.settings import Entry, TypeSources, find_project_file

_Keywords = dict[str, Any]  # Of `add_argument`.


def repeatable(dest: str, metavar: str, meaning: str) -> _Keywords:
    return {"dest": dest, "action": "append", "metavar": metavar, "help": f"{meaning}; repeatable"}


def switch(meaning: str) -> _Keywords:
    return {"action": "store_true", "help": meaning}


def a_format(dest: str, meaning: str) -> _Keywords:
    return {"dest": dest, "choices": [*FORMATS], "metavar": "F", "help": f"{meaning}: %(choices)s"}


def _assignment(text: str) -> str:
    try:
        split_assignment(text)
    except OptionsError as error:
        raise ArgumentTypeError(error.problems[0].message) from None
    return text


_SET = (
    "set one field, after the files. VALUE is null to reset it, [a, b] or {k: v} for a list or a "
    "mapping, or @FILE for a message, bytes or a secret"
)
_WHERE = "only the files in which a value at PATH is VALUE"
_NO_VALIDATE = "skip required fields and the rules between fields"
_SHARED: dict[str, _Keywords] = {
    "--set": repeatable("set", "PATH=VALUE", _SET) | {"type": _assignment},
    "--where": repeatable("where", "PATH=VALUE", _WHERE) | {"type": _assignment},
    "--env-prefix": {"metavar": "PREFIX", "help": "with JOB_, the variable JOB_A__B sets a.b"},
    "--base": repeatable("bases", "FILE", "take each file as a layer over this one"),
    "--no-validate": {"dest": "validate", "action": "store_false", "help": _NO_VALIDATE},
    "--report": {"choices": ["json", "github"], "help": "print the findings for a program"},
    "--reveal": switch("print secrets, not <secret>"),
    "--dry-run": switch("print the diff, and write nothing"),
    "--type": {"metavar": "T", "help": 'the type, if the files have no "@type"'},
    "--from": a_format("from_format", "the format, where a suffix does not say it"),
    "--allow": repeatable("allow", "CODE", "drop these findings, and take the plain reading"),
    "--ignore-unknown": switch("pass over the fields that the schema lacks"),
    "--import": repeatable("imports", "MODULE", "a wrapper or _pb2 module with your types"),
    "--descriptors": repeatable("descriptors", "FILE", "a FileDescriptorSet; - is stdin"),
    "--proto": repeatable("protos", "FILE", "a .proto file with your types"),
    "-I": repeatable("includes", "DIR", "where .proto files are imported from"),
}
# What holds in a command that has no flag for it. `trouble` is the status for an OptionsError.
DEFAULTS: _Keywords = {
    **{each["dest"]: [] for each in _SHARED.values() if each.get("action") == "append"},
    **dict.fromkeys(("project", "type", "from_format", "env_prefix", "path")),
    **dict.fromkeys(("takes_more_files", "loads_types", "strict"), False),
    "files": [],
    "left_out": SECRETS_LEFT_OUT,
    "validate": True,
    "trouble": 1,
}
MATCHED = "a folder, or none, is what the project file matches"


def add(parser: ArgumentParser, *names: str) -> None:
    for name in names:
        parser.add_argument(name, **_SHARED[name])


def add_example(parser: ArgumentParser, arguments: str) -> None:
    parser.epilog = f"example:\n  {parser.prog} {arguments}".rstrip()


def add_files(parser: ArgumentParser, count: str, meaning: str) -> None:
    parser.add_argument("files", nargs=count, metavar="FILE", help=meaning)
    parser.set_defaults(takes_more_files=True)


def add_project(parser: ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    meaning = "the project file; by default the nearest optproto.toml or pyproject.toml"
    group.add_argument("--project", dest="project_file", metavar="FILE", help=meaning)
    group.add_argument("--no-project", **switch("read no project file"))


def add_own_types(parser: ArgumentParser) -> None:
    """A command with these flags runs with `arguments.project`, whose types are loaded."""
    add(parser, "--import", "--descriptors", "--proto", "-I")
    add_project(parser)
    parser.set_defaults(loads_types=True)


def add_input_options(parser: ArgumentParser, *others: str) -> None:
    add(parser, *others, "--type", "--from", "--allow", "--ignore-unknown")
    add_own_types(parser)


def open_project(arguments: Namespace, *, loads_types: bool = True) -> Project:
    """Sets `arguments.project`, and makes its types known."""
    sources = type_sources_of(arguments)
    if STDIN in sources.descriptors:
        sources = sources._replace(piped=cast(bytes, with_stdin(Input(STDIN)).data))
    arguments.project = project = Project(project_file_of(arguments), sources)
    # A file that is committed leaves its secrets to the environment.
    left_out = arguments.left_out if arguments.env_prefix is None else ()
    project.allow = [*project.allow, *arguments.allow, *left_out]
    if loads_types:
        project.load_types()
    return project


def project_file_of(arguments: Namespace) -> str | None:
    named: str | None = arguments.project_file
    return named if arguments.no_project or named is not None else find_project_file()


def type_sources_of(arguments: Namespace) -> TypeSources:
    lists = arguments.imports, arguments.descriptors, arguments.protos, arguments.includes
    return TypeSources(".", *lists)


def files_of(arguments: Namespace, gone: Sequence[str] = ()) -> list[str]:
    if not (arguments.files or arguments.project.file):
        arguments.usage_error("name the files, or list them in an optproto.toml")
    return arguments.project.files_in(arguments.files, gone)  # type: ignore[no-any-return]


def configs_of(
    arguments: Namespace, files: Sequence[str], project: Project | None = None
) -> list[ConfigFile]:
    """How to read each file, by the flags and the project file, today's unless one is given."""
    entry = Entry(type=arguments.type, format=arguments.from_format, base=arguments.bases)
    entry = entry._replace(validate=arguments.validate, ignore_keys=arguments.ignore_unknown)
    configs = (project or arguments.project).configs(files, entry)
    read = cache(with_stdin)  # As a base, standard input lies under every file.
    return [
        each._replace(input=read(each.input), bases=(*map(read, each.bases),)) for each in configs
    ]
