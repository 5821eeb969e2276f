"""What every kind of value provides. Nothing outside a kind asks which one it is."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NoReturn, Protocol, TypeVar

from optproto._base.errors import OptionsError, OutOfBoundsError, Problem
from optproto._base.wording import quoting, show
from optproto._syntax.nodes import Unquoted

if TYPE_CHECKING:
    from google.protobuf.message import Message

    from optproto._model.fields import Field
    from optproto._model.schema import Schema

_W = TypeVar("_W")
Json = dict[str, Any]
# A class's `__optproto_rules__`.
Rule = Callable[[Any], Iterable[Problem]]


class Kind:
    """A type of value. "Raw" is the form in which a protobuf message holds it."""

    name: str
    # Completes "expected ...".
    expected: str
    # For a kind whose JSON Schema is only a type.
    json_type: str
    # For generated signatures. Names are written with their module, and a proto type's as <name>.
    # <raw name> is protobuf's own class for it.
    python_type: str
    other_argument_types: tuple[str, ...] = ()
    # Whether a value from the wire can be wrong, so that `validate()` must look at it.
    has_rules = False
    # Whether the raw value is already the Python value.
    raw_is_python = False
    # The type of the raw value, if that is a message.
    schema: Schema | None = None
    # Whether it is an ordinary message, and so its own schema. A well-known type is one value.
    has_fields = False
    # The fast path of `check`, as source for the compiled constructor: a test that `{value}` is
    # plainly good, and its raw form. `{classes}` is `classes`, which `check` fills over time.
    fast_test, fast_raw = "False", "{value}"
    classes: set[type]
    # In a document, splits one text that is given for a whole list of these.
    split: Callable[[str], list[str]] | None = None
    # For text that reads well but may be a mistake, gives the finding.
    doubt: Callable[[str], Problem | None] | None = None
    # Its field's `range`. That of an integer is in its `low` and `high` instead.
    range: Range | None = None
    # Whether it is one value, which a later layer replaces and does not merge into.
    is_atomic = True
    # Whether null in a document is a value of this kind, and not a reset.
    takes_null = False
    # Whether a mapping in a document may give its message's own fields, as {seconds: 5} does.
    reads_fields = False

    @cached_property
    def scalar(self) -> Kind:
        """What a wrapper such as Int32Value holds. For any other kind it is the kind itself."""
        return self

    def check(self, value: Any) -> Any:
        """The raw form of a setter's argument. Raises TypeError or OptionsError."""
        raise NotImplementedError

    def read(self, value: Any) -> Any:
        """The raw form of a value in a document. Raises OptionsError."""
        try:
            return self.check(value)
        except TypeError:
            raise self.unexpected(value) from None

    def problem_in(self, raw: Any) -> Problem | None:
        """What is wrong with a value that came off the wire, where nothing checked it."""
        try:
            self.check(raw)
        except OptionsError as error:
            return error.problems[0]
        return None

    def bounded(self, low: int | None, high: int | None) -> Kind:
        """The same kind, within a field's min and max."""
        raise OptionsError(f"min and max are for integers, not {self.name}")

    def within(self, text: str) -> Kind:
        """The same kind, within a field's range."""
        raise OptionsError(f"a range is for floats, integers and durations, not {self.name}")

    def opened(self, raw: Any) -> tuple[Kind, Any]:
        """The value itself, or for an `Any` what it holds."""
        return self, raw

    def check_depth(self, raw: Any, level: int = 1, fills: bool = False) -> None:
        """For a message at `level`: raises if anything in it lies past the limit.

        That opens each `Any`, so with `fills` their contents get their defaults on the way.
        """
        if self.schema:
            self.schema.check_depth(raw, level, fills)

    def as_container(self, raw: Any) -> tuple[Field, Message] | None:
        """For plain data that is a mapping or a list: the field with its parts, and its message."""
        return None

    def parts_field(self, *, is_list: bool) -> Field | None:
        """The same field, with no value to go by. A `Value` has one for each case."""
        return None

    def to_python(self, raw: Any) -> Any:
        return raw

    def to_shown(self, raw: Any) -> Any:
        """The value in `repr` and `diff`. Unlike `to_python`, it loses nothing and never raises."""
        return self.to_python(raw)

    def to_plain(self, raw: Any) -> Any:
        """The value in `to_dict`, YAML and TOML."""
        return raw

    def to_protojson(self, raw: Any) -> Any:
        return raw

    def to_canonical(self, raw: Any) -> bytes:
        """The value's part of a fingerprint."""
        return b"%d" % raw

    def json_schema(self, standard: bool) -> Json:
        """What config files may hold, or if `standard`, what ProtoJSON writes."""
        return {"type": self.json_type}

    @property
    def may_hold_secret(self) -> bool:
        return bool(self.schema and self.schema.secret_keys is not None)

    def unexpected(self, value: object) -> OptionsError:
        """Text in the place of a mapping may be one of its entries, mistyped."""
        template = f"expected {self.expected}, got {{}}"
        return OptionsError(quoting(template, value, may_be_secret=self.may_hold_secret))

    def refuse_type(self, value: object) -> NoReturn:
        got = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
        raise TypeError(f"expected {self.expected}, got {got}")


class Wrapper(Protocol):
    """Options, as the layers below their class see them."""

    _pb: Any
    _schema: ClassVar[Schema]
    _rules: ClassVar[tuple[Rule, ...]]

    @classmethod
    def _wrap(cls: type[_W], message: Message) -> _W: ...


class Binder(Protocol):
    """Knows the Python classes, which are built on top of the model."""

    def class_of(self, kind: NamedKind) -> tuple[type[Any], bool]:
        """The class that values of `kind` get, and whether that answer may be kept."""

    def reduce(self, kind: NamedKind, cls: type[Any], value: bytes | int) -> tuple[Any, ...]:
        """How an instance of `cls` is pickled."""


class NamedKind(Kind):
    """A message or an enum. Its Python class is looked up when a value first needs it."""

    def __init__(self, descriptor: Any, binder: Binder, family: str | None) -> None:
        self.descriptor, self.binder, self.family = descriptor, binder, family
        self.full_name: str = descriptor.full_name
        self.name = self.full_name.removeprefix(descriptor.file.package + ".")
        # What files and messages call it.
        self.short_name = f"{family}.{self.name}" if family else self.full_name
        self.python_type = f"<{self.full_name}>"
        self.classes = set()
        self._cls: Any = None

    @property
    def cls(self) -> Any:
        if self._cls is not None:
            return self._cls
        cls, is_final = self.binder.class_of(self)
        self._cls = cls if is_final else None
        return cls

    def forget_class(self) -> None:
        self._cls = None


class Range(NamedTuple):
    """The `range` annotation, such as "(0, 1]" or "[1s, 5m]"."""

    text: str
    # As they are stored, and a duration in nanoseconds. None is no bound.
    low: float | None
    high: float | None
    is_low_open: bool
    is_high_open: bool

    def holds(self, number: float) -> bool:
        low, high = self.low, self.high
        is_above = low is None or number > low or (number == low and not self.is_low_open)
        is_below = high is None or number < high or (number == high and not self.is_high_open)
        return is_above and is_below and number == number  # NaN is outside every range.

    @property
    def test_source(self) -> str:
        """`holds`, as a part of a kind's `fast_test`."""
        low, high = (f'float("{end}")' if end in (inf, -inf) else end for end in self[1:3])
        above = "" if low is None else f"{low} {'<' if self.is_low_open else '<='} "
        below = "" if high is None else f" {'<' if self.is_high_open else '<='} {high}"
        return f"{above}{{value}}{below}" if above or below else "{value} == {value}"

    def refusal(self, shown: object) -> OutOfBoundsError:
        return OutOfBoundsError(quoting(f"{{}} is outside the range {self.text}", shown))


def parse_range(text: str, read: Callable[[str], float]) -> Range:
    """`read` takes one end, spelt as in a file."""
    if not (found := re.fullmatch(r"([\[(])([^,]*),([^,]*)([\])])", text.strip())):
        raise OptionsError(f'expected a range such as "(0, 1]" or "[1, )", got {show(text)}')
    try:
        ends = map(str.strip, found.group(2, 3))
        low, high = (read(Unquoted(end)) if end else None for end in ends)
    except OptionsError as error:
        raise OptionsError(f"the range: {error}") from None
    parsed = Range(found[0], low, high, found[1] == "(", found[4] == ")")
    is_empty = low is not None and high is not None and not (low < high or parsed.holds(low))
    if is_empty or low != low or high != high:
        raise OptionsError(f"the range {found[0]} holds no value")
    return parsed
