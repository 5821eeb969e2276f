"""Any: a message of any type, packed as its type's name and its bytes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from google.protobuf.message import Message

from optproto._base.errors import OptionsError, Problem
from optproto._base.limits import MAX_LEVELS, TOO_DEEP
from optproto._base.wording import quoting, show
from optproto._model.compat import DECODE_ERRORS, bytes_of
from optproto._model.kinds.kind import Json, Kind
from optproto._model.schema import Schema


class AnyKind(Kind):
    schema: Schema
    expected = "options or a protobuf message"
    python_type = "gencode.Options | google.protobuf.any_pb2.Any"
    other_argument_types = ("google.protobuf.message.Message",)
    is_atomic = False
    has_rules = True

    def __init__(self, schema: Schema, find: Callable[[Any, str], Schema | None]) -> None:
        self.schema, self.name, self._find = schema, schema.name, find
        self._by_url: dict[str, Schema] = {}

    def type_named(self, type_name: str) -> Schema | None:
        if found := self._by_url.get(type_name):
            return found
        found = self._find(self.schema.descriptor.file.pool, type_name)
        if found and type_name == found.type_url:  # No other, so input cannot make the table grow.
            self._by_url[type_name] = found
        return found

    def name_in(self, raw: Any) -> str:
        return str(raw.type_url.rpartition("/")[2])

    def _type_of(self, raw: Any) -> Schema | None:
        # As a URL, in which a built-in type's short name does not count.
        return self.type_named(url if "/" in (url := raw.type_url) else "/" + url)

    def unpack(self, raw: Any) -> tuple[Schema, Message] | None:
        """None if it is empty, its type is not known, or its bytes are corrupt."""
        held = self._parse(raw)
        if held and held[0].has_defaults:
            held[0].fill_defaults(held[1])
        return held

    def _parse(self, raw: Any) -> tuple[Schema, Message] | None:
        schema = self._type_of(raw)
        try:
            return (schema, schema.message_class.FromString(raw.value)) if schema else None
        except DECODE_ERRORS:
            return None

    def pack(self, type_url: str, message: Message) -> Any:
        return self.schema.message_class(type_url=type_url, value=bytes_of(message))

    def why_closed(self, raw: Any) -> str | None:
        """Why a value that holds something cannot be looked into."""
        if self._parse(raw) or not (raw.type_url or raw.value):
            return None
        name = self.name_in(raw)
        if self._type_of(raw):
            return f"its bytes are not a {name}: they are corrupt or nested too deeply"
        return f"holds the unknown type {show(name)}; import the module that defines it"

    def opened(self, raw: Any) -> tuple[Kind, Any]:
        held = self.unpack(raw)
        return held[0].kind.opened(held[1]) if held else (self, raw)

    def check_depth(self, raw: Any, level: int = 1, fills: bool = False) -> None:
        """What it holds takes its level, but one `Any` right inside another adds one."""
        if level > MAX_LEVELS:
            raise OptionsError(TOO_DEEP)
        if not (held := self._parse(raw)):
            return
        schema, message = held
        may_change = fills and (schema.has_defaults or schema.is_open)
        before = may_change and bytes_of(message)
        schema.kind.check_depth(message, level + isinstance(schema.kind, AnyKind), fills)
        if may_change:
            schema.fill_defaults(message)
            if (after := bytes_of(message)) != before:  # Otherwise it keeps the sender's bytes.
                raw.value = after

    def check(self, value: Any) -> Any:
        message = value._pb if hasattr(type(value), "_schema") else value
        if not isinstance(message, Message):
            self.refuse_type(value)
        name = message.DESCRIPTOR.full_name
        if name == self.schema.full_name and message is value:
            raw = self.schema.message_class.FromString(message.SerializeToString())
        else:
            raw = self.pack("type.googleapis.com/" + name, message)
        self.check_depth(raw, 2, fills=message is value)
        return raw

    def unexpected(self, value: object) -> OptionsError:
        template = 'expected a mapping with an "@type", got {}'
        return OptionsError(quoting(template, value, may_be_secret=isinstance(value, str)))

    def problem_in(self, raw: Any) -> Problem | None:
        """An unknown type is no problem: a relay may pass it on."""
        is_known = self._type_of(raw)
        return Problem("", cause) if is_known and (cause := self.why_closed(raw)) else None

    def to_python(self, raw: Any) -> Any:
        held = self.unpack(raw)
        return held[0].to_python(held[1]) if held else self.schema.adopt(raw)

    def _contents(self, raw: Any) -> tuple[Schema, Message] | None:
        held = self.unpack(raw)
        if held is None and (cause := self.why_closed(raw)):
            raise OptionsError(f"an Any cannot be written out: {cause}")
        return held

    def _document(self, raw: Any, fields: str, value: str) -> Json:
        """`fields` and `value` name the writers: of a message's fields, and of a well-known one."""
        if not (held := self._contents(raw)):
            return {}
        schema, message = held
        if not schema.is_well_known:
            return {"@type": raw.type_url, **getattr(schema, fields)(message)}
        return {"@type": raw.type_url, "value": getattr(schema.kind, value)(message)}

    def to_plain(self, raw: Any) -> Json:
        return self._document(raw, "to_mapping", "to_plain")

    def to_protojson(self, raw: Any) -> Json:
        return self._document(raw, "to_protojson", "to_protojson")

    def to_canonical(self, raw: Any) -> bytes:
        name, held = self.name_in(raw).encode(), self._contents(raw)
        return b"%d:%b%b" % (len(name), name, held[0].kind.to_canonical(held[1]) if held else b"{}")

    def json_schema(self, standard: bool) -> Json:
        return {"type": "object", "properties": {"@type": {"type": "string"}}}
