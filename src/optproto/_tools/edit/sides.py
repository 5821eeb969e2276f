"""What the bases give, what the file gives, and what the change asks for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from optproto._base.findings import Finding
from optproto._base.paths import Path, Step, parse_path, starts_of
from optproto._inspect.walk import Part, part_of
from optproto._layers.origins import Origins, Provenance
from optproto._layers.record import PushedOut, Record
from optproto._model import AnyKind, Field, Kind, Schema, bytes_of, listed
from optproto._syntax.nodes import pairs_of


class History:
    """What each layer named, from the reader's records."""

    def __init__(self, records: Sequence[Record], base_count: int, allow: Collection[str]) -> None:
        self._bases, (file, *self._changes) = records[:base_count], records[base_count:]
        self._source = file.layer.source
        self._origins = Origins(lambda: self._changes)
        self._all = Origins(lambda: records[base_count:])
        self.names_unknown_keys = any(record.unknown_keys for record in self._changes)
        # The values of the file that are in error, which the change must fix.
        errors = {x.under for x in file.findings if x.is_error and x.problem.code not in allow}
        allowed = {x.under for x in file.findings if x.problem.code in allow}  # As `<secret>` is.
        self.failed = errors.union({*file.failed} - allowed)
        # Those, and all that holds one.
        self.damaged = {start for path in self.failed for start in starts_of(path)}
        # What `ignore_unknown` passes over in the file, and all that holds some of that.
        self.unknowns = unknowns_in(file)
        self.around_unknowns = {start for path, _ in self.unknowns for start in starts_of(path)}
        # Those that the change removes; and each unknown key that it gives null.
        self.dropped: set[Path] = set()
        self._nulled: set[Path] = set()
        now: dict[Path | None, Path] = {path: path for path, _ in self.unknowns}
        for record in self._changes:
            nulls = [path for path, value in record.passed_over if value is None]
            self.dropped |= {now[path] for path in nulls if path in now}
            self._nulled -= {path for path, _ in record.passed_over}
            self._nulled |= {*nulls}
            now = {record.after_removals(path): old for path, old in now.items() if path}

    def is_null_key(self, finding: Finding) -> bool:
        """Whether it is about an unknown key that the change only names to remove it."""
        is_whole_key = finding.is_about_key and parse_path(str(finding.value)) == finding.under[-1:]
        return is_whole_key and finding.under in self._nulled

    def is_removal(self, finding: Finding) -> bool:
        """Whether the file has that key, too. After `*`, it is enough that one item has."""
        return self.is_null_key(finding) and any(x[-1] == finding.under[-1] for x in self.dropped)

    def names(self, path: Path) -> bool:
        return self._origins.provenance_at(path) is not None

    def is_overridden(self, finding: Finding) -> bool:
        """Whether it is about a value of the file that the change replaces."""
        path, span = finding.under, finding.span
        is_in_file = bool(path and span and span.source is self._source)
        is_given = finding.problem.code == "empty-key" and self.names(path)
        return is_in_file and (is_given or path in self.dropped or not self._all.path_now(0, path))

    @property
    def named(self) -> Provenance | None:
        """What the change says. A function names nothing."""
        return self._origins.top if self._changes else None

    def pushed_out(self) -> Iterator[PushedOut]:
        """The members of a oneof that the change displaces, and does not reset."""
        found = (each for record in self._changes for each in record.pushed_out)
        return (each for each in found if not self._origins.is_dropped_from(0, each.path))

    def is_in_base(self, path: Path) -> bool:
        if any(isinstance(step, int) for step in path):  # The file's list replaces the base's.
            return False
        return any(record.entry_at(path) or not record.top.merges for record in self._bases)

    def survivors(self, path: Path, count: int) -> list[int]:
        """Which of a list's items the change does not remove. Unlike values, this tells equal
        ones apart.
        """
        kept = [*range(count)]
        for record in self._changes:
            section = record.section_at(path)
            if removed := {*section.removed} if section else None:
                kept = [each for index, each in enumerate(kept) if index not in removed]
            path = record.after_removals(path) or ()
        return kept


class Sides(NamedTuple):
    """One value. A side that has nothing there is None."""

    # Where the value is in the old options.
    path: Path
    under: Part | None
    old: Part | None
    wanted: Part | None
    # What a layer says about it. A function names nothing.
    named: Provenance | None

    @property
    def parts(self) -> tuple[Part | None, ...]:
        return self.under, self.old, self.wanted

    @property
    def new(self) -> Part:
        """What is wanted, where something is."""
        assert self.wanted
        return self.wanted

    @property
    def kind(self) -> Kind:
        return self.new.kind

    @property
    def schema(self) -> Schema:
        assert self.kind.schema
        return self.kind.schema

    @property
    def is_reset(self) -> bool:
        return self.named is not None and self.named.is_reset

    @property
    def is_asked_for(self) -> bool:
        """Whether the change gives this value, or one in it."""
        return self.named is not None and _gives_a_value(self.named)

    @property
    def can_be_written(self) -> bool:
        """A zero that means "unset" cannot be, where it is outside the field's bounds."""
        part = self.wanted
        return bool(part and (part.container or part.kind.schema or _is_legal(part)))

    def at(self, step: Step, under: Part | None, old: Part | None, wanted: Part | None) -> Sides:
        named = self.named.inner.get(step) if self.named else None
        return Sides((*self.path, step), under, old, wanted, named)

    def inner(self, step: Step, part: Callable[[Part | None], Part | None]) -> Sides:
        return self.at(step, *map(part, self.parts))

    def item(self, index: int, was: int | None = None) -> Sides:
        """`was` is its index in the old list. No base lies under an item."""
        named = self.named.inner.get(index) if self.named else None
        old = item_of(self.old, was) if self.old and was is not None else None
        step = index if was is None else was
        return Sides((*self.path, step), None, old, item_of(self.new, index), named)

    def fields(self) -> set[Field]:
        """Those of a message that may differ: what a layer names, and what any side sets."""
        schema = self.schema
        found = map(schema.field_at, self.named.inner if self.named else ())
        fields = {field for field in found if field and not field.replaced_by}
        messages = (part.raw for part in self.parts if part)
        return fields | {field for x in messages for field, _ in listed(schema.by_descriptor, x)}

    def field(self, field: Field) -> Sides:
        """A message that a side lacks would get its defaults, so they need not be written."""
        empty = self.schema.empty
        inner = self.inner(field.name, lambda part: _field_in(field, part.raw if part else empty))
        # Text format shows the fields that plain data is made of, but a path has no step for them.
        is_hidden = self._is_plain_data and field.schema
        return inner._replace(path=self.path, named=self.named) if is_hidden else inner

    @property
    def _is_plain_data(self) -> bool:
        return not (self.kind.has_fields or self.kind.is_atomic or isinstance(self.kind, AnyKind))

    def unmerged(self) -> Sides:
        """A message that is one value replaces a base's, so nothing lies under its fields."""
        is_one_value = self.kind.is_atomic and not self.new.container
        return self._replace(under=None) if is_one_value else self

    def opened(self, open: Callable[[Part], Part]) -> Sides:
        """Looks into each side. One that holds another type than is wanted counts as absent."""
        wanted = open(self.new)

        def if_alike(part: Part | None) -> Part | None:
            inner = part and open(part)
            is_alike = inner and inner.kind is wanted.kind and inner.container is wanted.container
            return inner if is_alike else None

        return Sides(self.path, if_alike(self.under), if_alike(self.old), wanted, self.named)


def unknowns_in(record: Record) -> list[tuple[Path, str]]:
    """An unknown name in a list has no index, so it has the list's path."""
    found = record.left_out()
    return [(path[:-1] if isinstance(path[-1], int) else path, _data(x)) for path, x in found]


def _data(node: object) -> str:
    """The same for nodes that say the same."""
    if (pairs := pairs_of(node)) is not None:
        return f"{{{', '.join(sorted(f'{_data(key)}: {_data(value)}' for key, value in pairs))}}}"
    if isinstance(node, list):
        return f"[{', '.join(map(_data, node))}]"
    return repr(str.__str__(node) if isinstance(node, str) else node)


def _is_legal(scalar: Part) -> bool:
    return not (scalar.kind.has_rules and scalar.kind.problem_in(scalar.raw))


def _gives_a_value(provenance: Provenance) -> bool:
    if provenance.is_reset:
        return False
    return (
        bool(provenance.replaced)
        or not provenance.inner
        or any(map(_gives_a_value, provenance.inner.values()))
    )


def _field_in(field: Field, message: Any) -> Part | None:
    is_unset = field.zero_is_unset and not field.is_set(field.holder(message))
    return None if is_unset else part_of(field, message)


def unpacked(part: Part) -> Part:
    """What an `Any` holds, if that can be read."""
    held = part.kind.unpack(part.raw) if isinstance(part.kind, AnyKind) else None
    return Part(held[0].kind, held[1]) if held else part


def item_of(items: Part, index: int) -> Part:
    return Part(items.kind, items.raw[index])


def identities(items: Part) -> list[object]:
    """For each item, what equal ones share. Unlike `==`, it sees NaN and -0.0."""
    return [*map(bytes_of if items.kind.schema else repr, items.raw[:])]
