"""The base of every options class. Generated classes declare; this does the work."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from google.protobuf.message import Message

from optproto import _inspect
from optproto._base.errors import OptionsError, report
from optproto._base.findings import problems_in
from optproto._base.limits import MAX_BINARY_BYTES, too_large
from optproto._base.pydantic_types import PydanticSerializer, field_type, with_definitions
from optproto._base.wording import SECRET, did_you_mean, quoting, show
from optproto._model import Field, Rule, Schema, changing_part, check_oneofs, reconcile, stated
from optproto._syntax.nodes import pairs_of

if TYPE_CHECKING:
    from google.protobuf import any_pb2
    from typing_extensions import Self

    from optproto._inspect.compare import Change

_T = TypeVar("_T")
_new = object.__new__


# It imports on first use. An import statement in a method would cost its time on every use.
@cache
def _reading() -> Any:
    from optproto._layers import one_document

    return one_document


class _Keep:
    def __repr__(self) -> str:
        return "KEEP"


# What `replace` gets for a field that is not named, since None means "reset".
KEEP: Any = _Keep()


class Options:
    """An immutable, typed view of one protobuf message. Every setter returns a copy."""

    __slots__ = ("_hash", "_kept", "_pb")
    _pb: Any
    _hash: int
    # By a field's number, what its property has built. None until there is something.
    _kept: dict[int, Any] | None
    _schema: ClassVar[Schema]
    _fields: ClassVar[dict[str, Field]]
    # For each field, a function from options and a value to the changed copy.
    _setters: ClassVar[Mapping[str, Callable[[Any, Any], Any]]]
    # Every `__optproto_rules__` along the MRO, the base's first.
    _rules: ClassVar[tuple[Rule, ...]] = ()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if getattr(cls, "validate", None) is not Options.validate:
            raise TypeError(
                f"{cls.__qualname__} overrides validate(), which would not run where the message "
                "is inside another; yield its Problems from __optproto_rules__ instead"
            )
        own = (vars(base).get("__optproto_rules__") for base in reversed(cls.__mro__))
        cls._rules = tuple(filter(None, own))

    # What generated code calls, and so must stay as it is; see `gencode_v1`.

    def _init(self, *values: Any) -> None:
        """Runs once for each class, since it puts the compiled function in its own place."""
        type(self)._init = self._schema.init  # type: ignore[method-assign]
        self._compile_init()
        self._schema.init(self, *values)

    @staticmethod
    def _compile_init() -> None:
        """A generated class has its own, which waits until then: loading constructs nothing."""

    def _with_edit(self, name: str, value: Any) -> Self:
        """The setter of a message field, which also takes a function of the field's value."""
        if callable(value) and not isinstance(value, (Options, type)):
            field = self._fields[name]
            current = getattr(self, field.python_name)
            if field.replaced_by:
                with changing_part(field, message := self._pb.__deepcopy__()):
                    current = getattr(self._wrap(message.__deepcopy__()), field.python_name)
            if current is None and field.schema:
                current = field.kind.to_python(field.schema.empty)
            value = value(current)
            if value is None:
                raise TypeError(
                    f"{field.python_name}: the function returned None; "
                    "setters give a copy, so it must return that"
                )
        return self._setters[name](self, value)  # type: ignore[no-any-return]

    def _with_added(self, name: str, items: tuple[Any, ...]) -> Self:
        message, field = self._pb.__deepcopy__(), self._fields[name]
        with changing_part(field, message):
            field.add(message, items)  # type: ignore[attr-defined]
        reconcile(self._schema.replaced, message, {field: items or None})
        return self._wrap(message)

    def _replace(self, *values: Any) -> Self:
        fields = zip(self._fields.values(), values, strict=True)
        given = {field: value for field, value in fields if value is not KEEP}
        check_oneofs(given)
        message = self._pb.__deepcopy__()
        for field, value in given.items():
            field.set(message, value)
        if self._schema.replaced:
            reconcile(self._schema.replaced, message, given)
        return self._wrap(message)

    @classmethod
    def _wrap(cls, message: Message) -> Self:
        options = _new(cls)
        options._pb, options._kept = message, None
        return options

    # Reading and checking.

    def has(self, field: str) -> bool:
        """Whether the field is set. Without `optional` that means not zero, false or empty."""
        if choice := self._schema.choices.get(field):
            return choice.chosen(self._pb) is not None
        return self._schema.field(field).is_set(self._pb)

    def resolve_hook(self, field: str, hooks: Mapping[str, _T] | None) -> _T | None:
        """The object that `field` names in `hooks`, or None if the field is unset.

        Raises OptionsError if `hooks` lacks the name.
        """
        if not self.has(field):
            return None
        name = getattr(self, self._schema.field(field).python_name)
        if not isinstance(name, str):
            raise OptionsError("does not hold the name of a hook").under(field)
        if not hooks or name not in hooks:
            hint = did_you_mean(name, map(str, hooks or ()))
            error = OptionsError(quoting("no hook named {} was passed", name, hint=hint))
            raise self._schema.field(field).blame(error)
        return hooks[name]

    def validate(self) -> Self:
        """Return self, or raise OptionsError with every problem. Doubts give an OptionsWarning."""
        if found := _inspect.validate.findings(self):
            report(problems_in(found, self._schema.secret_keys))
        return self

    # The wire.

    def to_bytes(self) -> bytes:
        """The bare protobuf encoding, unknown fields included."""
        return self._pb.SerializePartialToString()  # type: ignore[no-any-return]

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Decode without validating, keeping what is unknown. Raises OptionsError if corrupt."""
        if type(data) is not bytes:
            data = memoryview(data).tobytes()
        if len(data) > MAX_BINARY_BYTES:
            raise too_large(MAX_BINARY_BYTES)
        options = _new(cls)
        options._pb, options._kept = cls._schema.decode(data), None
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
            if getattr(getattr(message, "DESCRIPTOR", None), "full_name", "") == schema.full_name:
                got = "one from another descriptor pool; give its bytes to from_bytes"
            raise TypeError(f"expected the protobuf message {schema.full_name}, got {got}")
        return cls._wrap(schema.adopt(message))

    def to_any(self) -> any_pb2.Any:
        """The options and their type, as a `google.protobuf.Any`."""
        from google.protobuf import any_pb2

        return any_pb2.Any(type_url=self._schema.type_url, value=self.to_bytes())

    @classmethod
    def from_any(cls, any: any_pb2.Any) -> Self:
        """Unpack without validating. Raises OptionsError if `any` holds another type."""
        name = type_name_in(any)
        if name not in (cls._schema.full_name, cls._schema.short_name):
            raise OptionsError(f"expected {cls._schema.full_name}, got {show(name)}")
        return cls.from_bytes(any.value)

    # Text and plain data.

    def to_json(self, *, drop_unknown: bool = False) -> str:
        """Standard ProtoJSON. Unknown fields raise OptionsError unless `drop_unknown`."""
        if not drop_unknown:
            _inspect.unknown.refuse_lossy_text(self._schema, self._pb)
        if self._schema.is_well_known:
            import json

            return json.dumps(self._schema.kind.to_protojson(self._pb), ensure_ascii=False)
        return self._schema.to_json(self._pb)

    @classmethod
    def from_json(cls, text: str | bytes, *, ignore_unknown: bool = False) -> Self:
        """Read JSON, checking each value. Raises OptionsError with every problem."""
        options = _new(cls)
        options._pb, options._kept = _reading().read_json(cls._schema, text, ignore_unknown), None
        return options

    def to_dict(
        self,
        *,
        drop_unknown: bool = False,
        defaults: bool = False,
        flat: bool = False,
        redact: bool | None = None,
    ) -> dict[str, Any]:
        """Plain data, defaults included. Unknown fields raise OptionsError unless `drop_unknown`.

        `defaults` adds what unset fields read as, such as 0, for reports. `flat` gives dotted keys
        in place of nested messages. `redact` gives "<secret>" in place of each secret, as
        those two do unless it is False.
        """
        if not drop_unknown:
            _inspect.unknown.refuse_lossy_text(self._schema, self._pb)
        if self._schema.is_struct:
            return self._schema.kind.to_plain(self._pb)  # type: ignore[no-any-return]
        if defaults or flat or redact:
            redact = redact is not False
            return _inspect.report.to_report(
                self._schema, self._pb, defaults=defaults, flat=flat, redact=redact
            )
        return self._schema.to_mapping(self._pb)

    @classmethod
    def from_dict(cls, mapping: Mapping[str, Any], *, ignore_unknown: bool = False) -> Self:
        """Read plain data, checking each value. Raises OptionsError with every problem."""
        options = _new(cls)
        options._pb = _reading().read_dict(cls._schema, mapping, ignore_unknown)
        options._kept = None
        return options

    def updated(self, mapping: Mapping[str, Any]) -> Self:
        """A copy with the values in `mapping` overriding its own.

        Keys are nested or dotted. Mappings merge, None resets, and anything else replaces.
        """
        return self._wrap(_reading().update(self._schema, self._pb.__deepcopy__(), mapping))

    # Comparing.

    def diff(self, other: Self) -> list[Change]:
        """What changes on the way from these options to `other`."""
        if not isinstance(other, Options) or other._schema is not self._schema:
            raise TypeError(f"expected {self._schema.name}, got {type(other).__name__}")
        return list(_inspect.compare.changes(self._schema, self._pb, other._pb))

    def fingerprint(self) -> str:
        """A SHA-256 in hex that is stable across releases. Unknown fields raise OptionsError."""
        import hashlib  # Slow to import, and seldom needed.

        consequence = "a fingerprint cannot cover it"
        _inspect.unknown.refuse_unknown_fields(self._schema, self._pb, consequence)
        text = self._schema.full_name.encode() + self._schema.to_canonical(self._pb)
        return hashlib.sha256(text).hexdigest()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Options) or other._schema is not self._schema:
            return NotImplemented
        # The pure-Python backend's `==` raises on an Any that it cannot unpack.
        if not self._schema.is_open and self._pb == other._pb:
            return True
        # The backends disagree about NaN and -0.0, so their "no" is not final.
        may_be_equal = hash(self) == hash(other)
        return may_be_equal and _inspect.compare.are_equal(self._schema, self._pb, other._pb)

    def __hash__(self) -> int:
        if not hasattr(self, "_hash"):
            self._hash = hash(_inspect.compare.hashable(self._schema.kind, self._pb))
        return self._hash

    def __repr__(self) -> str:
        arguments = [
            f"{field.python_name}="
            + (SECRET if field.is_secret else repr(field.convert(raw, partial(_shown, field))))
            for field, raw in stated(self._schema.by_descriptor, self._pb)
        ]
        # No call can build these, so the text must not pass for one.
        unknown = _inspect.unknown.unknown_values(self._pb)
        arguments += (f"<unknown field {step}>" for step in unknown)
        return f"{self._schema.name}({', '.join(arguments)})"

    # pydantic's own hooks, which only it calls.

    __pydantic_serializer__ = PydanticSerializer()

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> Any:
        from optproto._layers import Layer, Layers, read_whole

        def read(value: Any) -> Any:
            if cls._schema.short_form and pairs_of(value) is None:
                value = cls._schema.to_python(read_whole(cls._schema, value))
            layers, layer = Layers(cls), Layer(value)
            if isinstance(value, Options) and value._schema is cls._schema:
                layers.start_from(layer)
            else:
                layers.apply(layer)
            return layers.analyse(validate=True).result()

        return field_type(cls, read, Options.to_dict)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: object, handler: Any) -> Any:
        from optproto._inspect.json_schema import definitions

        return with_definitions(cls._schema.short_name, definitions(cls._schema), handler)

    def __deepcopy__(self, memo: object = None) -> Self:
        return self

    __copy__ = __deepcopy__

    def __replace__(self, /, **fields: Any) -> Self:
        """For `copy.replace`."""
        return self.replace(**fields)  # type: ignore[attr-defined,no-any-return]

    def __reduce__(self) -> tuple[Any, ...]:
        return self._schema.binder.reduce(self._schema, type(self), self.to_bytes())


def _shown(field: Field, raw: Any) -> object:
    value = field.kind.to_shown(raw)
    # An Any that cannot be opened. protobuf's own repr of it is no call, and takes several lines.
    return field.schema.to_python(value) if field.schema and isinstance(value, Message) else value


def type_name_in(any: any_pb2.Any) -> str:
    if not isinstance(any, Message) or any.DESCRIPTOR.full_name != "google.protobuf.Any":
        raise TypeError(f"expected a google.protobuf.Any, got {type(any).__name__}")
    return any.type_url.rpartition("/")[2]
