"""The commands that stack files and print what they hold: convert, explain and fingerprint."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from optproto._base.errors import OptionsError
from optproto._base.wording import SECRET
from optproto._classes.options import Options
from optproto._classes.type_names import resolve_type
from optproto._files.atomic_write import content_to_replace
from optproto._files.reading import Input, TypeOrName, analyse
from optproto._files.saving import as_file, dumps, save
from optproto._inspect.secrets import holds_secret
from optproto._layers import Analysis
from optproto._tools.cli import flags
from optproto._tools.cli.console import STDIN, escaped, print_lines, write_output
from optproto._tools.project.project import ConfigFile, is_same_file
from optproto._tools.values import spelt

_WIDEST_ALIGNED = 60


def declare_convert(parser: ArgumentParser) -> None:
    example = "--type tensil.CompilerOptions --set arch=pynqz1 -o job.binpb"
    _declare_stacking(parser, example)
    parser.set_defaults(left_out=["missing-secret"])  # The output would lose a `<secret>`.
    meaning = "write plain ProtoJSON, for a reader without optproto"
    parser.add_argument("--standard", **flags.switch(meaning))
    secrets = parser.add_mutually_exclusive_group()
    secrets.add_argument("--redact", **flags.switch("write <secret> for each secret"))
    secrets.add_argument("--reveal", **flags.switch("write secrets to stdout too"))
    meaning = "the output's format; by default OUT's suffix, or else yaml"
    parser.add_argument("--to", **flags.a_format("to_format", meaning))
    parser.add_argument("-o", dest="out", metavar="OUT", help="the file to write; default stdout")


def declare_explain(parser: ArgumentParser) -> None:
    _declare_stacking(parser, "base.yaml prod.yaml", "--reveal")


def declare_fingerprint(parser: ArgumentParser) -> None:
    _declare_stacking(parser, "a.yaml b.yaml")


def _declare_stacking(parser: ArgumentParser, example: str, *others: str) -> None:
    flags.add_example(parser, example)
    flags.add_files(parser, "*", "later ones win; - is stdin")
    flags.add_input_options(parser, "--env-prefix", "--set", "--no-validate", *others)


def stacked(arguments: Namespace, type: TypeOrName = None) -> Analysis[Options]:
    """The files with their bases, the environment and each --set."""
    configs = flags.configs_of(arguments, arguments.files)
    ignored = [each.ignore_unknown for each in configs if isinstance(each.ignore_unknown, tuple)]
    return analyse(
        _with_bases(configs),
        type or shared_type(arguments, configs),
        env_prefix=arguments.env_prefix,
        assignments=arguments.set,
        validate=arguments.validate and all(each.validate for each in configs),
        ignore_unknown=arguments.ignore_unknown or sum(ignored, ()),
        allow=arguments.project.allow,
        may_read_files=True,
    )


def _with_bases(configs: list[ConfigFile]) -> list[Input]:
    """A base that is not named goes as low as it can, so that it overrides no file that is."""
    stack = [config.input for config in configs]
    for config in configs:
        position = 0
        for base in config.bases:
            if not any(is_same_file(base.name or "", each.name or "") for each in stack):
                stack.insert(position, base)
            position = 1 + [is_same_file(base.name or "", x.name or "") for x in stack].index(True)
    return stack


def shared_type(arguments: Namespace, configs: list[ConfigFile]) -> TypeOrName:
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
    project, out, format = arguments.project, arguments.out or STDIN, arguments.to_format
    options = options_of(analysis := stacked(arguments))
    spelling = {"standard": arguments.standard, "redact": arguments.redact}
    is_stream = out == STDIN or out.startswith(
        ("/dev/std", "/dev/tty", "/dev/fd/", "/proc/self/fd/")
    )
    is_unasked = is_stream and not (arguments.reveal or arguments.redact)
    if is_unasked and holds_secret(options._schema, options._pb):
        advice = "pass --reveal to print it, --redact to print <secret>, or -o to write a file"
        raise OptionsError(f"a secret is set; {advice}")
    if out == STDIN:
        data = dumps(options, format or "yaml", allow=project.allow, **spelling)
        write_output(as_file(data), is_text=isinstance(data, str))
        return
    if cause := _why_not_written(out, arguments, analysis):
        raise OptionsError(cause).in_file(out)
    allow, expected = project.allow, project.format_of(out)
    if format in (None, expected):  # The project file tells its readers the format.
        format, allow = expected, [*allow, "other-suffix"]
    # A stream has no suffix to go by.
    save(options, out, format=format or ("yaml" if is_stream else None), allow=allow, **spelling)


def _why_not_written(out: str, arguments: Namespace, analysis: Analysis[Options]) -> str | None:
    records = analysis.origins.records()
    own = [each for each in records if is_same_file(each.layer.source.name or "", out)]
    # It may also have been piped in, or be a secret's own file. What was redacted before may go.
    if arguments.redact and (
        own or ((old := content_to_replace(out)) and SECRET.encode() not in old)
    ):
        return "may be one of the inputs, so --redact would destroy its secrets; name a new file"
    if any(each.left_out() for each in own):
        return "is one of the inputs, and would lose the keys that were not read; name a new file"
    if not arguments.standard and (bases := arguments.project.configs([out])[0].bases):
        return f"overrides {bases[0].name} in this project, so it cannot be a whole value; use edit"
    return None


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
