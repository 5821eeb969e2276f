"""The base of every options class. Generated classes declare; this does the work."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

from google.protobuf.message import Message

from optproto._core.builder import refuse_rivals
from optproto._core.comparison import Change, changes, to_canonical
from optproto._core.compat import DECODE_ERRORS
from optproto._core.document import pairs_of
from optproto._core.errors import OptionsError, Problem, did_you_mean, report, show
from optproto._core.fields import Field
from optproto._core.json_text import parse_json
from optproto._core.layers import Stack
from optproto._core.limits import MAX_BINARY_BYTES, MAX_LEVELS, too_large
from optproto._core.scalars import TextForm, TextKind
from optproto._core.schema import Schema, ShortForm, schema_of
from optproto._core.source import to_text
from optproto._core.unknown import refuse_lossy_text, refuse_unknown_fields
from optproto._core.validation import findings
from optproto._core.writer import to_call, to_plain, to_protojson

if TYPE_CHECKING:
    from google.protobuf import any_pb2
    from typing_extensions import Self

_T = TypeVar("_T")
_T_co = TypeVar("_T_co", covariant=True)
_O = TypeVar("_O", bound="Options")
_new = object.__new__
_encode_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class ListOf(Protocol[_T_co]):
    """A list or a tuple. A `str` does not fit, because its `in` takes only text."""

    def __iter__(self) -> Iterator[_T_co]: ...
    def __reversed__(self) -> Iterator[_T_co]: ...
    def __contains__(self, item: object, /) -> bool: ...


class _Keep:
    def __repr__(self) -> str:
        return "KEEP"


# What `replace` gets for a field that is not named, since None means "reset".
KEEP: Any = _Keep()


class Options:
    """An immutable, typed view of one protobuf message. Every setter returns a copy."""

    __slots__ = ("_hash", "_pb")
    _pb: Any
    _hash: int
    _schema: ClassVar[Schema]
    _fields: ClassVar[dict[str, Field]]

    def __init_subclass__(cls, message: Any = None) -> None:
        if message is not None:
            cls._schema = schema_of(message.DESCRIPTOR)
            cls._schema.message_class = message
            cls._fields = cls._schema.fields
            public()(cls)

    # What the generated members call.

    def _with(self, name: str, value: Any) -> Self:
        copy = _new(type(self))
        copy._pb = message = self._pb.__deepcopy__()
        self._fields[name].set(message, value)
        return copy

    def _with_added(self, name: str, items: tuple[Any, ...]) -> Self:
        return self._with(name, self._fields[name].get(self._pb) + items)

    def _replace(self, *values: Any) -> Self:
        fields = zip(self._fields.values(), values, strict=True)
        given = {field: value for field, value in fields if value is not KEEP}
        refuse_rivals(given)
        message = self._pb.__deepcopy__()
        for field, value in given.items():
            field.set(message, value)
        return self._wrap(message)

    @classmethod
    def _wrap(cls, message: Message) -> Self:
        options = _new(cls)
        options._pb = message
        return options

    def _cross_check(self) -> Iterable[Problem]:
        """The problems and doubts that the annotations cannot state. Subclasses add them."""
        return ()

    # Reading and checking.

    def has(self, field: str) -> bool:
        """Whether the field is set. Without `optional` that means not zero, false or empty."""
        return self._schema.field(field).is_set(self._pb)

    def resolve_hook(self, field: str, hooks: Mapping[str, _T] | None) -> _T | None:
        """The object that `field` names in `hooks`, or None if the field is unset.

        Raises OptionsError if `hooks` lacks the name.
        """
        if not self.has(field):
            return None
        name = self._fields[field].get(self._pb)
        if not isinstance(name, str):
            raise OptionsError("does not hold the name of a hook").under(field)
        if not hooks or name not in hooks:
            hint = did_you_mean(name, map(str, hooks or ()))
            raise OptionsError(f"no hook named {show(name)} was passed{hint}").under(field)
        return hooks[name]

    def validate(self) -> Self:
        """Return self, or raise OptionsError with every problem. Doubts give an OptionsWarning."""
        if found := findings(self._schema, self._pb):
            report(found)
        return self

    # The wire.

    def to_bytes(self) -> bytes:
        """The bare protobuf encoding, unknown fields included."""
        return self._pb.SerializeToString()  # type: ignore[no-any-return]

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Decode without validating, keeping what is unknown. Raises OptionsError if corrupt."""
        schema = cls._schema
        if type(data) is not bytes:
            data = memoryview(data).tobytes()
        if len(data) > MAX_BINARY_BYTES:
            raise too_large(MAX_BINARY_BYTES)
        try:
            message = schema.message_class.FromString(schema.default_bytes + data)
        except DECODE_ERRORS:
            raise OptionsError(
                f"not a {schema.short_name}: the bytes are corrupt, cut short or nested too deeply"
            ) from None
        if len(data) >= 2 * MAX_LEVELS and schema.is_unbounded:  # A level takes two bytes or more.
            schema.check_depth(message)
        if (lacks_defaults := schema.lacks_defaults) and lacks_defaults(message):
            schema.fill_defaults(message)
        options = _new(cls)
        options._pb = message
        return options

    def to_proto(self) -> Message:
        """A copy of the generated protobuf message."""
        return self._pb.__deepcopy__()  # type: ignore[no-any-return]

    @classmethod
    def from_proto(cls, message: Message) -> Self:
        """Copy a generated protobuf message, without validating."""
        schema = cls._schema
        if not isinstance(message, schema.message_class):
            got = f"{type(message).__module__}.{type(message).__qualname__}"
            raise TypeError(f"expected the protobuf message {schema.full_name}, got {got}")
        if schema.is_unbounded:
            schema.check_depth(message)
        copy = message.__deepcopy__()
        schema.fill_defaults(copy)
        return cls._wrap(copy)

    def to_any(self) -> any_pb2.Any:
        """The options and their type, as a `google.protobuf.Any`."""
        from google.protobuf import any_pb2

        return any_pb2.Any(type_url=self._schema.type_url, value=self.to_bytes())

    @classmethod
    def from_any(cls, any: any_pb2.Any) -> Self:
        """Unpack without validating. Raises OptionsError if `any` holds another type."""
        name = type_name_in(any)
        if name != cls._schema.full_name:
            raise OptionsError(f"expected {cls._schema.full_name}, got {show(name)}")
        return cls.from_bytes(any.value)

    # Text and plain data.

    def to_json(self, *, drop_unknown: bool = False) -> str:
        """Standard ProtoJSON. Unknown fields raise OptionsError unless `drop_unknown`."""
        if not drop_unknown:
            refuse_lossy_text(self._schema, self._pb)
        return _encode_json(to_protojson(self._schema, self._pb))

    @classmethod
    def from_json(cls, text: str | bytes, *, ignore_unknown: bool = False) -> Self:
        """Read JSON, checking each value. Raises OptionsError with every problem."""
        stack = Stack(cls, ignore_unknown)
        stack.apply(parse_json(to_text(text)))
        return stack.finish(validate=False)

    def to_dict(self, *, drop_unknown: bool = False) -> dict[str, Any]:
        """Plain data without the defaults. Unknown fields raise unless `drop_unknown`."""
        if not drop_unknown:
            refuse_lossy_text(self._schema, self._pb)
        return to_plain(self._schema, self._pb)

    @classmethod
    def from_dict(cls, mapping: Mapping[str, Any], *, ignore_unknown: bool = False) -> Self:
        """Read plain data, checking each value. Raises OptionsError with every problem."""
        stack = Stack(cls, ignore_unknown)
        stack.apply(require_mapping(mapping))
        return stack.finish(validate=False)

    def updated(self, mapping: Mapping[str, Any]) -> Self:
        """A copy with `mapping` laid over it.

        Keys are nested or dotted. Mappings merge, None resets, and anything else replaces.
        """
        stack = Stack(type(self))
        stack.start_from(self)
        stack.apply(require_mapping(mapping))
        return stack.finish(validate=False)

    # Comparing.

    def diff(self, other: Self) -> list[Change]:
        """What changes on the way from these options to `other`."""
        if not isinstance(other, Options) or other._schema is not self._schema:
            raise TypeError(f"expected {self._schema.name}, got {type(other).__name__}")
        return list(changes(self._schema, self._pb, other._pb))

    def fingerprint(self) -> str:
        """A SHA-256 in hex that is stable across releases. Unknown fields raise OptionsError."""
        import hashlib  # Slow to import, and seldom needed.

        refuse_unknown_fields(self._schema, self._pb, "a fingerprint cannot cover it")
        text = self._schema.full_name.encode() + to_canonical(self._schema, self._pb)
        return hashlib.sha256(text).hexdigest()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Options) or other._schema is not self._schema:
            return NotImplemented
        if self._pb == other._pb:
            return True
        # The backends disagree about NaN and -0.0, so their "no" is not final.
        return hash(self) == hash(other) and not any(changes(self._schema, self._pb, other._pb))

    def __hash__(self) -> int:
        if not hasattr(self, "_hash"):
            self._hash = hash(to_canonical(self._schema, self._pb))
        return self._hash

    def __repr__(self) -> str:
        return to_call(self._schema, self._pb)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),)


def public(
    short_form: ShortForm | None = None, text_forms: Mapping[str, TextForm] | None = None
) -> Callable[[type[_O]], type[_O]]:
    """Makes a class the one that users get for its message, wherever that message occurs."""

    def register(cls: type[_O]) -> type[_O]:
        schema = cls._schema
        schema.cls, cls.__module__ = cls, schema.module
        if short_form:
            schema.short_form = short_form
            schema.expected = f"{schema.name}, such as {short_form.example}"
        for name, form in (text_forms or {}).items():
            kind = schema.fields[name].kind
            assert isinstance(kind, TextKind)
            kind.form, kind.can_fault = form, True
        return cls

    return register


def require_mapping(value: _T) -> _T:
    if pairs_of(value) is None:
        raise TypeError(f"expected a mapping, got {type(value).__name__}")
    return value


def type_name_in(any: any_pb2.Any) -> str:
    if not isinstance(any, Message) or any.DESCRIPTOR.full_name != "google.protobuf.Any":
        raise TypeError(f"expected a google.protobuf.Any, got {type(any).__name__}")
    return any.type_url.rpartition("/")[2]
