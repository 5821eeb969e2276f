"""Messages that must name the cause of a mistake that people have reported in their own files."""

import os
import subprocess
import sys
from unittest import mock

import pytest
from awkward import Leaf, Presence, Tree, known_opt
from awkward.known_opt import Known
from awkward.old_opt import Old
from awkward.secret_opt import Vault
from support.problems import problems_of

import optproto
from optproto import OptionsError
from optproto.lamp import STenOptions
from optproto.tensorflow import ConfigProto, GPUOptions


def found(write, text, cls=Presence, name="a.txtpb"):
    return [(each.code, str(each)) for each in optproto.check(write(name, text), type=cls)]


def test_more_suffixes_mean_text_and_an_unknown_one_says_what_to_do(write):
    for name in ("s.pb.txt", "s.textpb"):
        assert optproto.load(write(name, "size: 1"), type=Leaf) == Leaf(size=1)
    (problem,) = problems_of(optproto.load, write("p.config", ""), type=Leaf)
    assert all(way in problem for way in ("--from", "format=", "project file"))


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("a.pb", 'name: "Sans"\n', None),
        ("a.binpb", "# A\n", None),
        ("a.pb", "xy: " + "x" * 32, "looks-like-text"),
    ],
)
def test_text_under_a_binary_name_is_called_text(write, name, text, code):
    ((its_code, message),) = found(write, text, Leaf, name)
    assert (its_code, "looks like text format" in message, "--from text" in message) == (
        code,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txtpb", r'text: "D:\train\new.rec"'),
        ("a.yaml", r'text: "D:\train\new.rec"'),
        ("a.json", r'{"text": "D:\train\new.rec"}'),
        ("a.toml", r'text = ".\train\new.rec"'),
    ],
)
def test_a_windows_path_whose_backslashes_became_escapes(write, name, text):
    ((code, message),) = found(write, text, name=name)
    assert code == "path-escapes"
    assert message.startswith(f"{name}:1: text: looks like a Windows path")
    assert "became a tab and a newline" in message


@pytest.mark.parametrize(
    "text",
    [r"D:\\train", r"a.txt\nb.txt", r"Q:\nwhy not?", "${a} and ${b}", "$HOME", "${}", "“a” or “b”"],
)
def test_sound_text_is_left_in_peace(write, text):
    assert found(write, f'text: "{text}"') == found(write, f'text: "{text}"', name="a.yaml") == []


def test_a_relative_windows_path_too(write):
    assert [code for code, _ in found(write, r'text: "data\train.rec"')] == ["path-escapes"]


def test_placeholders(write):
    assert found(write, 'text: "${vocab_folder}"') == [
        (
            "placeholder",
            "a.txtpb:1: text: nothing fills in '${vocab_folder}'; "
            "write the value, or for this very text allow placeholder",
        )
    ]
    assert found(write, "size: ${size}\non: ${on}\ntags: [${tag}]", Leaf) == [
        (None, "a.txtpb:1: size: ${size} is an unfilled template"),
        (None, "a.txtpb:2: on: ${on} is an unfilled template"),
        (None, "a.txtpb:3: tags[0]: ${tag} is an unfilled template"),
    ]
    assert found(write, "size: ${size}", Leaf, "a.yaml") == [
        (None, "a.yaml:1: size: ${size} is an unfilled template")
    ]
    assert Presence.from_json('{"text": "${a}"}') == Presence.from_dict({"text": "${a}"})


def test_a_go_template_is_called_one(write):
    for text in ('text: "{{env "KEY"}}"', "{{ range .Hosts }}"):
        assert found(write, text)[0][1].endswith("; this looks like an unfilled template")


def test_curly_quotes(write):
    assert found(write, "count: “3”", name="a.yaml") == [
        (None, "a.yaml:1: count: “3” has curly quotes; use straight ones")
    ]
    for text in ("text: “maps/pets.txt”", 'text: "maps/pets.txt”'):
        ((code, message),) = found(write, text)
        assert (code, message.endswith("is a curly quote, so use a straight one")) == (None, True)
    assert [code for code, _ in found(write, "text: “maps/pets.txt”", name="a.yaml")] == [
        "curly-quotes"
    ]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("name: 'a'\nleft {\n  name: 'b'\nrow {\n}\n", 2),
        ("left {\n  row {\n    leaves { size: 1 }\n  name: 'b'\n}\nname: 'a'\n", 2),
        ("left {\n  row {\n  }\n}\nrow <\n", 5),
    ],
)
def test_a_brace_that_is_never_closed_is_pointed_at(write, text, line):
    ((_, message),) = found(write, text, Tree)
    assert message.startswith(f"a.txtpb:{line}: not valid text format: this ")
    assert message.endswith("is never closed")


@pytest.mark.parametrize(
    ("cls", "text", "advice"),
    [
        (Leaf, "speed: FAST", "write SPEED_FAST"),
        (Leaf, "speed: 'SPEED_FAST'", "write SPEED_FAST"),
        (GPUOptions, "allowGrowth: true", "write allow_growth"),
        (Leaf, 'size: "5"', "write 5"),
        (Leaf, "size: 5.0", "write 5"),
        (Leaf, "on: yes", "write true"),
        (Presence, "wide: 1_000", "write 1000"),
        (Presence, "ratio: +.inf", "write inf"),
        (Known, 'timeout: "1s"', "write { seconds: 1 }"),
        (Known, "count: 0", "write {}"),
        (Known, "plugin { [a.com/awkward.Leaf] {} }", "write [type.googleapis.com/awkward.Leaf]"),
        (STenOptions, "device: 'cpu'", "write { type: DEVICE_TYPE_CPU }"),
        (Leaf, "tags ['a', 'b']", "put a colon before the list"),
        (Leaf, "\ufeffsize: 1", "save the file without a byte order mark"),
        (Leaf, "tags: '\xa0' # \xa0\nsize:\xa01", r"remove the character '\xa0'"),
        (Vault, "pin: '77'", "write <secret>"),
    ],
)
def test_text_format_that_protoc_refuses_gets_its_standard_spelling(write, cls, text, advice):
    ((code, message),) = found(write, text, cls)
    assert (code, message.partition("protoc would not read this; ")[2]) == ("not-standard", advice)


def test_every_standard_spelling_is_quiet(write):
    text = (
        "name: 'a' Part { id: -0x1 } size: 010 level: 5 ratio: -1.5e3f flag: t counts { key: 'a' }"
    )
    assert found(write, text, Old) == found(write, "children [{}, <>]", Tree) == []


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


def test_a_folder_and_a_suffix_that_misleads(run):
    assert run("check", ".").errors == [".: is a folder; name the files in it"]
    result = run("convert", "--type", "lamp.STenOptions", "-o", "x.json", "--to", "yaml")
    assert result.errors == [
        "x.json: would hold yaml, but its suffix makes readers expect json; "
        "rename it, or allow other-suffix"
    ]


@pytest.mark.parametrize("rest", ["2>&-", "2>/dev/full", "-o /dev/stdout 2>/dev/null"])
def test_a_warning_never_lands_in_the_output(rest):
    line = f'"$0" -m optproto convert --type tensorflow.JobDef --env-prefix J_ {rest}'
    done = subprocess.run(
        ["sh", "-c", f"J_NAME=a J_ZEBRA=1 {line}", sys.executable],
        stdout=subprocess.PIPE,
        text=True,
    )
    assert done.stdout == "# optproto: whole value\n'@type': tensorflow.JobDef\nname: a\n"


def test_many_different_warnings_are_not_all_remembered():
    code = """
import gc, warnings, optproto
warnings.showwarning = lambda *_: None
for number in range(2000):
    optproto.loads("\\n" * number + "size: null", "yaml", type=__import__("awkward").Leaf)
    if number in (400, 1999):
        gc.collect()
        print(len(gc.get_objects()))
"""
    schemas = Leaf.__optproto_rules__.__code__.co_filename.rpartition("awkward")[0]
    early, late = map(
        int, subprocess.check_output([sys.executable, "-c", code], cwd=schemas).split()
    )
    assert late - early < 300


def test_no_control_character_reaches_the_terminal(write):
    files = [write("a\x1b.txtpb", "name: a\x1b"), write("b.yaml", 'children: "\\e[2J,\\L"')]
    with mock.patch.dict(os.environ, {"J_\x1b[2J": "1", "J_TAGS": "\x1b[2J,\u2028"}):
        found = [*optproto.check(type=Leaf, env_prefix="J_")]
    found += [each for file in files for each in optproto.check(file, type=Tree)]
    assert len(found) == 4
    assert all(str(each).isprintable() and "\\x1b" in str(each) for each in found)


@pytest.mark.parametrize("entry", ["{GPU:0}", "{k}"])
def test_a_key_with_no_colon_in_braces_is_refused(entry):
    with pytest.raises(OptionsError, match="has no value; put a colon and a space"):
        optproto.loads(f"limits: {entry}", "yaml", type=known_opt.Known)
