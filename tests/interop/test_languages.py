"""C++, Java, Go and TypeScript read what Python writes, and Python reads what they make of it.

Each program in languages/ checks every case through its typed getters and makes the change
that CHANGES lists.
"""

import json
import shutil

import pytest
from conformance.expected import CASES, TEXT

import optproto

FORMS = ("pb", "json", "binpb", "any.json")
UNKNOWN = "tensil_unknown_field"
CHANGES = {
    "tensil_defaults": {"print_progress": False},
    # The programs clear print_progress, as a writer that knows no defaults would leave it.
    "tensil_edges": {"print_progress": True, "target_path": TEXT + "/é"},
    UNKNOWN: {"arch.array_size": 16},
    "lamp_zeros": {"pinned_memory": False},
    "lamp_unknown_enum": {"device": "cpu:0"},
    "armnn_defaults": {"backends": ["CpuRef", "CpuAcc"]},
    "armnn_values": {"logging_severity": "TRACE"},
    "tensorflow_function": {"experimental_compile": "ON"},
    "tensorflow_instantiate": {"config_proto.operation_timeout_in_ms": 2**63 - 1},
}


def write_cases(folder, cases):
    for name, options in cases.items():
        (folder / f"{name}.pb").write_bytes(options.to_bytes())
        (folder / f"{name}.json").write_text(options.to_json(drop_unknown=True), encoding="utf-8")
        optproto.save(options, folder / f"{name}.binpb")
        optproto.save(options, folder / f"{name}.any.json", drop_unknown=True)
    for form in FORMS:
        (folder / "out" / form).mkdir(parents=True)


def exchange(program, folder):
    write_cases(folder, CASES)
    done = program(folder, folder / "out")
    assert done.returncode == 0, done.stderr
    return folder / "out"


def read_reply(replies, name, read_as, written_as):
    path, cls = replies / read_as / f"{name}.{written_as}", type(CASES[name])
    if written_as == "pb":
        return cls.from_bytes(path.read_bytes())
    if written_as == "json":
        return cls.from_json(path.read_bytes())
    return optproto.load(path, validate=False)


@pytest.fixture(scope="session")
def replies(program, tmp_path_factory):
    return exchange(program, tmp_path_factory.mktemp("cases"))


@pytest.mark.parametrize("name", CASES)
def test_the_reply_differs_by_the_change_alone(replies, name):
    expected = CASES[name].updated(CHANGES[name])
    assert expected != CASES[name]
    for read_as in FORMS:
        for written_as in FORMS:
            route = f"read as {read_as}, written as {written_as}"
            reply = read_reply(replies, name, read_as, written_as)
            lost = [change.path for change in expected.diff(reply)]
            # JSON has no place for unknown fields, and these languages drop them silently.
            loses = name == UNKNOWN and "json" in read_as + written_as
            assert lost == (["arch.#99", "#100"] if loses else []), route


def test_a_default_left_out_by_the_writer_is_filled_in(replies):
    assert "printProgress" not in json.loads((replies / "pb/tensil_edges.json").read_bytes())
    assert read_reply(replies, "tensil_edges", "pb", "pb").to_proto().print_progress is True


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("tensil_defaults", {"print_progress": False}),
        ("tensil_edges", {"arch.dram1_depth": 2**53}),
        ("lamp_zeros", {"requires_grad": None}),
    ],
)
def test_the_program_notices_a_wrong_value(program, tmp_path, name, change):
    write_cases(tmp_path, CASES | {name: CASES[name].updated(change)})
    done = program(tmp_path, tmp_path / "out")
    assert done.returncode != 0
    assert f"{name}.pb" in done.stderr


def test_an_unknown_json_key_is_refused(program, tmp_path):
    write_cases(tmp_path, CASES)
    document = json.loads(CASES["lamp_zeros"].to_json()) | {"newOption": 1}
    (tmp_path / "lamp_zeros.json").write_text(json.dumps(document))
    done = program(tmp_path, tmp_path / "out")
    assert done.returncode != 0
    assert "lamp_zeros.json" in done.stderr


def test_go_computes_the_same_fingerprints(built, tmp_path):
    replies = exchange(built("go"), tmp_path)
    expected = {}
    for name in CASES.keys() - {UNKNOWN}:
        expected[f"{name}.before"] = CASES[name].fingerprint()
        expected[f"{name}.after"] = CASES[name].updated(CHANGES[name]).fingerprint()
    assert {path.stem: path.read_text() for path in replies.glob("pb/*.sha256")} == expected


def test_the_manuals_reader_takes_a_converted_file(program, manual_block):
    assert program.run_reader() == manual_block("Reading a config file", "text")


def test_typescript_needs_the_standard_spelling(built):
    program = built("typescript")
    program.run_reader()
    program.bash("optproto convert job.yaml -o job.json")
    assert 'key "@type" is unknown' in program.bash("! node read.js 2>&1")


def test_typescript_reads_every_case_as_convert_writes_it(built, tmp_path):
    program, cases = built("typescript"), CASES.keys() - {UNKNOWN}
    write_cases(tmp_path, CASES)
    for name in cases:
        program.bash(f"cd '{tmp_path}'", f"optproto convert {name}.binpb --standard -o {name}.json")
    done = program(tmp_path, tmp_path / "out")
    assert done.returncode == 0, done.stderr
    for name in cases:
        reply = read_reply(tmp_path / "out", name, "json", "pb")
        assert reply == CASES[name].updated(CHANGES[name])


@pytest.mark.parametrize("name", ["go", "typescript"])
def test_generating_needs_no_system_protoc(built, manual_block, tmp_path, name):
    program = built(name)._replace(folder=tmp_path)
    shutil.copytree(built(name).folder, tmp_path, symlinks=True, dirs_exist_ok=True)
    shutil.rmtree(tmp_path / "gen")
    hide_protoc = 'mkdir hidden; ln -s /bin/false hidden/protoc; PATH="$PWD/hidden:$PATH"'
    program.generate(hide_protoc, manual_block("Without installing protoc", "sh"))
    assert program.run_reader() == manual_block("Reading a config file", "text")
