"""Both commands against the truth: what a program reads from each file, under each schema.

A random schema is changed at random. Each field and enum value keeps an identity through that,
which the commands never see, so the truth needs none of their ways of pairing and comparing.
"""

import copy
import dataclasses
import itertools
import json
import os
import random
import warnings
from pathlib import Path

import pytest
import yaml
from support.versions import top_class

import optproto

pytestmark = pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")
SEEDS = range(10 * int(os.environ.get("OPTPROTO_THOROUGHNESS", "1")))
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
ALONE = ["a.yaml", "b.json", "c.toml", "d.txtpb", "e.pb", "base.yaml"]
OVER = ["--base", "base.yaml", "f.yaml", "g.json"]


@dataclasses.dataclass
class Member:
    identity: int
    name: str
    number: int
    type: str = ""
    label: str = ""
    default: object = None
    bounds: str = ""
    notes: str = ""
    replaced_by: str = ""

    def __str__(self):
        type = f"map<string, {self.type}>" if self.label == "map" else f"{self.label} {self.type}"
        parts = [type.strip(), self.name, "=", self.number, self.bounds, self.notes]
        if self.default is not None:
            parts += [f'default: "{self.default}"']
        if self.replaced_by:
            parts += [f'deprecated: true replaced_by: "{self.replaced_by}"']
        return " ".join(map(str, parts))


class Maker(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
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
        if type in BOUNDS and self.random() < 0.3:
            field.bounds = self.choice(BOUNDS[type])
        if self.random() < 0.2:
            field.notes = f'aliases: "also_{field.number}"'
        return field

    def schema(self):
        schema = {"Mode": [Member(0, "V0", 0), self.member(), self.member()]}
        for name in HOLDS:
            schema[name] = [self.field(schema, name) for _ in range(4)]
        schema["Top"].append(self.member(type="Part"))
        return schema

    def changed(self, old):
        new = copy.deepcopy(old)
        for _ in range(self.randint(1, 3)):
            holder = self.choice([*HOLDS])
            field = self.choice(new[holder])
            changes = [self.default] * 5 + [self.rename, self.move] * 3 + [self.other] * 4
            if not field.replaced_by:
                self.choice(changes)(new, holder, field)
        return new

    def default(self, new, holder, field):
        field = self.choice([each for each in new[holder] if each.default is not None] or [field])
        if field.type not in HOLDS:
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

    def other(self, new, holder, field):
        other = self.choice(new[holder])
        match self.choice(range(11)):
            case 0 | 1:
                field.bounds = self.choice(["", *BOUNDS.get(field.type, [])])
            case 2:
                field.notes = self.choice(["", "required: true"])
            case 3:
                new[holder].remove(field)
            case 4:
                new[holder].append(self.field(new, holder))
            case 5:
                field.type = self.choice([*VALUES, "Mode"])
            case 6:
                field.label = self.choice(["", "optional", "repeated", "oneof o"])
            case 7:
                field.number, other.number = other.number, field.number
            case 8:  # To a file, a field is its name.
                field.name, other.name = other.name, field.name
                field.identity, other.identity = other.identity, field.identity
            case 9:
                new["Mode"].pop()
            case 10:
                new["Mode"][-1].number += 100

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
                text = "".join(
                    f"{'enum' if name == 'Mode' else 'message'} {name}: "
                    + "".join(f"{each};\n" for each in members)
                    for name, members in schema.items()
                )
                return schema, text, top_class(text)
            except optproto.OptionsError:
                continue


def meaning(schema, type, value):
    """By identity, as the properties give it."""
    if isinstance(value, optproto.Options):
        return {field.identity: field_meaning(schema, field, value) for field in schema[type]}
    if type == "Mode" and value is not None:
        return "Mode", next((x.identity for x in schema[type] if x.number == value), None)
    return isinstance(value, bool), value


def field_meaning(schema, field, options):
    for name in (field.replaced_by or field.name).split("."):
        options = getattr(options, name, None)
    if field.label == "map":
        return {key: meaning(schema, field.type, item) for key, item in options.items()}
    if field.label == "repeated":
        return [meaning(schema, field.type, item) for item in options or ()]
    return meaning(schema, field.type, options)


def is_kept(old, new):
    """A field that only one of them has says nothing."""
    if isinstance(old, dict) and isinstance(new, dict):
        keys = [key for key in old | new if isinstance(key, str) or (key in old and key in new)]
        return all(is_kept(old.get(key), new.get(key)) for key in keys)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(is_kept, old, new))
    return old == new


def read(schema, cls, files):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return meaning(schema, "Top", optproto.load(*files, type=cls))
    except optproto.OptionsError:
        return None


def write_stacks(maker, schema, cls):
    """Files that load: one of each format, and two over one base."""
    stacks = []
    for files in (*([name] for name in ALONE), *(["base.yaml", name] for name in OVER[2:])):
        path = Path(files[-1])
        for _ in range(20 * all(map(os.path.exists, files[:-1]))):
            document = maker.document(schema, "Top", nulls=len(files) > 1)
            if path.suffix in (".yaml", ".json"):
                lines = yaml.safe_dump(document).splitlines()
                text = "".join(f"{line}  # {n}\n" for n, line in enumerate(lines))
                path.write_text(text if path.suffix == ".yaml" else json.dumps(document))
            else:
                try:
                    optproto.save(cls.from_dict(document), path)
                except optproto.OptionsError:
                    continue
            if read(schema, cls, files) is not None:
                stacks.append(files)
                break
            path.unlink()
    return stacks


@pytest.fixture(params=SEEDS)
def case(request, change):
    maker, stacks = Maker(request.param), []
    while len(stacks) < 8:
        old, old_text, old_cls = maker.sound(maker.schema)
        stacks = write_stacks(maker, old, old_cls)
    new, new_text, new_cls = maker.sound(lambda: maker.changed(old))
    meant = {files[-1]: read(old, old_cls, files) for files in stacks}

    def broken():
        now = {files[-1]: read(new, new_cls, files) for files in stacks}
        return {name for name in now if not is_kept(meant[name], now[name])}

    return change(old_text, new_text), broken


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_breaking_names_each_file_that_breaks_and_migrate_mends_it_or_says_why_not(case):
    run, broken = case
    truth = broken()
    of_schema = run("breaking")
    assert of_schema.status == 1 or not truth or "is replaced by" in of_schema.out
    named = set()
    for files in (ALONE, OVER):
        found = json.loads(run("breaking", *files, "--report", "json").out)
        named |= {each["file"] for each in found if each["severity"] == "error"} - {"a.proto"}
        # A file also stops loading by a fault in its base, which is then the one that is named.
        if any((x["file"], x["code"]) == ("base.yaml", "stops-loading") for x in found):
            named |= truth & {"f.yaml", "g.json"}
    assert truth <= named
    # The truth does not look at a field that is gone, nor at what bytes then fail to hold.
    is_exact = not any(x in of_schema.out for x in ("is gone", "type changed", "number changed"))
    assert named == truth or not is_exact

    for files in (*([name] for name in ALONE[:-1]), OVER):
        before = contents()
        done = run("migrate", *files)
        said, after = "\n".join(done.errors), contents()
        assert done.status == bool(said)
        if "no file was changed" in said:
            assert after == before
            assert truth & {*files} or not is_exact, said
        else:
            for name in broken() & {*files} - {"base.yaml"}:
                assert f"{name}: " in said
        for name in files[-3:]:
            if name.endswith(".yaml"):
                assert after[name].count(b"#") == before[name].count(b"#")
        run("migrate", *files)
        assert contents() == after
