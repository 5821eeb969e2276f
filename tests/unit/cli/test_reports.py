"""check --report and --allow."""

import json

LAMP = "'@type': lamp.STenOptions\n"
DOUBTFUL = "'@type': tensorflow.GPUOptions\nallocator_type: slab\n"


def test_json(run, write):
    write("a.yaml", LAMP + "dtyp: half")
    result = run("check", "a.yaml", write("b.yaml", DOUBTFUL), "gone.yaml", "--report", "json")
    assert (result.status, result.errors) == (1, [])
    error, warning, unread = json.loads(result.out)
    assert error == {
        "file": "a.yaml",
        "line": 2,
        "column": 1,
        "path": "dtyp",
        "message": "unknown field; did you mean dtype?",
        "severity": "error",
        "code": None,
    }
    assert (warning["severity"], warning["code"]) == ("warning", "runtime-fails")
    assert (unread["file"], unread["line"], unread["column"]) == ("gone.yaml", None, None)


def test_json_is_an_array_also_when_all_is_well_or_nothing_could_start(run, write):
    result = run("check", write("a.yaml", LAMP), "--report", "json")
    assert (result.status, result.out) == (0, "[]\n")
    write("optproto.toml", "\nfile = 1")
    result = run("check", "--report", "json")
    [found] = json.loads(result.out)
    assert (result.status, found["file"], found["line"]) == (1, "optproto.toml", 2)


def test_github(run, write, monkeypatch, tmp_path):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    name = write("a,b:c%.yaml", LAMP + "dtyp: half")
    assert run("check", name, "--report", "github").out == (
        "::error file=a%2Cb%3Ac%25.yaml,line=2,endLine=2,col=1,endColumn=5"
        "::a,b:c%25.yaml:2: dtyp: unknown field; did you mean dtype?\n"
    )
    forged = run("check", write("a\n::notice::x.yaml", "{"), "--report", "github")
    assert len(forged.out.splitlines()) == 1
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path.parent))
    result = run("check", write("b.yaml", DOUBTFUL), "--report", "github")
    assert result.status == 0
    assert result.out.startswith(f"::warning file={tmp_path.name}/b.yaml,line=2,")


def test_allow_drops_one_code(run, write):
    check = ("check", write("a.yaml", DOUBTFUL), "--strict")
    assert run(*check, "--allow", "deprecated").status == 1
    allowed = run(*check, "--allow", "runtime-fails")
    assert (allowed.status, allowed.errors) == (0, [])
    write("optproto.toml", 'allow = ["runtime-fails"]')
    assert run(*check, "--allow", "deprecated").status == 0


def test_allow_reaches_a_format_that_is_a_hand_over(run):
    convert = "convert", "--type", "armnn.DelegateOptions", "--set", "backends=NpuAcc", "--to=armnn"
    assert run(*convert).status == 1
    allowed = run(*convert, "--allow", "unknown-backend")
    assert (allowed.errors, "NpuAcc" in allowed.out) == ([], True)
