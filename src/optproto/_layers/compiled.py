"""A reader for one message type, compiled from source once that type has been read often.

It takes what most documents hold: a field's own name, given once, with a sound value. It notes
nothing about where a value came from. It hands an unusual value to the general `Reader`, and gives
up at an unusual key or at a mistake, so that the general one reads the whole document again. For a
message with a bounded integer and a sub-message, the source is about:

    def read(message, pairs, level, mode):
        seen = 0
        for key, value in pairs:
            bit = bits[key]
            if seen & bit: raise UnusualError
            seen |= bit
            if bit < 2:
                if type(value) is int and 1 <= value <= 100: message.size = value
                else: message.size = kind1.read(value)
            elif type(value) is dict: read2(message.child, value.items(), level + 1, mode)
            else: mode.read_field(field2, message, (key, value), level)
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Protocol

from google.protobuf.message import Message

from optproto._base.errors import OptionsError
from optproto._base.limits import MAX_LEVELS
from optproto._base.wording import fold
from optproto._model import (
    EnumKind,
    Field,
    FloatKind,
    ListField,
    MapField,
    Schema,
    TextKind,
    attribute_source,
    function_source,
    run_source,
)
from optproto._syntax.nodes import Entry, Items, Numeral, Pairs

# Compiling a type costs about as much as reading this many of its messages.
READS_BEFORE_COMPILING = 30


class UnusualError(Exception):
    pass


# What ends a compiled reader. An unknown key is a KeyError.
GIVING_UP = (UnusualError, OptionsError, KeyError)


class Mode(Protocol):
    # Whether the message already has its defaults, so that each new one in it must get them too.
    fills: bool
    # Whether a text may be a mistake, so that its kind must be asked.
    may_mislead: bool

    def read_field(self, field: Field, message: Message, entry: Entry, level: int) -> None: ...


_Read = Callable[[Message, Iterable[Entry], int, Mode], None]
readers: dict[Schema, _Read] = {}
_reads: dict[Schema, int] = {}


def reader_if_worthwhile(schema: Schema) -> _Read | None:
    if read := readers.get(schema):
        return read
    _reads[schema] = _reads.get(schema, 0) + 1
    is_worthwhile = _reads[schema] > READS_BEFORE_COMPILING and not schema.is_well_known
    return _reader_of(schema) if is_worthwhile else None


def _reader_of(schema: Schema) -> _Read:
    return readers.get(schema) or readers.setdefault(schema, _compile(schema))


def _compile(schema: Schema) -> _Read:
    # A retired field needs a warning, and may move to another.
    fields = [field for field in schema.fields.values() if not field.is_retired]
    bits = {field: 4 << position for position, field in enumerate(fields)}
    bodies = {
        1: [
            "if level > 1 or not isinstance(value, str) or not is_named(value): raise UnusualError"
        ],
        2: ["if level > 1: raise UnusualError"],
        **{bit: [*_one_member(field, bits), *_reading(field)] for field, bit in bits.items()},
    }
    loop = ["bit = bits[key]", "if seen & bit: raise UnusualError", "seen |= bit"]
    source = function_source(
        "read(message, pairs, level, mode)",
        f"if level > {MAX_LEVELS}: raise UnusualError",
        "seen = 0",
        *_block("for key, value in pairs:", *loop, *_by_bit([*bodies.items()])),
    )
    keys = {
        key: bits[field]
        for key, field in schema.spellings.items()
        if field in bits and fold(key) not in field.former_names
    }
    names = {
        "UnusualError": UnusualError,
        "Pairs": Pairs,
        "Numeral": Numeral,
        "LISTS": (list, Items),
    }
    names |= {"bits": keys | {"@type": 1, "$schema": 2}, "is_named": schema.is_named}
    scope: dict[str, Any] = run_source(source, fields, **names)
    for field in fields:
        if isinstance(field.kind, Schema):
            scope[f"read{field.number}"] = _on_first_use(scope, f"read{field.number}", field.kind)
        elif isinstance(kind := field.kind, EnumKind):
            # The zero of a built-in enum stands for the default.
            plain = (name for name, n in kind.numbers.items() if n or not kind.zero_is_unset)
            current = {name: kind.numbers[name] for name in plain if not kind.doubt(name)}
            scope[f"numbers{field.number}"] = current
    return scope["read"]  # type: ignore[no-any-return]


def _on_first_use(scope: dict[str, Any], name: str, schema: Schema) -> _Read:
    def read(*arguments: Any) -> None:
        scope[name] = _reader_of(schema)
        scope[name](*arguments)

    return read


def _block(head: str, *body: str) -> list[str]:
    return [head, *(f"    {line}" for line in body)]


def _by_bit(bodies: list[tuple[int, list[str]]]) -> list[str]:
    """A binary search, since Python has no jump table."""
    if not (half := len(bodies) // 2):
        return bodies[0][1]
    lower = _block(f"if bit < {bodies[half][0]:#x}:", *_by_bit(bodies[:half]))
    return lower + _block("else:", *_by_bit(bodies[half:]))


def _one_member(field: Field, bits: dict[Field, int]) -> list[str]:
    """Another member may have come from this mapping, or from an earlier layer."""
    if not (field.oneof and field.choice):
        return []
    rivals = sum(bits.get(each, 0) for each in field.choice.members.values() if each is not field)
    is_switch = (
        f'not mode.fills and message.WhichOneof("{field.oneof}") not in (None, "{field.name}")'
    )
    return [f"if seen & {rivals:#x} or {is_switch}: raise UnusualError"]


def _reading(field: Field) -> list[str]:
    """Where a list or a map has an unusual item, the general reader starts that field over."""
    other = f"mode.read_field(field{field.number}, message, (key, value), level)"
    target, number = attribute_source("message", field), field.number
    if field.is_secret or field.is_closed_enum or "getattr(" in target:
        return [other]
    if isinstance(field, ListField):
        clear = f'message.ClearField("{field.name}")'
        each = _storing(field, "item", "items.add()", "items.append({})", f"{other}; break")
        start = [clear if field.default else f"if not mode.fills: {clear}", f"items = {target}"]
        usual = _block(
            "if type(value) in LISTS and value:", *start, *_block("for item in value:", *each)
        )
        return [*usual, f"else: {other}"]
    if isinstance(field, MapField):
        each = _storing(field, "item", "items[name]", "items[name] = {}", f"{other}; break")
        read_name = f"name = field{number}.key_kind.read(name)"
        is_text = "type(name) is str and name.isascii()"
        loop = _block(
            "for name, item in entries.items():",
            *_block(
                f"if not ({is_text}):", f"if not isinstance(name, str): {other}; break", read_name
            ),
            *each,
        )
        has_no_repeat = (
            "type(value) is Pairs and len(entries := dict(value.pairs)) == len(value.pairs)"
        )
        is_usual = f"type(entries := value) is dict or {has_no_repeat}"
        usual = _block(f"if {is_usual}:", f"items = {target}", *loop)
        return [*usual, f"else: {other}"] if isinstance(field.key_kind, TextKind) else [other]
    return _storing(field, "value", target, target + " = {}", other)


def _storing(field: Field, value: str, child: str, store: str, other: str) -> list[str]:
    """`child` gives the message to read into, and `store` takes a scalar."""
    kind, number = field.kind, field.number
    if isinstance(kind, Schema):
        is_new = isinstance(field, ListField)
        start = ["child.Clear()"] * (kind.is_atomic and not is_new)
        start += ["child.SetInParent()"] * (not field.is_container)
        if kind.holds_defaults and (kind.is_atomic or not field.is_always_there):
            start.append(f"if mode.fills: child.CopyFrom(kind{number}.empty)")
        pairs = f"{value}.items() if is_dict else {value}.pairs"
        usual = _block(
            f"if (is_dict := type({value}) is dict) or type({value}) is Pairs:",
            f"child = {child}",
            *start,
            f"read{number}(child, {pairs}, level + 1, mode)",
        )
        return [*usual, f"else: {other}"]
    if isinstance(kind, EnumKind):
        is_name = f"isinstance({value}, str) and {value} in numbers{number}"
        return [f"if {is_name}: {store.format(f'numbers{number}[{value}]')}", f"else: {other}"]
    if kind.schema or (kind.doubt and not isinstance(kind, TextKind)):
        return [other]
    is_doubtful = f"mode.may_mislead and isinstance({value}, str) and kind{number}.doubt({value})"
    lines = [f"if {kind.fast_test.format(value=value)}: {store.format(value)}"]
    if isinstance(kind, TextKind):
        lines = [f"if {is_doubtful}: {other}", "el" + lines[0]]
    if isinstance(kind, FloatKind):  # Neither too small nor too large, which its digits would tell.
        is_exact = f"type({value}) is Numeral and 0 < abs(number := float({value})) < 1e308"
        lines.append(
            f"elif {is_exact} and {kind.fast_test.format(value='number')}: {store.format('number')}"
        )
    elif isinstance(kind, TextKind) and not kind.form:
        is_text = f"isinstance({value}, str) and {value}.isascii()"
        lines.append(f"elif {is_text}: {store.format(f'str.__str__({value})')}")
    lines.append(f"elif {value} is None: {other}")
    return [*lines, f"else: {store.format(f'kind{number}.read({value})')}"]
