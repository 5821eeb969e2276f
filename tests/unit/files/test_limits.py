import pytest
from awkward import Tree
from support.problems import problems_of

import optproto
from optproto.tensorflow import (
    AttrValue,
    ConfigProto,
    TensorProto,
    VariantTensorDataProto,
)

DEEP = 100_000
TOO_DEEP = "nested more than 64 levels deep"
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(70))
CASES = {
    "json brackets": ("json", "[" * DEEP, TOO_DEEP),
    "json just past": ("json", '{"a":' + "[" * 64 + "]" * 64 + "}", TOO_DEEP),
    "yaml brackets": ("yaml", "[" * DEEP, TOO_DEEP),
    "yaml dashes": ("yaml", "- " * DEEP, TOO_DEEP),
    "yaml depth by aliases": ("yaml", TOWER, TOO_DEEP),
    "yaml dotted key": ("yaml", "? " + "func.attr.a." * DEEP + "i\n: 1", TOO_DEEP),
    "toml brackets": ("toml", "a = " + "[" * DEEP, TOO_DEEP),
    "toml dotted key": ("toml", 'a . "b".' * DEEP + "c = 1", TOO_DEEP),
    "text braces": ("text", "a {" * DEEP, TOO_DEEP),
    "text angles": ("text", "a <" * DEEP, TOO_DEEP),
    "yaml values by aliases": ("yaml", LAUGHS, "more than 200,000 values, with aliases expanded"),
    "yaml text by aliases": (
        "yaml",
        f"- &a {'x' * 2**20}\n" + "- *a\n" * 9,
        "more than 8 MiB, with aliases",
    ),
    "yaml cycle": (
        "yaml",
        "func: &a {attr: {a: {func: *a}}}",
        "the alias *a is inside its own anchor",
    ),
    "text size": ("json", " " * (8 * 2**20 + 1), "larger than the limit of 8 MiB"),
    "text size in bytes": ("yaml", "é" * (4 * 2**20 + 1), "larger than the limit of 8 MiB"),
    "json digits": ("json", '{"i": ' + "9" * 5000 + "}", "thousands of digits"),
}


@pytest.mark.parametrize("case", CASES)
def test_past_a_limit(case):
    format, text, expected = CASES[case]
    [problem] = problems_of(optproto.loads, text, format, type=AttrValue, ignore_unknown=True)
    assert expected in problem


@pytest.mark.parametrize(
    ("template", "limit"),
    [
        (lambda levels: "a: " + "[" * (levels - 1) + "]" * (levels - 1), 64),
        (lambda levels: "a: &a " + "[" * (levels - 2) + "]" * (levels - 2) + "\nc: [*a]", 64),
        (
            lambda values: f"a: &a [{'0,' * 998}]\nc: [{'*a,' * 198}{'0,' * (values - 198_803)}]",
            200_000,
        ),
    ],
    ids=["levels", "levels by an alias", "values"],
)
def test_yaml_is_read_right_up_to_its_limits(template, limit):
    assert (
        optproto.loads(template(limit), "yaml", type=AttrValue, ignore_unknown=True) == AttrValue()
    )
    assert problems_of(
        optproto.loads, template(limit + 1), "yaml", type=AttrValue, ignore_unknown=True
    )


def test_the_size_of_binary_files():
    too_large = ["larger than the limit of 64 MiB"]
    for format in ("pb", "binpb"):
        assert (
            problems_of(optproto.loads, bytes(64 * 2**20 + 1), format, type=AttrValue) == too_large
        )
    assert problems_of(optproto.dumps, AttrValue(s=bytes(64 * 2**20)), "pb") == too_large


def nested(levels):
    message = inner = TensorProto().to_proto()
    for level in range(levels - 1):
        inner = (inner.tensors if level % 2 else inner.variant_val).add()
    return message


def test_64_levels_of_messages_and_no_more():
    deepest = TensorProto.from_bytes(nested(64).SerializeToString()).validate()
    assert optproto.loads(optproto.dumps(deepest, "text"), "text") == deepest
    assert problems_of(TensorProto.from_bytes, nested(65).SerializeToString()) == [TOO_DEEP]
    assert problems_of(TensorProto.from_proto, nested(65)) == [TOO_DEEP]
    assert problems_of(VariantTensorDataProto, tensors=[deepest]) == [f"tensors[0]: {TOO_DEEP}"]
    assert problems_of(AttrValue().updated, {"tensor": deepest}) == [f"tensor: {TOO_DEEP}"]


def test_a_mapping_that_holds_itself():
    cycle = {}
    cycle["func"] = {"attr": {"a": cycle}}
    assert problems_of(AttrValue.from_dict, cycle) == [TOO_DEEP]


@pytest.mark.parametrize("format", ["json", "yaml", "toml"])
def test_what_load_would_refuse_is_not_written(format):
    assert TOO_DEEP in problems_of(optproto.dumps, TensorProto.from_proto(nested(40)), format)[0]


def test_too_much_text_is_not_written():
    assert problems_of(optproto.dumps, AttrValue(placeholder="x" * 2**23), "json") == [
        "larger than the limit of 8 MiB"
    ]


def test_a_flood_of_problems_is_cut_short():
    problems = problems_of(ConfigProto.from_dict, {"device_filters": [[]] * 5000})
    assert (len(problems), problems[-1]) == (1001, "stopped after 1000 problems")


def test_a_flood_of_missing_fields_is_cut_short_too():
    problems = problems_of(optproto.loads, b"\x52\x00" * 5000, "pb", type="tensil.CompilerOptions")
    assert (len(problems), problems[-1]) == (1001, "stopped after 1000 problems")


def test_a_long_key_is_not_copied_into_every_path_below_it():
    keys = ["k" * 10_000 + end for end in "ab"]
    first, second = problems_of(ConfigProto.from_dict, {"device_count": dict.fromkeys(keys, "x")})
    assert first != second
    assert len(first) < 200


def test_a_yaml_file_that_would_be_too_large_is_refused_for_its_size():
    assert problems_of(optproto.dumps, AttrValue(s=bytes(10**7)), "yaml") == [
        "larger than the limit of 8 MiB"
    ]


def test_a_toml_header_and_a_dotted_key_add_up():
    def text(header, key):
        return f"[{'.'.join('a' * header)}]\n{'.'.join('b' * key)} = 1"

    assert optproto.loads(text(32, 32), "toml", type=Tree, ignore_unknown=True) == Tree()
    # The syntax error shows that it is refused before the parser runs.
    assert problems_of(optproto.loads, "?\n" + text(32, 33), "toml", type=Tree) == [
        "nested more than 64 levels deep"
    ]
