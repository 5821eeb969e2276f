"""`edit` and its command: bases, functions, refusals, and how files are written."""

import os
import tracemalloc
from pathlib import Path

import awkward
import pytest
from awkward import known_opt, secret_opt

import optproto
from optproto import OptionsError
from optproto.tensil import Architecture

Tree, Leaf = awkward.Tree, awkward.Leaf


def content(name):
    return Path(name).read_bytes().decode()


def refusal(name, change, **keywords):
    before = Path(name).read_bytes()
    with pytest.raises(OptionsError) as caught:
        optproto.edit(name, change, **keywords)
    assert Path(name).read_bytes() == before
    return str(caught.value)


def test_it_gives_the_diff_and_a_dry_run_writes_nothing(write):
    write("a.yaml", "# c\nsize: 1\non: true")
    diff = (
        "--- a.yaml\n+++ a.yaml\n@@ -1,3 +1,3 @@\n # c\n-size: 1\n+size: 2\n on: true\n"
        "\\ No newline at end of file\n"
    )
    assert optproto.edit("a.yaml", {"size": 2}, type=Leaf, dry_run=True) == diff
    assert content("a.yaml") == "# c\nsize: 1\non: true"
    assert optproto.edit(Path("a.yaml"), lambda leaf: leaf.with_size(2), type=Leaf) == diff
    assert content("a.yaml") == "# c\nsize: 2\non: true"


def test_a_file_that_already_says_it_is_not_written(write):
    before = os.stat(write("a.yaml", "size: 0x10\n"))
    assert optproto.edit("a.yaml", {"size": 16}, type=Leaf) == ""
    assert optproto.edit("a.yaml", lambda leaf: leaf, type=Leaf) == ""
    assert os.stat("a.yaml").st_ino == before.st_ino


def test_a_function_writes_a_default_over_a_value_and_removes_what_it_unsets(write):
    write("a.yaml", "name: a # 1\nrow:\n  leaves:\n  - on: false # 2\nleft: {} # 3\n")
    optproto.edit("a.yaml", lambda _: Tree(row=awkward.Row(leaves=[Leaf()])), type=Tree)
    assert content("a.yaml") == "row:\n  leaves:\n  - on: true # 2\n"


def test_a_function_that_changes_one_item_and_removes_another(write):
    write("a.yaml", "children:\n- name: a # 1\n- name: b # 2\n  weight: 1 # 3\n")
    optproto.edit("a.yaml", lambda t: t.with_children([t.children[1].with_weight(2)]), type=Tree)
    assert content("a.yaml") == "children:\n- name: b # 2\n  weight: 2 # 3\n"


def test_an_item_that_moves_takes_its_comments(write):
    one, two = "\n# one\nchildren { name: 'a' } # 1\n", "\n# two\nchildren { name: 'b' } # 2\n"
    write("a.pbtxt", f"# Licence\n{one}{two}")
    optproto.edit("a.pbtxt", lambda tree: tree.with_children(tree.children[::-1]), type=Tree)
    assert content("a.pbtxt") == f"# Licence\n{two}{one}"


@pytest.mark.parametrize("change", [lambda leaf: None, lambda leaf: Tree(), "size=1"])
def test_a_change_of_the_wrong_type(write, change):
    with pytest.raises(TypeError, match=r"^change: "):
        optproto.edit(write("a.yaml", ""), change, type=Leaf)


@pytest.mark.parametrize(
    ("name", "before", "change", "after"),
    [
        ("a.yaml", "size: 1 # c\n", {"size": None}, "size: 7 # c\n"),
        ("a.yaml", "", {"on": None}, '"on": null\n'),
        ("a.json", '{"tags": ["c"]}', {"tags": None}, '{"tags": null}'),
        ("a.toml", "size = 1\n", {"size": None}, "size = 7\n"),
        ("a.pbtxt", "size: 1\n", {"size": None}, "size: 7\n"),
        ("a.yaml", "", {"size": 2}, "size: 2\n"),
        ("a.yaml", "", {"tags[0]": "x"}, "tags:\n  - x\n  - b\n"),
        ("a.yaml", "tags+: c\n", {"tags+": "d"}, "tags+:\n  - c\n  - d\n"),
        ("a.yaml", "tags+: c # x\n", {"tags[2]": "d"}, "tags+: d # x\n"),
        ("a.yaml", "tags+: [c] # x\n", {"tags+": "d"}, "tags+: [c, d] # x\n"),
        ("a.yaml", "tags+: [c, d]\n", {"tags[2]": None}, "tags+: [d]\n"),
        ("a.yaml", "tags+: [c]\n", {"tags[2]": None}, "tags+: []\n"),
        ("a.toml", '"tags+" = ["c"]\n', {"tags+": "d"}, '"tags+" = ["c", "d"]\n'),
        ("a.yaml", "tags+: [c]\n", {"tags[0]": None}, "tags: [b, c]\n"),
        ("a.yaml", "tags+: [c]\n", {"tags": [*"abc"]}, "tags+: [c]\n"),
    ],
)
def test_over_a_base(write, name, before, change, after):
    base = write("base.yaml", "size: 2\non: true\ntags: [a, b]\n")
    wanted = optproto.load(base, write(name, before), type=Leaf).updated(change)
    optproto.edit(name, change, type=Leaf, base=[base])
    assert (content(name), optproto.load(base, name, type=Leaf)) == (after, wanted)


@pytest.mark.parametrize(
    ("name", "after"), [("a.toml", "children = []\n"), ("a.pbtxt", "children: []\n")]
)
def test_without_null_a_bases_list_is_emptied_and_its_message_is_refused(write, name, after):
    base = write("base.yaml", "left: {}\nchildren: [{}]\n")
    assert refusal(write(name, ""), {"left": None}, type=Tree, base=base).startswith(
        f"{name}: left: a base sets it, and "
    )
    optproto.edit(name, {"children": None}, type=Tree, base=base)
    assert content(name) == after


def test_an_empty_mapping_replaces_a_bases_number_in_plain_data(write):
    base, cls = write("base.yaml", "extra: {a: 1}\n"), known_opt.Known
    optproto.edit(
        write("a.yaml", ""), lambda known: known.with_extra({"a": {}}), type=cls, base=base
    )
    assert content("a.yaml") == "extra:\n  a: {}\n"


def test_a_key_that_the_file_sets_with_a_wildcard(write):
    base = write("base.yaml", "leaves: {a: {}, b: {}}\n")
    write("a.yaml", "leaves.*.size: 1\n")
    optproto.edit("a.yaml", {"leaves.a.size": 2}, type=awkward.Index, base=base)
    assert content("a.yaml") == "leaves:\n  a:\n    size: 2\n  b:\n    size: 1\n"


def test_removing_by_value_keeps_the_other_items_text(write):
    write("a.yaml", "tags:\n- a # 1\n- 'b' # 2\n- a # 3\n")
    optproto.edit("a.yaml", {"tags-": "a"}, type=Leaf)
    assert content("a.yaml") == "tags:\n- 'b' # 2\n"


def test_allow_drops_a_finding_and_lets_a_read_only_file_be_replaced(write, run):
    os.chmod(write("a.yaml", "name: None\n"), 0o444)
    assert "read-only" in refusal("a.yaml", {"weight": 1}, type=Tree, allow=["none-text"])
    optproto.edit("a.yaml", {"weight": 1}, type=Tree, allow=["none-text", "file-access"])
    allow = ("--allow", "none-text", "--allow", "file-access")
    done = run("edit", "a.yaml", "--set", "weight=2", "--type", "awkward.Tree", *allow)
    assert (done.status, done.errors, content("a.yaml")) == (0, [], "name: None\nweight: 2.0\n")


def test_a_zero_wrapper_replaces_the_bases(write):
    base, cls = write("base.yaml", "count: 5\n"), known_opt.Known
    optproto.edit(write("a.pbtxt", ""), lambda known: known.with_count(0), type=cls, base=base)
    assert content("a.pbtxt") == "count {}\n"


def test_resetting_a_oneofs_member_does_not_bring_back_the_bases(write):
    base = write("base.yaml", "index: {}\n")
    optproto.edit(write("a.yaml", "weight: 1\n"), {"weight": None}, type=Tree, base=base)
    assert content("a.yaml") == "index: null\n"


def test_a_layer_must_reset_the_member_that_it_pushes_out(write):
    write("a.yaml", "left:\n  weight: 1\n")
    assert refusal("a.yaml", {"left.index": {}}, type=Tree) == (
        "a.yaml:1: left.index: would push out weight, since only one of them can be set; "
        "if that is meant, set left.weight to null too"
    )
    optproto.edit("a.yaml", {"left.index": {}, "left.weight": None}, type=Tree)
    assert content("a.yaml") == "left:\n  index: {}\n"


@pytest.mark.parametrize(
    ("name", "text", "change", "message"),
    [
        (
            "a.toml",
            "left = {left.name = 'a'}",
            {"left.name": "b"},
            "left: is in braces with dotted keys",
        ),
        ("a.yaml", "name: a", {"nmae": "b"}, "nmae: unknown field; did you mean name?"),
        ("a.yaml", "name: a", {"children[name=x].name": "b"}, "children: "),
        ("a.yaml", "name: [", {"name": "b"}, "not valid YAML"),
    ],
)
def test_a_refusal_names_the_file_the_path_and_the_reason(write, name, text, change, message):
    said = refusal(write(name, text), change, type=Tree)
    assert said.startswith(f"{name}:")
    assert message in said


def test_a_refusal_shows_no_secret(write):
    write("base.yaml", "headers: {sk-123: sk-456}\n")
    said = refusal(
        write("a.toml", ""), {"headers.sk-123": None}, type=secret_opt.Vault, base="base.yaml"
    )
    assert said.startswith("a.toml: headers.<secret>: a base sets it")
    said = refusal(write("a.yaml", ""), {"headers": "sk-789"}, type=secret_opt.Vault)
    assert "sk-789" not in said


def test_an_edit_can_fix_a_value_but_the_result_must_be_valid(write):
    write("a.yaml", "size: 1000 # c\n")
    assert refusal("a.yaml", {"on": False}, type=Leaf) == (
        "a.yaml:1: size: 1000 is above the maximum, 100"
    )
    assert refusal("a.yaml", {"size": 13}, type=Leaf) == "a.yaml:1: size: is unlucky"
    optproto.edit("a.yaml", {"size": 7}, type=Leaf)
    assert content("a.yaml") == "size: 7 # c\n"
    optproto.edit("a.yaml", {"size": 13}, type=Leaf, validate=False)
    optproto.edit("a.yaml", lambda leaf: leaf.with_size(leaf.size + 1), type=Leaf)
    assert content("a.yaml") == "size: 14 # c\n"


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("size: big # c\n", {"size": 1}, "size: 1 # c\n"),
        ("speed: WARP\n", {"speed": None}, "{}\n"),
        ("size: 1\nsize: 2\n", {"size": 2}, "size: 2\n"),
        ("tags:\n- ${A}\n", {"tags[0]": "a"}, "tags:\n- a\n"),
        ("tags:\n- None\n", {"tags": ["None"]}, 'tags:\n- "None"\n'),
    ],
)
def test_an_error_in_the_file_stops_any_edit_but_one_that_replaces_it(write, before, change, after):
    assert refusal(write("a.yaml", before), {"on": False}, type=Leaf).startswith("a.yaml:")
    assert refusal("a.yaml", lambda _: Leaf(), type=Leaf).startswith("a.yaml:")
    optproto.edit("a.yaml", change, type=Leaf)
    assert content("a.yaml") == after


def test_a_diff_of_a_long_file_shows_only_the_lines_that_change(write):
    write("a.yaml", "leaves:\n" + "- size: 1\n  tags: [a]\n- size: 2\n  tags: [a]\n" * 150)
    for change in (
        {"leaves[3].size": 1, "leaves[-2].size": 2},
        {"leaves[3]": None, "leaves[-2].tags": None},
    ):
        diff = optproto.edit("a.yaml", change, type=awkward.Row, dry_run=True)
        assert diff.count("\n-") + diff.count("\n+") <= 5


ROW = {"type": awkward.Row, "ignore_unknown": True}


def test_unknown_fields_stay(write):
    text = "x: &d {size: 1, newer: 2}\nleaves:\n- {speed: WARP, newer: 3}\n- *d\n"
    assert "unknown field" in refusal(write("a.yaml", text), {}, type=awkward.Row)
    optproto.edit("a.yaml", lambda row: row.with_leaves(row.leaves[::-1]), **ROW)
    optproto.edit("a.yaml", {"leaves[1].speed": "FAST"}, **ROW)
    assert content("a.yaml").endswith("leaves:\n- *d\n- {speed: SPEED_FAST, newer: 3}\n")
    optproto.edit("a.yaml", {"leaves[0].size": 2}, **ROW)
    assert content("a.yaml").startswith(
        "x: &d {size: 1, newer: 2}\nleaves:\n- {size: 2, newer: 2}\n"
    )


def test_an_unknown_alias_of_a_value_that_changes_keeps_its_value(write):
    write("a.yaml", "left: &t {name: a}\nbackup: *t\n")
    optproto.edit("a.yaml", {"left.name": "b"}, type=Tree, ignore_unknown=True)
    assert content("a.yaml") == "left: &t {name: b}\nbackup: {name: a}\n"


@pytest.mark.parametrize("unknown", ["newer: 1", "speed: WARP"])
@pytest.mark.parametrize("sizes", [(20, 10), (2, 3), (3,)])
def test_a_function_that_leaves_unclear_which_item_is_which(write, unknown, sizes):
    write("a.yaml", f"leaves:\n- {{size: 1, {unknown}}}\n- {{size: 2}}\n")
    wanted = awkward.Row(leaves=[Leaf(size=size) for size in sizes])
    assert refusal("a.yaml", lambda _: wanted, **ROW) == (
        "a.yaml:2: leaves[0]: has unknown fields, and it is unclear which item it has become; "
        "change it by its index"
    )


def test_of_items_that_differ_only_in_unknown_fields_a_function_cannot_remove_one(write):
    write("a.yaml", "leaves:\n- {newer: 1}\n- {newer: 2}\n")
    assert "unclear" in refusal("a.yaml", lambda row: row.with_leaves(row.leaves[1:]), **ROW)
    optproto.edit("a.yaml", {"leaves[0]": None}, **ROW)
    assert content("a.yaml") == "leaves:\n- {newer: 2}\n"


def test_an_unknown_field_in_a_list_that_is_written_whole(write):
    assert refusal(write("a.yaml", "leaves+: {newer: 1}\n"), {"leaves+": {}}, **ROW).endswith(
        "leaves[0].newer: is unknown, and would be lost or changed; edit it by hand"
    )


def test_ignore_unknown_hides_no_mistake_in_the_change_and_no_loss(write):
    said = refusal(write("a.yaml", "newer: 1\n"), {"sise": 1}, type=Leaf, ignore_unknown=True)
    assert said == "a.yaml: sise: unknown field; did you mean size?"
    tarch = optproto.dumps(Architecture.board("pynqz1"), "tarch").replace("{", '{"newer": 1,')
    said = refusal(write("a.tarch", tarch), {"array_size": 16}, ignore_unknown=True)
    assert "newer: unknown field" in said


def test_the_check_holds_over_a_base_that_the_file_fixes(write):
    base = write("base.yaml", "row: {leaves: [{size: 1000}]}\n")
    write("a.yaml", "row: {leaves: []}\nleft: &d {name: a}\nchildren: [*d]\n")
    optproto.edit("a.yaml", {"left.name": "b"}, type=Tree, base=base)
    assert content("a.yaml").endswith("left: &d {name: b}\nchildren: [{name: a}]\n")


def test_plain_data_that_toml_cannot_hold(write):
    said = refusal(write("a.toml", ""), {"extra": {"a": None}}, type=known_opt.Known)
    assert said == "a.toml: extra.a: is null, which TOML cannot write"
    said = refusal(write("a.toml", "[[items]]\n"), {"items[0]": 1}, type=known_opt.Known)
    assert said == "a.toml:1: items: is written as [[tables]], so it can hold only mappings"


@pytest.mark.parametrize("suffix", ["pb", "binpb", "hex", "tarch"])
def test_other_formats_are_rewritten(write, suffix):
    board, name = Architecture.board("pynqz1"), f"a.{suffix}"
    optproto.save(board, name)
    assert optproto.edit(name, {"array_size": board.array_size}, type=Architecture) == ""
    diff = optproto.edit(name, {"array_size": 16}, type=Architecture)
    assert optproto.load(name, type=Architecture) == board.with_array_size(16)
    assert ("\n+array_size: 16\n" in diff) == (suffix != "tarch")


def test_hex_loses_its_comments_only_if_that_is_allowed(write):
    said = refusal(write("a.hex", "0a 01 61 # name\n"), {"name": "b"}, type=Tree)
    assert said.startswith("a.hex: has comments, which would be lost")
    optproto.edit("a.hex", {"name": "b"}, type=Tree, allow=["comments-lost"])
    assert optproto.load("a.hex", type=Tree).name == "b"


def test_a_file_that_changed_meanwhile_is_not_overwritten(write):
    def change(leaf):
        write("a.yaml", "size: 3\n")
        return leaf.with_size(2)

    with pytest.raises(OptionsError, match=r"a\.yaml: changed while it was being edited"):
        optproto.edit(write("a.yaml", "size: 1\n"), change, type=Leaf)
    assert (content("a.yaml"), os.listdir()) == ("size: 3\n", ["a.yaml"])


def test_a_link_stays_a_link_and_the_mode_stays(write):
    os.chmod(write("real.yaml", "size: 1\n"), 0o640)
    os.symlink("real.yaml", "link.yaml")
    optproto.edit("link.yaml", {"size": 2}, type=Leaf)
    assert (os.readlink("link.yaml"), content("real.yaml")) == ("real.yaml", "size: 2\n")
    assert os.stat("real.yaml").st_mode & 0o777 == 0o640


@pytest.mark.parametrize("line", ["a b", "a\nb", "\x85é: "])
def test_a_large_text_takes_memory_in_proportion(write, line):
    text = line * (2**18 // len(line))
    tracemalloc.start()
    try:
        optproto.edit(write("a.yaml", "name: a\n"), {"name": text}, type=Tree)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert optproto.load("a.yaml", type=Tree).name == text
    assert peak < 40 * os.path.getsize("a.yaml")


TYPE = ("--type", "awkward.Leaf")


def test_the_command_edits_each_file(write, run):
    files = write("a.yaml", "size: 1\n"), write("b.pbtxt", "size: 1\n")
    dry = run("edit", *files, "--set", "size=2", "--dry-run", *TYPE)
    assert (dry.status, dry.out.count("-size: 1\n+size: 2\n"), content("a.yaml")) == (
        0,
        2,
        "size: 1\n",
    )
    done = run("edit", *files, "./a.yaml", "--set", "size=2", *TYPE)
    assert (done.status, done.out, done.errors) == (0, "", [])
    assert [*map(content, files)] == ["size: 2\n"] * 2


def test_the_command_writes_none_unless_it_can_write_all(write, run):
    write("a.yaml", "tags: [a, b]\n")
    result = run("edit", "a.yaml", write("b.yaml", ""), "c.yaml", "--set", "tags[1]=x", *TYPE)
    assert (result.status, content("a.yaml")) == (1, "tags: [a, b]\n")
    assert result.errors == [
        "b.yaml: tags: index 1 is past the end: the list has 1 item",
        "c.yaml: cannot be read: no such file or directory",
    ]


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_failure_to_write_the_second_file_leaves_the_first(write, run, monkeypatch, step):
    real, calls = getattr(os, step), []

    def fails_once(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")
        real(*arguments)

    monkeypatch.setattr(os, step, fails_once)
    files = write("a.yaml", "size: 1\n"), write("b.yaml", "size: 1\n")
    result = run("edit", *files, "--set", "size=2", *TYPE)
    assert result.errors == ["b.yaml: cannot be written: no space left on device"]
    assert [content(name) for name in os.listdir()] == ["size: 1\n"] * 2


def test_the_command_takes_types_and_bases_from_the_project_file(write, run):
    entry = '[[files]]\nmatch = "prod*.yaml"\ntype = "awkward.Leaf"\nbase = ["base.yaml"]\n'
    write("optproto.toml", entry)
    write("base.yaml", "size: 2\n")
    write("prod.yaml", "size: 1\n")
    assert run("edit", ".", "--set", "size=null").status == 0
    assert (content("prod.yaml"), content("base.yaml")) == ("size: 7\n", "size: 2\n")


def test_the_commands_flags(write, run):
    write("a.cfg", "newer: 1\n")
    flags = ("--from", "text", "--ignore-unknown", "--no-validate", *TYPE)
    assert run("edit", "a.cfg", "--set", "size=13", *flags).status == 0
    assert content("a.cfg") == "newer: 1\nsize: 13\n"
    assert (
        run("edit", "a.cfg", *flags).status == run("edit", "-", "--set", "on=1", *flags).status == 2
    )
