"""The flags of `tensil compile` 1.0.15, both ways."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar, cast

from optproto._base.errors import Doubt, OptionsError, Problem, report
from optproto._base.wording import did_you_mean, show
from optproto._classes.handover import fails, misread
from optproto._syntax.nodes import is_list
from optproto._syntax.source import read_file, to_source
from optproto.tensil._architecture import Architecture
from optproto.tensil._forms import is_writable_name, read_shape, split_shapes
from optproto.tensil._tarch import parse_tarch
from optproto.tensil.v1.compiler_options_opt import CompilerOptions, InputShape, Strategy

_C = TypeVar("_C", bound=CompilerOptions)
_SWITCHES = {
    "-s": "print_summary",
    "--layers-summary": "print_layers_summary",
    "--scheduler-summary": "print_scheduler_summary",
    "--partitions-summary": "print_partitions_summary",
    "--strides-summary": "print_strides_summary",
    "--instructions-summary": "print_instructions_summary",
    "--write-graph": "print_graph",
    "--write-program-assembly": "print_program_assembly",
}
_FIELDS = _SWITCHES | {
    "-a": "arch",
    "-i": "input_shapes",
    "-t": "target_path",
    "-v": "print_progress",
    "--strategy": "strategy",
    # Older releases had these two.
    "-b": "input_batch_size",
    "--backend-stats": "collect_backend_stats",
}
_NOT_OPTIONS = ("-m", "-o")
_FREE_TEXT = ("-a", "-i", "-t", *_NOT_OPTIONS)  # Their values may look like flags.
_SHORT_FLAGS = {
    "--arch": "-a",
    "--batch": "-b",
    "--input-shapes": "-i",
    "--model": "-m",
    "--output": "-o",
    "--summary": "-s",
    "--target": "-t",
    "--verbose": "-v",
}
_FLAGS = (*_FIELDS, *_NOT_OPTIONS, *_SHORT_FLAGS)
_NO_FLAG = {
    "print_program_with_comments": "print_program_assembly writes the program",
    "print_program_file_name": "print_program_assembly writes it among the artifacts",
    "print_graph_file_name": "print_graph writes it among the artifacts",
    "tracepoint_conditions": "only a JVM caller of the compiler can trace",
    "collect_backend_stats": "print_instructions_summary is the nearest",
}


def unsupported(options: CompilerOptions) -> dict[str, str]:
    reasons = {
        name: f"tensil compile has no flag for it; {alternative}"
        for name, alternative in _NO_FLAG.items()
        if options.has(name)
    }
    for index, shape in enumerate(options.input_shapes):
        if not is_writable_name(shape.name):
            reasons[f"input_shapes[{index}].name"] = (
                "-i cannot hold brackets, outer spaces or control characters in a name; "
                "a shape without a name covers that input"
            )
    if "\0" in (options.target_path or ""):
        reasons["target_path"] = "a command line cannot hold a NUL; choose another folder"
    return reasons


def write(options: CompilerOptions, arch_file: str) -> list[str]:
    flags = {"-a": arch_file}
    if options.strategy.is_recognized and options.strategy != Strategy.LOCAL_ISOLATED:
        flags["--strategy"] = options.strategy.name.lower().replace("_", "-")
    if shapes := [shape for shape in options.input_shapes if is_writable_name(shape.name)]:
        # With no space after the comma, Tensil's parser crashes or loses a shape.
        flags["-i"] = ", ".join(map(str, shapes))
    elif options.input_batch_size != 1:
        flags["-i"] = f"[{options.input_batch_size}]"
    # Always written: the command line's default is not the class's.
    flags["-v"] = "true" if options.print_progress else "false"
    flags |= {flag: "true" for flag, name in _SWITCHES.items() if getattr(options, name)}
    if options.target_path and "\0" not in options.target_path:
        flags["-t"] = options.target_path
    return [word for pair in flags.items() for word in pair]


def read(cls: type[_C], argv: Iterable[str], arch: Architecture | str | None) -> _C:
    if not is_list(argv):
        raise TypeError(f"expected a list of arguments, got {type(argv).__name__}")
    given = {} if arch is None else {"arch": cls(arch=arch).arch}
    doubts: list[Doubt] = []
    fields: dict[str, Any] = {}
    problems: list[Problem] = []
    for flag, value in _flags([os.fsdecode(word) for word in argv], problems):
        name = _FIELDS[flag]
        try:
            read_fields = given if name in given else _fields_for(name, value)
            if read_fields.keys() & fields.keys():
                raise OptionsError("given twice")
            fields |= read_fields
            if name == "input_shapes":
                doubts += _misread_shapes(value)
        except OptionsError as error:
            problems += error.under(name).problems
    try:
        options = cls.from_dict({"print_progress": False} | given | fields)
    except OptionsError as error:
        raise OptionsError([*problems, *error.problems]) from None
    report([*problems, *doubts])
    return options


def _flags(words: list[str], problems: list[Problem]) -> Iterator[tuple[str, str]]:
    for command in ("tensil", "compile"):
        if words and words[0].rpartition("/")[2] == command:
            del words[0]
    words.reverse()
    while words:
        # Tensil's parser, scopt, takes "-v true", "-v=true" and "-v:true".
        spelt, *value = re.split("[=:]", words.pop(), maxsplit=1)
        flag = _SHORT_FLAGS.get(spelt, spelt)
        if not value and words and (flag in _FREE_TEXT or not re.match(r"-\D", words[-1])):
            value = [words.pop()]
        if flag not in _FLAGS:
            problems.append(Problem("", f"unknown flag {show(spelt)}{did_you_mean(spelt, _FLAGS)}"))
        elif not value:
            problems.append(
                Problem("", f"{spelt} needs a value; even a switch takes true or false")
            )
        elif flag not in _NOT_OPTIONS:
            yield flag, value[0]


def _fields_for(name: str, value: str) -> dict[str, Any]:
    if name == "arch":
        try:
            document, doubts = parse_tarch(to_source(read_file(value), value))
            report(doubt.to_problem() for doubt in doubts)
            return {name: Architecture.from_dict(cast(Any, document)).validate()}
        except OptionsError as error:
            raise error.in_file(value) from None
    if name == "input_shapes":
        first, *others = shapes = [read_shape(InputShape, x) for x in split_shapes(value)]
        if not others and not first.name and len(first.dims) == 1 and first.dims[0] > 0:
            return {"input_batch_size": first.dims[0]}
        return {name: shapes}
    return {name: value}


def _misread_shapes(text: str) -> Iterator[Doubt]:
    """Tensil takes all from a "]" to the last comma before the next space for one separator."""
    advice = "between shapes, put a space after the comma and none before it"
    pieces = re.split(r"\]\S*,", text, flags=re.ASCII)
    if any(piece.count("[") != 1 for piece in pieces):
        yield fails("input_shapes", f"Tensil would crash on {show(text)}; {advice}")
        return
    kept = {piece.partition("[")[0].strip() for piece in pieces}
    shapes = (shape.strip() for shape in split_shapes(text))
    if lost := [shape for shape in shapes if shape.partition("[")[0].strip() not in kept]:
        yield misread("input_shapes", f"Tensil would lose {show(', '.join(lost))}; {advice}")
