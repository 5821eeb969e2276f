"""The project file: finding it, its mistakes, and what it gives each command."""

import json
import os
from functools import partial
from pathlib import Path

import pytest
from support.schemas import class_from, descriptor_set

from optproto._classes.binding import binder
from optproto._files.formats import yaml_file
from optproto._tools.project.patterns import expand, matches

TENSORS = """
[[files]]
match = "tensors/*.cfg"
type = "lamp.STenOptions"
format = "yaml"
"""
JOBS = """
[[files]]
match = "jobs/*.yaml"
type = "tensil.CompilerOptions"
"""


@pytest.fixture
def tree(write, monkeypatch):
    """Writes files into a new repository. The types that a test makes known go with it."""
    monkeypatch.setattr(binder, "by_name", dict(binder.by_name))
    monkeypatch.syspath_prepend("unused")  # This restores sys.path too.
    os.mkdir(".git")

    def write_files(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            write(name, content)

    return write_files


def places(result):
    return [line.partition(": ")[0].replace(os.sep, "/") for line in result.errors]


def test_check_takes_every_matched_file_or_those_in_a_folder(run, tree, monkeypatch):
    tree({"optproto.toml": TENSORS + JOBS, "tensors/notes.txt": "x", "jobs/b.yaml": "arch: nope"})
    tree({"tensors/good.cfg": "dtype: half", "tensors/bad.cfg": "\nrequires_grad: 7"})
    result = run("check")
    assert (result.status, places(result)) == (1, ["jobs/b.yaml:1", "tensors/bad.cfg:2"])
    assert places(run("check", "tensors")) == ["tensors/bad.cfg:2"]
    assert places(run("check", "./tensors/", "tensors/bad.cfg")) == ["tensors/bad.cfg:2"]
    assert run("check", "tensors/good.cfg").status == 0
    monkeypatch.chdir("tensors")
    assert places(run("check")) == ["../jobs/b.yaml:1", "bad.cfg:2"]
    assert places(run("check", ".")) == ["bad.cfg:2"]


def test_finding_nothing_is_an_error(run, tree):
    assert run("check").status == 2
    tree({"optproto.toml": TENSORS + JOBS, "docs/a.yaml": ""})
    assert run("check").errors == ["optproto.toml: no [[files]] entry matches a file"]
    tree({"tensors/a.cfg": ""})
    result = run("check", "docs")
    assert result.status == 1
    assert result.errors == ["optproto.toml: no [[files]] entry matches a file in docs"]


def test_an_entry_that_matches_nothing_is_an_error(run, tree):
    tree({"optproto.toml": TENSORS + JOBS, "tensors/a.cfg": ""})
    result = run("check")
    assert result.status == 1
    assert result.errors == ["optproto.toml:8: files[1].match: matches no file"]
    assert run("check", "--strict", "--allow", "matches-nothing").status == 0


def test_text_that_protoc_would_not_read_is_an_error_only_in_check(run, write):
    file = write("a.txtpb", "\ufeffrequires_grad: true"), "--type", "lamp.STenOptions"
    assert run("check", *file).status == 1
    assert run("check", *file, "--allow", "not-standard", "--strict").status == 0
    assert run("convert", *file).status == 0


READING = ["check", "convert", "explain", "fingerprint", "diff tensors/a.cfg", "migrate"]
READING += ["edit --set dtype=half"]


@pytest.mark.parametrize("command", READING)
def test_every_command_passes_over_the_keys_that_it_is_told_to(run, tree, command):
    text = "type: tensor\nx-common: &on true\nrequires_grad: *on\n"
    tree({"optproto.toml": TENSORS, "tensors/a.cfg": text})
    words = *command.split(), "tensors/a.cfg"
    assert places(run(*words))[:2] == ["tensors/a.cfg:1", "tensors/a.cfg:2"]
    assert run(*words, "--ignore-unknown").errors == []
    tree({"optproto.toml": TENSORS + 'ignore_keys = ["type", "x-*"]'})
    assert run(*words).errors == []
    assert Path("tensors/a.cfg").read_text().startswith(text)
    tree({"tensors/a.cfg": text + "dtyp: half"})
    assert places(run(*words))[0] == "tensors/a.cfg:4"


@pytest.mark.parametrize("command", READING)
def test_every_command_drops_the_findings_that_are_allowed(run, tree, command):
    entry = TENSORS.replace("lamp.STenOptions", "awkward.secret.Tracker")
    tree({"optproto.toml": entry, "tensors/a.cfg": "project: ${NAME}\n"})
    words = *command.replace("dtype=half", "retries=1").split(), "tensors/a.cfg"
    words += ("--import", "awkward.secret_opt")
    assert places(run(*words))[0] == "tensors/a.cfg:1"
    assert run(*words, "--allow", "placeholder").errors == []
    tree({"optproto.toml": 'allow = ["placeholder"]' + entry})
    assert run(*words).errors == []


@pytest.mark.parametrize(("owners", "is_used"), [((1, 2, 3), False), ((1, 2, 2), True)])
def test_another_users_project_file_is_used_only_if_named(run, tree, monkeypatch, owners, is_used):
    """The owners are those of the process, the working folder and the file."""
    tree({"optproto.toml": TENSORS, "tensors/a.cfg": ""})

    def owned(real, path, **options):
        facts = [*real(path, **options)]
        facts[4] = owners[2 if str(path).endswith("optproto.toml") else 1]
        return os.stat_result(facts)

    monkeypatch.setattr(os, "geteuid", lambda: owners[0])
    for name in ("stat", "lstat"):
        monkeypatch.setattr(os, name, partial(owned, getattr(os, name)))
    errors = run("check").errors
    assert errors == [] if is_used else "belongs to another user" in errors[0]
    assert run("check", "--project", "optproto.toml").status == 0


def test_an_entry_takes_several_patterns_and_leaves_files_out(run, tree):
    patterns = '["!**/draft*", "tensors/*.cfg", "*.cfg"]'
    tree({"optproto.toml": TENSORS.replace('"tensors/*.cfg"', patterns)})
    tree(dict.fromkeys(["a.cfg", "tensors/b.cfg", "tensors/draft.cfg"], "requires_grad: 7"))
    assert places(run("check")) == ["a.cfg:1", "tensors/b.cfg:1"]
    assert places(run("check", "tensors/draft.cfg")) == ["tensors/draft.cfg"]


def test_the_project_file_is_no_config(run, tree):
    tree({"optproto.toml": '[[files]]\nmatch = "*.toml"\ntype = "lamp.STenOptions"', "a.toml": ""})
    assert run("check").errors == []


PYPROJECT = "[project]\nname = 'x'\n" + TENSORS.replace("[[", "[[tool.optproto.")


@pytest.mark.parametrize(
    ("files", "flags", "is_used"),
    [
        ({"optproto.toml": TENSORS}, (), True),
        ({"optproto.toml": "\ufeff" + TENSORS.replace("\n", "\r\n")}, (), True),
        ({"pyproject.toml": PYPROJECT}, (), True),
        ({"optproto.toml": TENSORS, "pyproject.toml": "[tool.optproto]"}, (), True),
        ({"optproto.toml": TENSORS, "tensors/pyproject.toml": "name = 'optproto'"}, (), True),
        ({"optproto.toml": TENSORS, "tensors/pyproject.toml": "[tool.optproto"}, (), True),
        ({"optproto.toml": TENSORS, "tensors/pyproject.toml": "[tool.optproto]"}, (), False),
        ({"optproto.toml": TENSORS, "tensors/.git": "gitdir: elsewhere"}, (), False),
        ({"optproto.toml": TENSORS}, ("--no-project",), False),
        ({"optproto.toml": "", "other.conf": TENSORS}, ("--project", "../other.conf"), True),
    ],
)
def test_which_project_file_counts(run, tree, monkeypatch, files, flags, is_used):
    tree({"tensors/a.cfg": "dtype: half", **files})
    monkeypatch.chdir("tensors")
    assert (run("check", "a.cfg", *flags).status == 0) == is_used


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\nimprots = []", "2: improts: unknown field; did you mean imports?"),
        ("\nimports = = 1", "2: not valid TOML"),
        ('\nimports = [\n"json",\n"no_such"]', "4: imports[1]: cannot import no_such"),
        ('\ninclude = ["nowhere"]', "2: include[0]: there is no folder nowhere"),
        ('\nprotos = ["p/*.proto"]', "2: protos[0]: no .proto file matches p/*.proto"),
        ('\ndescriptors = ["a.binpb"]', "2: descriptors[0]: a.binpb: cannot be read"),
        ('\n[[files]]\ntype = "a.B"', "2: files[0].match: required, but not set"),
        (TENSORS.replace("yaml", "yml"), "5: files[0].format: unknown format 'yml'; did you mean"),
        (TENSORS.replace("Options", "Option"), "4: files[0].type: unknown type"),
        (TENSORS.replace('"tensors', '"/tensors'), "3: files[0].match: must start at the project"),
        (TENSORS + 'base = ["b.yaml"]', "6: files[0].base[0]: there is no file b.yaml"),
        (TENSORS + "validate = 2", "6: files[0].validate: expected true or false"),
    ],
)
@pytest.mark.parametrize("name", ["optproto.toml", "pyproject.toml"])
def test_a_mistake_is_reported_at_its_line(run, tree, name, text, expected):
    if name == "pyproject.toml":
        text = "[tool.optproto]" + text.replace("[[", "[[tool.optproto.")
    tree({name: text})
    result = run("check", "--project", name)
    assert (result.status, len(result.errors)) == (1, 1)
    assert result.errors[0].startswith(f"{name}:{expected}")


def test_a_deleted_working_folder_has_no_project_file(run, tree, monkeypatch):
    os.mkdir("gone")
    monkeypatch.chdir("gone")
    os.rmdir("../gone")
    assert run("describe", "lamp.Device").status == 0


def test_a_named_pyproject_must_have_the_table(run, tree):
    tree({"pyproject.toml": "tool = 1"})
    result = run("check", "--project", "pyproject.toml")
    assert result.errors == ["pyproject.toml: has no [tool.optproto] table"]


def test_every_command_takes_the_type_and_the_format(run, tree):
    tree({"optproto.toml": TENSORS + JOBS, "jobs/a.yaml": "arch: pynqz1"})
    tree({"tensors/a.cfg": "dtype: half", "tensors/b.cfg": "dtype: int8"})
    assert run("explain", "tensors/a.cfg").out == "dtype: FLOAT16  # tensors/a.cfg:1\n"
    assert run("diff", "tensors/a.cfg", "tensors/b.cfg").out == "dtype: FLOAT16 -> INT8\n"
    piped = run("diff", "tensors/a.cfg", "-", "--from", "text", stdin=b"dtype: DTYPE_INT8")
    assert piped.out == "dtype: FLOAT16 -> INT8\n"
    assert run("convert", "tensors/a.cfg", "-o", "tensors/c.cfg").status == 0
    assert Path("tensors/c.cfg").read_text().endswith("dtype: FLOAT16\n")
    assert run("fingerprint", "tensors/c.cfg").out == run("fingerprint", "tensors/a.cfg").out != ""
    assert run("diff", "tensors/a.cfg", "jobs/a.yaml").errors == [
        "jobs/a.yaml: holds tensil.CompilerOptions, but lamp.STenOptions is expected"
    ]


def test_the_first_entry_wins_and_flags_win_over_it(run, tree):
    later = JOBS.replace("jobs/*.yaml", "**")
    tree({"optproto.toml": TENSORS + later, "tensors/a.cfg": "dtype: half"})
    assert run("check", "tensors/a.cfg").status == 0
    assert "unknown field" in run("check", "tensors", "--type", "tensil.Architecture").errors[0]
    assert "not valid JSON" in run("check", "tensors", "--from", "json").errors[0]


def test_bases(run, tree):
    tree({"optproto.toml": JOBS + 'base = ["base.yaml", "jobs/site.yaml"]'})
    tree({"base.yaml": "input_batch_size: 2", "jobs/site.yaml": "arch: pynqz1", "jobs/a.yaml": ""})
    assert run("check").errors == []
    # It takes its type from the entry, and need not be whole.
    assert run("check", "base.yaml").errors == []
    assert "arch: required" in run("check", "jobs/a.yaml", "--base", "base.yaml").errors[0]
    assert "input_batch_size: 2" in run("convert", "jobs/a.yaml").out
    tree({"base.yaml": "input_batch_size: [", "jobs/a.yaml": "\n{"})
    assert [place.partition(":")[0] for place in places(run("check"))] == [
        "base.yaml",
        "jobs/a.yaml",
    ]


def test_a_base_with_an_unknown_suffix_has_the_format_of_the_file_over_it(run, tree):
    tree({"optproto.toml": TENSORS + 'base = ["a.base"]', "tensors/a.cfg": ""})
    tree({"a.base": "requires_grad: 7", "b.base": "\nrequires_grad: 7"})
    assert places(run("check")) == ["a.base:1"]
    assert places(run("check", "--base", "b.base")) == ["b.base:2"]


def test_each_base_is_parsed_once(run, tree, monkeypatch):
    tree({"optproto.toml": JOBS + 'base = ["base.yaml"]', "base.yaml": "arch: pynqz1"})
    tree({f"jobs/{n}.yaml": f"input_batch_size: {n}" for n in range(20)})
    parsed, read = [], yaml_file.read
    monkeypatch.setattr(yaml_file, "read", lambda *file: parsed.append(file[1]) or read(*file))
    assert places(run("check")) == ["jobs/0.yaml:1"]
    assert (len(parsed), parsed.count("base.yaml")) == (21, 1)


@pytest.mark.parametrize("command", ["check", "convert", "explain", "fingerprint"])
def test_validation_is_switched_off_by_the_flag_or_the_entry(run, tree, command):
    tree({"optproto.toml": JOBS, "jobs/a.yaml": "input_batch_size: 2"})
    assert run(command, "jobs/a.yaml").status == 1
    assert run(command, "jobs/a.yaml", "--no-validate").status == 0
    tree({"optproto.toml": JOBS + "validate = false"})
    assert run(command, "jobs/a.yaml").status == 0


def schema_with(field):
    text = f'name: "shop.proto" message_type {{ name: "Shop" field {{ name: "{field}" number: 1'
    cls = class_from(text + " label: LABEL_OPTIONAL type: TYPE_INT32 } }", "Shop")
    return descriptor_set(cls.DESCRIPTOR.file).SerializeToString()


def test_descriptors_and_imports_start_at_the_project_file(run, tree, monkeypatch):
    keys = 'descriptors = ["new.binpb"]\nimports = ["shop_hook"]\n'
    tree({"optproto.toml": keys + '[[files]]\nmatch = "shops/*"\ntype = "Shop"'})
    tree({"new.binpb": schema_with("doors"), "old.binpb": schema_with("gates")})
    tree({"shops/a.yaml": "doors: 2", "shop_hook.py": ""})
    monkeypatch.chdir("shops")
    assert json.loads(run("convert", "a.yaml", "--to", "json").out)["doors"] == 2
    assert "Shop" in run("describe").out.split()
    assert "doors: unknown field" in run("check", "--descriptors", "../old.binpb").errors[0]


FILES = ["a.y", ".h.y", "d/a.y", "d/a.z", "d/e/a.y", ".venv/a.y", "x[1]/a.y"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.y", "a.y"),
        ("./d/a.?", "d/a.y d/a.z"),
        ("*/a.y", "d/a.y x[1]/a.y"),
        ("**/a.y", "a.y d/a.y d/e/a.y x[1]/a.y"),
        ("d/**", "d/a.y d/a.z d/e/a.y"),
        ("d/**/*.[xy]", "d/a.y d/e/a.y"),
        (".*.y", ".h.y"),
        (".venv/*", ".venv/a.y"),
        ("d", ""),
        ("A.Y*", ""),
    ],
)
def test_searching_and_matching_agree(tree, pattern, expected):
    tree(dict.fromkeys(FILES, ""))
    assert expand([pattern], ".") == expected.split()
    assert {name for name in FILES if matches([pattern], ".", name)} == {*expected.split()}


def test_links(tree):
    tree({"d/a.y": ""})
    os.symlink(".", "d/loop")
    os.symlink("d", "link")
    assert expand(["**/*.y"], ".") == ["d/a.y"]
    assert expand(["link/*.y"], ".") == ["link/a.y"]
    assert matches(["link/*.y"], ".", "link/a.y")
    assert matches(["*.y"], "link", "d/a.y")
