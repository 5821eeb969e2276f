"""Input that may not mean what it says: each is refused, and `allow` takes the plain reading."""

import os
import re
from unittest import mock

import pytest
from awkward import Index, Leaf, Tree
from awkward.known_opt import Known
from awkward.old_opt import Old
from google.protobuf import struct_pb2
from support.problems import problems_of, warnings_of

import optproto
from optproto.lamp import STenOptions
from optproto.tensorflow import AttrValue


@pytest.fixture
def load(write):
    """A layer is `--PATH=VALUE`, `J_NAME=VALUE`, `.SUFFIX TEXT`, or else YAML."""

    def load_layers(cls, layers, **keywords):
        files, variables, assignments = [], {}, []
        for layer in [layers] if isinstance(layers, str) else layers:
            if layer.startswith("--"):
                assignments.append(layer[2:])
            elif layer.startswith("J_"):
                variables.update([layer.split("=", 1)])
            else:
                suffix, text = layer.split(" ", 1) if layer[0] == "." else (".yaml", layer)
                files.append(write(f"{len(files)}{suffix}", text))
        with mock.patch.dict(os.environ, variables):
            return optproto.load(
                *files, type=cls, env_prefix="J_", assignments=assignments, **keywords
            )

    return load_layers


FLAG = "presence: {flag: true}"
TWICE = '.txtpb name: "a" counts { key: "k" value: 1 } counts { key: "k" value: 2 }'


@pytest.mark.parametrize(
    ("code", "layers", "plain", "advice"),
    [
        ("one-item", "tags: a, b", Leaf(tags=["a, b"]), "write [a, b], and for one ['a, b']"),
        ("one-item", "--tags=a,b", Leaf(tags=["a,b"]), "write [a, b], and for one ['a,b']"),
        ("one-item", "tags:\n  a\n  b", Leaf(tags=["a b"]), "put a dash before each line"),
        ("one-item", "J_TAGS=", Leaf(tags=[""]), "for none write []"),
        ("one-item", 'J_TAGS="[a, b]"', Leaf(tags=["[a, b]"]), "for a list remove them"),
        ("one-assignment", ["--tags=a", "--tags=b"], Leaf(tags=["b"]), "write [a, b] for both"),
        ("one-assignment", "--name=a,weight=4", Tree(name="a,weight=4"), "a --set of its own"),
        ("placeholder", "name: '${A}'", Tree(name="${A}"), "allow placeholder"),
        ("placeholder", "name: http://${A}:80", Tree(name="http://${A}:80"), "put it in quotes"),
        ("curly-quotes", "name: “a”", Tree(name="“a”"), "use straight ones"),
        ("base64-word", "s: FP16", AttrValue(s=b"\x14\xfdz"), "write RlAxNg=="),
        ("empty-key", ["size: 5", "size:"], Leaf(), "or write null"),
        ("empty-key", ["row: {leaves: [{}]}", "row:\n# leaves: []"], Tree(), "or write null"),
        ("empty-key", ["children: [{name: b}]", "children[name=b]:"], Tree(), "or write null"),
        ("empty-key", ["limits: {k: 5s}", "limits: {k: }"], Known(), "or write null"),
        ("empty-key", ["limits: {k: 5s}", "limits: {'k' : }"], Known(), "or write null"),
        ("empty-key", ["extra: {a: {b: 1}}", "extra:\n  a:"], Known(extra={"a": None}), "null"),
        ("oneof-dropped", [FLAG, "weight: 1"], Tree(weight=1), "since weight is set"),
        ("oneof-dropped", [FLAG, ".toml weight = 1"], Tree(weight=1), "since weight is set"),
        ("oneof-dropped", [FLAG, ".txtpb weight: 1"], Tree(weight=1), "since weight is set"),
        ("oneof-dropped", [FLAG, "J_WEIGHT=1"], Tree(weight=1), "since weight is set"),
        ("oneof-dropped", [FLAG, "--weight=1"], Tree(weight=1), "since weight is set"),
        ("unknown-variable", "J_LEFT_NAME=a", Tree(), "did you mean J_LEFT__NAME?"),
        ("unknown-variable", "J_WIEGHT=1", Tree(), "did you mean J_WEIGHT?"),
        ("unknown-variable", ["name: a", "J_NAME="], Tree(), "unset it"),
        ("none-text", "name: None", Tree(name="None"), "write null"),
        ("none-text", "--tags=[None]", Leaf(tags=["None"]), "write null"),
        ("none-text", "text: None", Known(text="None"), "write null"),
        ("none-text", "extra: {a: None}", Known(extra={"a": "None"}), "write null"),
        ("path-escapes", r'name: "D:\train"', Tree(name="D:\train"), r"write \\ or /"),
        ("leading-zero", "extra: {zip: 02134}", Known(extra={"zip": 2134}), "for text quote it"),
        ("number-as-text", ".toml name = 0x10", Tree(name="16"), "in quotes"),
        (
            "time-cut",
            ".toml start = 2030-01-31T12:00:00.000000001Z",
            Known.from_dict({"start": "2030-01-31T12:00:00.000000001Z"}),
            "put it in quotes",
        ),
        ("lone-cr", ".txtpb # a\rname: 'x'\n", Tree(), "make it LF"),
        ("null-and-set", "left.name: a\nleft: null", Tree(left=Tree(name="a")), "is null too"),
        (
            "null-and-set",
            "leaves.a: null\nleaves.a.size: 1",
            Index(leaves={"a": Leaf(size=1)}),
            "is null too",
        ),
        ("repeated-key", TWICE, Old(name="a", counts={"k": 2}), "keep one"),
        *(
            ("newer-schema", layer, Leaf.from_bytes(b"\x18\x07"), "use one of SLOW, FAST")
            for layer in ("speed: 7", ".toml speed = 7", "--speed=7", "J_SPEED=7\x1f")
        ),
    ],
)
def test_a_mistake_is_refused_with_its_code_and_advice(load, code, layers, plain, advice):
    with pytest.raises(optproto.OptionsError, match=re.escape(advice)) as caught:
        load(type(plain), layers)
    assert [each.code for each in caught.value.problems] == [code]
    assert load(type(plain), layers, allow=[code]) == plain


@pytest.mark.parametrize(
    ("layers", "options"),
    [
        ("tags: ['a, b']", Leaf(tags=["a, b"])),
        ("--tags='a,b'", Leaf(tags=["a,b"])),
        (["--tags=a", "--tags=[b]"], Leaf(tags=["b"])),
        (["--tags=a", "--tags+=b"], Leaf(tags=["a", "b"])),
        ("--name=a=1,b=2", Tree(name="a=1,b=2")),
        ("name: echo ${HOST}", Tree(name="echo ${HOST}")),
        ("name: 'http://${HOST}:80'", Tree(name="http://${HOST}:80")),
        ("--name='${HOST}'", Tree(name="${HOST}")),
        (["name: None", "--name=a"], Tree(name="a")),
        (["name: a", "name: null"], Tree()),
        (["name: a", 'J_NAME=""'], Tree()),
        ("name:", Tree()),
        ([FLAG, "--presence=null", "--index={}"], Tree(index=Index())),
        ([FLAG, "--index={}", "--presence=null"], Tree(index=Index())),
        ([FLAG, "weight: 1\npresence:"], Tree(weight=1)),
        (["--presence={}", "--weight=1", "--index={}"], Tree(index=Index())),
        (["J_PORT=tcp://10.0.0.1:80", "J_SERVICE_HOST=10.0.0.1", "J_PORT_80_TCP_ADDR=1"], Tree()),
        (".toml name = 16", Tree(name="16")),
        (".toml name = 2024-01-01", Tree(name="2024-01-01")),
        (".toml extra.day = 2024-01-02", Known(extra={"day": "2024-01-02"})),
        ("# optproto: whole value\nspeed: 7", Leaf.from_bytes(b"\x18\x07")),
        (["leaves: {team: {}}", "J_LEAVES__TEAM__SIZE=2"], Index(leaves={"team": Leaf(size=2)})),
        (["extra: {tag: v1}", "--extra.tag=1.10"], Known(extra={"tag": "1.10"})),
        (["extra: {tag: v1}", "--extra.tag=1234e56"], Known(extra={"tag": "1234e56"})),
        (["extra: {tag: v1}", "--extra={tag: 1.10}"], Known(extra={"tag": "1.10"})),
        (["extra: {n: 1}", "--extra.n=1.10"], Known(extra={"n": 1.1})),
        (["extra: {a: [{n: 1}]}", "--extra.a[n=1].n=2"], Known(extra={"a": [{"n": 2}]})),
        (["{name: a, counts: {A+: 1}}", "--counts.A+=2"], Old(name="a", counts={"A+": 2})),
        ('J_NAME="a b"', Tree(name="a b")),
        ("--name='\"a\"'", Tree(name='"a"')),
        ('J_NAME="null"', Tree(name="null")),
        ("J_NAME=a\n", Tree(name="a")),
        ("J_NAME=a\nb\n", Tree(name="a\nb\n")),
        ('J_SIZE="3"\r\n', Leaf(size=3)),
    ],
)
def test_what_is_plainly_meant_gets_no_word(load, layers, options):
    assert load(type(options), layers) == options


def test_a_pem_block_is_not_decoded_as_base64(load):
    pem = "s: |\n  -----BEGIN CERTIFICATE-----\n  QUJD\n  -----END CERTIFICATE-----\n"
    [problem] = problems_of(load, AttrValue, pem)
    assert "PEM" in problem


def test_a_number_is_no_dtype_since_pytorch_numbers_them_otherwise():
    advice = "dtype: write a name, not 6: the runtime numbers them otherwise"
    assert problems_of(STenOptions.from_dict, {"dtype": 6}) == [advice]
    assert problems_of(STenOptions.from_json, '{"dtype": 6}') == [f"line 1: {advice}"]


def test_validate_finds_a_field_that_arrived_as_another_type():
    [problem] = problems_of(Leaf.from_bytes(b"\x0a\x01a").validate)
    assert problem.startswith("size: arrived as another type")


def test_none_in_overrides_may_not_drop_what_a_file_set(load):
    [problem] = problems_of(load, Tree, "name: a", overrides={"name": None, "weight": None})
    assert problem.startswith("overrides: name: is None, which drops what was set before")
    assert load(Tree, "name: a", overrides={"weight": None}) == Tree(name="a")
    assert load(Tree, FLAG, overrides={"weight": 1, "presence": None}) == Tree(weight=1)


@pytest.mark.parametrize(
    "overrides",
    [
        {"left": {"name": None}},
        {"index": {"leaves": {"a": None}}},
        {"index": {"counts": {True: None}}},
    ],
)
def test_nor_may_a_none_that_is_nested(load, overrides):
    text = "left: {name: a}\nindex: {leaves: {a: {}}, counts: {true: 1}}"
    [problem] = problems_of(load, Tree, text, overrides=overrides)
    assert "is None, which drops what was set before" in problem


@pytest.mark.parametrize("value", ["3", "false", "[a]", "{a: 1}"])
def test_an_empty_variable_replaces_no_value_in_a_struct(load, value):
    [problem] = problems_of(load, Known, [f"extra: {{n: {value}}}", "J_EXTRA__N="])
    assert problem.startswith("J_EXTRA__N: is empty, which would replace a value")


@pytest.mark.parametrize("key", ["a+", "a-"])
def test_a_sign_after_a_maps_entry_makes_no_key(load, key):
    layers = ["{name: a, counts: {a: 1}}", f"--counts.{key}=2"]
    [problem] = problems_of(load, Old, layers)
    assert problem.startswith(f"--set: counts.'{key}': would be a new key")
    assert load(Old, layers, allow=["not-a-list"]).counts == {"a": 1, key: 2}


def test_advice_about_a_right_value_is_a_warning(load):
    assert warnings_of(load, Leaf, ["size: null", "J_ZEBRA=1"]) == [
        "0.yaml:1: size: null gives its default, 7, and not None; write that number if it is meant",
        "J_ZEBRA: names no field, and is left out",
    ]


def test_strange_variables_never_crowd_out_an_error():
    with mock.patch.dict(os.environ, {f"J_X{n}": "1" for n in range(1005)} | {"J_SIZE": "x"}):
        *doubts, problem = optproto.check(type=Leaf, env_prefix="J_")
    assert {each.severity for each in doubts} == {"warning"}
    assert str(problem) == "J_SIZE: size: expected an integer, got x"


@pytest.mark.parametrize("format", ["yaml", "json", "toml"])
def test_a_struct_at_the_top_is_plain_data(load, format):
    struct = load(struct_pb2.Struct, ["a: {b: 1}\nfields: 2", "--a.c=x"])
    assert struct.to_dict() == {"a": {"b": 1, "c": "x"}, "fields": 2}
    assert optproto.loads(optproto.dumps(struct, format), format, type=struct_pb2.Struct) == struct


@pytest.mark.parametrize(
    "options",
    [Leaf(tags=["a, b"]), Tree(name="None"), AttrValue(s=b"\x14\xfdz"), Known(data=b"\x14\xfdz")],
)
@pytest.mark.parametrize("format", ["yaml", "json", "toml", "text"])
def test_what_we_write_gets_no_warning(options, format):
    assert optproto.loads(optproto.dumps(options, format), format) == options
