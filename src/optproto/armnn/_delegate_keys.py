"""The keys and values that Arm NN's delegate plug-in takes, both ways."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from typing import Any, TypeVar

from optproto._base.errors import (
    MAX_PROBLEMS,
    OptionsError,
    Problem,
    UnsupportedOptionError,
    report,
)
from optproto._base.paths import print_key
from optproto._base.wording import did_you_mean, fold, show
from optproto._classes.handover import check_handover, misread
from optproto._syntax.nodes import is_list
from optproto.armnn._backend_options import BackendOption, ListedOption, listed_options, with_known
from optproto.armnn._backends import (
    GPU_ACC,
    KEYS,
    KNOWN,
    OPTIMIZER_PROFILING,
    OPTION_NAMES,
    PATHS,
    known_option,
)
from optproto.armnn.v1.delegate_options_opt import (
    DelegateOptions,
    LogSeverity,
    ProfilingDetailsMethod,
    ShapeInferenceMethod,
)

_D = TypeVar("_D", bound=DelegateOptions)
# A key, the path that gives it, and its value.
_Setting = tuple[str, str, Any]
_NO_KEY = {
    "debug_callback": "optimizer_options.debug alone prints the tensors",
    "optimizer_options.export_enabled": "import_enabled is the nearest",
    "optimizer_options.debug_to_file": "debug prints the tensors",
}
_READ_BY_FIRST_CHARACTER = ("gpu-enable-profiling", "enable-internal-profiling")
# Where no digit comes first, these two read as 0. The other numbers are refused.
_READ_BY_ATOI = ("gpu-tuning-level", "number-of-threads")


def read_keys(
    options: _D, given: Mapping[str, Any] | Iterable[Any] | str
) -> tuple[_D, list[Problem]]:
    """`options` with the keys applied, and every problem and doubt, each under its key.

    What is plainly meant is read, with a warning where Arm NN itself would not read it so.
    """
    problems: list[Problem] = []
    seen = set()
    for spelt, value in _pairs(given, problems):
        key = KEYS.get(fold(spelt))
        try:
            if key is None:
                raise OptionsError(f"unknown key{did_you_mean(spelt, KEYS.values())}")
            if key in seen:
                raise OptionsError("given twice, and releases differ in which one counts")
            seen.add(key)
            # In the string form, spaces around a value are taken for layout.
            options, meant = _apply(
                options, key, value.strip() if isinstance(given, str) else value
            )
            if spelt != key:
                problems.append(misread(key, f"Arm NN would refuse the spelling {show(spelt)}"))
            if doubt := _misreading(key, value, meant):
                problems.append(misread(key, doubt))
        except OptionsError as error:
            path = key or print_key(spelt.strip())
            problems += [Problem(path, problem.message) for problem in error.problems]
        if len(problems) > MAX_PROBLEMS:
            break
    return options, problems


def _pairs(given: Any, doubts: list[Problem]) -> Iterator[tuple[str, Any]]:
    if isinstance(given, str):
        given = _split_pairs(given, doubts)
    elif isinstance(given, Mapping):
        given = given.items()
    elif not is_list(given):
        raise TypeError(f"expected a mapping, pairs or a string, got {type(given).__name__}")
    for pair in given:
        if not (isinstance(pair, (tuple, list)) and len(pair) == 2 and isinstance(pair[0], str)):
            raise TypeError(f"expected a key, as text, and its value, got {show(pair)}")
        yield pair[0], pair[1]


def _apply(options: _D, key: str, value: Any) -> tuple[_D, Any]:
    """The changed options, and the value as it was read."""
    if value is None:
        raise OptionsError("has no value")
    if name := OPTION_NAMES.get(key):
        value = _read_as(KNOWN[name].value_field, value)
        return with_known(options, name, value), value
    if key == "logging-severity":
        # Names only: a number could be Arm NN's or ours.
        value = value if isinstance(value, (str, LogSeverity)) else show(value)
        value = options.with_logging_severity(value).logging_severity
    elif key == "infer-output-shape":
        value = "INFER_AND_VALIDATE" if _read_as("bool_value", value) else "VALIDATE_ONLY"
    elif key == "internal-profiling-detail":
        if (number := _read_as("int_value", value)) not in (1, 2):
            raise OptionsError(f"expected 1 (with events) or 2 (details only), got {number}")
        value = ProfilingDetailsMethod(number)  # Arm NN's two numbers are ours too.
    elif key == "enable-internal-profiling":
        options = options.updated({OPTIMIZER_PROFILING: value})
    options = options.updated({PATHS[key]: value})
    return options, _key_value(attrgetter(PATHS[key])(options))


def _key_value(value: Any) -> Any:
    """A field's value as its key has it."""
    if isinstance(value, LogSeverity):
        return value.name.lower()
    if isinstance(value, ShapeInferenceMethod):
        return value == ShapeInferenceMethod.INFER_AND_VALIDATE
    return value


def _read_as(value_field: str, value: Any) -> Any:
    return BackendOption.from_dict({value_field: value}).value


def write_keys(options: DelegateOptions, ignore: Iterable[str]) -> dict[str, str]:
    unsupported = {
        path: f"no delegate key sets it; {alternative}"
        for path, alternative in _NO_KEY.items()
        if attrgetter(path)(options) not in (None, False)
    }
    profilers = ("internal_profiling_enabled", OPTIMIZER_PROFILING)
    enabled = [path for path in profilers if attrgetter(path)(options)]
    if len(enabled) == 1:
        unsupported[enabled[0]] = f"one key sets {' and '.join(profilers)}; set both or neither"
    backends = {f"backends[{index}]": name for index, name in enumerate(options.backends)}
    for path, name in backends.items():
        if "," in name or "\0" in name:
            unsupported[path] = "an id cannot hold a comma or a NUL here; list each id on its own"
    keys = {"backends": ",".join(backends[path] for path in backends if path not in unsupported)}
    for key, path, value in (*_field_values(options), *_option_values(options, unsupported)):
        # Only 1 and 0 mean the same to every release: older ones read "false" as true.
        text = str(int(value)) if isinstance(value, int) else str(value)
        if "\0" in text:
            unsupported[path] = "the loader would cut the text at its NUL; remove that"
        elif path not in unsupported:
            keys[key] = text
    # Releases before 23.08 take this key, and later ones refuse it with an error of their own.
    check_handover(options, unsupported, ignore, harmless=[PATHS["reduce-fp32-to-bf16"]])
    return keys


def _field_values(options: DelegateOptions) -> Iterator[_Setting]:
    defaults = DelegateOptions()
    for key, path in PATHS.items():
        value = attrgetter(path)(options)
        is_known = getattr(value, "is_recognized", True)
        if key != "backends" and is_known and value != attrgetter(path)(defaults):
            yield key, path, _key_value(value)


def _option_values(options: DelegateOptions, unsupported: dict[str, str]) -> Iterator[_Setting]:
    by_key: dict[str, list[ListedOption]] = {}
    for option in listed_options(options):
        known = known_option(option.backend, option.name)
        if not (known and known.key and known.place == option.place):
            unsupported[option.path] = (
                f"no delegate key sets {show(option.name)} for {option.backend} there; "
                "only Arm NN's C++ interface takes it"
            )
        elif option.value is not None:
            by_key.setdefault(known.key, []).append(option)
    for key, placed in by_key.items():
        readers = [b for b in KNOWN[placed[0].name].backends if b in options.backends]
        values = {_effective(placed, backend) for backend in readers or [placed[0].backend]}
        if len(values) == 1:
            yield key, placed[-1].path, values.pop()
        else:
            reason = f"{key} sets it for both {' and '.join(readers)}; use with_fast_math"
            unsupported |= {option.path: reason for option in placed}


def _effective(placed: list[ListedOption], backend: str) -> Any:
    """What a backend makes of repeats: GpuAcc ORs booleans; otherwise the last one wins."""
    values = [option.value for option in placed if option.backend == backend] or [False]
    return any(values) if backend == GPU_ACC and isinstance(values[0], bool) else values[-1]


def _split_pairs(text: str, doubts: list[Problem]) -> list[list[str]]:
    """The keys and values of `key:value;key:value`, with any spaces, as TFLite passes them on.

    The string has no escapes, and TFLite silently drops a piece that does not split in two.
    """
    text = text.rstrip("\r\n")
    pairs = [piece.split(":") for piece in re.split(r"[;\r\n]", text) if piece.strip()]
    report(
        Problem(
            "",
            f"expected key:value, got {show(':'.join(pair).strip())}; pairs are separated by ';', "
            "and a value cannot be empty or hold ':' or ';'",
        )
        for pair in pairs
        if len(pair) != 2 or not pair[1].strip()
    )
    if pairs and re.search(r"[\r\n]", text):
        advice = "TFLite splits only at ';', so write the pairs on one line"
        doubts.append(misread("", advice))
    return pairs


def join_pairs(keys: Mapping[str, str]) -> str:
    problems = [
        Problem(key, f"the string form cannot hold {show(value)}; use to_delegate_options()")
        for key, value in keys.items()
        if not value or value != value.strip() or re.search(r"[:;\r\n]", value)
    ]
    if problems:
        raise UnsupportedOptionError(problems)
    return ";".join(f"{key}:{value}" for key, value in keys.items())


def _misreading(key: str, given: Any, meant: Any) -> str | None:
    """What goes wrong if Arm NN gets `given` as it is. We read it as `meant`."""
    # A list or an enum's member was written for optproto, and not for Arm NN.
    if is_list(given) or isinstance(given, enum.Enum):
        return None
    text = str(given)  # As load_delegate does, so False arrives as "False".
    read = _as_armnn_reads(key, text, meant)
    if read == meant:
        return None
    if key == "backends":
        unknown = ", ".join(show(backend) for backend in read if backend not in meant)
        return f"Arm NN would not know {unknown}; write {show(','.join(meant))}"
    right = show(int(meant) if isinstance(meant, int) else meant)
    if read is None:
        return f"Arm NN would refuse {show(text)}; write {right}"
    if isinstance(read, str):
        return f"Arm NN would take {show(text)} literally; write {right}"
    return f"Arm NN would read {show(text)} as {show(read)}; write {right}"


def _as_armnn_reads(key: str, text: str, meant: Any) -> Any:
    """None if it refuses the text. This holds only for text that we could read."""
    if key == "backends":
        return tuple(filter(None, text.split(",")))
    if key == "logging-severity":
        return meant if text.lower() == meant else None
    if key in _READ_BY_FIRST_CHARACTER:
        return not text.startswith("0")
    if isinstance(meant, bool):
        word = re.match(r"\s*(?:(1|true)|0|false)", text.lower(), re.ASCII)
        return word and bool(word[1])
    if isinstance(meant, int):
        digits = re.match(r"\s*[+-]?\d+", text, re.ASCII)
        return int(digits[0]) if digits else 0 if key in _READ_BY_ATOI else None
    return text
