"""Marks on a file's outline the least that makes it load as the wanted options."""

from __future__ import annotations

from functools import partial

from optproto._base.paths import Path, Step, key_step
from optproto._inspect.compare import is_same
from optproto._inspect.walk import Part
from optproto._model import APPEND, AnyKind, Choice, EnumKind, Field, Kind, ListField, MapField
from optproto._syntax.nodes import Pairs
from optproto._tools.edit.alignment import Alignment, aligned, guessed
from optproto._tools.edit.outline import Element, Group, Name, New, RefusalError
from optproto._tools.edit.sides import History, Sides, identities, unpacked
from optproto._tools.edit.style import GivenMapping, GivenValue, Style


class Planner:
    def __init__(self, style: Style, history: History, is_whole: bool) -> None:
        self._style, self._history, self._is_whole = style, history, is_whole
        # What each node must become, and the aliases, which wait to see if their anchor does.
        self._edited: dict[int, Part | None] = {}
        self._aliases: list[tuple[GivenValue, Sides]] = []
        # By old path: an item's new index, or None for a value that goes with all it holds.
        self._new_steps: dict[Path, int | None] = {}

    def plan(self, root: Group, sides: Sides) -> None:
        self._message(GivenMapping(root), sides)
        for given, shared in self._aliases:
            is_edited = id(given.node) in self._edited
            follows = is_same(self._edited.get(id(given.node), shared.old), shared.wanted)
            if not (follows and (is_edited or self._says(given, shared))):
                self._rewrite(given, shared)

    def path_now(self, path: Path) -> Path | None:
        """Where the plan puts an unknown field of the file; None if it is meant to go."""
        steps: list[Step] = []
        for length, step in enumerate(path, 1):
            if (new_step := self._new_steps.get(path[:length], step)) is None:
                return None
            steps.append(new_step)
        return tuple(steps)

    # One value.

    def _is_settled(self, sides: Sides) -> bool:
        is_touched = sides.named or sides.path in self._history.damaged
        return not is_touched and is_same(sides.old, sides.wanted)

    def _update(self, given: GivenValue, sides: Sides) -> None:
        if given.element and not given.is_shared:
            self._edited[id(given.node)] = sides.wanted
        if sides.wanted and not (sides.kind.schema or sides.new.container):
            self._new_steps[sides.path] = None
        if sides.wanted is None or sides.is_reset:
            self._reset(given, sides)
        elif given.is_shared and not given.dotted:
            self._aliases.append((given, sides))
        elif not self._update_inside(given, sides) and not self._says(given, sides):
            self._rewrite(given, sides)

    def _says(self, given: GivenValue, sides: Sides) -> bool:
        """Whether the file can stay as it is typed."""
        if not is_same(sides.old, sides.wanted) or sides.path in self._history.damaged:
            return False
        is_given = given.node is not None or given.dotted or (given.own and sides.kind.takes_null)
        is_read = is_given and not _is_unknown_name(sides.kind, given.node)
        return bool(is_read) or not sides.is_asked_for

    def _rewrite(self, given: GivenValue, sides: Sides) -> None:
        is_replaced = sides.named and sides.named.replaced
        is_alike = sides.new.container or sides.opened(unpacked).old
        if is_replaced or not is_alike:
            self._new_steps[sides.path] = None
        value = self._whole(sides, given.node)
        # An empty mapping adds nothing to a base's, unless it replaces that.
        is_new = not (given.is_mentioned or given.is_inherited)
        is_implied = is_new and sides.old and self._style.opened(sides).under
        if value != {} or sides.is_asked_for or not is_implied:
            given.write(value)

    def _reset(self, given: GivenValue, sides: Sides, *, is_pushed_out: bool = False) -> None:
        """Where removing the entry would let another value show, that is overridden."""
        self._new_steps[sides.path] = None
        shows = not is_same(sides.under, sides.wanted)
        if self._style.has_null:
            is_in_base = sides.is_reset and sides.under and self._history.is_in_base(sides.path)
            is_null = given.is_null and sides.path not in self._history.failed  # Not a bare key.
            if shows or given.is_inherited or is_in_base:
                if not is_null:
                    given.write(self._style.null(sides, given.node))
            elif not (is_null and is_same(sides.old, sides.wanted)):
                given.drop()
        elif not shows or is_pushed_out:
            given.drop()
        elif sides.can_be_written and not isinstance(sides.new.container, MapField):
            self._update(given, sides._replace(named=None, old=sides.old if given.own else None))
        else:
            cause = f"a base sets it, and {self._style.name} has no null to reset it with"
            raise RefusalError(sides.path, cause)

    # The parts of a value.

    def _update_inside(self, given: GivenValue, sides: Sides) -> bool:
        """False if the value has to be written whole."""
        if not given.is_mentioned or given.is_null or sides.path in self._history.failed:
            return False
        sides = self._style.opened(sides)
        group = given.element.inner if given.element and isinstance(given.node, Pairs) else None
        if sides.old is None:
            return False
        if isinstance(sides.new.container, ListField):
            if not given.own and [rest for rest, _ in given.dotted] == [APPEND]:
                return self._appended(GivenValue(None, given.dotted[0][1]), sides)
            return self._list(given, sides)
        if not group and (given.is_inherited or given.element) and not self._style.repeats_keys:
            # Dotted keys refine a short form, a null or an anchor's value, as they would a base's.
            is_reset = given.element and given.node is None
            sides = sides._replace(under=None if is_reset else sides.old)
        if isinstance(field := sides.new.container, MapField):
            mapping = self._style.given_map(field, given, group)
            if given.dotted and None in mapping.by_name(field):  # A key with `*` sets them all.
                return False
            self._map(field, mapping, sides)
            return True
        if isinstance(sides.kind, AnyKind) and not _shows_bytes(group):
            return self._packed(given, group, sides.opened(unpacked))
        if not (self._style.has_fields(sides.kind) or (group and sides.kind.reads_fields)):
            return False
        if not group and (sides.kind.is_atomic or self._style.short_form(sides, given.node)):
            return False
        self._message(mapping := given.inside(group), sides)
        is_gone = not (given.own or mapping.new) and all(
            element.is_removed for _, element in given.dotted
        )
        if is_gone and not sides.under:
            given.add({})
        return True

    def _packed(self, given: GivenValue, group: Group | None, held: Sides) -> bool:
        if held.old is None or isinstance(held.kind, AnyKind):
            return False
        if self._style.has_fields(held.kind):
            group = self._style.held_in(group)
            if group or given.dotted:
                self._message(given.inside(group), self._style.opened(held))
            return bool(group or given.dotted)
        # A well-known type stands under the key "value".
        values = [element for element in group.elements if element.key == "value"] if group else []
        if values and not given.dotted:
            self._update(GivenValue(None, values[0]), held.inner("value", lambda part: part))
        return bool(values) and not given.dotted

    def _message(self, mapping: GivenMapping, sides: Sides) -> None:
        schema = sides.schema
        found, neighbours = mapping.by_name(schema), mapping.group and mapping.group.node
        for name in found if self._history.dropped else ():
            if (*sides.path, name) in self._history.dropped:
                found[name].drop()
        fields = sides.fields()
        if sides.path in self._history.damaged:
            fields |= {field for field in found if isinstance(field, Field)}
        keyed = [
            choice
            for choice in schema.choices.values()
            if self._choice_key(choice, found.get(choice) or mapping.blank(), sides)
        ]
        for field in sorted(fields, key=lambda field: field.number):
            inner, given = sides.field(field), found.get(field) or mapping.blank()
            given.new_key = partial(self._style.key, field, schema, neighbours)
            if field.choice and inner.wanted is None:
                has_other = field.choice.chosen(sides.new.raw) is not None
                if has_other and (
                    field.choice in keyed or not self._history.is_in_base(inner.path)
                ):
                    inner = inner._replace(under=None)
                # Once the file's own member goes, the base's would come back.
                is_uncovered = inner.under and not has_other and not given.is_mentioned
                if is_uncovered or not self._is_settled(inner):
                    self._reset(given, inner, is_pushed_out=has_other)
            elif self._is_settled(inner) or (
                field.choice in keyed and _is_picked(field, given, inner)
            ):
                continue
            elif self._is_written_in(field, inner):
                self._update(given, inner._replace(named=None) if inner.is_reset else inner)
            else:
                (self._reset if self._is_left_out(field, inner) else self._update)(given, inner)

    def _choice_key(self, choice: Choice, key: GivenValue, sides: Sides) -> bool:
        """Whether the file is to name the oneof. That key is only added where null cannot be."""
        parts = (part.raw if part else sides.schema.empty for part in sides.parts)
        under, old, wanted = map(choice.chosen, parts)
        member, has_key = wanted and sides.field(wanted), key.is_mentioned or key.is_inherited
        at_under, at_key = ((*sides.path, (each or choice).name) for each in (under, choice))
        is_damaged = not self._history.damaged.isdisjoint((at_under, at_key))
        if old is wanted and not is_damaged and not (member and member.is_reset):
            return has_key
        is_in_base = under and self._history.is_in_base(at_under)
        is_by_default = self._history.named and member and not member.is_asked_for
        if wanted is None or (is_by_default and not is_in_base and not self._is_whole):
            key.drop()
            return False
        loses_values = is_in_base and under and under is not wanted and under.schema
        if has_key or (loses_values and not self._style.has_null):
            key.new_key = partial(str, choice.name)
            key.write(Name(wanted.name))
            return True
        return False

    def _is_written_in(self, field: Field, sides: Sides) -> bool:
        """Even a default is written in a whole value, so that a later schema cannot change it.
        So is a oneof's default member, where a base has chosen another.
        """
        if field.choice:
            return self._is_whole or not sides.under
        return self._is_whole and (field.default is not None or field.is_always_there)

    def _is_left_out(self, field: Field, sides: Sides) -> bool:
        """For a default that nobody named. A function's 0 or false is probably meant as a value."""
        if sides.named or not sides.wanted or not field.is_default(sides.wanted.raw):
            return False
        is_value = sides.can_be_written and sides.wanted.raw not in ("", b"")
        return bool(self._history.named) or not is_value

    def _map(self, field: MapField, mapping: GivenMapping, sides: Sides) -> None:
        under, old, wanted = (part.items() if part else {} for part in sides.parts)
        found = mapping.by_name(field)
        for key in under | old | wanted:
            inner = sides.at(key_step(key), under.get(key), old.get(key), wanted.get(key))
            if self._is_settled(inner):
                continue
            given = found.get(key) or mapping.blank()
            given.new_key = partial(self._style.map_key, key)
            if inner.wanted or not (field.kind.takes_null and self._style.has_null):
                self._update(given, inner)
            elif inner.under or given.is_inherited:
                giver = "a base" if inner.under else "<<"
                cause = f"{giver} gives this key, and in plain data null is a value, not a removal"
                raise RefusalError(inner.path, cause)
            else:
                given.drop()

    def _appended(self, given: GivenValue, sides: Sides) -> bool:
        """A file that adds to a base's list goes on doing so, while the base's items stay."""
        in_base = identities(sides.under) if sides.under else []
        count = len(in_base)
        if (sides.named and sides.named.replaced) or identities(sides.new)[:count] != in_base:
            return False
        if given.is_shared or not self._list(given, sides, count):
            own = range(count, len(sides.new.raw))
            given.write([self._whole(sides.item(index)) for index in own])
        return True

    def _list(self, given: GivenValue, sides: Sides, first: int = 0) -> bool:
        """`first` is the index of the first item that the file gives."""
        old, new, items = sides.old or sides.new, sides.new, given.items()
        if isinstance(new.kind, EnumKind):
            items = [each for each in items if not _is_unknown_name(new.kind, each.node)]
        has_brackets = any(isinstance(element.node, list) for element in given.own)
        is_fixed = not (has_brackets or self._style.repeats_keys)  # One item, as in `hosts: a`.
        own = new.raw[first:]
        is_one = len(own) == 1 and not (isinstance(own[0], str) and "," in own[0])
        if given.dotted or first + len(items) != len(old.raw) or (is_fixed and not is_one):
            return False
        is_replaced = sides.named and sides.named.replaced
        if not (new.raw or has_brackets) and (is_replaced or not is_same(sides.under, new)):
            given.own[-1].insert(New(None, []))
        stays, moved, changed = self._aligned(sides, old)
        if any(stays.get(index) != index for index in range(first)):
            return False
        named = sides.named.inner if sides.named else ()
        by_index = dict(enumerate(items, first))
        for index in by_index.keys() - stays.values():
            by_index[index].remove()
        previous: Element | None = None
        for index in range(first, len(new.raw)):
            if index not in stays:
                like = previous or (items[0] if items else None)
                value = self._whole(sides.item(index), like and like.node)
                if like:
                    source = by_index[moved[index]] if index in moved else None
                    like.insert(New(None, value, source), before=previous is None)
                else:
                    given.append(value)
                continue
            previous = by_index[stays[index]]
            if index in changed or index in named:
                self._update(GivenValue(None, previous), sides.item(index, stays[index]))
        return True

    def _aligned(self, sides: Sides, old: Part) -> Alignment:
        count, has_unknowns = len(old.raw), sides.path in self._history.around_unknowns
        if sides.named and not sides.named.replaced:
            survivors = self._history.survivors(sides.path, count)
            found = Alignment(dict(enumerate(survivors)), {}, set())
        else:
            found = aligned(old, sides.new)
            for index in guessed(old, sides.new, found) if has_unknowns else ():
                if (*sides.path, index) in self._history.around_unknowns:
                    cause = "has unknown fields, and it is unclear which item it has become"
                    raise RefusalError((*sides.path, index), f"{cause}; change it by its index")
        if has_unknowns:
            now = {old: new for new, old in (found.stays | found.moved).items()}
            self._new_steps |= {(*sides.path, index): now.get(index) for index in range(count)}
        return found

    # A value that is written whole.

    def _whole(self, sides: Sides, like: object = None) -> object:
        """What to write, over the bases alone. `like` is the node that it replaces or follows."""
        if (short := self._style.short_form(sides, like)) is not None:
            return short
        sides = self._style.opened(sides)
        sides, field = sides._replace(old=sides.under), sides.new.container
        if isinstance(field, ListField):
            like = like[0] if isinstance(like, list) and like else like
            return [self._whole(sides.item(index), like) for index in range(len(sides.new.raw))]
        if isinstance(field, MapField):
            self._map(field, mapping := self._style.given_map(field, None, None), sides)
            return mapping.whole()
        if isinstance(sides.kind, AnyKind) and sides.kind.unpack(sides.new.raw):
            held = sides.opened(unpacked)
            if not self._style.has_fields(held.kind):
                held = held.inner("value", lambda part: part)
            # What an `Any` holds is never in a short form.
            value = self._fields(held) if held.kind.has_fields else self._whole(held)
            return self._style.packed(sides.new.raw.type_url, held.kind, value)
        if self._style.has_fields(sides.kind):
            return self._fields(sides)
        return self._style.single(sides, like)

    def _fields(self, sides: Sides) -> object:
        self._message(mapping := GivenMapping(), sides)
        return mapping.whole()


def _is_picked(member: Field, given: GivenValue, sides: Sides) -> bool:
    """Whether its name, as the value of its oneof, says all that there is to say."""
    raw = member.choice.raw_default_of(member) if member.choice else None
    picked = sides.under or (None if raw is None else Part(member.kind, raw))
    return not (sides.old or given.is_mentioned) and is_same(picked, sides.wanted)


def _is_unknown_name(kind: Kind, node: object) -> bool:
    """Whether it is the name of a value that its enum lacks."""
    is_name = isinstance(node, str) and node[:1].isalpha()
    return isinstance(kind, EnumKind) and is_name and kind.numbers.find(str(node)) is None


def _shows_bytes(group: Group | None) -> bool:
    """Whether an `Any` is written as its own two fields, which text format allows."""
    keys = {element.key for element in group.elements} if group else ()
    return "type_url" in keys and "@type" not in keys
