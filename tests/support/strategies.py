"""Hypothesis strategies made from the schema, so that a new field is covered with no edit here."""

import os
from datetime import timedelta, timezone
from functools import cache

import awkward
import no_package_opt
from awkward import choices_opt, known_opt, names_opt, old_opt, other_names_opt
from google.protobuf import duration_pb2
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from optproto._classes.type_names import all_classes
from optproto._model import (
    BoolKind,
    BytesKind,
    EnumKind,
    FloatKind,
    IntKind,
    ListField,
    MapField,
    Schema,
)

CLASSES = all_classes()
AWKWARD = [
    *(awkward.Leaf, awkward.Row, awkward.Index, awkward.Presence, awkward.Tree),
    *(names_opt.Names, names_opt.Empty, other_names_opt.Options, no_package_opt.Bare),
    *(old_opt.Old, known_opt.Known, choices_opt.Run),
]
EVERY_CLASS = [*CLASSES, *AWKWARD]
MAIN_CLASSES = [
    cls
    for cls in CLASSES
    if cls.__name__ in ("CompilerOptions", "STenOptions", "DelegateOptions", "InstantiateOptions")
]
AWKWARD_TEXT = [
    *("", " ", " a ", "null", "~", "None", "ON", "no", "1.10", "010", "1e3", "0x10", "2024-01-01"),
    *(
        "a: b",
        "a #b",
        "#",
        "a;b",
        "-x",
        "--",
        "@f",
        "<<",
        "*a",
        "&a",
        "!t",
        "[",
        "{a}",
        "a.b",
        "a=b",
    ),
    *('"', "'", '"""', "'''", "\\", "C:\\new", "\\n", "a\nb", "a\r\nb", "a\n", "\t", "\0", "\x7f"),
    *("\x85", "\xa0", "\u2028", "\ufeff", "naïve", "日本語", "🙂", "$(x) `y`", "%s {0}", "@type"),
]
TEXT = st.sampled_from(AWKWARD_TEXT) | st.text(max_size=8)
# Text that each family's normaliser takes.
_NAMES = {"armnn": ["CpuAcc", "gpuacc", "EthosNAcc"], "tensorflow": ["", "/cpu:0", "/job:a/task:1"]}


def seeded(examples):
    return settings(
        max_examples=examples * int(os.environ.get("OPTPROTO_THOROUGHNESS", "1")),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


_NUMBERS = st.integers(-(2**53), 2**53) | st.floats(allow_nan=False, allow_infinity=False)
# Without null, which TOML lacks.
_DATA = st.recursive(
    st.booleans() | _NUMBERS | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
_WELL_KNOWN = {
    "Duration": st.timedeltas(-timedelta(3_652_500), timedelta(3_652_500))
    | st.builds(duration_pb2.Duration, nanos=st.integers(-999_999_999, 999_999_999)),
    "Timestamp": st.datetimes(timezones=st.just(timezone.utc)),
    "FieldMask": st.lists(st.sampled_from(["a", "max_size", "a.b_c"]), max_size=2),
    "Struct": st.dictionaries(TEXT, _DATA, max_size=3),
    "ListValue": st.lists(_DATA, max_size=3),
    "Value": _DATA,
    "Any": st.deferred(
        lambda: (
            instances(awkward.Index, 2)
            | instances(MAIN_CLASSES[1], 1)
            | st.builds(duration_pb2.Duration, seconds=st.integers(0, 9))
        )
    ),
}


def _scalar(kind, family):
    if kind.scalar is not kind:
        return _scalar(kind.scalar, family)
    if kind.schema:
        return _WELL_KNOWN[kind.name]
    if isinstance(kind, EnumKind):
        return st.sampled_from([*kind.cls] if kind.is_closed else [*kind.cls, kind.cls(77)])
    if isinstance(kind, IntKind):
        return st.integers(kind.low, kind.high) | st.sampled_from([kind.low, kind.high])
    if isinstance(kind, FloatKind):
        _, low, high, is_low_open, is_high_open = kind.range or (None, None, None, False, False)
        open_ends = {"exclude_min": is_low_open, "exclude_max": is_high_open} if kind.range else {}
        return st.floats(low, high, allow_nan=False, width=64 if kind.is_wide else 32, **open_ends)
    if isinstance(kind, BoolKind):
        return st.booleans()
    if isinstance(kind, BytesKind):
        return st.binary(max_size=6)
    return st.sampled_from(_NAMES[family]) if kind.form else TEXT


@cache
def arguments(cls, name, depth=3):
    """What the setter of one field takes."""
    field, family = cls._schema.field(name), cls._schema.short_name.partition(".")[0]
    kind = field.kind
    one = instances(kind.cls, depth - 1) if isinstance(kind, Schema) else _scalar(kind, family)
    if isinstance(field, MapField):
        return st.dictionaries(_scalar(field.key_kind, family), one, max_size=3)
    if isinstance(field, ListField):
        return st.lists(one, min_size=len(field.default or ()), max_size=3)
    return one


@cache
@st.composite
def instances(draw, cls, depth=3):
    """Options with some fields set. They pass every setter's checks, but need not validate."""
    usable = [field for field in cls._fields.values() if depth or not field.schema]
    chosen = (
        draw(st.lists(st.sampled_from(usable), max_size=10 if depth > 2 else 4)) if usable else []
    )
    names = {field.oneof or field.name: field.python_name for field in chosen}.values()
    return cls(**{name: draw(arguments(cls, name, depth)) for name in names})


def class_id(cls):
    return cls._schema.short_name


def python_names(cls):
    return list(cls._schema.by_python_name)
