"""Input that loads, but is probably a slip; and messages that must point the right way."""

import math
import subprocess
import sys

import pytest
from awkward import Leaf, Presence, Tree
from awkward.known_opt import Known
from support.problems import problems_of, warnings_of

import optproto
from optproto.armnn import DelegateOptions
from optproto.tensorflow import AttrValue, ConfigProto, GPUOptions

NONE = "is the text 'None'; write null to leave it unset, or quote it"


@pytest.mark.parametrize(
    ("cls", "text", "warning"),
    [
        (Leaf, "tags: a, b", "tags: is read as one item; for several, write [a, b]"),
        (Tree, "name: None", f"name: {NONE}"),
        (Leaf, "tags: [None]", f"tags[0]: {NONE}"),
        (Known, "text: None", f"text: {NONE}"),
        (Known, "extra: {a: None}", f"extra.a: {NONE}"),
        (
            AttrValue,
            "s: FP16",
            "s: FP16 is read as base64, which gives 3 bytes; for the word itself, write RlAxNg==",
        ),
    ],
)
def test_a_slip_gets_a_warning_in_a_file_and_in_an_assignment(cls, text, warning):
    assert warnings_of(optproto.loads, text, "yaml", type=cls) == [f"line 1: {warning}"]
    assignments = [text.replace(": ", "=", 1)]
    assert warnings_of(optproto.load, type=cls, assignments=assignments) == [f"--set: {warning}"]


@pytest.mark.parametrize(
    "options",
    [Leaf(tags=["a, b"]), Tree(name="None"), AttrValue(s=b"\x14\xfdz"), Known(data=b"\x14\xfdz")],
)
@pytest.mark.parametrize("format", ["yaml", "json", "toml", "text"])
def test_what_we_write_gets_no_warning(options, format):
    assert optproto.loads(optproto.dumps(options, format), format) == options


def test_helms_commas():
    assert warnings_of(optproto.load, type=Tree, assignments=["name=out,left.weight=4"]) == [
        "--set: name: all after the first = is the value; give each field a --set of its own"
    ]
    assert optproto.load(type=Tree, assignments=["name=a=1,b=2"]).name == "a=1,b=2"


@pytest.mark.parametrize("format", ["json", "yaml", "toml", "text", "pb"])
def test_negative_zero_keeps_its_sign_and_nan_reads_back(format):
    for cls, name in ((Presence, "ratio"), (Tree, "weight")):
        zero = cls(**{name: -0.0})
        again = optproto.loads(optproto.dumps(zero, format), format, type=cls)
        assert math.copysign(1, getattr(again, name)) == -1
        assert again.fingerprint() == cls(**{name: 0.0}).fingerprint()
        nan = cls.from_proto(type(zero.to_proto())(**{name: math.nan}))
        assert cls.from_dict(nan.to_dict()) == cls.from_json(nan.to_json()) == nan
        with pytest.warns(optproto.OptionsWarning, match=f"{name}: is NaN"):
            assert optproto.loads(optproto.dumps(nan, format), format, type=cls) == nan


def test_negative_zero_without_presence_is_written_as_protobuf_keeps_it():
    options = GPUOptions(per_process_gpu_memory_fraction=-0.0)
    assert bool(options.to_dict()) == bool(options.to_bytes())
    assert options.fingerprint() == GPUOptions().fingerprint()


def test_a_subclass_cannot_override_validate():
    with pytest.raises(TypeError, match="from __optproto_rules__ instead"):

        class Mine(DelegateOptions):
            def validate(self):
                return self


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("allow_growth: true", "gpu_options.allow_growth"),
        ("gpu_options: {allow_soft_placement: true}", "allow_soft_placement, at the top"),
        ("graph_options: {remapping: off}", "rewrite_options.remapping"),
    ],
)
def test_a_field_in_the_wrong_place(text, hint):
    [problem] = problems_of(optproto.loads, text, "yaml", type=ConfigProto)
    assert problem.endswith(f"unknown field; did you mean {hint}?")


def test_json_as_other_printers_write_it():
    assert AttrValue.from_json('{"s": "-_"}').s == b"\xfb"
    assert DelegateOptions.from_json('{"backends": []}') == DelegateOptions()


def test_a_folder_and_a_suffix_that_misleads(run):
    assert run("check", ".").errors == [".: is a folder; name the files in it"]
    result = run("convert", "--type", "lamp.STenOptions", "-o", "x.json", "--to", "yaml")
    assert result.errors == [
        "x.json: warning: holds yaml, but its suffix makes readers expect json"
    ]


@pytest.mark.parametrize("rest", ["2>&-", "2>/dev/full", "-o /dev/stdout 2>/dev/null"])
def test_a_warning_never_lands_in_the_output(rest):
    line = f'"$0" -m optproto convert --type tensorflow.JobDef --set name=None {rest}'
    done = subprocess.run(["sh", "-c", line, sys.executable], stdout=subprocess.PIPE, text=True)
    assert done.stdout == "# optproto: whole value\n'@type': tensorflow.JobDef\nname: \"None\"\n"


def test_many_different_warnings_are_not_all_remembered():
    code = """
import gc, warnings, optproto
warnings.showwarning = lambda *_: None
for number in range(2000):
    optproto.loads(f"tags: {number},b", "yaml", type=__import__("awkward").Leaf)
    if number in (400, 1999):
        gc.collect()
        print(len(gc.get_objects()))
"""
    schemas = Leaf.__optproto_rules__.__code__.co_filename.rpartition("awkward")[0]
    early, late = map(
        int, subprocess.check_output([sys.executable, "-c", code], cwd=schemas).split()
    )
    assert late - early < 300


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
