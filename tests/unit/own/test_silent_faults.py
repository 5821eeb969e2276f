"""Places where a value was once dropped, changed or refused without good cause."""

import os
import pickle
import subprocess
import sys
from unittest import mock

import jsonschema
import pytest
from awkward import Leaf, Row, Tree, nesting_pb2
from awkward.known_opt import Known
from awkward.secret_opt import Resolution, Vault
from google.protobuf import any_pb2, api_pb2, type_pb2
from support.problems import problems_of
from support.schemas import class_from

import optproto
from optproto._inspect.describe import template


def wrapped(fields, more=""):
    return optproto.wrap(
        class_from(f'name: "a.proto" message_type {{ name: "A" {fields} }} {more}', "A")
    )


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


def test_a_message_that_goes_is_one_change():
    old = Tree(row=Row(leaves=[Leaf()]), left=Tree(name="a"))
    assert old.diff(Tree()) == [("left", old.left, None), ("row", old.row, None)]
    for before, after in ((old, Tree()), (Tree(), old)):
        assert before.updated({each.path: each.new for each in before.diff(after)}) == after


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


@pytest.mark.parametrize(
    ("low", "high"), [(0, 100), (7, 1090), (-250, 9), (-250, -19), (1, 1), (-1, 0)]
)
def test_the_json_schema_bounds_a_quoted_number(low, high):
    rules = f"options {{ [optproto.v1.field] {{ min: {low} max: {high} }} }}"
    cls = wrapped(f'field {{ name: "n" number: 1 type: TYPE_INT64 {rules} }}')
    is_valid = jsonschema.Draft202012Validator(optproto.json_schema(cls, complete=True)).is_valid
    tried = {*range(-260, 120), *range(990, 1110), 5000}
    assert {n for n in tried if is_valid({"n": str(n)})} == {n for n in tried if low <= n <= high}


def test_plain_data_takes_an_integer_that_is_how_a_double_prints():
    known = Known.from_json('{"extra": {"at": 1735689600123456800}}')
    assert known.extra["at"] == 1.7356896001234568e18
    assert (
        "cannot hold" in problems_of(Known.from_json, '{"extra": {"at": 1735689600123456789}}')[0]
    )


@pytest.mark.parametrize(
    "text",
    [
        "# proto-message: .awkward.Leaf\nsize: 1",
        "size: 1\n# proto-message: other.Type\n",
    ],
)
def test_a_header_that_names_the_type_oddly_or_is_no_header(text):
    assert optproto.loads(text, "text", type=Leaf) == Leaf(size=1)


def test_a_header_at_the_top_must_agree_and_a_later_one_still_gives_the_type():
    assert (
        "holds awkward.Row"
        in problems_of(optproto.loads, "# proto-message: awkward.Row", "text", type=Leaf)[0]
    )
    assert optproto.loads("size: 1\n# proto-message: awkward.Leaf", "text") == Leaf(size=1)


def test_text_format_keeps_the_fields_of_an_any_from_another_host():
    url = "https://example.com/awkward.Presence"
    known = Known(plugin=any_pb2.Any(type_url=url, value=b"\x08\x01"))
    text = optproto.dumps(known, "text")
    assert f'plugin {{\n  type_url: "{url}"\n  value: "\\010\\001"\n}}' in text
    assert optproto.loads(text, "text").to_bytes() == known.to_bytes()


def test_an_enums_value_may_start_with_an_underscore_and_a_digit():
    vault = Vault(resolution=Resolution._1080P)
    for spelling in ("_1080P", "1080P", vault.to_dict()["resolution"]):
        assert Vault.from_dict({"resolution": spelling}) == vault


def test_a_default_cannot_leave_its_comment_in_a_template():
    rules = r'options { [optproto.v1.field] { default: "a\342\200\250n: 1 \033[2J" } }'
    cls = wrapped(f'field {{ name: "s" number: 1 type: TYPE_STRING {rules} }}')
    text = "\n".join(template(cls._schema))
    assert text.replace("\n", "").isprintable()
    assert optproto.loads(text, "yaml", type=cls) == cls()


def test_no_control_character_reaches_the_terminal(write):
    files = [write("a\x1b.txtpb", "name: a\x1b"), write("b.yaml", 'children: "\\e[2J,\\L"')]
    with mock.patch.dict(os.environ, {"J_\x1b[2J": "1", "J_TAGS": "\x1b[2J,\u2028"}):
        found = [*optproto.check(type=Leaf, env_prefix="J_")]
    found += [each for file in files for each in optproto.check(file, type=Tree)]
    assert len(found) == 4
    assert all(str(each).isprintable() and "\\x1b" in str(each) for each in found)


def test_thousands_of_unknown_variables_are_still_warnings():
    with mock.patch.dict(os.environ, {f"J_X{n}": "1" for n in range(1005)} | {"J_SIZE": "x"}):
        *doubts, more, problem = optproto.check(type=Leaf, env_prefix="J_")
    assert (len(doubts), str(more)) == (1000, "J_*: 5 more name no field")
    assert str(problem) == "J_SIZE: size: expected an integer, got x"


class Registry(type):
    pass


class Mixed(optproto.wrap(api_pb2.Mixin), metaclass=Registry):
    pass


def test_a_wrapped_class_pickles_where_its_instances_do():
    classes = [optproto.wrap(api_pb2.Method), optproto.wrap(type_pb2.Field).Kind]
    assert pickle.loads(pickle.dumps([*classes, Mixed])) == [*classes, Mixed]
    code = "import pickle, sys; a, b = pickle.load(sys.stdin.buffer); print(a(name='m'), b(1))"
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(classes))
    assert printed.split() == [b"Method(name='m')", b"TYPE_DOUBLE"]
    with pytest.raises(pickle.PicklingError):
        pickle.dumps(wrapped(""))
