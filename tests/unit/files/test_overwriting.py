"""Saving over a file that a person typed, and saving what `load` would misread."""

from pathlib import Path

import awkward
import pytest

import optproto
from optproto import OptionsError

TREE = awkward.Tree(name="new")


def refused_codes(options, name, **keywords):
    """The file must be left as it was."""
    before = Path(name).read_bytes()
    with pytest.raises(OptionsError) as caught:
        optproto.save(options, name, **keywords)
    assert Path(name).read_bytes() == before
    return [each.code for each in caught.value.problems]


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
def test_save_refuses_to_lose_comments(write, name, text):
    assert refused_codes(TREE, write(name, text)) == ["comments-lost"]
    optproto.save(TREE, name, allow=["comments-lost"])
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


def test_save_refuses_to_replace_text_with_bytes(write):
    assert refused_codes(TREE, write("METADATA.pb", 'name: "old"\n')) == ["text-replaced"]
    optproto.save(TREE, "METADATA.pb", allow=["text-replaced"])
    assert Path("METADATA.pb").read_bytes() == TREE.to_bytes()


def test_text_over_text_is_quiet_whatever_the_suffix_but_over_bytes_it_is_not(write):
    optproto.save(TREE, write("METADATA.pb", 'name: "old"\n'), format="text")
    assert optproto.load("METADATA.pb", format="text") == TREE
    name = write("bytes.pb", TREE.to_bytes())
    assert refused_codes(TREE, name, format="text") == ["other-suffix"]


def test_save_refuses_what_load_would_misread(write):
    assert refused_codes(TREE, write("a.pb", b""), format="binpb") == ["other-suffix"]


@pytest.mark.parametrize("name", ["a.yaml", "a.json", "a.txtpb", "a.binpb"])
def test_save_refuses_a_value_out_of_bounds(write, name):
    too_large = awkward.Leaf.from_bytes(b"\x08\x65")
    with pytest.raises(OptionsError, match="size: load would refuse it: 101 is above the maximum"):
        optproto.save(too_large, name)
    assert not Path(name).exists()


def test_convert_refuses_too(write, run):
    write("a.yaml", text := '"@type": awkward.Tree\nname: old  # why\n')
    result = run("convert", "a.yaml", "--set", "name=new", "-o", "a.yaml")
    assert (result.status, Path("a.yaml").read_text()) == (1, text)
    assert result.errors == [
        "a.yaml: has comments, which would be lost; change it with edit, or allow comments-lost"
    ]
