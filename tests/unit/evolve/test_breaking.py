"""What `optproto breaking` says of each kind of change, to a schema and to its files."""

import itertools
import json
import re
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from support.manual import ROOT
from support.versions import write_schema

from optproto.v1 import annotations_pb2

MODE = "enum Mode: MODE_A = 0; MODE_B = 1"
PART = 'message Part: optional int32 n = 1 default: "1"'
DURATION = "google.protobuf.Duration"
# The old members, the new ones, and each finding: its code, and the line that is printed.
CHANGES = [
    ("int32 a = 1", "reserved 1", "lost-field Top.a: is gone"),
    (
        "int32 a = 4",
        "reserved 1 to 3; reserved 5 to 9",
        "lost-field Top.a: is gone\nnot-reserved Top.a: its number, 4, is not reserved",
    ),
    ("; message Gone:", "", "lost-type Gone: is gone"),
    (f"; {MODE}", "; enum Mode: MODE_A = 0; reserved 1", "lost-value Mode.MODE_B: is gone"),
    (
        f"; {MODE}",
        "; enum Mode: MODE_A = 0",
        "lost-value Mode.MODE_B: is gone\nnot-reserved Mode.MODE_B: its number, 1, is not reserved",
    ),
    (
        f"; {MODE}",
        f"; {MODE}; MODE_C = 2",
        "new-value Mode.MODE_C: warning: is new, and old readers refuse its name",
    ),
    (
        "reserved 2 to 9",
        "reserved 2 to 8",
        "not-reserved Top: the number 9 is no longer reserved",
    ),
    (
        f"; {MODE}; reserved 2 to 9",
        f"; {MODE}; reserved 2 to 4; reserved 5 to 8",
        "not-reserved Mode: the number 9 is no longer reserved",
    ),
    (f"; {MODE}; reserved X", f"; {MODE}", "lost-name Mode.X: is no longer a reserved name"),
    (
        "int32 a = 1",
        "int32 b = 1",
        'lost-name Top.a: is renamed to b; to go on reading old files, add formerly: "a"',
    ),
    (
        "int32 a_b = 1",
        'int32 c = 1 formerly: "a_b"',
        "renamed Top.a_b: warning: is renamed to c, which old readers do not know; "
        "and plain JSON readers in other languages no longer know a_b",
    ),
    (
        'int32 a = 1 aliases: "x" formerly: "y"',
        "int32 a = 1",
        "lost-name Top.a: is no longer read as x or y",
    ),
    (
        "int32 a_b = 1",
        "int32 a_b = 1 json_name: A_b",
        "lost-name Top.a_b: the JSON name changed from aB to A_b",
    ),
    (
        "int32 a_b = 1",
        'int32 a_b = 1; int32 c = 2 aliases: "AB"',
        "lost-name Top.a_b: is no longer read as ab",
    ),
    (
        f'; {MODE} aliases: "true"',
        f"; {MODE}",
        "lost-name Mode.MODE_B: is no longer read as true",
    ),
    (
        f"; {MODE}",
        '; enum Mode: MODE_A = 0; MODE_C = 1 formerly: "MODE_B"',
        "renamed Mode.MODE_B: warning: is renamed to MODE_C, which old readers do not know; "
        "and plain JSON readers in other languages no longer know MODE_B",
    ),
    ("reserved a", "", "lost-name Top.a: is no longer a reserved name"),
    ("reserved 1", "bool a = 1", "changed-number Top.a: has the number 1, which was reserved"),
    ("bool a = 1", "bool a = 2", "changed-number Top.a: the number changed from 1 to 2"),
    (f"; {MODE}", f"; {MODE}0", "changed-number Mode.MODE_B: the number changed from 1 to 10"),
    ("int32 a = 1", "sint32 a = 1", "changed-type Top.a: the type changed from int32 to sint32"),
    ("int32 a = 1", "int64 a = 1", "changed-type Top.a: the type changed from int32 to int64"),
    (
        "map<int32, bool> a = 1",
        "map<string, bool> a = 1",
        "changed-type Top.a: the type changed from map<int32, bool> to map<string, bool>",
    ),
    (
        "optional bool a = 1",
        "oneof o bool a = 1; oneof o bool b = 2",
        "changed-oneof Top.a: the oneof changed from none to o",
    ),
    (
        'optional double lr = 1 default: "0.001"',
        'optional double lr = 1 default: "0.01"',
        "changed-default Top.lr: the default changed from 0.001 to 0.01",
    ),
    (
        "int32 a = 1",
        "optional int32 a = 1",
        "changed-default Top.a: the default changed from 0 to unset",
    ),
    (
        "int32 a = 1",
        "oneof choice int32 a = 1",
        "changed-default Top.a: the default changed from 0 to unset",
    ),
    (
        f"Part a = 1; {PART}",
        f"optional Part a = 1; {PART}",
        "changed-presence Top.a: when left out it was present with its defaults, and is now None",
    ),
    (
        "Part a = 1; message Part:",
        f"Part a = 1; {PART}",
        "changed-presence Top.a: when left out it was absent, "
        "and is now present with its defaults\n"
        "new-default Part.n: warning: is new, so every old file gets its default, 1",
    ),
    (
        f"; {PART}",
        f"Part a = 1; {PART}",
        'new-default Top.a: warning: is new, so every old file gets its default, {"n": 1}',
    ),
    (
        'repeated int32 a = 1 default: "1"',
        'repeated int32 a = 1 default_items: ["1", "2"]',
        "changed-default Top.a: the default changed from [1] to [1, 2]",
    ),
    (
        'optional string a = 1 default: "x" debug_redact: true',
        'optional string a = 1 default: "y" debug_redact: true',
        "changed-default Top.a: the default changed from <secret> to <secret>",
    ),
    (
        "int32 a = 1 max: 512",
        'int32 a = 1 range: "(, 257)"',
        "tighter-bound Top.a: the maximum changed from 512 to 256",
    ),
    (
        'double a = 1 range: "[0, 1]"',
        'double a = 1 range: "(0, 2]"',
        "tighter-bound Top.a: the range changed from [0, 1] to (0, 2]",
    ),
    (
        f"{DURATION} a = 1",
        f'{DURATION} a = 1 range: "(, 5m]"',
        "tighter-bound Top.a: the range changed from none to (, 5m]",
    ),
    (
        "google.protobuf.Int32Value a = 1 min: 1",
        "google.protobuf.Int32Value a = 1 min: 0",
        "looser-rule Top.a: warning: the minimum changed from 1 to 0, "
        "which old readers do not know",
    ),
    ("string a = 1", "string a = 1 required: true", "new-required Top.a: is now required"),
    ("", "string a = 1 required: true", "new-required Top.a: is new, and required"),
    (
        "",
        "int32 a = 1 min: 1",
        "new-required Top.a: is new, and unset it is 0, which is out of its bounds",
    ),
    (
        "string a = 1 required: true",
        "string a = 1",
        "looser-rule Top.a: warning: is no longer required, but old readers need it",
    ),
    (
        "",
        'optional bool a = 1 default: "true"',
        "new-default Top.a: warning: is new, so every old file gets its default, true",
    ),
    ("bool a = 1 debug_redact: true", "bool a = 1", "lost-secret Top.a: is no longer a secret"),
    (
        "bool a = 1",
        "bool a = 1 debug_redact: true",
        "new-secret Top.a: warning: is now a secret, and prints as <secret>",
    ),
    ("bool a = 1", "bool a = 1 deprecated: true", "deprecated Top.a: warning: is now deprecated"),
    (
        'optional int32 a = 1 default: "5" min: 1',
        'optional int32 a = 1 deprecated: true replaced_by: "b"; '
        'optional int32 b = 2 default: "3" min: 2',
        "replaced Top.a: warning: is replaced by b, which old readers do not know\n"
        "changed-default Top.a: the default changed from 5 to 3\n"
        "tighter-bound Top.a: the minimum changed from 1 to 2",
    ),
    (
        'bool a = 1 deprecated: true replaced_by: "b"; bool b = 2',
        "bool a = 1 deprecated: true; bool b = 2",
        "changed-replacement Top.a: the replacement changed from b to none",
    ),
]


@pytest.mark.parametrize(("old", "new", "expected"), CHANGES, ids=lambda text: text[:25])
def test_each_kind_of_change(change, old, new, expected):
    run = change(old, new)
    codes, lines = zip(*(each.split(" ", 1) for each in expected.split("\n")), strict=True)
    done = run("breaking")
    assert done.out.splitlines() == [f"a.proto: {line}" for line in lines]
    assert done.status == any("warning: " not in line for line in lines)
    done = run("breaking", *(f"--allow={code}" for code in codes))
    assert (done.status, done.out) == (0, "")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int32 a = 1", 'int32 a = 1 aliases: "x"; string b = 2; optional int32 c = 3 min: 1'),
        ("int32 a = 1", 'optional int32 a = 1 default: "0"'),
        ('optional double a = 1 default: "1e-3"', 'optional double a = 1 default: "0.001"'),
        ('optional double a = 1 default: "nan"', 'optional double a = 1 default: ".nan"'),
        (
            f'{DURATION} a = 1 default: "60s" range: "[1s, 120s]"',
            f'{DURATION} a = 1 default: "1m" range: "[1s, 2m]"',
        ),
        ("int32 a = 1 min: 1", 'int32 a = 1 range: "(0, )"'),
        ("oneof o bool a = 1", "oneof o bool a = 1; oneof o bool b = 2"),
        ("optional bool a = 1", "oneof choice bool a = 1"),
        (f"optional Part a = 1; {PART}", f"oneof choice Part a = 1; {PART}"),
        ("reserved 1 to 5; reserved 6", "reserved 1; reserved 2 to 9"),
    ],
)
def test_what_breaks_nothing_is_passed_over(change, old, new):
    done = change(old, new)("breaking")
    assert (done.status, done.out, done.errors) == (0, "", [])


def test_proto2_has_defaults_and_required_fields_of_its_own(change):
    old = "optional int32 a = 1 [default = 1]; optional bool b = 2"
    run = change(old, "optional int32 a = 1 [default = 2]; required bool b = 2", "proto2")
    assert run("breaking").out.splitlines() == [
        "a.proto: Top.a: the default changed from 1 to 2",
        "a.proto: Top.b: is now required",
    ]


def codes_of(done):
    return [(each["path"], each["code"]) for each in json.loads(done.out)]


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(
    "other",
    [
        f"optional Part a = 1; {PART}",
        f"oneof o Part a = 1; {PART}",
        f"Part a = 1 deprecated: true; {PART}",
        f"Part a = 1; {PART}; string id = 2 required: true",
        f"Part a = 1; {PART}; Top top = 2",
    ],
)
def test_a_message_that_starts_or_stops_being_always_there(change, write, other, is_reversed):
    versions = [f"Part a = 1; {PART}", other]
    run = change(*versions[:: -1 if is_reversed else 1])
    found = codes_of(run("breaking", write("a.yaml", "{}"), "--report=json"))
    assert {("Top.a", "changed-presence"), ("a", "changes-meaning")} <= {*found}


@pytest.mark.parametrize(("was", "now"), [("proto3", "proto2"), ("proto2", "proto3")])
def test_an_enum_that_goes_from_open_to_closed_or_back(change, was, now):
    run = change(f"; {MODE}", f"; {MODE}", was)
    write_schema("new.binpb", f"message Top: ; {MODE}", now)
    words = {"proto2": "closed", "proto3": "open"}
    done = run("breaking")
    assert done.out == f"a.proto: Mode: the enum changed from {words[was]} to {words[now]}\n"
    assert done.status == 1


def test_the_first_value_of_a_proto2_enum_is_its_default(change):
    done = change(f"; {MODE}", "; enum Mode: MODE_B = 1; MODE_A = 0", "proto2")("breaking")
    changed = "the first value, which is the default, changed from MODE_A to MODE_B"
    assert (done.status, done.out) == (1, f"a.proto: Mode: {changed}\n")


@pytest.mark.parametrize("number", [2, 3, 5, 6])
@pytest.mark.parametrize(("start", "member"), [("", "bool a"), (f"; {MODE}; ", "MODE_C")])
def test_a_reserved_range_holds_both_its_ends_and_no_more(change, start, member, number):
    others = "".join(f"reserved {each};" for each in {3, 4, 5} - {number})
    run = change(f"{start}reserved 3 to 5", f"{start}{others} {member} = {number}")
    codes = {code for _, code in codes_of(run("breaking", "--report=json"))} - {"new-value"}
    assert codes == ({"changed-number"} if 3 <= number <= 5 else set())


def test_a_changed_rule_of_buf_validate_is_a_warning(change, write):
    run = change("string a = 1", "string a = 1")
    new = FileDescriptorSet.FromString(Path("new.binpb").read_bytes())
    required = bytes.fromhex("ba48 03 c801 01")  # (buf.validate.field).required = true
    new.file[-1].message_type[0].field[0].options.MergeFromString(required)
    write("new.binpb", new.SerializeToString())
    assert run("breaking").out == "a.proto: Top: warning: its buf.validate rules changed\n"


def test_the_manual_lists_every_code():
    tools = ROOT / "src/optproto/_tools"
    files = ("evolve/schema_changes.py", "evolve/meaning.py", "evolve/versions.py")
    source = "".join((tools / name).read_text() for name in files)
    codes = {each.split()[0] for *_, expected in CHANGES for each in expected.split("\n")}
    codes |= {*re.findall(r'"([a-z]+(?:-[a-z]+)+)"', source)}
    codes |= {*re.findall(r'code="(.+?)"', (tools / "project/checkout.py").read_text())}
    page = (ROOT / "docs/schema-changes.md").read_text()
    assert codes == {*re.findall(r"(?m)^\| `([a-z][a-z-]+)` \|", page)}


TRAIN = 'optional double lr = 1 default: "{}"; int32 batch_size = 2 max: {}'


def test_files_that_stop_loading_or_change_their_meaning(change, write):
    run = change(TRAIN.format(0.001, 512), TRAIN.format(0.01, 256))
    write("a.yaml", "batch_size: 8"), write("b.yaml", "lr: 0.1\nbatch_size: 512")
    write("same.yaml", "lr: 0.001"), write("bad.yaml", "lr: fast")
    done = run("breaking", "a.yaml", "b.yaml", "same.yaml", "bad.yaml", "missing.yaml")
    either = "(the old schema cannot load the file either)"
    assert done.out.splitlines()[2:5] == [
        "a.yaml: lr: was 0.001, and would be 0.01",
        "b.yaml:2: batch_size: 512 is above the new maximum, 256",
        f"bad.yaml:1: lr: expected a number, got fast {either}",
    ]
    assert done.out.splitlines()[5].startswith("missing.yaml: ")


def test_allowing_a_change_does_not_allow_what_it_does_to_a_file(change, write):
    run = change(TRAIN.format(0.001, 9), TRAIN.format(0.01, 9))
    allowed = ("breaking", "--allow", "changed-default")
    assert run(*allowed, write("a.yaml", "{}")).status == 1
    assert run(*allowed, write("b.yaml", "lr: 0.001")).status == 0


def test_a_file_that_has_a_new_name_already_is_still_held_to_the_old_defaults(change, write):
    part = '; message Part: optional int32 n = 1 default: "{}"'
    old, new = "repeated Part a = 1", 'repeated Part b = 1 formerly: "a"'
    run = change(old + part.format(1), new + part.format(2))
    done = run("breaking", write("a.yaml", "b: [{n: 2}, {}]"))
    assert done.out.splitlines()[2:] == ["a.yaml: b[1].n: was 1, and would be 2"]


def test_it_looks_into_maps_an_any_and_messages_that_are_always_there(change, write):
    top = "Part part = 1; Top next = 2; google.protobuf.Any any = 3; map<string, Top> by = 4;"
    run = change(top + PART, top + PART.replace('"1"', '"2"'))
    text = 'part.n: 1\nnext: {}\nany: {"@type": acme.Top}\nby: {a.b: {}}'
    lines = run("breaking", write("a.yaml", text)).out.splitlines()[1:]
    assert [line.split(": ")[1] for line in lines] == [
        *("next.part.n", "any.part.n", "by.'a.b'.part.n")
    ]


@pytest.mark.parametrize("fields", ["optional {0} a = 1", "optional {0} a = 1; optional {0} b = 2"])
def test_a_default_of_proto2_is_read_through_a_long_chain_of_absent_messages(change, write, fields):
    names = ["Top", *(f"M{n}" for n in range(400))]
    chain = "".join(f"message {a}: {fields.format(b)};" for a, b in itertools.pairwise(names))
    chain += "message M399: optional Top top = 1; optional int32 n = 2 [default = {}]"
    done = change(chain.format(1), chain.format(2), "proto2")("breaking", write("a.yaml", "{}"))
    assert done.out.splitlines()[1:] == [f"a.yaml: {'a.' * 400}n: was 1, and would be 2"]


def test_a_chain_of_messages_that_are_always_there_has_a_limit(change, write):
    names = ["Top", *(f"M{n}" for n in range(399)), "Part"]
    chain = "".join(f"message {a}: {b} a = 1;" for a, b in itertools.pairwise(names)) + PART
    done = change(chain, chain)("breaking", write("a.yaml", "{}"))
    assert (done.status, "more than 64 levels" in done.errors[0]) == (2, True)


def test_a_default_that_moves_into_an_optional_message_is_lost(change, write):
    new = 'optional int32 a = 1 deprecated: true replaced_by: "part.n"; optional Part part = 2;'
    run = change(f'optional int32 a = 1 default: "1"; {PART}', new + PART)
    assert run("breaking", write("a.yaml", "{}"), write("b.yaml", "a: 5")).out.splitlines()[1:] == [
        "a.proto: Top.a: the default changed from 1 to unset",
        "a.yaml: part.n: was 1, and would be unset",
    ]


def test_a_file_whose_type_is_new_is_said_not_to_be_compared(change, write):
    run = change("", "")
    write_schema("old.binpb", "")
    done = run("breaking", write("a.yaml", "{}"))
    cause = "the old schema has no acme.Top, so nothing was compared"
    assert (done.status, done.out) == (0, f"a.yaml: warning: {cause}\n")


def test_a_file_that_has_a_new_name_already_is_held_to_a_message_being_none(change, write):
    old, new = "bool b = 2; optional Part a = 1;", 'bool c = 2 formerly: "b"; Part a = 1;'
    run = change(old + PART, new + PART)
    write("a.yaml", "c: true"), write("given.yaml", "c: true\na.n: 5")
    found = codes_of(run("breaking", "a.yaml", "given.yaml", "--report=json"))
    assert [path for path, code in found if code == "changes-meaning"] == ["a"]


def test_a_number_that_becomes_an_enums_value_has_another_meaning(change, write):
    done = change("int32 a = 1", f"Mode a = 1; {MODE}")("breaking", write("a.json", '{"a": 1}'))
    assert done.out.splitlines()[-1] == "a.json: a: was 1, and would be B"


def test_a_value_that_would_be_left_out_with_only_a_warning(change, write):
    done = change("int32 a = 1", "reserved a; reserved 1")("breaking", write("a.txtpb", "a: 5"))
    assert done.out.splitlines()[1:] == ["a.txtpb: a: was 5, and would be unset"]


@pytest.mark.parametrize("marked", ["old", "new"])
def test_a_secret_of_either_schema_is_hidden_unless_it_is_asked_for(change, write, marked):
    text = 'map<string, Key> keys = 1 {}; message Key: optional int32 pin = 1 default: "{}" max: {}'
    old, new = ("debug_redact: true" * (marked == each) for each in ("old", "new"))
    run = change(text.format(old, 1, 9999), text.format(new, 2, 999))
    write("a.yaml", "keys: {alice: {}}"), write("b.yaml", "keys: {alice: {pin: 4711}}")
    for report in ([], ["--report=json"], ["--report=github"]):
        out = run("breaking", "a.yaml", "b.yaml", *report).out
        assert "a.yaml" in out
        assert "b.yaml" in out
        assert not re.search("alice|4711|was 1", out)
    revealed = run("breaking", "a.yaml", "--reveal").out
    assert "a.yaml: keys.alice.pin: was 1, and would be 2" in revealed


@pytest.mark.parametrize("marked", ["old", "new"])
def test_a_secret_is_hidden_in_a_message_that_becomes_a_list(change, write, marked):
    text = "{} Key key = 1; message Key: string pin = 1 {}"
    old, new = ("debug_redact: true" * (marked == each) for each in ("old", "new"))
    run = change(text.format("optional", old), text.format("repeated", new))
    done = run("breaking", write("a.txtpb", 'key { pin: "hunter2" }'))
    assert done.out.splitlines()[-1] == "a.txtpb: key: was <secret>, and would be <secret>"


@pytest.mark.parametrize("mark", ["", "debug_redact: true"])
def test_a_secret_is_hidden_in_a_file_that_never_loaded(change, write, mark):
    run = change("int32 pin = 1 debug_redact: true", f"int32 pin = 1 {mark}")
    done = run("breaking", write("a.yaml", "pin: hunter2"))
    assert ("cannot load the file either" in done.out, "hunter2" in done.out) == (True, False)


def test_reports(change, write, monkeypatch):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    run = change(TRAIN.format(1, 9), TRAIN.format(1, 5))
    write("a.yaml", "batch_size: 7")
    found = json.loads(run("breaking", "a.yaml", "--report", "json").out)
    assert [(x["file"], x["line"], x["column"], x["path"], x["code"]) for x in found] == [
        ("a.proto", None, None, "Top.batch_size", "tighter-bound"),
        ("a.yaml", 1, 13, "batch_size", "stops-loading"),
    ]
    annotations = run("breaking", "a.yaml", "--report", "github").out.splitlines()
    assert annotations[1].startswith("::error file=a.yaml,line=1,")


def test_with_no_file_named_it_takes_those_of_the_project(change, run, write):
    change(TRAIN.format(1, 9), TRAIN.format(2, 9))
    entry = '[[files]]\nmatch = "*.yaml"\ntype = "acme.Top"\nbase = ["base.yaml"]'
    write("optproto.toml", f'descriptors = ["new.binpb"]\nallow = ["changed-default"]\n{entry}')
    write("base.yaml", "lr: 1"), write("a.yaml", "{}"), write("b.yaml", "lr: null")
    done = run("breaking", "--against", "old.binpb")
    assert (done.status, done.out) == (1, "b.yaml: lr: was 1.0, and would be 2.0\n")


@pytest.mark.parametrize(
    ("prepare", "error"),
    [
        (Path.unlink, "no such file; for a git revision, name the .proto files too (--proto)"),
        (lambda old: old.write_text("{}"), "not a FileDescriptorSet, as `buf build` writes one"),
        (
            lambda old: write_schema(old, "message Top: bool a = 1 min: 1"),
            "acme.Top.a: min and max are for integers, not bool",
        ),
    ],
)
def test_an_old_schema_that_cannot_be_used_is_trouble_and_no_finding(change, prepare, error):
    run = change("", "")
    prepare(Path("old.binpb"))
    done = run("breaking")
    assert (done.status, done.errors) == (2, [f"old.binpb: {error}"])
    done = run("breaking", "--report", "json")
    assert (done.status, json.loads(done.out)[0]["file"]) == (2, "old.binpb")


def test_the_old_schemas_module_is_not_imported(change, write, monkeypatch):
    run = change(TRAIN.format(1, 9), TRAIN.format(2, 9))
    old = FileDescriptorSet.FromString(Path("old.binpb").read_bytes())
    old.file[-1].options.Extensions[annotations_pb2.file].python_module = "old_code"
    write("old.binpb", old.SerializeToString()), write("old_code.py", "raise SystemExit(9)")
    monkeypatch.syspath_prepend(".")
    assert "a.yaml: lr: was 1.0" in run("breaking", write("a.yaml", "{}")).out
