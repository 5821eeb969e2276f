"""A random schema, random changes to it, and documents for it.

Each field and enum value keeps an identity through the changes, which the commands never see.
"""

import copy
import dataclasses
import itertools
import random

from support.versions import top_class

import optproto

DURATION = "google.protobuf.Duration"
VALUES = {
    "int32": [0, 1, 5, 9],
    "int64": [0, 1, 5, 9],
    "double": [0.0, 0.1, 0.5, 1.0],
    "bool": [False, True],
    "string": ["", "a", "7"],
    DURATION: ["0s", "5s", "90s"],
}
BOUNDS = {
    "int32": ["min: 1", "max: 5", 'range: "[0, 9)"'],
    "double": ['range: "(0, 1]"', 'range: "[0, 1)"', 'range: "[0, 0.5]"'],
    DURATION: ['range: "[1s, )"', 'range: "(, 1m]"'],
}
HOLDS = {"Top": ["Part", "Leaf"], "Part": ["Leaf"], "Leaf": []}


@dataclasses.dataclass
class Member:
    identity: int
    name: str
    number: int
    type: str = ""
    label: str = ""
    default: object = None
    declared: object = None  # proto2's own kind of default.
    bounds: str = ""
    notes: str = ""
    replaced_by: str = ""
    of_oneof: str = ""

    def __str__(self):
        type = f"map<string, {self.type}>" if self.label == "map" else f"{self.label} {self.type}"
        parts = [type.strip(), self.name, "=", self.number, self.bounds, self.notes, self.of_oneof]
        if self.default is not None:
            parts += [f'default: "{self.default}"']
        elif self.declared is not None and (self.label, self.type) == ("optional", "int32"):
            parts += [f"[default = {self.declared}]"]
        if self.replaced_by:
            parts += [f'deprecated: true replaced_by: "{self.replaced_by}"']
        return " ".join(map(str, parts))


class Version(dict):
    """The members of each type, and what it reserves."""

    def __init__(self, members):
        super().__init__(members)
        self.reserved = {name: [] for name in ("Mode", *HOLDS)}

    def __str__(self):
        return "".join(
            f"{'enum' if name == 'Mode' else 'message'} {name}: "
            + "".join(f"{each};\n" for each in sorted(members, key=lambda x: x.label == "oneof o"))
            + "".join(f"reserved {each};\n" for each in self.reserved[name])
            for name, members in self.items()
        )


class Maker(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.syntax = self.choice(["proto2", "proto3", "proto3"])
        self.count = itertools.count(1)

    def member(self, **facts):
        number = next(self.count)
        return Member(number, f"{'f_' if facts else 'V'}{number}", number, **facts)

    def value(self, schema, type):
        return self.choice(VALUES.get(type) or [each.name for each in schema["Mode"]])

    def field(self, schema, holder):
        type = self.choice([*VALUES, "int32", "Mode", *HOLDS[holder] * 2])
        label = self.choice(["", "optional", "optional", "optional", "repeated", "map", "oneof o"])
        field = self.member(type=type, label="" if type in HOLDS and self.random() < 0.4 else label)
        if type not in HOLDS and label in ("optional", "repeated") and self.random() < 0.7:
            field.default = self.value(schema, type)
        elif (self.syntax, type, label) == ("proto2", "int32", "optional"):
            field.declared = self.value(schema, type)
        if type in BOUNDS and self.random() < 0.3:
            field.bounds = self.choice(BOUNDS[type])
        if field.label == "oneof o" and self.random() < 0.5:
            self.make_default(schema, holder, field)
        if self.random() < 0.2:
            field.notes = f'aliases: "also_{field.number}"'
        return field

    def make_default(self, schema, holder, field):
        for each in schema.get(holder, ()):
            if each.of_oneof:
                each.of_oneof, each.default = "", None
        field.of_oneof = "[oneof default]"
        field.default = None if field.type in HOLDS else self.value(schema, field.type)

    def choice_rule(self, new, holder, field):
        holder = self.choice([x for x in HOLDS for f in new[x] if f.label == "oneof o"] or [holder])
        if members := [each for each in new[holder] if each.label == "oneof o"]:
            self.make_default(new, holder, field := self.choice(members))
            if self.random() < 0.3:
                field.of_oneof, field.default = self.choice(["", "[oneof required]"]), None

    def schema(self):
        schema = Version({"Mode": [Member(0, "V0", 0), self.member(), self.member()]})
        for name in HOLDS:
            schema[name] = [self.field(schema, name) for _ in range(4)]
        schema["Top"].append(self.member(type="Part"))
        for reserved in schema.reserved.values():
            reserved += self.sample(["900", "910 to 912", "gone"], 2)
        return schema

    def changed(self, old, changes=None):
        new = copy.deepcopy(old)
        usual = [self.default] * 4 + [self.rename, self.move, self.presence] * 2
        usual += [self.other] * 4 + [self.enum, self.reservation] + [self.choice_rule] * 3
        for _ in range(self.randint(1, 3)):
            holder = self.choice([*HOLDS])
            field = self.choice(new[holder])
            if not field.replaced_by:
                self.choice(changes or usual)(new, holder, field)
        return new

    def default(self, new, holder, field):
        field = self.choice(
            [x for x in new[holder] if (x.default, x.declared) != (None, None)] or [field]
        )
        if field.declared is not None:
            field.declared = self.value(new, "int32")
        elif field.type not in HOLDS:
            field.label = field.label or "optional"
            field.default = self.value(new, field.type) if self.random() < 0.9 else None

    def rename(self, new, holder, field):
        member = self.choice([field, field, *new["Mode"][1:2]])
        member.notes += f' formerly: "{member.name}"' * (self.random() < 0.8)
        member.name += "X" if member is not field else "_x"

    def move(self, new, holder, field):
        ways = [f for f in new[holder] if f.type in HOLDS and not f.label and not f.replaced_by]
        ways = [f for f in ways if field.type not in HOLDS or field.type in HOLDS[f.type]]
        way = self.choice([None, *ways])
        target = self.member(type=field.type, label=field.label, default=field.default)
        target.bounds, field.default = field.bounds, None
        new[way.type if way else holder].append(target)
        field.replaced_by = f"{way.name}.{target.name}" if way else target.name

    def presence(self, new, holder, field):
        field = self.choice([each for each in new[holder] if each.type in HOLDS] or [field])
        if self.random() < 0.7:
            field.label = "" if field.label else self.choice(["optional", "oneof o"])
        else:
            field.notes = "deprecated: true"

    def enum(self, new, holder, field):
        values, fields = new["Mode"], [each for name in HOLDS for each in new[name]]
        is_mapped = any((each.label, each.type) == ("map", "Mode") for each in fields)
        starts_at_zero = is_mapped or self.syntax == "proto3"
        match self.choice(range(4)):
            case 0:
                values.insert(self.choice([1, 9] if starts_at_zero else [0, 9]), self.member())
            case 1 if not starts_at_zero:
                self.shuffle(values)
            case 2 if len(values) > 1:
                new.reserved["Mode"] += [values.pop().number] * self.choice([0, 1])
            case _:
                values[-1].number += 100 * (len(values) > 1)

    def reservation(self, new, holder, field):
        """Drops one, or all but an end of one, and may give that to a member."""
        owner = self.choice([holder, "Mode"])
        if reserved := new.reserved[owner]:
            first = str(reserved.pop(self.randrange(len(reserved)))).split()[0]
            if first == "910":
                first, kept = self.choice([("910", "911 to 912"), ("912", "910 to 911")])
                reserved.append(kept)
            if first.isdigit() and self.random() < 0.5:
                new[owner].append(self.member() if owner == "Mode" else self.field(new, owner))
                new[owner][-1].number = int(first)

    def harmless(self, new, holder, field):
        match self.choice(range(4)):
            case 0 if (
                field.label == "optional" and field.default is None and field.declared is None
            ):
                if self.syntax == "proto3" or field.type not in HOLDS:
                    field.label = f"oneof only{field.number}"
            case 1:
                new["Mode"].append(self.member())
            case 2:
                new[holder].append(self.member(type="string"))
            case _:
                new.reserved[holder].append(next(self.count))

    def other(self, new, holder, field):
        other = self.choice(new[holder])
        match self.choice(range(10)):
            case 0 | 1:
                field.bounds = self.choice(["", *BOUNDS.get(field.type, [])])
            case 2:
                field.notes = self.choice(["", "required: true"])
            case 3:
                new[holder].remove(field)
                new.reserved[holder] += [field.number] * self.choice([0, 1])
            case 4:
                new[holder].append(self.field(new, holder))
            case 5:
                field.type = self.choice([*VALUES, "Mode"])
            case 6:
                field.label = self.choice(["", "optional", "repeated", "oneof o"])
                if self.syntax == "proto2" and self.random() < 0.3:
                    field.label = "required"
            case 7:
                field.number, other.number = other.number, field.number
            case 8:  # To a file, a field is its name.
                field.name, other.name = other.name, field.name
                field.identity, other.identity = other.identity, field.identity
            case 9:
                field.notes = f"json_name: json{field.number}"

    def document(self, schema, type, nulls=False):
        if type not in HOLDS:
            return self.value(schema, type)
        document = {}
        for field in schema[type]:
            if self.random() < 0.45:
                items = [self.document(schema, field.type, nulls) for _ in "ab"]
                by_label = {"repeated": items, "map": dict(zip("ab", items, strict=True))}
                is_alias = "also" in field.notes and self.random() < 0.5
                key = f"also_{field.number}" if is_alias else field.name
                is_null = nulls and self.random() < 0.2
                document[key] = None if is_null else by_label.get(field.label, items[0])
        return document

    def sound(self, make):
        """A schema with no misused annotation, its text and its class."""
        while True:
            schema = make()
            try:
                return schema, str(schema), top_class(str(schema), self.syntax)
            except optproto.OptionsError:
                continue
