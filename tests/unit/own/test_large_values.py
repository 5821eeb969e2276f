"""The shortcuts that large values take give the same results as the plain way."""

import gc
import random

import pytest
from awkward import Index, Leaf, Presence, Row, Tree
from awkward.known_opt import Known
from google.protobuf import any_pb2
from support.problems import problems_of
from support.schemas import class_from

import optproto


def test_a_large_value_is_built_once_however_deep_it_lies():
    row = Row(leaves=[Leaf(tags=list("abcdefghij"))])
    index = Index(counts={True: 1}, leaves={str(n): Leaf() for n in range(20)})
    known = Known(plugin=Tree(row=row, index=index), extra={"a": [1]})
    for read in (
        lambda: known.plugin.row.leaves[0].tags,
        lambda: known.plugin.index.leaves,
        lambda: known.extra,
    ):
        assert read() is read()
    assert (type(known.plugin.row.leaves[0].tags), type(known.plugin.index.leaves)) == (
        tuple,
        type(index.counts),
    )
    assert known.with_extra({"b": 2}).extra == {"b": 2}


def test_an_any_that_cannot_be_opened_is_not_shared_between_reads():
    raw = any_pb2.Any(type_url="a.com/other.Type", value=b"x")
    known = Known(plugin=raw, plugins={"k": raw})
    known.plugin.Clear()
    known.plugins["k"].Clear()
    assert known.plugin.value == known.plugins["k"].value == b"x"


CHANGES = [
    *("plugin.count=1", "plugin.count=null", "plugin.timeout=2s", "plugin.delays+=1s"),
    *("plugin.plugin.name=a", "plugin.plugin.children+={name: b}", "plugin.plugin.weight=1"),
    *("plugin.plugin.children[name=b].row.leaves+={}", "plugin.plugin.presence.flag=on"),
    *("plugin.plugin={'@type': awkward.Tree}", "plugin.plugin=null", "plugin=null", "count=2"),
    *("plugin.@type=awkward.known.Known", "plugin={'@type': awkward.known.Known, text: t}"),
    *("plugins.k={'@type': awkward.Presence}", "plugins.k.leaf.on=no", "plugins.k=null"),
]


@pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")
def test_assignments_into_an_any_give_the_same_together_as_one_at_a_time(write):
    rng, start = random.Random(0), Known(plugin=Known(plugin=Tree()), plugins={"k": Presence()})
    optproto.save(start, "start.binpb")
    for _ in range(25):
        options, done = start, []
        for change in rng.choices(CHANGES, k=12):
            file = write("a.pb", options.to_bytes())
            if not any(
                p.severity == "error"
                for p in optproto.check(file, type=Known, assignments=[change])
            ):
                options = optproto.load(file, type=Known, assignments=[change])
                done.append(change)
        assert optproto.load("start.binpb", assignments=done).to_dict() == options.to_dict()


def test_a_report_that_doubles_at_every_level_is_refused():
    level = """message_type {{ name: "L{0}"
        field {{ name: "a" number: 1 {1} }} field {{ name: "b" number: 2 {1} }} }}"""
    types = [level.format(n, f'type: TYPE_MESSAGE type_name: ".L{n + 1}"') for n in range(24)]
    text = f'name: "a.proto" {" ".join(types)} message_type {{ name: "L24" }}'
    assert problems_of(optproto.wrap(class_from(text, "L0"))().to_dict, defaults=True) == [
        "a: has more than 100,000 unset fields in it, too many to list"
    ]
    assert len(optproto.wrap(class_from(text, "L19"))().to_dict(defaults=True, flat=True)) == 32


@pytest.mark.parametrize("is_on", [True, False])
def test_a_large_file_leaves_the_collector_as_it_was(is_on):
    (gc.enable if is_on else gc.disable)()
    try:
        for end in ("", "{"):
            problems_of(optproto.loads, f"# {'x' * 2**18}\nsize: x {end}", "text", type=Leaf)
            assert gc.isenabled() is is_on
    finally:
        gc.enable()
