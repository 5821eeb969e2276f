import hashlib
import json
import pickle
from datetime import datetime, timedelta, timezone

import pytest
from awkward import Index, Leaf, Tree, known_pb2, nesting_pb2
from awkward.known_opt import Known
from google.protobuf import (
    any_pb2,
    duration_pb2,
    json_format,
    struct_pb2,
    wrappers_pb2,
)
from support.problems import problems_of

import optproto
from optproto.lamp import STenOptions

TOO_DEEP = "nested more than 64 levels deep"
NOON = datetime(2030, 1, 31, 12, tzinfo=timezone.utc)
LEAF = "plugin: {'@type': awkward.Leaf, size: 1}"
STRANGE = any_pb2.Any(type_url="example.com/far.Away", value=b"\x08\x01")


def read(text, format="yaml"):
    return optproto.loads(text, format, type=Known)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("timeout: 30s", timedelta(seconds=30)),
        ("timeout: 0.25s", timedelta(milliseconds=250)),
        ("timeout: 500ms", timedelta(milliseconds=500)),
        ("timeout: -1m30s", timedelta(seconds=-90)),
        ("timeout: 1.5h", timedelta(minutes=90)),
        ("timeout: {seconds: 5}", timedelta(seconds=5)),
        ("start: 2030-01-31T12:00:00Z", NOON),
        ("start: 2030-01-31 14:00:00+02:00", NOON),
        ("count: 0", 0),
        ("flag: off", False),
        ("text: 1.10", "1.10"),
        ("ratio: 0.1", 0.1),
        ("mask: maxSize,a.b", ("max_size", "a.b")),
        ("mask: [max_size]", ("max_size",)),
        (
            "extra: {a: no, b: on, c: true, d: 0o12, e: 1e3, f: ~}",
            {"a": "no", "b": "on", "c": True, "d": 10, "e": 1000, "f": None},
        ),
        (
            "extra: {a: '1', b: 1_000, c: 0x10, d: 2030-01-31}",
            {"a": "1", "b": "1_000", "c": 16, "d": "2030-01-31"},
        ),
        ("items: [1.5, [a], {b: null}]", (1.5, ("a",), {"b": None})),
        ("anything: {a: [1]}", {"a": (1,)}),
        (LEAF, Leaf(size=1)),
        ("plugin: {'@type': lamp.STenOptions, device: 'cuda:1'}", STenOptions(device="cuda:1")),
    ],
)
def test_what_a_file_means(text, value):
    name = text.partition(":")[0]
    assert (getattr(read(text), name), getattr(Known(), name)) == (value, None)
    assert read(text) == Known(**{name: value})


def test_toml_has_its_own_times_and_numbers():
    known = read("start = 2030-01-31T12:00:00Z\nextra = {a = 1_0.5, b = 'true'}", "toml")
    assert (known.start, known.extra) == (NOON, {"a": 10.5, "b": "true"})
    assert problems_of(optproto.dumps, Known(extra={"a": None}), "toml") == [
        "TOML has no null; use JSON or YAML"
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("timeout: 30", "timeout: expected a duration with its unit, such as 30s or 500ms, got 30"),
        ("timeout: 0.1ns", "timeout: 0.1ns is finer than a nanosecond"),
        ("timeout: 87660001h", "timeout: 87660001h is longer than the limit"),
        ("timeout: {seconds: 1, nanos: -1}", "timeout: 1 seconds and -1 nanoseconds are not a"),
        ("timeout: {second: 1}", "timeout.second: unknown field; did you mean seconds?"),
        ("start: 2030-01-31T12:00:00", "start: 2030-01-31T12:00:00 has no time zone"),
        ("start: 2030-02-31T12:00:00Z", "is not a time"),
        ("start: 0001-01-01T00:00:00+01:00", "is outside the years 1 to 9999"),
        ("count: -1", "count: -1 is below the minimum, 0"),
        ("extra.a[0]: 1", "extra.a: is not a list, so it has no [0]"),
        ("extra[0]: 1", "extra: is not a list, so it has no [0]"),
        ("plugin: [1]", 'plugin: expected a mapping with an "@type", got a list'),
        ("plugin: {'@type': awkward.Index.LeavesEntry}", "unknown type"),
        ("extra: [a]", "extra: expected a mapping, got a list"),
        ("extra: {a: [9007199254740993]}", "extra.a[0]: JSON's numbers cannot hold"),
        ("extra: {a: .inf}", "extra.a: JSON's numbers cannot hold"),
        ("extra: {a: 1, a: 2}", "extra.a: given twice"),
        ("items: [{a: 1, a: 2}]", "items[0].a: given twice"),
        ("plugin: {size: 1}", 'plugin: needs an "@type"'),
        ("plugin: {'@type': os.system}", "plugin.@type: unknown type 'os.system'"),
        (
            "plugin: {'@type': awkward.Leaf,\n sise: 1}",
            "line 2: plugin.sise: unknown field; did you",
        ),
        ("plugin: {'@type': awkward.Leaf,\n size: 13}", "line 2: plugin.size: is unlucky"),
    ],
)
def test_what_a_file_may_not_say(text, problem):
    [found] = problems_of(read, text)
    assert problem in found


def test_setters_refuse_a_bare_number_and_a_naive_time():
    with pytest.raises(TypeError, match=r"^timeout: expected a duration"):
        Known(timeout=30)
    assert "has no time zone" in problems_of(Known, start=datetime(2030, 1, 1))[0]
    assert "longer than the limit" in problems_of(Known, timeout=timedelta.max)[0]


def test_a_duration_may_have_a_default():
    assert Known.from_bytes(b"").grace == timedelta(seconds=30)
    assert (Known().to_dict(), Known(grace="0s").to_dict()) == ({"grace": "30s"}, {"grace": "0s"})


def test_nanoseconds_stay():
    known = read("delays: [1.000000001s]").with_added_delays(timedelta(0)).with_flag(True)
    assert known.delays == (timedelta(seconds=1), timedelta(0))
    assert known.to_dict()["delays"] == ["1.000000001s", "0s"]
    assert "Duration(seconds=1, nanos=1)" in repr(known)


@pytest.mark.parametrize("name", ["timeout", "start"])
def test_a_time_out_of_range_from_the_wire(name):
    known = Known.from_proto(known_pb2.Known(**{name: {"seconds": 2**60}}))
    [problem] = problems_of(known.validate)
    assert problem.startswith(f"{name}: 1152921504606846976 seconds and 0 nanoseconds are not a")
    assert problems_of(getattr, known, name) == problems_of(known.to_json)
    assert "seconds=1152921504606846976" in repr(known)
    assert (known != Known(), [change.path for change in known.diff(Known())]) == (True, [name])


@pytest.mark.parametrize(
    ("before", "layer", "after"),
    [
        (LEAF, {"plugin": {"on": False}}, Known(plugin=Leaf(size=1, on=False))),
        (
            LEAF,
            {"plugin": {"@type": "x/awkward.Leaf", "on": False}},
            Known(plugin=Leaf(size=1, on=False)),
        ),
        (LEAF, {"plugin.size": None}, Known(plugin=Leaf())),
        (LEAF, {"plugin": {"@type": "awkward.Tree"}}, Known(plugin=Tree())),
        ("timeout: 1.5s", {"timeout": {"seconds": 2}}, Known(timeout="2s")),
        (
            "extra: {a: {b: 1}}",
            {"extra": {"a": {"c": None}}},
            Known(extra={"a": {"b": 1, "c": None}}),
        ),
        ("extra: {a: 1, b: 2}", {"extra.a": None}, Known(extra={"b": 2})),
        ("extra: {a: [1, 2]}", {"extra.a[1]": "x"}, Known(extra={"a": [1, "x"]})),
        ("limits: {a.b: 1s}", {"limits.a.b": "2s"}, Known(limits={"a.b": "2s"})),
    ],
)
def test_layers(before, layer, after):
    assert read(before).updated(layer) == after


def test_comparing_looks_inside_an_any():
    sparse = any_pb2.Any(type_url="x/awkward.Leaf", value=b"\x08\x01")  # Without the defaults.
    a, b = Known(plugin=sparse), read(LEAF)
    assert (a, hash(a), a.fingerprint()) == (b, hash(b), b.fingerprint())
    assert a.diff(a.updated({"plugin.size": 2})) == [("plugin.size", 1, 2)]
    text = b"awkward.known.Known{1={1=5};13=12:awkward.Leaf{1=1;2=1;3=1;4=[4:main]};18={1=30}}"
    assert a.with_timeout("5s").fingerprint() == hashlib.sha256(text).hexdigest()


def test_an_any_of_unknown_type_is_passed_on_but_not_written_as_text():
    known = pickle.loads(pickle.dumps(Known(plugin=STRANGE).validate()))
    assert (known.plugin.value, known) == (STRANGE.value, Known(plugin=STRANGE))
    assert known != Known(plugin=any_pb2.Any(type_url=STRANGE.type_url))
    for export in (known.fingerprint, known.to_json, lambda: optproto.dumps(known, "text")):
        assert problems_of(export)[0].startswith("plugin: holds the unknown type 'far.Away'")
    assert "unknown type 'far.Away'" in problems_of(known.to_dict, drop_unknown=True)[0]


def test_unknown_fields_and_corrupt_bytes_inside_an_any():
    newer = Known(plugin=any_pb2.Any(type_url="x/awkward.Tree", value=b"\x98\x06\x01"))
    assert problems_of(newer.to_json)[0].startswith("plugin.#99: not a field of awkward.Tree")
    assert Known.from_bytes(optproto.dumps(newer, "pb", drop_unknown=True)).plugin == Tree()
    corrupt = Known(plugin=any_pb2.Any(type_url="x/awkward.Tree", value=b"\xff"))
    assert problems_of(corrupt.validate)[0].startswith("plugin: its bytes are not a awkward.Tree")


@pytest.mark.parametrize(
    "document",
    [
        {"anything": None, "extra": {"a": None, "b": {}, "c": []}, "plugin": {}},
        {"plugin": {"@type": "type.googleapis.com/google.protobuf.Struct", "value": {"a": 1}}},
        {
            "plugin": {
                "@type": "x/google.protobuf.Any",
                "value": {"@type": "x/google.protobuf.Empty"},
            }
        },
        {"plugin": {"@type": "x/google.protobuf.StringValue", "value": "a"}},
    ],
)
def test_protojsons_corners(document):
    known = Known.from_json(json.dumps(document))
    assert known == Known.from_proto(json_format.ParseDict(document, known_pb2.Known()))
    assert json.loads(known.to_json()) == document | {"grace": "30s"}
    for format in ("yaml", "text"):
        assert read(optproto.dumps(known, format), format) == known


def test_a_well_known_type_on_its_own_has_its_own_json():
    assert optproto.wrap(duration_pb2.Duration).from_json('"1.5s"').to_json() == '"1.500s"'
    assert optproto.wrap(struct_pb2.Struct).from_json('{"a": [1]}').to_json() == '{"a": [1]}'


@pytest.mark.parametrize("holder", ["awkward.known.Known", "google.protobuf.Any"])
def test_the_depth_limit_holds_through_any(holder):
    packed = any_pb2.Any()
    for _ in range(500):
        inner = known_pb2.Known(plugin=packed) if "Known" in holder else packed
        packed = any_pb2.Any(type_url="x/" + holder, value=inner.SerializeToString())
    assert problems_of(Known.from_bytes, known_pb2.Known(plugin=packed).SerializeToString()) == [
        TOO_DEEP
    ]
    assert problems_of(Known, plugin=packed) == [f"plugin: {TOO_DEEP}"]


def encoded(number, payload):
    """One field that holds bytes or a message."""
    length_and_payload = wrappers_pb2.BytesValue(value=payload).SerializeToString()[1:] or b"\0"
    return bytes([number << 3 | 2]) + length_and_payload


def test_the_depth_limit_holds_through_struct():
    deep = cycle = {}
    wire = b""
    # By hand, since protobuf's older pure-Python encoders would take hours over 30 nested maps.
    for _ in range(30):
        deep = {"a": deep}
        wire = encoded(1, encoded(1, b"a") + encoded(2, encoded(5, wire)))
    decoded = Known.from_bytes(encoded(known_pb2.Known.EXTRA_FIELD_NUMBER, wire))
    assert decoded == Known(extra=deep) == Known.from_dict({"extra": deep})
    cycle["a"] = {"b": cycle}
    assert problems_of(Known, extra=cycle) == [f"extra: {TOO_DEEP}"]
    assert problems_of(Known.from_dict, {"extra": cycle}) == [TOO_DEEP]
    assert problems_of(read, "items: " + "[" * 40 + "]" * 40) == [f"line 1: items: {TOO_DEEP}"]
    plugin = {"@type": "awkward.known.Known"}
    plugin["plugin"] = plugin
    assert problems_of(Known.from_dict, {"plugin": plugin}) == [TOO_DEEP]


def test_reports_and_explanations_look_inside_an_any(write):
    report = read(LEAF).to_dict(defaults=True, flat=True)
    assert (report["plugin.size"], report["plugin.on"]) == (1, True)
    assert [entry[:2] for entry in optproto.explain(write("a.yaml", LEAF), type=Known)] == [
        ("plugin.@type", "awkward.Leaf"),
        ("plugin.size", 1),
    ]
    assert repr(Known(plugin=STRANGE)).startswith(
        "Known(plugin=Any(type_url='example.com/far.Away',"
    )


def test_a_template_shows_a_durations_default(run):
    assert '# grace: "30s"' in run("describe", "awkward.known.Known", "--template").out


@pytest.mark.parametrize(
    "build",
    [
        lambda: Known.from_dict({"plugin": {"@type": "awkward.Leaf", "on": False}}),
        lambda: optproto.loads(
            "plugin { [type.googleapis.com/awkward.Leaf] { on: false } }", "text", type=Known
        ),
        lambda: Known(plugin=Leaf(size=1)).updated({"plugin.size": None, "plugin.on": False}),
        lambda: Known(plugin=nesting_pb2.Leaf(on=False)),
    ],
)
def test_the_defaults_of_what_an_any_holds_are_in_its_bytes(build):
    assert build().to_proto().plugin.Unpack(plain := nesting_pb2.Leaf())
    assert (plain.size, plain.on) == (7, False)
    assert build().to_bytes() == Known(plugin=Leaf(on=False)).to_bytes()


def test_plain_data_takes_an_integer_that_is_how_a_double_prints():
    known = Known.from_json('{"extra": {"at": 1735689600123456800}}')
    assert known.extra["at"] == 1.7356896001234568e18
    assert (
        "cannot hold" in problems_of(Known.from_json, '{"extra": {"at": 1735689600123456789}}')[0]
    )


def test_text_format_keeps_the_fields_of_an_any_from_another_host():
    url = "https://example.com/awkward.Presence"
    known = Known(plugin=any_pb2.Any(type_url=url, value=b"\x08\x01"))
    text = optproto.dumps(known, "text")
    assert f'plugin {{\n  type_url: "{url}"\n  value: "\\010\\001"\n}}' in text
    assert optproto.loads(text, "text").to_bytes() == known.to_bytes()


def test_maps_inside_an_any_are_written_in_one_order():
    leaves = {f"k{number}": Leaf() for number in range(40)}
    held = Index(leaves=leaves)
    expected = held.to_proto().SerializeToString(deterministic=True)
    read = Known.from_dict({"plugin": {"@type": "awkward.Index", "leaves": leaves}})
    for options in (
        Known(plugin=held),
        Known(plugin=Index(leaves=dict(reversed(leaves.items())))),
        read,
    ):
        assert options.to_proto().plugin.value == expected


def test_a_negative_duration_is_cut_towards_zero():
    assert Known(timeout=duration_pb2.Duration(nanos=-1999)).timeout == timedelta(microseconds=-1)
    stored = Known(timeout="-1.5s").to_proto().timeout
    assert (stored.seconds, stored.nanos) == (-1, -500_000_000)


def test_a_null_value_is_not_flattened_into_a_reset():
    options = Known(plugin=Known.from_dict({"anything": None, "count": 1}))
    flat = options.to_dict(flat=True)
    assert flat["plugin"]["anything"] is None
    assert Known.from_dict(flat) == options
