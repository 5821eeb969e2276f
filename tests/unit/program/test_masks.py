"""`field_mask`, and `apply_mask` with each kind of path that AIP-134 and AIP-161 name."""

from datetime import timedelta

import pytest
from awkward import Index, Leaf, Presence, Row, Tree, extended_pb2, nesting_pb2
from awkward.choices_opt import Sgd, Stage
from awkward.evolved_opt import Train
from awkward.known_opt import Known
from awkward.old_opt import Old
from awkward.secret_opt import Vault
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.field_mask_pb2 import FieldMask
from support.problems import problems_of
from support.schemas import class_from, descriptor_set

from optproto import apply_mask, field_mask, wrap
from optproto.lamp import STenOptions
from optproto.tensorflow import ConfigProto, GPUOptions, InstantiateOptions

UNKNOWN_FIELD = b"\x98\x06\x01"  # Number 99.
GROWING = ConfigProto(gpu_options=GPUOptions(allow_growth=True))


@pytest.mark.parametrize(
    ("old", "new", "paths"),
    [
        (Leaf(), Leaf(), ()),
        (Leaf(), Leaf(size=0, tags=["other"]), ("size", "tags")),
        (ConfigProto(), GROWING, ("gpu_options.allow_growth",)),
        (GROWING, ConfigProto(), ("gpu_options",)),
        (Index(leaves={"a": Leaf()}), Index(leaves={"a": Leaf(size=1), "b": Leaf()}), ("leaves",)),
        (
            Known(extra={"a": 1}, plugin=Leaf()),
            Known(extra={}, plugin=Leaf(size=1)),
            ("extra", "plugin"),
        ),
        (Tree(index=Index()), Tree(weight=0.0), ("index", "weight")),
        (
            Presence(leaf=Leaf()),
            Presence(leaf=Leaf.from_bytes(UNKNOWN_FIELD).with_size(1)),
            ("leaf",),
        ),
    ],
)
def test_the_paths_that_differ(old, new, paths):
    assert field_mask(old, new) == paths
    assert apply_mask(old, new, paths) == new


def test_an_unknown_field_at_the_top_has_no_path():
    assert problems_of(field_mask, Leaf(), Leaf.from_bytes(UNKNOWN_FIELD)) == [
        "#99: a field mask cannot name this; send the whole value"
    ]


def applied(cls, current, update, mask):
    """The update is built as a client without optproto builds it, with no defaults."""
    message = cls._schema.message_class(**update)
    return apply_mask(cls.from_dict(current), message, mask)


LEAVES = {"leaves": {"a": {"size": 1, "on": False}, "b": {"size": 2}}}


@pytest.mark.parametrize(
    ("cls", "current", "update", "mask", "result"),
    [
        (
            Leaf,
            {"size": 9, "on": False},
            {"size": 0, "on": True},
            ["size"],
            {"size": 0, "on": False},
        ),
        (Leaf, {"size": 9, "tags": ["a"]}, {}, ["size", "tags"], {}),
        (Leaf, {"size": 9, "on": False}, {"size": 1}, FieldMask(), {"size": 1, "on": False}),
        (Leaf, {"size": 9}, {"on": False}, ["*"], {"on": False}),
        (Leaf, {"tags": ["a"]}, {"tags": ["b"]}, ["tags"], {"tags": ["b"]}),
        # A message is replaced whole, unless the path goes on into it.
        (Presence, {"leaf.size": 1}, {"leaf": {"on": False}}, ["leaf"], {"leaf": {"on": False}}),
        (Presence, {"leaf.size": 1}, {"leaf": {"on": False}}, ["leaf.*"], {"leaf": {"on": False}}),
        (Presence, {"leaf.size": 1}, {}, ["leaf.size"], {"leaf": {}}),
        (Presence, {}, {}, ["leaf.size"], {}),
        (Tree, {"weight": 1}, {}, ["index.counts", "presence"], {"weight": 1}),
        (Tree, {"weight": 1}, {"presence": {}}, ["presence.flag"], {"presence": {}}),
        # Keys.
        (Index, LEAVES, {}, ["leaves.a"], {"leaves": {"b": {"size": 2}}}),
        (Index, LEAVES, {}, ["leaves.c", "leaves.d.size"], LEAVES),
        (Index, LEAVES, {}, ["leaves.*"], {}),
        (
            Index,
            LEAVES,
            {"leaves": {"a": nesting_pb2.Leaf(size=5), "c": nesting_pb2.Leaf(size=6, on=False)}},
            ["leaves.*.size"],
            {"leaves": {"a": {"size": 5, "on": False}, "b": {}, "c": {"size": 6}}},
        ),
        (Index, {}, {"counts": {True: 1, False: 2}}, ["counts.false"], {"counts": {False: 2}}),
        (
            Old,
            {"counts": dict.fromkeys(["a.b", "c d", "*", "`", "", "e.f", "stays"], 1)},
            {},
            [
                "counts.`a.b`",
                "counts.`c d`",
                "counts.`*`",
                "counts.````",
                "counts.``",
                "counts.'e.f'",
            ],
            {"counts": {"stays": 1}},
        ),
        (
            Row,
            {"leaves": [{"size": 1, "on": False}, {"size": 2}]},
            {"leaves": [{"size": 3}, {}]},
            ["leaves.*.size"],
            {"leaves": [{"size": 3, "on": False}, {}]},
        ),
        (Row, {}, {"leaves": [{}]}, ["leaves.*.size", "leaves"], {"leaves": [{}]}),
        (ConfigProto, GROWING.to_dict(), {}, ["gpuOptions.allowGrowth"], {"gpu_options": {}}),
        (
            Known,
            {"timeout": "1.5s"},
            {"timeout": {"seconds": 3}},
            ["timeout.seconds"],
            {"timeout": "3.500s"},
        ),
        # Without a mask.
        (Leaf, {"size": 9}, {"tags": ["b"]}, None, {"size": 9, "tags": ["b"]}),
        (Leaf, {"size": 9, "on": False}, {"size": 7}, None, {"on": False}),
        (
            Presence,
            {"leaf.size": 1},
            {"leaf": {"on": False}},
            None,
            {"leaf": {"size": 1, "on": False}},
        ),
        (Presence, {"leaf.size": 1}, {"leaf": {}}, None, {"leaf": {"size": 1}}),
        (Tree, {"weight": 1}, {"index": {}}, None, {"index": {}}),
        (Index, LEAVES, {"leaves": {"c": nesting_pb2.Leaf()}}, None, {"leaves": {"c": {}}}),
        (
            STenOptions,
            {"device": "cuda:1"},
            {"device": {"type": "DEVICE_TYPE_CPU"}},
            None,
            {"device": "cpu"},
        ),
    ],
)
def test_an_update_changes_only_its_paths(cls, current, update, mask, result):
    assert applied(cls, current, update, mask) == cls.from_dict(result)


RESET = "would be reset by a default that the update may not mean; send a mask"


@pytest.mark.parametrize("mask", [None, FieldMask()])
def test_written_in_defaults_do_not_reset_what_is_stored(mask):
    update = Leaf(on=False).to_proto()
    assert problems_of(apply_mask, Leaf(size=9, tags=["a"]), update, mask) == [
        f"size: {RESET}",
        f"tags: {RESET}",
    ]
    assert apply_mask(Leaf(), update, mask) == Leaf(on=False)
    nested = Presence(leaf=Leaf(on=False)).to_proto()
    assert problems_of(apply_mask, Presence(leaf=Leaf(size=9)), nested, mask) == [
        f"leaf.size: {RESET}"
    ]


def test_a_oneofs_default_does_not_push_out_the_stored_member():
    current = Stage(sgd=Sgd(), epochs=3)
    assert problems_of(apply_mask, current, Stage().to_proto(), None) == [
        f"adam: {RESET}",
        f"epochs: {RESET}",
    ]
    assert applied(Stage, current.to_dict(), {"adam": {}}, None) == Stage(epochs=3)
    assert applied(Stage, current.to_dict(), {}, ["adam.lr"]) == current
    assert applied(Stage, current.to_dict(), {}, ["sgd", "epochs"]) == Stage()
    assert apply_mask(Stage(), Stage(steps=5).to_proto(), None) == Stage(steps=5)


@pytest.mark.parametrize("mask", [None, ["keep_last"]])
def test_an_older_client_s_field_reaches_the_one_that_replaces_it(mask):
    assert applied(Train, {"checkpoint.keep": 5}, {"keep_last": 1}, mask).checkpoint.keep == 1


def test_a_change_to_the_new_field_clears_the_replaced_one():
    result = applied(Train, {"keep_last": 1}, {"checkpoint": {"keep": 5}}, ["checkpoint.keep"])
    assert (result.checkpoint.keep, result.has("keep_last")) == (5, False)


@pytest.mark.parametrize(
    ("update", "mask"),
    [(Leaf(size=1), ()), (Leaf(size=1), FieldMask()), (nesting_pb2.Leaf(size=1), [])],
)
def test_an_empty_mask_that_could_mean_either_is_refused(update, mask):
    (problem,) = problems_of(apply_mask, Leaf(size=9), update, mask)
    assert problem.startswith("the mask has no paths, which could mean no field or every field")
    assert apply_mask(Leaf(size=1), update, mask) == Leaf(size=1)


@pytest.fixture(scope="module")
def book():
    """Its `etag` and `copies` are marked `(google.api.field_behavior) = OUTPUT_ONLY`."""
    raw = class_from(
        """
        name: "book.proto"
        message_type {
          name: "Book"
          oneof_decl { name: "id" }
          field { name: "isbn" number: 7 type: TYPE_STRING oneof_index: 0 }
          field { name: "etag" number: 2 type: TYPE_STRING oneof_index: 0 }
          field {
            name: "copies" number: 3 type: TYPE_INT32
            options { [optproto.v1.field] { default: "1" } }
          }
          field {
            name: "price" number: 4 type: TYPE_INT32
            options { [optproto.v1.field] { default: "10" } }
          }
          field { name: "title" number: 1 type: TYPE_STRING }
          field { name: "sequel" number: 5 type_name: "Book" }
          field { name: "parts" number: 6 type_name: "Book" label: LABEL_REPEATED }
        }
        """,
        "Book",
    )
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_set(raw.DESCRIPTOR.file).file:
        for field in file.message_type[0].field[1:3] if file.name == "book.proto" else ():
            field.options.MergeFromString(b"\xe2\x41\x01\x03")  # Number 1052, packed.
        pool.Add(file)
    return wrap(message_factory.GetMessageClass(pool.FindMessageTypeByName("Book")))


@pytest.mark.parametrize("mask", [None, ["*"], ["title", "etag", "copies", "sequel", "parts"]])
def test_output_only_fields_are_not_updated(book, mask):
    stored, sent = {"etag": "stored", "copies": 5}, {"title": "new", "etag": "sent", "copies": 6}
    current = book(**stored, sequel=book(**stored))
    update = book(**sent, sequel=book(**sent), parts=[book(**sent)]).to_proto()
    kept = book(title="new", **stored)
    assert apply_mask(current, update, mask) == kept.replace(sequel=kept, parts=[book(title="new")])


@pytest.mark.parametrize("mask", [None, ["*"], ["parts"]])
def test_an_item_that_is_sent_back_unchanged_keeps_its_output_only_fields(book, mask):
    parts = [book(title=title, etag=etag) for title, etag in ["a1", "a2", "b3"]]
    update = book().to_proto()
    for title in "caaa":
        update.parts.add(title=title, etag="sent")
    expected = book(title="c"), *parts[:2], book(title="a")
    assert apply_mask(book(parts=parts), update, mask).parts == expected


def test_an_output_only_member_gives_way_to_another_of_its_oneof(book):
    assert apply_mask(book(etag="a"), book(isbn="b"), ["isbn"]) == book(isbn="b")


def test_an_any_may_come_to_hold_a_type_with_replaced_fields():
    update = Train(plugin=Train(name="a"))
    assert apply_mask(Train(plugin=Leaf()), update, ["plugin"]) == update


def test_an_output_only_default_does_not_hide_a_reset(book):
    update = book(title="new").to_proto()
    assert problems_of(apply_mask, book(price=3, copies=5), update, None) == [f"price: {RESET}"]


def test_a_struct_s_fields_as_protobuf_spells_them():
    current, update = Known(extra={"a": 1, "b": 2}), Known(extra={"a": 3})
    assert apply_mask(current, update, ["extra.fields"]) == update
    assert apply_mask(current, update, ["extra.fields.a"]) == Known(extra={"a": 3, "b": 2})
    update = Known(extra={"fields": 4})
    assert problems_of(apply_mask, current, update, ["extra.fields"]) == [
        "extra.fields: could mean the Struct's key `fields`; for that, put it in backticks"
    ]
    assert apply_mask(current, update, ["extra.`fields`"]).extra == {"a": 1, "b": 2, "fields": 4}


def test_an_empty_list_of_an_extension_is_not_set():
    current, update = Old.from_dict({"[awkward.extended.notes]": ["a"]}), Old().to_proto()
    update.Extensions[extended_pb2.notes].extend([])
    assert apply_mask(current, update, None) == current


def test_a_key_of_a_struct():
    current = Known(extra={"a": 1, "b": {"c": 2, "d": 3}, "e": 4})
    update = Known(extra={"a": None, "b": {"c": [5]}, "e": 6})
    assert apply_mask(current, update, ["extra.a", "extra.b.c", "extra.b.d"]) == Known(
        extra={"a": None, "b": {"c": [5]}, "e": 4}
    )
    assert problems_of(apply_mask, current, update, ["extra.e.f"]) == [
        "extra.e.f: goes into a value that is not a mapping in the update"
    ]


def test_neither_side_is_changed_and_unknown_fields_stay():
    current, update = Known.from_bytes(UNKNOWN_FIELD), Known(limits={"a": timedelta(1)}).to_proto()
    before = current.to_bytes(), update.SerializeToString()
    result = apply_mask(current, update, ["limits.a", "limits.b", "timeout.nanos"])
    assert result == current.with_limits({"a": timedelta(1)})
    assert (current.to_bytes(), update.SerializeToString()) == before


ONE_VALUE = "is inside a value that a mask can only replace whole"


@pytest.mark.parametrize(
    ("cls", "path", "problem"),
    [
        (Tree, "left.nam", "left.nam: unknown field; did you mean name?"),
        (Stage, "length", "length: is a oneof, which a mask cannot name; name one of epochs,"),
        (Tree, "*.name", "*: unknown field"),
        (Tree, "name.x", f"name.x: {ONE_VALUE}"),
        (Known, "plugin.size", f"plugin.size: {ONE_VALUE}"),
        (Old, "counts.a.b", f"counts.a.b: {ONE_VALUE}; put a key that holds a dot in backticks"),
        (Index, "leaves.*.sise", "leaves.*.sise: unknown field; did you mean size?"),
        (InstantiateOptions, "input_tensor_shapes.x", "input_tensor_shapes.x: expected an integer"),
        (Row, "leaves.0.size", "leaves.0: a mask cannot pick an item"),
        (Row, "leaves[0]", "'leaves[0]': a mask cannot pick an item"),
        (Tree, "", "'' is not a mask's path"),
        (Index, "counts.", "'counts.' is not a mask's path"),
        (Index, "counts.`a", "'counts.`a' is not a mask's path"),
        pytest.param(Tree, "left." * 10**5, "the mask's path 'left.left.", id="long"),
    ],
)
def test_a_bad_path_is_a_problem_whatever_the_values(cls, path, problem):
    (found,) = problems_of(apply_mask, cls(), cls(), [path])
    assert found.startswith(problem)


@pytest.mark.parametrize("path", ["login.pins.hunter2.x", "login.pins.`hunter2"])
def test_a_problem_does_not_show_a_key_inside_a_secret(path):
    (problem,) = problems_of(apply_mask, Vault(), Vault(), [path])
    assert "<secret>" in problem
    assert "hunter2" not in problem


def test_lists_of_two_lengths_cannot_be_paired():
    assert problems_of(apply_mask, Row(leaves=[Leaf()]), Row(), ["leaves.*.size", "x"]) == [
        "x: unknown field",
        "leaves.*.size: * pairs the items by position, but the list has 1, and the update's has 0",
    ]


def test_what_a_newer_client_sets_is_not_dropped():
    update = Presence(leaf=Leaf.from_bytes(UNKNOWN_FIELD)).to_proto()
    assert problems_of(apply_mask, Presence(), update, None) == [
        "leaf.#99: not a field of awkward.Leaf"
    ]
    assert problems_of(apply_mask, Old(level="LOW"), Old.from_bytes(b"\x18\x09"), ["level"]) == [
        "level: the update's number is not a known Old.Level"
    ]


@pytest.mark.parametrize(
    ("update", "mask", "message"),
    [
        (Leaf(), None, "options have had their defaults filled in"),
        (Leaf(), "size", "mask: expected a list of paths"),
        (Leaf(), [1], "mask: expected a list of paths"),
        (Row(), [], "expected Leaf, got Row"),
        (Row().to_proto(), [], "expected the protobuf message awkward.Leaf"),
    ],
)
def test_wrong_arguments(update, mask, message):
    with pytest.raises(TypeError, match=message):
        apply_mask(Leaf(), update, mask)
