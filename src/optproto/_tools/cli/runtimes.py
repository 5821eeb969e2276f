"""The commands that belong to one runtime."""

from __future__ import annotations

import os
import shlex
import warnings
from argparse import ArgumentParser, Namespace
from typing import Any, cast

from optproto._base.errors import OptionsError, OptionsWarning
from optproto._files.atomic_write import blaming
from optproto._files.loading import check
from optproto._files.saving import save
from optproto._tools.cli import flags
from optproto._tools.cli.console import print_lines, write_output
from optproto._tools.cli.files import stacked
from optproto._tools.project.project import is_same_file

_COMPILES = {True: "yes", False: "no", None: "never traced"}


def declare_tensil_command(parser: ArgumentParser) -> None:
    flags.add_example(parser, "job.binpb --model resnet.onnx --arch-file out/pynqz1.tarch")
    flags.add_files(parser, "+", "later ones win; - is stdin")
    flags.add(parser, "--env-prefix", "--set", "--from", "--allow", "--ignore-unknown")
    flags.add_project(parser)
    parser.add_argument("--check-hardware", **flags.switch("also refuse what a board cannot run"))
    parser.add_argument("--model", required=True, metavar="M", help="the .onnx or .pb to compile")
    meaning = "Tensil names its artifacts after it"
    parser.add_argument("--arch-file", required=True, metavar="OUT.tarch", help=meaning)
    parser.add_argument("--output", **flags.repeatable("output", "NODE", "an output node"))
    meaning = "go on although this option is refused"
    parser.add_argument("--ignore", **flags.repeatable("ignore", "PATH", meaning))
    parser.set_defaults(output=[], ignore=[])


def declare_jit(parser: ArgumentParser) -> None:
    flags.add_example(parser, "exported/model")
    parser.add_argument("directory", metavar="SAVED_MODEL_DIR")


def tensil_command(arguments: Namespace) -> None:
    from optproto.tensil import CompilerOptions

    arch_file, allow = arguments.arch_file, flags.open_project(arguments, loads_types=False).allow
    analysis = stacked(arguments, CompilerOptions)
    if analysis.has_error:
        raise OptionsError(analysis.problems)
    options = cast(CompilerOptions, analysis.options)
    ignore = [*arguments.ignore, *(each.path for each in check(options) if each.code in allow)]
    try:  # The analysis has the warnings with their lines. Those that are refused become errors.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", OptionsWarning)
            options_flags = options.to_args(arch_file, ignore)
        if arguments.check_hardware:
            _check_hardware(options.arch)
    except OptionsError as error:
        refused = {(each.path, each.code) for each in error.problems}
        doubts = [each for each in analysis.problems if (each.path, each.code) not in refused]
        raise OptionsError([*doubts, *analysis.locate(error.problems)]) from None
    analysis.result()
    for file in arguments.files:
        if is_same_file(arch_file, file):
            raise OptionsError("--arch-file would overwrite it").in_file(file)
    with blaming(arch_file):
        os.makedirs(os.path.dirname(arch_file) or ".", exist_ok=True)
    # Any unknown field that is still there was named by --ignore.
    save(options.arch, arch_file, format="tarch", drop_unknown=True, allow=allow)
    outputs = ["-o", ",".join(arguments.output)] if arguments.output else []
    words = ["tensil", "compile", "-m", arguments.model, *outputs, *options_flags]
    write_output(f"{shlex.join(words)}\n".encode(errors="surrogateescape"))


def _check_hardware(arch: Any) -> None:
    try:
        arch.check_hardware()
    except OptionsError as error:
        raise error.under("arch") from None


def jit(arguments: Namespace) -> None:
    from optproto.tensorflow import list_functions

    rows = [("FUNCTION", "KIND", "JIT_COMPILE", "COMPILES")] + [
        (found.path, str(found.kind), str(found.experimental_compile), _COMPILES[found.compiles])
        for found in list_functions(arguments.directory)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print_lines("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
