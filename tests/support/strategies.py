"""Hypothesis strategies made from the schema, so that a new field is covered with no edit here."""

import os
from functools import cache

import awkward
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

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
from optproto._type_names import all_classes

CLASSES = all_classes()
AWKWARD = [awkward.Leaf, awkward.Row, awkward.Index, awkward.Presence, awkward.Tree]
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


def _scalar(kind, family):
    if isinstance(kind, EnumKind):
        return st.sampled_from([*kind.cls, kind.cls(77)])
    if isinstance(kind, IntKind):
        return st.integers(kind.low, kind.high) | st.sampled_from([kind.low, kind.high])
    if isinstance(kind, FloatKind):
        return st.floats(allow_nan=False, width=64 if kind.is_wide else 32)
    if isinstance(kind, BoolKind):
        return st.booleans()
    if isinstance(kind, BytesKind):
        return st.binary(max_size=6)
    return st.sampled_from(_NAMES[family]) if kind.form else TEXT


@cache
def arguments(cls, name, depth=3):
    """What the setter of one field takes."""
    field, family = cls._fields[name], cls._schema.short_name.partition(".")[0]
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
    names = {field.oneof or field.name: field.name for field in chosen}.values()
    return cls(**{name: draw(arguments(cls, name, depth)) for name in names})


def class_id(cls):
    return cls._schema.short_name
