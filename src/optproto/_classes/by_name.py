"""The public functions that work on a type given by its name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from optproto._classes.options import Options, type_name_in
from optproto._classes.type_names import resolve_type

if TYPE_CHECKING:
    from google.protobuf import any_pb2
    from google.protobuf.message import Message


def from_any(any: any_pb2.Any) -> Options:
    """Unpack options of any type, without validating. An unknown type raises OptionsError."""
    return resolve_type(type_name_in(any)).from_any(any)


def json_schema(
    type: str | type[Options] | type[Message], *, complete: bool = False
) -> dict[str, Any]:
    """A JSON Schema for the config files of a type, with the fields' comments as descriptions.

    With `complete`, it is that of a whole document in standard ProtoJSON, with its required fields.
    """
    from optproto._inspect.describe import to_json_schema

    return to_json_schema(resolve_type(type)._schema, complete)
