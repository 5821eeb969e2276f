"""The types of google.protobuf that have a plain value in Python and in files."""

from optproto._model.well_known.base import WellKnownKind
from optproto._model.well_known.packed import AnyKind
from optproto._model.well_known.plain_data import ListValueKind, StructKind, ValueKind
from optproto._model.well_known.simple import FieldMaskKind, WrapperKind
from optproto._model.well_known.times import DurationKind, TimestampKind

_WRAPPED = ("Bool", "Bytes", "Double", "Float", "Int32", "Int64", "String", "UInt32", "UInt64")
KINDS: dict[str, type[WellKnownKind]] = {
    "google.protobuf.Any": AnyKind,
    "google.protobuf.Duration": DurationKind,
    "google.protobuf.FieldMask": FieldMaskKind,
    "google.protobuf.ListValue": ListValueKind,
    "google.protobuf.Struct": StructKind,
    "google.protobuf.Timestamp": TimestampKind,
    "google.protobuf.Value": ValueKind,
    **{f"google.protobuf.{name}Value": WrapperKind for name in _WRAPPED},
}
