"""A team's own messages, in a copy of project/, with optproto installed from the wheel."""

import json
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

BUF = Path(sys.executable).with_name("buf")
PROTOS = ("acme/common/v1/resources.proto", "acme/deploy/v1/deploy.proto")
LOAD = """
import optproto, pickle, sys
from acme.deploy import DeploymentSpec, Fleet
spec = optproto.load("base.yaml", "prod.yaml", type=DeploymentSpec)
"""


class Project(NamedTuple):
    folder: Path
    programs: Path

    def run(self, *command, status=0, input=None, activated=True):
        """With nothing else on the PATH, so that no protoc of the system's can help."""
        env = {"PATH": str(self.programs) if activated else "", "PYTHONPATH": "src"}
        done = subprocess.run(
            command, cwd=self.folder, env=env, input=input, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def python(self, code, prelude=LOAD, **options):
        return self.run("python", "-W", "error", "-c", prelude + textwrap.dedent(code), **options)

    def generate(self, generator, status=0):
        if generator == "buf":
            return self.run(BUF, "generate", status=status)
        command = [self.programs / "optproto", "generate", *PROTOS, "-I", "proto", "-o", "src"]
        return self.run(*command, status=status, activated=False)

    def sources(self):
        files = (self.folder / "src").rglob("*.py*")
        return {
            file.relative_to(self.folder / "src").as_posix(): file.read_bytes()
            for file in files
            if file.suffix != ".pyc"
        }

    def edit(self, proto, old, new):
        file = self.folder / "proto" / proto
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))


def new_project(folder, programs):
    shutil.copytree(Path(__file__).with_name("project"), folder, dirs_exist_ok=True)
    project = Project(folder, programs)
    protos = project.run("optproto", "proto-path").stdout.strip()
    shutil.copytree(protos, folder / "third_party" / "optproto")
    return project


@pytest.fixture(scope="module")
def programs(dist, install, tmp_path_factory):
    return install(tmp_path_factory.mktemp("env"), f"{next(dist.glob('*.whl'))}[generate]")


@pytest.fixture(scope="module", params=["optproto", "buf"])
def generator(request):
    return request.param


@pytest.fixture(scope="module")
def project(generator, programs, tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp(generator), programs)
    assert project.generate(generator).stderr == ""
    return project


@pytest.fixture
def fresh(programs, tmp_path):
    """A project in which nothing is generated yet."""
    return new_project(tmp_path, programs)


# Generating.


def test_only_the_projects_own_files_are_generated(project, fresh):
    endings = ("_pb2.py", "_pb2.pyi", "_opt.py")
    expected = {proto.replace(".proto", ending) for proto in PROTOS for ending in endings}
    assert project.sources().keys() - fresh.sources().keys() == expected


def test_both_generators_write_the_same_wrappers(fresh):
    def wrappers(generator):
        fresh.generate(generator)
        return {name: text for name, text in fresh.sources().items() if name.endswith("_opt.py")}

    keep_off = b"# flake8: noqa\n# fmt: off\n"  # For `generate --check`, which buf lacks.
    assert wrappers("optproto") == {name: keep_off + text for name, text in wrappers("buf").items()}


def test_buf_lint_passes_over_our_files(fresh):
    assert fresh.run(BUF, "lint").stdout == ""


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("double share = 20 [(optproto.v1.field).min = 1];", "share: min and max are for integers"),
        ('int32 port = 20 [(optproto.v1.field).default = "80"];', "port: a default needs"),
        (
            'optional int32 port = 20 [(optproto.v1.field) = {default: "0", min: 1}];',
            "port: the default: 0 is below the minimum, 1",
        ),
        ("bool with_name = 20;", "with_name: the name with_name is taken"),
    ],
)
def test_an_error_is_one_line_and_writes_nothing(fresh, generator, fields, cause):
    fresh.edit(PROTOS[1], "  oneof runtime", f"  {fields}\n  oneof runtime")
    before = fresh.sources()
    lines = fresh.generate(generator, status=1).stderr.splitlines()
    if generator == "buf":  # It also reports the other plugins, if it has to stop them.
        lines = [line for line in lines if not line.endswith(("killed", "context canceled"))]
    (line,) = lines
    assert f"acme.deploy.v1.DeploymentSpec.{cause}" in line
    assert fresh.sources() == before


def test_a_stale_wrapper_says_to_regenerate(fresh):
    fresh.generate("optproto")
    fresh.edit(PROTOS[1], "  oneof runtime", "  bool paused = 20;\n  oneof runtime")
    includes = ["-Iproto", "-Ithird_party/optproto"]
    fresh.run("python", "-m", "grpc_tools.protoc", *includes, "--python_out=src", PROTOS[1])
    assert "regenerate them with `optproto generate`" in fresh.python("", status=1).stderr
    fresh.generate("optproto")
    assert fresh.python("print(spec.with_paused(True).paused)").stdout == "True\n"


# Using what was generated.


def test_two_layers_load_into_the_subclass(project):
    code = """
        print(spec.name, spec.timeout, sorted(spec.labels.items()), spec.total_cpus())
        print(spec.tensil.to_args("arch.tarch"), spec.armnn)
    """
    assert project.python(code).stdout.splitlines() == [
        "resnet 0:01:30 [('stage', 'prod'), ('team', 'vision')] 12",
        "['-a', 'arch.tarch', '-i', '[4]', '-v', 'true'] None",
    ]


@pytest.mark.parametrize("module", ["acme.deploy.v1.deploy_opt", "acme.deploy.v1.deploy_pb2"])
def test_bounds_and_rules_are_reported_with_their_lines(project, module):
    (project.folder / "bad.yaml").write_text(
        '"@type": acme.deploy.v1.Fleet\n'
        "deployments:\n"
        "  - {name: a, timeout: 1s, tier: production, replicas: 1}\n"
        "  - {name: b, timeout: 1s, resources: {limits: {cpus: 0}}}\n"
        "  - {name: c, timeout: 1s, lables: {}}\n"
    )
    done = project.run("optproto", "check", "bad.yaml", "--import", module, status=1)
    assert sorted(done.stderr.splitlines()) == [
        "bad.yaml:3: deployments[0].replicas: production needs at least 2",
        "bad.yaml:4: deployments[1].resources.limits.cpus: 0 is below the minimum, 1",
        "bad.yaml:5: deployments[2].lables: unknown field; did you mean labels?",
    ]


def test_a_doubt_is_a_warning(project):
    done = project.python("Fleet(canary=spec.with_timeout(None)).validate()", status=1)
    assert "OptionsWarning: canary.timeout: without one, a call may wait for ever" in done.stderr


def test_an_edit_three_levels_down_keeps_the_rest(project):
    code = """
        fleet = Fleet(canary=spec)
        edited = fleet.with_canary(
            lambda c: c.with_resources(lambda r: r.with_limits(lambda x: x.with_cpus(8)))
        )
        print([change.path for change in fleet.diff(edited)], edited.canary.total_cpus())
    """
    assert project.python(code).stdout == "['canary.resources.limits.cpus'] 24\n"


@pytest.mark.parametrize(
    ("write", "imports", "read"),
    [
        ("spec.to_bytes()", "import acme.deploy", "acme.deploy.DeploymentSpec.from_bytes(data)"),
        (
            "optproto.dumps(spec, 'binpb')",
            "import optproto, acme.deploy.v1.deploy_opt",
            "optproto.loads(data, 'binpb')",
        ),
        ("pickle.dumps(spec)", "import pickle", "pickle.loads(data)"),
    ],
    ids=["bytes", "bytes with their type", "pickle"],
)
def test_another_process_gets_the_same_options(project, write, imports, read):
    data, fingerprint = project.python(f"print({write}.hex(), spec.fingerprint())").stdout.split()
    code = f"""
        {imports}
        data = bytes.fromhex(input())
        spec = {read}.validate()
        print(type(spec).__module__, spec.total_cpus(), spec.fingerprint())
    """
    received = project.python(code, prelude="", input=data).stdout
    assert received.split() == ["acme.deploy", "12", fingerprint]


# Type checkers. Each checks the generated wrappers and the subclass too.


def planted(project):
    lines = (project.folder / "src/typed.py").read_text().splitlines()
    return {("typed.py", n) for n, line in enumerate(lines, 1) if line.endswith("# wrong")}


def check_types(project, *command):
    command = [sys.executable, "-m", *command, project.programs / "python"]
    return subprocess.run(command, cwd=project.folder, capture_output=True, text=True).stdout


def test_mypy_flags_the_mistakes_and_nothing_else(project):
    output = check_types(project, "mypy", "--python-executable")
    flagged = {(file, int(line)) for file, line in re.findall(r"([\w.]+):(\d+): error", output)}
    assert flagged == planted(project), output


def test_pyright_flags_the_mistakes_and_nothing_else(project):
    output = json.loads(check_types(project, "pyright", "--outputjson", "--pythonpath"))
    found = output["generalDiagnostics"]
    flagged = {(Path(item["file"]).name, item["range"]["start"]["line"] + 1) for item in found}
    assert flagged == planted(project), found


# The extras.


def test_the_extras_install_together(dist, install, tmp_path):
    programs = install(tmp_path / "env", f"{next(dist.glob('*.whl'))}[generate,validate]")
    project = new_project(tmp_path / "project", programs)
    project.generate("optproto")
    # protovalidate brings a second protobuf runtime, and needs Python 3.11.
    prelude = "import protovalidate" * (sys.version_info >= (3, 11)) + LOAD
    assert project.python("print(spec.total_cpus())", prelude).stdout == "12\n"
