"""`optproto migrate`: old names, fields that moved, and defaults that changed."""

from pathlib import Path

import pytest
import yaml
from awkward.evolved_opt import Train
from support.versions import top_class

import optproto

TRAIN = ("--import", "awkward.evolved_opt", "--type", "awkward.evolved.Train")
# A file before and after.
WORDS = {
    "names.yaml": (
        "# top\nbatch: 5  # batch\n'saver': {keep: 1}\noptimizer: heavy_ball\ntitle: x  # t\n"
        "fallbacks: [ADAM, OPTIMIZER_HEAVY_BALL, 'HEAVY_BALL']\n",
        "# top\nbatch_size: 5  # batch\n'checkpoint': {keep: 1}\noptimizer: momentum\n"
        "name: x  # t\nfallbacks: [ADAM, OPTIMIZER_MOMENTUM, 'MOMENTUM']\n",
    ),
    "saved-on-windows.yaml": (
        "\ufeffname: é\r\nkeep_last: 3  # the default\r\nbs: 1\r\n",
        "\ufeffname: é\r\nbatch_size: 1\r\ncheckpoint:\r\n  keep: 3  # the default\r\n",
    ),
    "block.yaml": (
        "name: x\ntuning:  # tuned\n  # low\n  lr: 0.5  # why\n  steps: 2  # few\n",
        "name: x\ncheckpoint:\n  tuning:  # tuned\n    # low\n    # why\n    lr: 0.5\n"
        "    steps: 2  # few\n",
    ),
    "both.yaml": ("title: x\nname: x\n", "name: x\n"),
    "inside.yaml": (
        'stages:\n  - saver.keep: 4\n    saver.folders: [a]\nplugin:\n  "@type": '
        "awkward.evolved.Train\n  bs: 3\n",
        'stages:\n  - checkpoint.keep: 4\n    checkpoint.folders: [a]\nplugin:\n  "@type": '
        "awkward.evolved.Train\n  batch_size: 3\n",
    ),
    "alias.yaml": (
        "stages:\n  - &first {bs: 1}\n  - *first\n  - <<: *first\n",
        "stages:\n  - &first {batch_size: 1}\n  - *first\n  - <<: *first\n",
    ),
    "a.json": (
        '{"batch": 5, "keepLast": 2, "saver": {"folders": ["a"]}}',
        '{"batchSize": 5, "checkpoint": {"folders": ["a"], "keep": 2}}',
    ),
    "a.toml": (
        'keep_last = 3 # k\nbs = 1\n\n[saver]\nfolders = ["a"]\n\n["saver".tuning]\nlr = 0.5\n\n'
        '[[stages]]\nsaver.keep = 2\nsaver.folders = ["x"]\n',
        'batch_size = 1\n\n[checkpoint]\nfolders = ["a"]\nkeep = 3  # k\n\n["checkpoint".tuning]\n'
        'lr = 0.5\n\n[[stages]]\ncheckpoint.keep = 2\ncheckpoint.folders = ["x"]\n',
    ),
    "a.txtpb": (
        'dirs: "a"  # first\ndirs: "b"  # second\nsaver {\n  keep: 2\n}\n'
        "plugin { [type.googleapis.com/awkward.evolved.Train] { bs: 2 } }\n",
        'checkpoint {\n  keep: 2\n  folders: "a"  # first\n  folders: "b"  # second\n}\n'
        "plugin { [type.googleapis.com/awkward.evolved.Train] { batch_size: 2 } }\n",
    ),
}


def text_of(name):
    return Path(name).read_bytes().decode()


@pytest.mark.parametrize("name", WORDS)
def test_old_names_become_new_ones_and_replaced_fields_move(run, write, name):
    before, after = WORDS[name]
    done = run("migrate", write(name, before), *TRAIN)
    assert (done.status, done.out, done.errors) == (0, f"migrated {name}\n", [])
    assert text_of(name) == after
    assert optproto.check(name, type=Train) == []
    assert run("migrate", name, *TRAIN).out == ""


def test_a_key_that_reaches_into_a_base_still_does(run, write):
    base = "dirs: [z]\nstages: [{bs: 1}, {bs: 2}]\n"
    write("over.yaml", "dirs+: y\nstages[bs=2].title: b\nstages[0].keep_last: 4\n")
    assert run("migrate", "over.yaml", "--base", write("base.yaml", base), *TRAIN).status == 0
    assert text_of("over.yaml") == (
        "checkpoint.folders+: y\nstages[batch_size=2].name: b\nstages[0].checkpoint.keep: 4\n"
    )
    assert optproto.check("base.yaml", "over.yaml", type=Train) == []


def test_each_kind_of_step_is_followed(run, write):
    write("base.yaml", "fallbacks: [MOMENTUM]\nstages: [{checkpoint: {keep: 2}}]\n")
    write("a.yaml", "stages.*.bs: 3\nstages[saver.keep=2].title: b\nfallbacks-: heavy_ball\n")
    assert run("migrate", "a.yaml", "--base", "base.yaml", *TRAIN).status == 0
    assert text_of("a.yaml") == (
        "stages.*.batch_size: 3\nstages[checkpoint.keep=2].name: b\nfallbacks-: momentum\n"
    )


def test_a_new_name_that_yaml_would_misread_is_quoted(change, write):
    enum = "Mode a = 1; enum Mode: MODE_A = 0; "
    run = change(f"{enum} MODE_B = 1", f'{enum} MODE_OFF = 1 formerly: "MODE_B"')
    assert run("migrate", write("a.yaml", "a: B\n")).status == 0
    assert yaml.safe_load(text_of("a.yaml")) == {"a": "OFF"}


def test_an_old_name_that_it_cannot_place_is_reported(run, write):
    write("base.yaml", 'plugin: {"@type": awkward.evolved.Train}'), write("a.yaml", "plugin.bs: 1")
    done = run("migrate", "a.yaml", "--base", "base.yaml", *TRAIN)
    advice = "bs is its old name; write batch_size (edit it by hand)"
    assert (done.status, done.errors) == (1, [f"a.yaml:1: plugin.batch_size: {advice}"])


def test_a_file_of_bytes_is_rewritten(run, write):
    write("a.pb", Train(keep_last=7).to_bytes())
    assert "-keep_last: 7\n" in run("migrate", "a.pb", "--dry-run", *TRAIN).out
    assert run("migrate", "a.pb", "--allow=moved", *TRAIN).status == 0
    assert Train.from_bytes(Path("a.pb").read_bytes()) == Train().updated({"checkpoint.keep": 7})


def test_comments_that_would_be_lost_stop_it(run, write):
    done = run("migrate", write("a.hex", "28 07  # keep_last"), *TRAIN)
    assert done.errors[0].startswith("a.hex: has comments, which would be lost")


def test_what_is_allowed_or_ignored_stays_as_it_is(change, write):
    fields = (
        'string text = 2; string key = 3 debug_redact: true; optional int32 n = 4 default: "{}";'
    )
    moved = 'int32 a = 1 deprecated: true replaced_by: "part.a"; Part part = 5;'
    moved += "message Part: int32 a = 1"
    run = change(fields.format(1) + "int32 a = 1", fields.format(2) + moved)
    kept = "text: None\nkey: <secret>\nnewer: 1\n"
    assert run("migrate", write("a.yaml", f"{kept}a: 1\n")).status == 1
    assert run("migrate", "a.yaml", "--allow=none-text", "--ignore-unknown").errors == []
    assert text_of("a.yaml") == f'{kept}part:\n  a: 1\n"n": 1\n'


def test_a_dry_run_prints_the_diff_and_writes_nothing(run, write):
    done = run("migrate", write("a.yaml", "bs: 1\n"), "--dry-run", *TRAIN)
    assert done.out == "--- a.yaml\n+++ a.yaml\n@@ -1 +1 @@\n-bs: 1\n+batch_size: 1\n"
    assert text_of("a.yaml") == "bs: 1\n"


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("title: x\nname: y", "b.yaml:1: title: differs from name, which replaces it; keep one"),
        ("bs: [", "b.yaml:"),
        (None, "b.yaml: "),
    ],
)
def test_one_file_that_cannot_be_migrated_stops_all(run, write, content, error):
    if content:
        write("b.yaml", content)
    done = run("migrate", write("a.yaml", "bs: 1"), "b.yaml", *TRAIN)
    assert (done.status, done.errors[1:], text_of("a.yaml")) == (
        1,
        ["no file was changed"],
        "bs: 1",
    )
    assert done.errors[0].startswith(error)


@pytest.mark.parametrize("files", [[], ["-", "--from", "yaml"]])
def test_it_needs_files(run, files):
    assert run("migrate", *files, "--no-project", *TRAIN).status == 2


def schema(lr, keep, label="optional"):
    return (
        f'optional double lr = 1 default: "{lr}"; {label} Part part = 2; repeated Part parts = 3;'
        f'message Part: optional int32 keep = 1 default: "{keep}"; string name = 2'
    )


def test_an_old_default_goes_into_the_lowest_layer_that_has_its_message(change, write):
    run = change(schema(0.5, 3), schema(0.1, 9))
    write("base.yaml", "parts:\n  - name: a  # first\n  - keep: 9\n")
    write("a.yaml", "part:\n  name: x\n"), write("b.yaml", "lr: null\npart:\n  keep: 1\n")
    done = run("migrate", "--base", "base.yaml", "a.yaml", "b.yaml")
    assert (done.status, done.errors) == (0, [])
    assert [*map(text_of, ("base.yaml", "a.yaml", "b.yaml"))] == [
        "parts:\n  - name: a  # first\n    keep: 3\n  - keep: 9\nlr: 0.5\n",
        "part:\n  name: x\n  keep: 3\n",
        "lr: 0.5\npart:\n  keep: 1\n",
    ]


@pytest.mark.parametrize(("label", "added"), [("", "part:\n  keep: 3\n"), ("optional", "")])
def test_an_old_default_goes_into_a_message_that_is_always_there(change, write, label, added):
    run = change(schema(0.5, 3, label), schema(0.5, 9, label))
    write("a.yaml", "parts: []\n")
    for _ in "12":
        assert (run("migrate", "a.yaml").status, text_of("a.yaml")) == (0, f"parts: []\n{added}")


def test_a_message_that_loses_its_last_default_is_written_in(change, write):
    old = 'Part part = 1; message Part: optional int32 keep = 1 default: "3"'
    assert change(old, old.partition("default")[0])("migrate", write("a.yaml", "")).status == 0
    assert text_of("a.yaml") == "part:\n  keep: 3\n"


def test_it_adds_no_absent_message_for_a_default_of_proto2_and_does_the_rest(change, write):
    keep = "optional int32 keep = 1 [default = {0}];"
    text = f"{keep} optional Part part = 2; message Part: {keep}"
    run = change(text.format(3), text.format(9), "proto2")
    write("a.yaml", "")
    for _ in "12":
        done = run("migrate", "a.yaml")
        assert (done.status, text_of("a.yaml")) == (1, "keep: 3\n")
        assert done.errors == [
            "a.yaml: part.keep: was 3, and would be 9; "
            "to keep it, add part, which the file does not have"
        ]


@pytest.mark.parametrize("suffix", ["yaml", "json", "toml", "txtpb"])
def test_a_saved_file_keeps_its_mark_and_gets_no_new_default(change, suffix):
    old = 'int32 a = 1; optional int32 n = 2 default: "1"'
    new = 'int32 a = 1 deprecated: true replaced_by: "part.b"; optional int32 n = 2 default: "2";'
    new += 'Part part = 3; message Part: int32 b = 1; optional int32 extra = 2 default: "7"'
    optproto.save(top_class(f"message Top: {old}")(a=5), name := f"run.{suffix}")
    assert change(old, new)("migrate", name).out == f"migrated {name}\n"
    assert "extra" not in text_of(name)
    cls = top_class(f"message Top: {new}")
    assert optproto.load(name, type=cls).to_dict() == {"n": 1, "part": {"b": 5, "extra": 7}}
    with pytest.raises(optproto.OptionsError, match="is marked as a whole value"):
        optproto.load(name, name, type=cls)


def test_defaults_can_be_kept_after_the_names_were_migrated(change, write):
    old = 'optional int32 a = 1 default: "1"; optional int32 c = 2 default: "1"'
    run = change(old, old.replace("a = 1", 'b = 1 formerly: "a"').replace('"1"', '"2"'))
    assert run("migrate", write("a.yaml", "b: 7\n")).status == 0
    assert text_of("a.yaml") == "b: 7\nc: 1\n"


def test_the_old_default_fixes_a_field_that_is_now_required(change, write):
    run = change('optional string a = 1 default: "x"', "optional string a = 1 required: true")
    assert run("migrate", write("a.toml", "")).status == 0
    assert text_of("a.toml") == 'a = "x"\n'


def test_bytes_that_were_written_without_their_defaults_get_the_old_ones(change, write):
    run = change('optional int32 a = 1 default: "1"', 'optional int32 a = 1 default: "2"')
    assert run("migrate", write("a.pb", b"")).status == 0
    assert Path("a.pb").read_bytes() == b"\x08\x01"


@pytest.mark.parametrize(
    ("new", "status"),
    [
        ("int32 a = 2; int32 b = 1", 1),
        ('int32 a = 1 deprecated: true replaced_by: "c"; int32 b = 2; int32 c = 3', 0),
    ],
)
def test_a_value_that_bytes_hold_is_never_taken_for_a_default(change, write, new, status):
    run = change("int32 a = 1; int32 b = 2", new)
    write("a.pb", b"\x08\x05")
    for _ in "12":
        assert run("migrate", "a.pb").status == status
        assert Path("a.pb").read_bytes() == (b"\x08\x05" if status else b"\x18\x05")


@pytest.mark.parametrize(
    ("old", "new", "errors"),
    [
        (
            "optional int32 a = 1",
            'optional int32 a = 1 default: "2"',
            ["was unset, and would be 2; no file can ask for that any more"],
        ),
        (
            "repeated int32 a = 1",
            'repeated int32 a = 1 default: "2"',
            ["was [], and would be [2]; no file can ask for that any more"],
        ),
        (
            'optional int32 a = 1 default: "1"',
            'optional int32 a = 1 default: "2" min: 2',
            ["cannot keep its old value: 1 is below the minimum, 2", "no file was changed"],
        ),
    ],
)
def test_it_says_why_a_meaning_cannot_be_kept(change, write, old, new, errors):
    done = change(old, new)("migrate", write("a.yaml", "{}"))
    assert (done.status, text_of("a.yaml")) == (1, "{}")
    assert [each.removeprefix("a.yaml: a: ") for each in done.errors] == errors


def test_a_layer_that_two_stacks_share_is_not_changed_for_one_at_the_others_cost(
    change, run, write
):
    change(schema(1, 3), schema(1, 9))
    entry = (
        '[[files]]\nmatch = "{0}.yaml"\ntype = "acme.Top"\nbase = ["{0}-base.yaml", "mid.yaml"]\n'
    )
    write("optproto.toml", 'descriptors = ["new.binpb"]\n' + "".join(map(entry.format, "ab")))
    write("a-base.yaml", "{}"), write("b-base.yaml", "part: {keep: 5}")
    write("mid.yaml", "part: {name: x}"), write("a.yaml", "{}"), write("b.yaml", "{}")
    done = run("migrate", "--against", "old.binpb")
    assert done.errors == [
        "b.yaml: part.keep: would be changed by migrating this file and its bases; edit it by hand",
        "no file was changed",
    ]
    assert text_of("mid.yaml") == "part: {name: x}"


SECRET = 'optional string {} debug_redact: true default: "{}"; int32 {}'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "n: 1\npw: hunter2\n"),
        ("a.json", '{"n": 1, "pw": "hunter2"}'),
        ("a.toml", 'n = 1\npw = "hunter2"\n'),
        ("a.txtpb", 'n: 1\npw: "hunter2"\n'),
        ("a.yaml", "n: 1\n"),
    ],
)
@pytest.mark.parametrize("field", ["pw = 1", 'password = 1 formerly: "pw"', "password = 4"])
def test_the_diff_masks_a_secret_under_its_old_and_its_new_name(change, write, name, text, field):
    new = SECRET.format(field, "swordfish", 'm = 2 formerly: "n"')
    if field == "password = 4":
        new += '; optional string pw = 1 deprecated: true replaced_by: "password"'
    run = change(SECRET.format("pw = 1", "hunter2", "n = 2"), new)
    done = run("migrate", write(name, text), "--dry-run")
    assert (done.status, "<secret>" in done.out, "hunter2" in done.out) == (0, True, False)
    assert "hunter2" in run("migrate", name, "--dry-run", "--reveal").out


def test_what_is_left_to_do_shows_a_secret_only_if_asked(change, write):
    run = change("optional string a = 1", 'optional string a = 1 debug_redact: true default: "x"')
    write("a.yaml", "{}")
    assert "would be <secret>;" in run("migrate", "a.yaml").errors[0]
    assert 'would be "x";' in run("migrate", "a.yaml", "--reveal").errors[0]


def test_the_diff_of_bytes_masks_a_secret(change, write):
    run = change(*(SECRET.format("pw = 1", each, "n = 2") for each in ("hunter2", "swordfish")))
    assert "+pw: <secret>\n" in run("migrate", write("a.pb", b""), "--dry-run").out
