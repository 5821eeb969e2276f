"""Saving over a file that a person typed, and what `dumps` and YAML's errors keep secret."""

from pathlib import Path

import awkward
import pytest
from awkward import known_opt, secret_opt

import optproto
from optproto import OptionsError, OptionsWarning

TREE = awkward.Tree(name="new")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "# Licence\nname: old\n"),
        ("a.yaml", "name: | # why\n  old\n"),
        ("a.yaml", "name: 'it''s' # why\r\n"),
        ("a.yaml", "name: [unclosed # why\n"),
        ("a.toml", 'name = "old" # why\n'),
        ("a.pbtxt", '# proto-message: awkward.Tree\nname: "a\\"b" # why\n'),
        ("a.hex", "0a 01 61 // name\n"),
    ],
)
def test_save_warns_when_comments_are_lost(write, name, text):
    with pytest.warns(OptionsWarning, match=f"{name}: has comments, .* with edit") as caught:
        optproto.save(TREE, write(name, text))
    assert [each.message.args[0].code for each in caught] == ["comments-lost"]
    assert optproto.load(name, type=awkward.Tree) == TREE


@pytest.mark.parametrize("suffix", ["yaml", "toml", "json", "pbtxt", "hex", "pb", "binpb"])
@pytest.mark.parametrize("text", ["a # b", '" # b', "' # b\\", "a\n# b\n", "printable " * 4])
def test_saving_over_our_own_file_is_quiet(write, suffix, text):
    optproto.save(awkward.Tree(name=text), f"a.{suffix}")
    optproto.save(TREE, f"a.{suffix}")
    assert optproto.load(f"a.{suffix}", type=awkward.Tree) == TREE


def test_a_hash_in_a_block_of_text_is_no_comment(write):
    optproto.save(TREE, write("a.yaml", "name: |\n  # text\n  a#b\n"))
    assert optproto.load("a.yaml") == TREE


def test_save_warns_when_text_becomes_bytes(write):
    with pytest.warns(OptionsWarning, match="METADATA.pb: is text, and is replaced with bytes"):
        optproto.save(TREE, write("METADATA.pb", 'name: "old"\n'))
    assert Path("METADATA.pb").read_bytes() == TREE.to_bytes()


def test_a_warning_that_is_an_error_keeps_the_file(write):
    with pytest.raises(OptionsWarning):
        optproto.save(TREE, write("METADATA.pb", 'name: "old"\n'))
    assert Path("METADATA.pb").read_text() == 'name: "old"\n'


def test_text_over_text_is_quiet_whatever_the_suffix_but_over_bytes_it_is_not(write):
    optproto.save(TREE, write("METADATA.pb", 'name: "old"\n'), format="text")
    assert optproto.load("METADATA.pb", format="text") == TREE
    with pytest.warns(OptionsWarning, match="its suffix makes readers expect pb"):
        optproto.save(TREE, write("bytes.pb", TREE.to_bytes()), format="text")


def test_convert_warns_too(write, run):
    write("a.yaml", '"@type": awkward.Tree\nname: old  # why\n')
    result = run("convert", "a.yaml", "--set", "name=new", "-o", "a.yaml")
    assert result.status == 0
    assert result.errors == [
        "a.yaml: warning: has comments, which are lost; to keep them, change it with edit"
    ]


@pytest.mark.parametrize(
    ("format", "standard"), [("json", False), ("json", True), ("yaml", True), ("toml", False)]
)
def test_dumps_can_hide_secrets(format, standard):
    tracker = secret_opt.Tracker(api_key="sk-123", project="ours")
    text = optproto.dumps(tracker, format, standard=standard, redact=True)
    assert ("sk-123" in text, "<secret>" in text, "ours" in text) == (False, True, True)
    assert "sk-123" in optproto.dumps(tracker, format, standard=standard)


@pytest.mark.parametrize("format", ["text", "pb", "binpb", "hex"])
def test_other_formats_refuse_to_hide_secrets(format):
    with pytest.raises(OptionsError, match=f"can hold <secret>, not {format}"):
        optproto.dumps(secret_opt.Tracker(), format, redact=True)


@pytest.mark.parametrize("text", ["{api_key:sk-123}", "api_key: !sk-123\n"])
def test_yaml_errors_quote_no_value_where_it_may_be_a_secret(text):
    for cls, is_quoted in ((secret_opt.Tracker, False), (awkward.Leaf, True)):
        with pytest.raises(OptionsError) as caught:
            optproto.loads(text, "yaml", type=cls)
        assert ("sk-123" in str(caught.value)) == is_quoted


@pytest.mark.parametrize("entry", ["{k: }", "{k: , j: 1s}", "{'k': }", "{k : }"])
def test_a_key_with_only_a_colon_in_braces_is_null(write, entry):
    base = write("base.yaml", "limits: {k: 5s}\n")
    known = optproto.load(base, write("a.yaml", f"limits: {entry}\n"), type=known_opt.Known)
    assert "k" not in known.limits


@pytest.mark.parametrize("entry", ["{GPU:0}", "{k}"])
def test_a_key_with_no_colon_in_braces_is_refused(entry):
    with pytest.raises(OptionsError, match="has no value; put a colon and a space"):
        optproto.loads(f"limits: {entry}", "yaml", type=known_opt.Known)
