"""What a file gives for a field or a map's key, however it spells that."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.paths import print_path
from optproto._model import Kind, MapField, Schema, UnknownFieldError, next_step
from optproto._syntax.nodes import Inherited
from optproto._tools.edit.outline import Element, Group, New

# An element, and the part of its key that is still to be followed.
DottedKey = tuple[str, Element]


class GivenValue:
    """All that the file says about one field or key, which may be nothing."""

    def __init__(self, mapping: GivenMapping | None = None, *own: Element) -> None:
        self.mapping = mapping
        # The elements that give it, of which only text format has several; and keys that reach in.
        self.own = [*own]
        self.dotted: list[DottedKey] = []
        # Whether YAML's `<<` gives it too, and as what.
        self.is_inherited = False
        self.inherited: object = None
        # The key that it gets if it is added.
        self.new_key: Callable[[], str] = str

    @property
    def element(self) -> Element | None:
        return self.own[0] if self.own else None

    @property
    def is_mentioned(self) -> bool:
        return bool(self.own or self.dotted)

    @property
    def is_null(self) -> bool:
        return bool(self.own) and self.node is None and not self.dotted

    @property
    def is_shared(self) -> bool:
        """Whether its value is written elsewhere, under an anchor."""
        return self.own[0].is_alias if self.own else self.is_inherited

    @property
    def node(self) -> object:
        return self.own[0].node if self.own else self.inherited

    def items(self) -> list[Element]:
        """Those in brackets, and those that stand for a list of one."""
        lists = (x.inner.elements if x.inner and x.inner.is_list else [x] for x in self.own)
        return [item for items in lists for item in items]

    def append(self, value: object) -> None:
        """Adds an item between its brackets."""
        assert self.own[0].inner
        self.own[0].inner.add(None, value)

    def add(self, value: object) -> None:
        assert self.mapping  # A list's item has none, but is always there.
        self.mapping.add(self.new_key(), value)

    def write(self, value: object) -> None:
        """Makes `value` all that the file says here."""
        self.drop(keep=1)
        if self.own:
            self.own[0].replace(value)
        else:
            self.add(value)

    def drop(self, keep: int = 0) -> None:
        for element in (*self.own[keep:], *(element for _, element in self.dotted)):
            element.remove()

    def inside(self, group: Group | None) -> GivenMapping:
        """With no mapping of its own, it gets new keys with dots, beside those that it has."""
        dotted = [(rest.removeprefix("."), element) for rest, element in self.dotted]
        if group:
            return GivenMapping(group, dotted)
        for rest, element in (*self.dotted[::-1], *(("", element) for element in self.own)):
            if (key := str(element.key)).endswith(rest):
                return GivenMapping(
                    None, dotted, partial(_add_dotted, element, key.removesuffix(rest))
                )
        # Only fields that this one replaces lead here, so it needs a mapping at last.
        mapping = GivenMapping(
            None, dotted, lambda *_: self.add(mapping.new) if len(mapping.new) == 1 else None
        )
        return mapping


class GivenMapping:
    """A message or a map as the file has it: a group, some dotted keys, both, or nothing yet."""

    def __init__(
        self,
        group: Group | None = None,
        dotted: Iterable[DottedKey] = (),
        add: Callable[[str, object], None] | None = None,
    ) -> None:
        self.group, self.dotted = group, [*dotted]
        self._add = group.add if group else add
        # What has been added. For a mapping that is not in the file, that is its new value.
        self.new: dict[str, object] = {}

    def add(self, key: str, value: object) -> None:
        self.new[key] = value
        if self._add:
            self._add(key, value)

    def whole(self) -> object:
        return self.new

    def blank(self) -> GivenValue:
        return GivenValue(self)

    def by_name(self, holder: Schema | MapField) -> dict[object, GivenValue]:
        """By field, oneof, raw key or unknown name. What names no single one is under None."""
        found: dict[object, GivenValue] = {}
        written = [(each.key, each, False) for each in self.group.elements] if self.group else []
        for key, element, is_part in (*written, *((*each, True) for each in self.dotted)):
            name, rest = _first_step(holder, key or "", is_part)
            given = found.get(name) or found.setdefault(name, self.blank())
            if rest:
                given.dotted.append((rest, element))
            else:
                given.own.append(element)
        if self.group and hasattr(self.group.node, "written"):
            for key, node in getattr(self.group.node, "pairs", ())[::-1]:  # The first one wins.
                if isinstance(key, Inherited):
                    given = found.setdefault(_first_step(holder, key)[0], self.blank())
                    given.is_inherited, given.inherited = True, node
        return found


class TextMapValue(GivenValue):
    """In text format a map's entry is a message, with the fields `key` and `value`."""

    def __init__(self, mapping: GivenMapping) -> None:
        super().__init__(mapping)
        self.entries: list[Element] = []

    def add(self, value: object) -> None:
        if self.entries and (last := self.entries[-1].inner):
            last.add("value", value)
        else:
            super().add(value)

    def drop(self, keep: int = 0) -> None:
        for entry in () if keep else self.entries:
            entry.remove()


class TextMap(GivenMapping):
    """A map in text format. `given` is the field that holds it, if the file has that."""

    def __init__(self, key_kind: Kind, given: GivenValue | None = None) -> None:
        super().__init__()
        self._key_kind, self._given = key_kind, given
        self._entries = given.items() if given else []

    def add(self, key: Any, value: object) -> None:
        self.new[key] = value
        if self._entries:
            self._entries[-1].insert(New(None, {"key": key, "value": value}))
        elif self._given:
            self._given.append({"key": key, "value": value})

    def whole(self) -> object:
        return [{"key": key, "value": value} for key, value in self.new.items()]

    def blank(self) -> TextMapValue:
        return TextMapValue(self)

    def by_name(self, holder: Schema | MapField) -> dict[object, GivenValue]:
        found: dict[object, TextMapValue] = {}
        for entry in self._entries:
            parts = {str(each.key): each for each in entry.inner.elements} if entry.inner else {}
            key: Any = parts["key"].node if "key" in parts else self._key_kind.read("0")
            if isinstance(key, bytes):
                key = key.decode(errors="replace")
            name = (
                "" if "key" not in parts and isinstance(key, str) else _first_step(holder, key)[0]
            )
            given = found.setdefault(name, self.blank())
            given.entries.append(entry)  # Of several with one key, the last wins.
            given.own = [parts["value"]] if "value" in parts else []
        return {**found}


def _add_dotted(beside: Element, start: str, key: str, value: object) -> None:
    beside.insert(New(f"{start}.{print_path((key,), whole=True)}", value))


def _first_step(holder: Schema | MapField, key: str, is_part: bool = False) -> tuple[object, str]:
    """The field or the raw key that `key` starts with, and the rest. A map's key is literal, unless
    it `is_part` of a dotted one.
    """
    try:
        if isinstance(holder, Schema):
            field, rest = holder.find(key), ""
            if field is None:
                role, field, _, rest, *_ = next_step(holder, None, key)
                if role == "choice":
                    return field, ""
            field, *further = field.replaced_by or [field]  # As a dotted key for the new field.
            return field, "".join(f".{each.name}" for each in further) + rest
        if not is_part:
            return holder.key_kind.read(key), ""
        step = next_step(holder.kind, holder, key)
        return step.value, step.rest
    except OptionsError as error:
        return error.name if isinstance(error, UnknownFieldError) else None, ""
