"""The arguments that several commands share, and what they come to."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from functools import cache
from typing import cast

from optproto._base.errors import OptionsError
from optproto._files.assignments import split_assignment
from optproto._files.formats.table import FORMATS
from optproto._files.reading import Input
from optproto._tools.cli.console import STDIN, with_stdin
from optproto._tools.project.project import ConfigFile, Project
from optproto._tools.project.settings import TypeSources, find_project_file

_SET_HELP = (
    "set one field, after the files; repeatable. VALUE is null to reset it, [a, b] or {k: v} for "
    "a list or a mapping, or @FILE for a message, bytes or a secret"
)


def add_example(parser: ArgumentParser, arguments: str) -> None:
    parser.epilog = f"example:\n  {parser.prog} {arguments}".rstrip()


def add_files(parser: ArgumentParser, count: str, meaning: str) -> None:
    parser.add_argument("files", nargs=count, metavar="FILE", help=meaning)
    parser.set_defaults(takes_more_files=True)


def add_layers(parser: ArgumentParser, count: str) -> None:
    add_files(parser, count, "later ones win; - is stdin")
    add_env_prefix(parser)
    add_set(parser)


def add_env_prefix(parser: ArgumentParser) -> None:
    meaning = "with JOB_, the variable JOB_A__B sets a.b"
    parser.add_argument("--env-prefix", metavar="PREFIX", help=meaning)


def add_set(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set", action="append", default=[], type=assignment, metavar="PATH=VALUE", help=_SET_HELP
    )


def add_where(parser: ArgumentParser) -> None:
    meaning = "only the files in which a value at PATH is VALUE; repeatable"
    parser.add_argument(
        "--where", action="append", default=[], type=assignment, metavar="PATH=VALUE", help=meaning
    )


def assignment(text: str) -> str:
    try:
        split_assignment(text)
    except OptionsError as error:
        raise ArgumentTypeError(error.problems[0].message) from None
    return text


def add_bases(parser: ArgumentParser) -> None:
    add_list(parser, "--base", "bases", "FILE", "take each file as a layer over this one")


def add_allow(parser: ArgumentParser) -> None:
    meaning = "drop the findings with this code, and take the plain reading"
    add_list(parser, "--allow", "allow", "CODE", meaning)


def add_ignore_unknown(parser: ArgumentParser) -> None:
    meaning = "pass over the fields that the schema lacks"
    parser.add_argument("--ignore-unknown", action="store_true", help=meaning)


def add_report(parser: ArgumentParser) -> None:
    meaning = "print the findings for a program, on stdout"
    parser.add_argument("--report", choices=["json", "github"], help=meaning)


def add_no_validate(parser: ArgumentParser) -> None:
    meaning = "skip required fields and the rules between fields"
    parser.add_argument("--no-validate", dest="validate", action="store_false", help=meaning)


def add_reveal(parser: ArgumentParser) -> None:
    parser.add_argument("--reveal", action="store_true", help="print secrets, not <secret>")


def add_project(parser: ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    meaning = "the project file; by default the nearest optproto.toml or pyproject.toml"
    group.add_argument("--project", dest="project_file", metavar="FILE", help=meaning)
    group.add_argument("--no-project", action="store_true", help="read no project file")


def add_own_types(parser: ArgumentParser) -> None:
    """A command with these flags runs with `arguments.project`, whose types are loaded."""
    add_list(parser, "--import", "imports", "MODULE", "a wrapper or _pb2 module with your types")
    add_list(parser, "--descriptors", "descriptors", "FILE", "a FileDescriptorSet; - is stdin")
    add_list(parser, "--proto", "protos", "FILE", "a .proto file with your types")
    add_list(parser, "-I", "includes", "DIR", "where .proto files are imported from")
    add_project(parser)
    parser.set_defaults(loads_types=True)


def add_input_options(parser: ArgumentParser) -> None:
    add_own_types(parser)
    add_allow(parser)
    add_ignore_unknown(parser)
    parser.add_argument("--type", metavar="T", help='the type, if the files have no "@type"')
    add_format(parser, "--from", "the format, where a suffix does not say it")


def add_format(parser: ArgumentParser, flag: str, meaning: str) -> None:
    dest, meaning = f"{flag.lstrip('-')}_format", f"{meaning}: one of %(choices)s"
    parser.add_argument(flag, dest=dest, choices=list(FORMATS), metavar="F", help=meaning)


def add_list(parser: ArgumentParser, flag: str, dest: str, metavar: str, meaning: str) -> None:
    parser.add_argument(
        flag, dest=dest, action="append", default=[], metavar=metavar, help=f"{meaning}; repeatable"
    )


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
    if arguments.no_project or arguments.project_file is not None:
        return arguments.project_file  # type: ignore[no-any-return]
    return find_project_file()


def type_sources_of(arguments: Namespace) -> TypeSources:
    lists = arguments.imports, arguments.descriptors, arguments.protos, arguments.includes
    return TypeSources(".", *lists)


def configs_of(
    arguments: Namespace, files: Sequence[str], project: Project | None = None
) -> list[ConfigFile]:
    """How to read each file, by the flags and the project file, today's unless one is given."""
    configs = (project or arguments.project).configs(
        files,
        type=arguments.type,
        format=arguments.from_format,
        bases=arguments.bases,
        validate=arguments.validate,
        ignore_unknown=arguments.ignore_unknown,
    )
    read = cache(with_stdin)  # As a base, standard input lies under every file.
    return [
        each._replace(input=read(each.input), bases=(*map(read, each.bases),)) for each in configs
    ]
