"""The commands that read files and print what they hold: convert, explain, fingerprint and diff."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from optproto._base.errors import OptionsError
from optproto._classes.options import Options
from optproto._classes.type_names import resolve_type
from optproto._files.reading import TypeOrName, analyse, common_type, parse
from optproto._files.saving import as_file, dumps, save
from optproto._layers import Analysis
from optproto._tools.cli import flags
from optproto._tools.cli.console import escaped, print_lines, write_output
from optproto._tools.project.project import ConfigFile
from optproto._tools.values import spelt

_WIDEST_ALIGNED = 60


def declare_convert(parser: ArgumentParser) -> None:
    example = (
        "--type tensil.CompilerOptions --set arch=pynqz1 --set input_batch_size=4 -o job.binpb"
    )
    _declare_stacking(parser, convert, example)
    meaning = "write plain ProtoJSON, for a reader without optproto"
    parser.add_argument("--standard", action="store_true", help=meaning)
    parser.add_argument("--redact", action="store_true", help="write <secret> for each secret")
    flags.add_format(parser, "--to", "the output's format; by default OUT's suffix, or else yaml")
    parser.add_argument("-o", dest="out", metavar="OUT", help="the file to write; default stdout")


def declare_explain(parser: ArgumentParser) -> None:
    _declare_stacking(parser, explain, "base.yaml prod.yaml")
    flags.add_reveal(parser)


def declare_fingerprint(parser: ArgumentParser) -> None:
    _declare_stacking(parser, fingerprint, "a.yaml b.yaml")


def _declare_stacking(
    parser: ArgumentParser, run: Callable[[Namespace], None], example: str
) -> None:
    flags.add_example(parser, example)
    flags.add_layers(parser, "*")
    flags.add_no_validate(parser)
    flags.add_input_options(parser)
    parser.set_defaults(run=run)


def declare_diff(parser: ArgumentParser) -> None:
    flags.add_example(parser, "board.tarch model.tmodel")
    for name in "AB":
        parser.add_argument("files", action="append", metavar=name)
    flags.add_input_options(parser)
    flags.add_reveal(parser)
    parser.set_defaults(run=diff, trouble=2)


def stacked(arguments: Namespace, type: TypeOrName = None) -> Analysis[Options]:
    """The files, the environment and each --set."""
    configs = flags.configs_of(arguments, arguments.files)
    return analyse(
        [config.input for config in configs],
        type or _shared_type(arguments, configs),
        env_prefix=arguments.env_prefix,
        assignments=arguments.set,
        validate=arguments.validate and all(each.validate for each in configs),
        ignore_unknown=arguments.ignore_unknown
        or tuple(key for each in configs for key in each.ignore_unknown or ()),
        allow=arguments.project.allow,
        may_read_files=True,
    )


def _shared_type(arguments: Namespace, configs: list[ConfigFile]) -> TypeOrName:
    """The one type that --type, the project file or headers give these files, if they give any."""
    shared = None if arguments.type is None else resolve_type(arguments.type)
    for config in configs:
        if (given := arguments.project.type_of(config)) is not None:
            cls = resolve_type(given)
            shared = shared or cls
            if (got := cls._schema.short_name) != (wanted := shared._schema.short_name):
                message = f"holds {got}, but {wanted} is expected"
                raise OptionsError(message).in_file(config.input.name)
    return shared


def options_of(analysis: Analysis[Options]) -> Options:
    """Like `Analysis.result`, but an error takes the warnings along, so that both are printed."""
    if analysis.has_error:
        raise OptionsError(analysis.problems)
    return analysis.result()


def convert(arguments: Namespace) -> None:
    options = options_of(stacked(arguments))
    out, format = arguments.out, arguments.to_format
    spelling = {"standard": arguments.standard, "redact": arguments.redact}
    if out in (None, "-"):
        data = dumps(options, format or "yaml", **spelling)
        write_output(as_file(data), is_text=isinstance(data, str))
        return
    allow, expected = [*arguments.project.allow], arguments.project.format_of(out)
    if format in (None, expected):  # The project file tells its readers the format.
        format, allow = expected, [*allow, "other-suffix"]
    if out.startswith(("/dev/", "/proc/self/fd/")):
        format = format or "yaml"  # A stream has no suffix to go by.
    save(options, out, format=format, allow=allow, **spelling)


def explain(arguments: Namespace) -> None:
    options_of(analysis := stacked(arguments))
    rows = []
    for setting in analysis.settings():
        path, value = spelt(setting, [setting.value], reveal=arguments.reveal)
        origin = f"{setting.file}:{setting.line}" if setting.line else setting.file
        rows.append((escaped(f"{path}: {value}"), origin))
    width = max((len(text) for text, _ in rows if len(text) <= _WIDEST_ALIGNED), default=0)
    print_lines(f"{text:<{width}}  # {origin}" for text, origin in rows)


def fingerprint(arguments: Namespace) -> None:
    print_lines([options_of(stacked(arguments)).fingerprint()])


def diff(arguments: Namespace) -> int:
    configs = flags.configs_of(arguments, arguments.files)
    type = _shared_type(arguments, configs)
    files = [parse(config.input, type) for config in configs]
    cls = common_type(files, type)
    old, new = (
        options_of(analyse([file], cls, validate=False, allow=arguments.project.allow))
        for file in files
    )
    changes = old.diff(new)
    rows = (spelt(each, [each.old, each.new], reveal=arguments.reveal) for each in changes)
    print_lines(f"{path}: {before} -> {after}" for path, before, after in rows)
    return 1 if changes else 0
