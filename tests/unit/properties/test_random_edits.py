"""Random options, laid out at random, get random changes. The law holds, and comments survive."""

import os
import re
import warnings
from collections import Counter
from operator import methodcaller
from random import Random

import awkward
import pytest
import yaml
from awkward import known_opt, old_opt
from awkward.choices_opt import Run
from support.layouts import Job, laid_out
from support.strategies import AWKWARD_TEXT

import optproto
from optproto._base.paths import key_step, print_path
from optproto._files.reading import Input, analyse
from optproto._inspect.walk import Part, part_of
from optproto._model import (
    AnyKind,
    BoolKind,
    BytesKind,
    EnumKind,
    FloatKind,
    IntKind,
    ListField,
    MapField,
    Schema,
)
from optproto._syntax.comments import WHOLE_VALUE
from optproto._tools.edit import revise
from optproto.tensil import CompilerOptions

ROUNDS = 120 * int(os.environ.get("OPTPROTO_THOROUGHNESS", "1"))
CLASSES = [awkward.Tree, awkward.Tree, known_opt.Known, old_opt.Old, CompilerOptions, Job, Run]
# The refusals that the manual gives: what no text in the format can say, and a oneof's member.
MEANT = r".*(a base sets|gives this key|TOML cannot|only mappings|would push|is dropped with)"
WORDS = ["word", "other", "a\nb", "a\n", "a\n\n"]


def any_data(random, depth=2):
    kinds = [random.choice(WORDS + AWKWARD_TEXT), random.randrange(9), 0.5, True]
    if depth:
        items = [any_data(random, depth - 1) for _ in range(random.randrange(3))]
        kinds += [items, dict(zip("abc", items, strict=False))] * 2
    return random.choice(kinds)


def any_value(kind, random, depth):
    """As a layer gives it."""
    kind = kind.scalar
    if isinstance(kind, Schema):
        return any_message(kind, random, depth - 1)
    if isinstance(kind, AnyKind):
        held = random.choice([awkward.Leaf, awkward.Tree])._schema
        held = held if kind.type_named(held.type_url) else Job._schema  # It has a pool of its own.
        if random.random() < 0.2:
            return {"@type": "type.googleapis.com/google.protobuf.Duration", "value": "2s"}
        return {"@type": held.type_url, **any_message(held, random, depth - 1)}
    if kind.schema:
        return {
            "Duration": random.choice(["1s", "48h", "1.5s"]),
            "Timestamp": f"203{random.randrange(9)}-01-31T12:00:00Z",
            "FieldMask": random.sample(["a", "max_size"], random.randrange(3)),
            "Struct": {key: any_data(random) for key in random.sample("abc", 2)},
            "ListValue": [any_data(random) for _ in range(random.randrange(4))],
            "Value": any_data(random),
        }[kind.name]
    if isinstance(kind, EnumKind):
        return random.choice([*kind.names.values()])
    if isinstance(kind, IntKind):
        return random.choice([kind.low, kind.high, *[max(kind.low, random.randrange(9))] * 6])
    if isinstance(kind, FloatKind):
        return random.choice([0.5, 1e-5] if kind.range else [0.0, 0.5, -2.0, 1e-5, 1e20])
    if isinstance(kind, BoolKind):
        return random.random() < 0.5
    if isinstance(kind, BytesKind):
        return random.randbytes(random.randrange(5))
    return random.choice(random.choice([WORDS, AWKWARD_TEXT]))


def any_field(field, random, depth):
    if isinstance(field, ListField):
        count = random.randrange(bool(field.default), 4)
        return [any_value(field.kind, random, depth) for _ in range(count)]
    if isinstance(field, MapField):
        keys = [any_value(field.key_kind, random, 0) for _ in range(random.randrange(4))]
        return {key: any_value(field.kind, random, depth) for key in keys}
    return any_value(field.kind, random, depth)


def any_message(schema, random, depth):
    usable = [field for field in schema.fields.values() if depth > 0 or not field.schema]
    chosen = random.sample(usable, random.randint(0, min(len(usable), 6)))
    fields = {field.oneof or field.name: field for field in chosen}.values()
    return {field.name: any_field(field, random, depth) for field in fields}


def any_change(part, random, path=()):
    """The path of what changes, a key and a value of a layer, and whether anything goes."""
    part = part.inside()
    if part.container:
        items = part.items()
        key = random.choice([*items]) if items and random.random() < 0.75 else None
        if key is None and isinstance(part.container, ListField) and not part.kind.takes_null:
            added = [any_value(part.kind, random, 1)]
            return (*path, len(items)), print_path(path, whole=True) + "+", added
        if key is None and isinstance(part.container, ListField):
            return path, print_path(path, whole=True), [1]
        if key is None:
            key = any_value(part.container.key_kind, random, 0)
        path, inner = (*path, part.step(key)), items.get(key)
        fresh = any_value(part.kind, random, 1)
        may_go = not (part.container.default or (part.kind.takes_null and type(key) is int))
    else:
        present = [part.kind.by_descriptor[each] for each, _ in part.raw.ListFields()]
        field = random.choice(present * 3 + [*part.kind.fields.values()])
        if field.oneof and (member := part.raw.WhichOneof(field.oneof)):
            field = part.kind.fields[member]
        path, inner = (*path, key_step(field.name)), part_of(field, part.raw)
        fresh, may_go = any_field(field, random, 2), True
    inside = inner and inner.inside()
    has_parts = inside and (inside.container or getattr(inside.kind, "fields", None))
    if has_parts and random.random() < 0.8:
        return any_change(inner, random, path)
    return path, print_path(path, whole=True), None if may_go and random.random() < 0.4 else fresh


def any_layer(options, random):
    """A few changes, none inside another, and their paths."""
    layer, paths = {}, []
    for _ in range(random.randint(1, 4)):
        path, key, value = any_change(Part(options._schema, options._pb), random)
        is_rival = any(
            p[:-1] == path[:-1] and p[-1] in ("index", "presence", "weight") for p in paths
        )
        if not is_rival and not any(p[: len(path)] == path[: len(p)] for p in paths):
            layer[key] = value
            paths.append(path)
    return layer, paths


def loaded(inputs, cls, allow=()):
    return analyse(inputs, cls, validate=False, allow=allow).result()


def edit_at_random(format, seed):
    """Gives the refusal, if there is one."""
    random = Random(f"{format} {seed}")
    cls = random.choice(CLASSES)
    options, under = (cls.from_dict(any_message(cls._schema, random, 3)) for _ in range(2))
    text, comments = laid_out(options, format, random)
    bases = [Input("base", "pb", under.to_bytes())] * (random.random() < 0.25)
    is_whole = format != "json" and not bases and random.random() < 0.3
    text = (WHOLE_VALUE + ("\r\n" if "\r\n" in text else "\n")) * is_whole + text
    file = Input("file", format, text.encode())
    # Only what the file needs already is allowed, such as base64 that looks like a word.
    allow = {each.code for each in analyse([*bases, file], cls, validate=False).problems} - {None}
    old = loaded([*bases, file], cls, allow)
    assert bases or old == options
    layer, paths = any_layer(old, random)
    try:
        wanted = old.updated(layer)
    except optproto.OptionsError:  # Two members of one oneof, which is no change to ask for.
        return None
    is_function = random.random() < 0.4
    change = (lambda given: given.updated(layer)) if is_function else [layer]
    story = f"seed {seed}: {layer}, {is_function=}, over {bases and under}\n{text}\n"
    try:
        revision = revise(file, change, cls, bases=bases, validate=False, allow=allow)
    except optproto.OptionsError as error:
        return f"{error}\n{story}"
    new = revision.new.decode()
    assert loaded([*bases, file._replace(data=new)], cls, allow) == wanted, story
    assert ("\r\n" in text) == ("\r\n" in new) or not ("\n" in text and "\n" in new), story
    assert "\r\n" not in text or not re.search(r"(?<!\r)\n|\r(?!\n)", new), story
    assert (WHOLE_VALUE in new, new.startswith(WHOLE_VALUE)) == (is_whole, is_whole), story
    assert patched(text, revision.diff(reveal=True)) == new, story
    for comment, header in re.findall(r"(?m)^(#.*\n)(\[.*\n)", text) if format == "toml" else ():
        is_apart = re.search(rf"{re.escape(comment)}(?:[^\[#].*\n|\n)+{re.escape(header)}", new)
        assert not is_apart or WHOLE_VALUE in comment or text.count(header) > 1, story + new
    if is_function:  # It cannot tell an item that changed from one that took another's place.
        paths = [next((p[:n] for n, s in enumerate(p) if type(s) is int), p) for p in paths]
    for comment, owner in comments.items():
        may_go = any(owner[: len(path)] == path for path in paths)
        assert may_go or comment in new or comment not in text, f"{comment} is lost; {story}{new}"
    return None


def any_wide_step(options, random):
    """A layer with `*`, a negative index, a nested selector or a removal by value."""
    leaf = random.choice(options.row.leaves)
    size = random.randrange(20, 99)
    return random.choice(
        [
            {"index.leaves.*.size": size},
            {"index.leaves[*].tags+": "new"},
            {"index.leaves.*": None},
            {"index.leaves.'*'.size": size},
            {"row.leaves.*.on": False},
            {"row.leaves[-1].size": size},
            {"row.leaves.-1.size": size},
            {"row.leaves[-1]": None},
            {"children[left.name=b].name": "found"},
            {"children[left.name=a]": None},
            {f"row.leaves[size={leaf.size}].tags-": random.choice(leaf.tags)},
        ]
    )


@pytest.mark.parametrize("format", ["yaml", "text", "toml", "json"])
def test_each_step_of_a_path_means_what_it_does_in_updated(format):
    for seed in range(ROUNDS):
        random = Random(f"{format} {seed}")
        leaves = [awkward.Leaf(size=size, tags=["a", "b", "a", "c"]) for size in (1, 2, 3)]
        old = awkward.Tree(
            row=awkward.Row(leaves=leaves),
            index=awkward.Index(leaves=dict(zip(["x", "y.z", "*"], leaves, strict=True))),
            children=[awkward.Tree(left=awkward.Tree(name=name)) for name in "abab"],
        )
        file = Input("file", format, laid_out(old, format, random)[0])
        layer = any_wide_step(old, random)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optproto.OptionsWarning)
            new = revise(file, [layer], awkward.Tree).new
            assert optproto.loads(new, format, type=awkward.Tree) == old.updated(layer), seed


def patched(text, diff):
    """Applies a unified diff, strictly."""
    old, new, position = re.findall(r"[^\n]*\n|[^\n]+", text), [], 0
    for line in re.findall(r"[^\n]*\n(?:\\ No.*\n)?", diff)[2:]:
        mark, line = line[0], line[1:].removesuffix("\n\\ No newline at end of file\n")
        if mark == "@":
            first, count = re.match(r"@ -(\d+),?(\d*)", line).groups()
            new += old[position : (position := int(first) - (count != "0"))]
            continue
        if mark != "+":
            assert old[position] == line
            position += 1
        new += [line] * (mark != "-")
    return "".join(new + old[position:])


@pytest.mark.parametrize("format", ["yaml", "text", "toml", "json"])
def test_the_law_holds_comments_survive_and_refusals_are_rare(format):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", optproto.OptionsWarning)
        refusals = [each for seed in range(ROUNDS) if (each := edit_at_random(format, seed))]
    unexplained = [each for each in refusals if not re.match(MEANT, each)]
    assert not unexplained, Counter(each.partition("\n")[0] for each in unexplained)
    assert len(refusals) <= ROUNDS * 0.1


@pytest.mark.parametrize("format", ["yaml", "text", "toml", "json"])
def test_items_keep_their_comments_when_a_function_inserts_removes_and_moves_others(format):
    for seed in range(ROUNDS // 3):
        random = Random(f"{format} {seed}")
        leaves = [
            awkward.Leaf(size=size, tags=[str(size)]) for size in random.sample(range(20, 99), 8)
        ]
        old = awkward.Row(leaves=leaves[: random.randint(1, 6)])
        wanted = [leaf for leaf in old.leaves if random.random() < 0.7]
        if random.random() < 0.3:
            random.shuffle(wanted)
        for leaf in leaves[6 : random.randint(6, 8)]:
            wanted.insert(random.randint(0, len(wanted)), leaf)
        text, comments = laid_out(old, format, random)
        change = methodcaller("with_leaves", wanted)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optproto.OptionsWarning)
            new = revise(Input("file", format, text), change, awkward.Row).new.decode()
            assert optproto.loads(new, format, type=awkward.Row).leaves == tuple(wanted)
        for comment, owner in comments.items():
            may_go = old.leaves[owner[1]] not in wanted if owner[1:] else owner and not wanted
            assert may_go or comment in new, f"seed {seed}: {comment} is lost\n{text}\n{new}"


@pytest.mark.parametrize("format", ["yaml", "text"])
def test_text_of_several_lines_is_a_block_in_yaml_and_a_split_string_stays_split(format):
    checked = 0
    for seed in range(ROUNDS):
        random = Random(f"{format} {seed}")
        old = awkward.Tree(name=random.choice(WORDS), weight=1)
        text = laid_out(old, format, random)[0].replace("\r", "")
        new = revise(Input("file", format, text), [{"name": "x\ny\n"}], awkward.Tree).new.decode()
        if format == "yaml" and re.search(r'(?m)^"?name"?: ', text):  # It is not in brackets.
            checked += 1
            assert re.search(r"\|.*\n +x\n +y\n", new), new
        elif format == "text" and re.search(r"""["']\n  ["']""", text):
            checked += 1
            assert re.search(r"""x\\n["']\n +["']y""", new), new
    assert checked > ROUNDS / 10


@pytest.mark.parametrize("format", ["yaml", "text", "toml", "json"])
def test_null_removes_a_misspelt_key_and_nothing_else(format):
    for seed in range(ROUNDS // 3):
        random = Random(f"{format} {seed}")
        leaves = [awkward.Leaf(size=size, tags=random.sample(WORDS, size)) for size in (1, 2, 3)]
        old = awkward.Row(leaves=random.sample(leaves, 3))
        text, comments = laid_out(old, format, random)
        text = text.replace("tags", "tgas")
        file = Input("file", format, text)
        new = revise(file, ["leaves.*.tgas=null"], awkward.Row, validate=False).new.decode()
        wanted = old.updated({"leaves.*.tags": None})
        assert loaded([file._replace(data=new)], awkward.Row) == wanted, seed
        assert all(each in new for each, owner in comments.items() if "tags" not in owner), seed


@pytest.mark.parametrize("style", [False, None])
def test_unknown_fields_stay_with_their_items_or_the_edit_is_refused(style):
    """PyYAML writes the file, with an alias for each object that comes twice, and reads it back."""
    refused = 0
    for seed in range(ROUNDS * 2):
        random = Random(seed)
        items = [{"name": f"n{n}", "weight": n} if seed % 2 else {"weight": n} for n in range(1, 5)]
        for item in random.sample(items, 2):
            item["newer"] = [item["weight"]]
        document = {"children": items, "backup": random.choice([items, *items])}
        text = yaml.safe_dump(document, default_flow_style=style, sort_keys=False)
        wanted = [
            item | {"weight": item["weight"] + 10 * (random.random() < 0.3)}
            for item in (random.sample(items, 4) if random.random() < 0.5 else items)
            if random.random() < 0.9
        ]
        # One new item that stands where one old item stood counts as that item.
        was, now = ({x["weight"] for x in side} for side in (items, wanted))
        if len(was - now) == len(now - was) == 1 and min(now - was) != min(was - now) + 10:
            continue
        children = [awkward.Tree.from_dict(item, ignore_unknown=True) for item in wanted]
        change = methodcaller("with_children", children)
        try:
            new = revise(Input("file", "yaml", text), change, awkward.Tree, ignore_unknown=True).new
        except optproto.OptionsError as error:
            refused += 1
            assert "unclear which item" in str(error), seed  # noqa: PT017
        else:
            assert yaml.safe_load(new) == document | {"children": wanted}, seed
    assert 0 < refused < ROUNDS
