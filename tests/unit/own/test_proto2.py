import pickle
from pathlib import Path

import pytest
from awkward import old_pb2
from awkward.old_opt import Old
from support.problems import problems_of
from support.schemas import wrapped

import optproto


def test_an_unset_scalar_reads_as_its_declared_default_or_none():
    old = Old()
    assert (old.size, old.top, old.ratio, old.parent) == (8, Old.Level.HIGH, 0.1, Old())
    assert (old.name, old.level, old.flag, old.to_bytes()) == (None, None, None, b"")
    assert Old(level="LOW").level is Old.Level.LOW


def test_a_field_set_to_its_declared_default_counts():
    assert Old(size=8).fingerprint() != Old().fingerprint()
    assert Old().diff(Old(size=8)) == [("size", None, 8)]


def test_required_is_checked_by_validate_alone():
    partial = pickle.loads(pickle.dumps(Old(parent=Old(size=1))))
    assert problems_of(partial.validate) == [
        "name: required, but not set",
        "parent.name: required, but not set",
    ]
    assert Old(name="").validate().name == ""


def test_a_closed_enum_refuses_an_unknown_number():
    assert problems_of(Old.from_json, '{"level": 0}') == [
        "line 1: level: unknown Level 0; use one of LOW, HIGH"
    ]
    assert problems_of(Old, level=Old.Level(3)) == ["level: unknown Level 3; use one of LOW, HIGH"]


def test_an_extension_that_is_not_imported_is_kept_on_the_wire_and_unknown_elsewhere():
    message = old_pb2.Old(name="a", parent={"name": "b"})
    message.parent.MergeFromString(extension := b"\xb0\x09\x07")  # Number 150 is 7.
    old, without = Old.from_proto(message).with_size(1), Old(name="a", parent=Old(name="b"), size=1)
    assert extension in old.to_bytes()
    assert (old != without, old.diff(without)) == (True, [("parent.#150", [7], None)])
    assert "<unknown field #150>" in repr(old)
    for export in (old.to_json, old.to_dict, old.fingerprint):
        assert problems_of(export)[0].startswith("parent.#150: not a field of awkward.old.Old")
    assert old.to_json(drop_unknown=True) == without.to_json()
    for format in ("text", "pb"):
        assert optproto.dumps(old, format, drop_unknown=True) == optproto.dumps(without, format)


@pytest.mark.parametrize("level", ["LOW", None])
def test_a_setter_replaces_a_newer_schemas_enum_value(level):
    other = b"\xd8\x05\x01"  # An unknown field, which stays.
    newer = Old.from_bytes(b"\x0a\x01a\x18\x07" + other)
    expected = Old(name="a", level=level).to_bytes() + other
    assert (
        newer.with_level(level).to_bytes() == newer.updated({"level": level}).to_bytes() == expected
    )
    assert b"\x18\x07" in newer.with_size(1).to_bytes()


@pytest.mark.parametrize("unknown", [b"\x08\x07", b"\x0a\x01\x07"], ids=["plain", "packed"])
def test_replacing_a_closed_enums_list_drops_the_number_it_did_not_know(unknown):
    field = (
        'field { name: "rights" number: 1 label: LABEL_REPEATED type_name: ".R" type: TYPE_ENUM }'
    )
    cls = wrapped(field, 'enum_type { name: "R" value { name: "READ" number: 1 } }')
    relayed = cls.from_bytes(b"\x08\x01" + unknown + b"\x10\x05")
    for emptied in (
        relayed.with_rights([]),
        relayed.with_rights(None),
        relayed.updated({"rights": []}),
    ):
        assert emptied.to_bytes() == b"\x10\x05"
    assert b"\x07" in relayed.with_added_rights("READ").to_bytes()


def test_convert_does_not_drop_a_reserved_name_from_its_input(run, write):
    file = write("a.pbtxt", text := 'name: "a" retired { x: 1 }')
    done = run("convert", file, "-o", file, "--type", "awkward.old.Old")
    assert (done.status, Path(file).read_text()) == (1, text)
    assert "would lose the keys" in done.errors[-1]


def test_a_reserved_name_is_left_out_with_a_warning():
    with pytest.warns(optproto.OptionsWarning, match="retired: is a reserved name, so it is left"):
        assert optproto.loads('name: "a" retired { x: 1 }', "text", type=Old) == Old(name="a")
