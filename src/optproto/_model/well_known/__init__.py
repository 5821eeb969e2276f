"""The types of google.protobuf that have a plain value in Python and in files."""

from collections.abc import Callable
from typing import Any

from optproto._model.kinds.kind import Kind
from optproto._model.packed import AnyKind
from optproto._model.schema import Schema
from optproto._model.well_known.plain_data import ListValueKind, StructKind, ValueKind
from optproto._model.well_known.simple import FieldMaskKind, WrapperKind
from optproto._model.well_known.times import DurationKind, TimestampKind

_KINDS: dict[str, Callable[[Schema], Kind]] = {
    "Duration": DurationKind,
    "FieldMask": FieldMaskKind,
    "ListValue": ListValueKind,
    "Struct": StructKind,
    "Timestamp": TimestampKind,
    "Value": ValueKind,
}


def kind_of(schema: Schema, find: Callable[..., Any], scalar: Callable[[Any], Kind]) -> Kind:
    """The kind of a message of google.protobuf. Most are ordinary, and their own kind."""
    if schema.name == "Any":
        return AnyKind(schema, find)
    if schema.descriptor.file.name == "google/protobuf/wrappers.proto":
        return WrapperKind(schema, scalar(schema.descriptor.fields[0]))
    return _KINDS[schema.name](schema) if schema.name in _KINDS else schema
