"""The names and flags that programs may rely on, one a line. Run it to record new ones."""

import argparse
import enum
import importlib
import inspect
from pathlib import Path

import optproto
from optproto._classes.type_names import FAMILIES
from optproto._files.formats.table import FORMATS
from optproto._tools.cli.arguments import build_parser


def api():
    for module in map(importlib.import_module, ["optproto", *(f"optproto.{f}" for f in FAMILIES)]):
        for name in module.__all__:
            yield from _member(f"{module.__name__}.{name}", getattr(module, name))
    for name, format in FORMATS.items():
        yield from (f"format {name} {suffix}".strip() for suffix in ("", *format.suffixes))
    yield from _command("optproto", build_parser())


def _member(path, value):
    if inspect.isclass(value):
        yield from _class(path, value)
    elif inspect.isroutine(value):
        parameters = inspect.signature(value).parameters.values()
        plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        yield f"{path}({', '.join(str(p) for p in plain if p.kind != p.KEYWORD_ONLY)})"
        # One line each, so that a new field only adds lines.
        yield from (f"{path}(*, {p})" for p in plain if p.kind == p.KEYWORD_ONLY)
    else:
        yield f"{path} = {value.value}" if isinstance(value, enum.Enum) else path


def _class(path, cls):
    bases = [
        base
        for base in ("Options", "OptionsError", "ValueError", "UserWarning", "IntEnum")
        if base in [parent.__name__ for parent in cls.__mro__[1:]]
    ]
    yield f"{path}: class of {', '.join(bases) or 'object'}"
    names = set(getattr(cls, "__members__", ()))
    for owner in cls.__mro__:
        # What every options class inherits is listed once, under Options.
        if owner.__module__.startswith("optproto") and (
            owner is cls or owner.__name__ != "Options"
        ):
            names |= {name for name in vars(owner) if name[0] != "_" or name == "__init__"}
    for name in names:
        yield from _member(f"{path}.{name}", getattr(cls, name))


def _command(path, parser):
    yield f"command {path}"
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                yield from _command(f"{path} {name}", inner)
        else:
            need = " required" if action.option_strings and action.required else ""
            yield from (
                f"command {path} {flag}{need}" for flag in action.option_strings or [action.metavar]
            )


FOLDER = Path(__file__).parent
# The first release's files are at the top. Each later one has a folder with the lines it added.
CURRENT = FOLDER / optproto.__version__


def recorded():
    return {line for path in FOLDER.rglob("api.txt") for line in path.read_text().splitlines()}


if __name__ == "__main__":
    CURRENT.mkdir(exist_ok=True)
    (CURRENT / "api.txt").unlink(missing_ok=True)
    added = sorted({*api()} - recorded())
    (CURRENT / "api.txt").write_text("".join(f"{line}\n" for line in added))
