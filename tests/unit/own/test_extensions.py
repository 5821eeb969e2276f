"""proto2's extensions, and `optproto.get`, which is how Python reads one."""

import hashlib
import json
from datetime import timedelta

import pytest
from awkward import Leaf, Presence, Row, Tree, extended_pb2, old_pb2
from awkward.extended_opt import Blur
from awkward.known_opt import Known
from awkward.old_opt import Old
from google.protobuf import descriptor_pb2, json_format, text_format
from support.problems import problems_of
from support.schemas import class_from

import optproto
from optproto import get

BLUR, NOTES, BLURS, LEAF = (
    f"[awkward.extended.{name}]" for name in ("Blur.ext", "notes", "blurs", "leaf")
)
TEXT = f"""\
name: "a"
parent {{
  name: "b"
  {BLUR} {{ sigma: 1.5 radius: 2 }}
}}
[awkward.old.extra]: 0
{NOTES}: ["x", "y"]
{BLURS} {{ radius: 1 }}
{BLURS} {{ radius: 2 }}
[awkward.extended.rank]: HIGH
{LEAF} {{ on: false }}
[awkward.extended.wait] {{ seconds: 3 }}
"""
OLD = optproto.loads(TEXT, "text", type=Old)


def test_protobufs_own_parsers_agree_and_no_default_is_written():
    expected = text_format.Parse(TEXT, old_pb2.Old())
    assert OLD.to_proto() == expected
    written = json_format.MessageToDict(expected)
    for name in {"notes", "blurs"} & set(written):  # protobuf 4.25 misnames a repeated one.
        written[f"[awkward.extended.{name}]"] = written.pop(name)
    assert json.loads(OLD.to_json()) == written
    assert not expected.Extensions[extended_pb2.leaf].HasField("size")


@pytest.mark.parametrize("format", ["yaml", "toml", "json", "text", "binpb"])
def test_every_format_holds_them(format):
    again = optproto.loads(
        optproto.dumps(OLD, format, drop_unknown=True), format, ignore_unknown=True
    )
    assert (again, again.fingerprint(), again.diff(OLD)) == (OLD, OLD.fingerprint(), [])


def test_a_default_inside_one_stays_set_or_unset():
    written, bare = Old.from_dict({LEAF: {"size": 7}}), Old.from_dict({LEAF: {}})
    assert Old.from_dict(written.to_dict()) == Old.from_dict(written.to_dict(flat=True)) == written
    assert written.updated({f"{LEAF}.size": None}) == bare != written


def test_an_empty_list_is_no_value():
    empty = optproto.loads(f"name: 'a' {NOTES}: []", "text", type=Old)
    plain = Old(name="a")
    assert (empty, hash(empty), empty.fingerprint()) == (plain, hash(plain), plain.fingerprint())
    assert (empty.diff(plain), empty.to_dict(), empty.to_json()) == (
        [],
        plain.to_dict(),
        plain.to_json(),
    )


def test_get_reads_them_and_updated_changes_them():
    assert get(OLD, f"parent.{BLUR}") == Blur(sigma=1.5, radius=2)
    assert (get(OLD, NOTES), get(OLD, f"{BLURS}[radius=2].radius")) == (("x", "y"), 2)
    assert get(OLD, "[awkward.extended.wait]") == timedelta(seconds=3)
    assert get(OLD, f"{LEAF}.size") == get(Old(), f"{LEAF}.size") == 7
    assert get(Old(), "[awkward.extended.limit]") is None
    layer = {f"parent.{BLUR}.sigma": 2, f"{NOTES}+": "z", f"{BLURS}[0]": None, LEAF: None}
    assert [change.path for change in OLD.diff(OLD.updated(layer))] == [
        f"parent.{BLUR}.sigma",
        NOTES,
        BLURS,
        LEAF,
    ]
    assert Old.from_dict(OLD.to_dict(flat=True)) == OLD
    assert Old().updated({change.path: change.new for change in Old().diff(OLD)[:3]}).parent


def test_they_show_in_repr_and_explain_and_count_in_a_fingerprint_by_number(write):
    changes = ["name=a", f"{BLUR}.radius=1", "[awkward.extended.token]=t", f"{BLUR}.key=k"]
    old = optproto.load(type=Old, assignments=changes)
    shown = f"Old(name='a', {BLUR}=Blur(radius=1, key=<secret>), [awkward.extended.token]=<secret>)"
    assert repr(old) == shown
    settings = optproto.explain(type=Old, assignments=changes)
    assert [each.path for each in settings][1:3] == [f"{BLUR}.radius", f"{BLUR}.key"]
    assert repr(settings).count("<secret>") == str(old.to_dict(redact=True)).count("<secret>") == 2
    canonical = b"awkward.old.Old{1=1:a;101={2=1;3=1:k};107=1:t}"
    assert old.fingerprint() == hashlib.sha256(canonical).hexdigest()


def test_a_broken_rule_inside_one_is_an_error():
    raw = old_pb2.Old(name="a")
    raw.Extensions[extended_pb2.Blur.ext].sigma = 1
    raw.Extensions[extended_pb2.limit] = 10
    assert problems_of(Old.from_proto(raw).validate) == [
        f"{BLUR}.radius: required, but not set",
        "[awkward.extended.limit]: 10 is above the maximum, 9",
    ]


def test_an_unknown_one_says_to_import_its_module():
    text = "name: 'a'\n[other.ext] { a: 1 }"
    assert problems_of(optproto.loads, text, "text", type=Old) == [
        "line 2: [other.ext]: unknown field; "
        "if it is an extension, import the module that defines it (--import, or --proto)"
    ]
    assert optproto.loads(text, "text", type=Old, ignore_unknown=True) == Old(name="a")


def test_ignore_unknown_leaves_out_one_that_cannot_be_read(write):
    file = write("a.txtpb", f"name: 'a'\n{BLUR} {{\n radius: 10 }}")
    assert problems_of(optproto.load, file, type=Old) == [
        f"a.txtpb:3: {BLUR}.radius: 10 is above the maximum, 9"
    ]
    [broken_rule, _] = optproto.check(file, type=Old, ignore_unknown=True)
    assert (broken_rule.severity, broken_rule.code) == ("error", "in-extension")
    write(file, f"name: 'a'\n{BLUR} {{\n radius: ten }}")
    with pytest.warns(optproto.OptionsWarning) as caught:
        assert optproto.load(file, type=Old, ignore_unknown=True) == Old(name="a")
    assert str(caught[1].message) == f"a.txtpb:2: {BLUR}: cannot be read, so it is left out"


def test_one_that_is_imported_late_is_known_from_then_on_and_changes_no_equality():
    raw = class_from(
        'name: "a.proto" message_type { name: "A" extension_range { start: 1 end: 9 } }', "A"
    )
    cls, data = optproto.wrap(raw), b"\x08\x05"
    before = cls.from_bytes(data)
    assert "unknown field" in problems_of(cls.from_dict, {"[late]": 5})[0]
    late = """name: "b.proto" dependency: "a.proto"
        extension { name: "late" number: 1 extendee: ".A" type: TYPE_INT32 }"""
    file = text_format.Parse(late, descriptor_pb2.FileDescriptorProto())
    raw.DESCRIPTOR.file.pool.AddSerializedFile(file.SerializeToString())  # As an import does.
    read = cls.from_dict({"[late]": 5})
    assert (get(cls.from_bytes(data), "[late]"), read.to_bytes()) == (5, data)
    assert (read, hash(read)) == (before, hash(before))
    assert before != cls.from_dict({"[late]": 6})


TREE = Tree(name="t", children=[Tree(name="a"), Tree(name="b", row=Row(leaves=[Leaf()]))])
KNOWN = Known(extra={"a.b": [1, {"c": None}]}, plugins={"k": TREE}, limits={"a.b": "1s"})


@pytest.mark.parametrize(
    ("options", "path", "expected"),
    [
        (TREE, "", TREE),
        (TREE, "children", TREE.children),
        (TREE, "children[-1].row.leaves.0.tags[0]", "main"),
        (TREE, "children[name=b].row", Row(leaves=[Leaf()])),
        (TREE, "left.left.name", ""),
        (TREE, "presence.leaf.size", None),
        (Presence(), "flag", None),
        (Old(), "top", Old.Level.HIGH),
        (KNOWN, "extra.'a.b'[1]", {"c": None}),
        (KNOWN, "plugins.k.name", "t"),
        (KNOWN, "limits.a.b", timedelta(seconds=1)),
        (KNOWN, "limits", KNOWN.limits),
    ],
)
def test_get_gives_what_the_properties_would(options, path, expected):
    value = get(options, path)
    assert value == expected
    assert type(value) is type(expected) or path.startswith("extra")


@pytest.mark.parametrize(
    ("options", "path", "expected"),
    [
        (TREE, "left.nam", "left.nam: unknown field; did you mean name?"),
        (TREE, "children[flag=1]", "children: its items have no flag: unknown field"),
        (TREE, "children[2]", "children: index 2 is past the end: the list has 2 items"),
        (
            TREE,
            "children.name",
            "children: is a list, so expected an index such as [0], got 'name'",
        ),
        (TREE, "name.a", "name: is one value, so a path cannot go on into it"),
        (KNOWN, "limits.x", "limits: has no key 'x'"),
    ],
)
def test_get_refuses_a_path_that_is_not_one_value(options, path, expected):
    assert problems_of(get, options, path) == [expected]
