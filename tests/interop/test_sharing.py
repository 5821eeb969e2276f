"""The manual's own message in Go and TypeScript, and its recipes for sharing a schema."""

import shutil
import sys

import pytest
from google.protobuf import descriptor_pb2

INTRODUCTION = "Other languages"
MAPPING = "--go_opt=Moptproto/v1/annotations.proto=example.com/acme/gen/optproto/v1"


def write(program, name, text):
    (program.folder / name).parent.mkdir(parents=True, exist_ok=True)
    (program.folder / name).write_text(text, encoding="utf-8")


@pytest.fixture
def team(project, manual_block):
    """From a language's name to a project that has only its libraries and deploy.proto."""

    def new(name="go"):
        program = project(name)
        program.bash("rm -rf exchange.* verdicts*")
        write(program, "proto/acme/v1/deploy.proto", manual_block(INTRODUCTION, "proto"))
        return program

    return new


@pytest.mark.parametrize(
    ("name", "file", "run"),
    [
        ("go", "main.go", "go run -buildvcs=false ."),
        ("typescript", "main.ts", "$TSC main.ts && node main.js"),
    ],
)
def test_the_manuals_program_prints_what_python_finds(team, manual_block, name, file, run):
    program, expected = team(name), manual_block(INTRODUCTION, "text")
    heading = f"In {program.language.heading}"
    write(program, file, manual_block(heading, file.removeprefix("main.")))
    assert program.bash(manual_block(heading, "sh"), run) == expected

    script = """
from acme.v1.deploy_opt import Deploy
deploy = Deploy(name="a")
print(deploy.replicas, deploy.timeout.seconds, str(deploy.tls.verify).lower())
print(deploy.fingerprint()[:12])
"""
    write(program, "src/main.py", script)
    printed = program.bash("optproto generate -I proto proto/acme/*/* -o src", "python src/main.py")
    assert printed.splitlines() == expected.splitlines()[::3]


def user_of(program, *imports):
    """A second Go module, which depends on the project's. Gives all that it prints."""
    module = (program.folder / "go.mod").read_text().partition("\n")[2]
    # A `replace` counts only in the main module, so the project's own are left out.
    lines = [line for line in module.splitlines() if "optproto" not in line]
    lines += ["require example.com/acme v0.0.0", "replace example.com/acme => ../"]
    # Debian's protobuf names these for its own tests, and nothing may be downloaded.
    lines += [
        "exclude github.com/golang/protobuf v1.5.0",
        "exclude github.com/google/go-cmp v0.5.5",
    ]
    write(program, "user/go.mod", "\n".join(["module example.com/user", *lines, ""]))
    source = ["package main", *(f'import _ "{name}"' for name in imports)]
    write(program, "user/main.go", "\n".join([*source, 'func main() { println("runs") }', ""]))
    return program.bash("cd user", "go run -mod=mod -buildvcs=false . 2>&1 || true")


def test_a_go_module_works_for_its_users_only_with_the_mapping(team, manual_block):
    mapped, commands = team(), manual_block("In Go", "sh")
    mapped.bash(commands)
    assert user_of(mapped, "example.com/acme/gen/acme/v1", "example.com/acme/rules") == "runs\n"

    replaced = team()
    replaced.bash(
        'protoc -I proto -I "$(optproto proto-path)" --go_out=. acme/v1/deploy.proto '
        "optproto/v1/annotations.proto",
        "mv example.com/acme/gen . && (cd optproto && go mod init optproto)",
        "go mod edit -require optproto@v0.0.0 -replace optproto=./optproto",
        "go build ./gen/...",
    )
    output = user_of(replaced, "example.com/acme/gen/acme/v1")
    assert 'malformed module path "optproto": missing dot in first path element' in output


def test_a_go_program_can_hold_only_one_copy_of_the_annotations(team, manual_block):
    program = team()
    assert MAPPING in manual_block("In Go", "sh")
    program.bash(manual_block("In Go", "sh"))
    schema = manual_block(INTRODUCTION, "proto").replace("acme.v1", "user.v1")
    write(
        program, "user/user.proto", schema.replace("example.com/acme/gen/acme", "example.com/user")
    )
    protoc = (
        'protoc -I "$(optproto proto-path)" -I user --go_out=user --go_opt=module=example.com/user'
    )
    imports = ("example.com/acme/gen/acme/v1", "example.com/user/v1")

    own_copy = MAPPING.replace("example.com/acme", "example.com/user")
    program.bash(f"{protoc} {own_copy} user.proto optproto/v1/annotations.proto")
    assert 'file "optproto/v1/annotations.proto" is already registered' in user_of(
        program, *imports
    )

    program.bash(f"{protoc} {MAPPING} user.proto")
    assert user_of(program, *imports) == "runs\n"


def test_the_smallest_copy_passes_buf_lint(team, manual_block):
    program = team()
    write(program, "buf.yaml", manual_block("With buf", "yaml"))
    assert program.bash(manual_block("With buf", "sh"), "buf build", "buf lint") == ""

    copy = 'cp -R "$(optproto proto-path)/optproto" third_party'
    assert "tensorflow" in program.bash(copy, "! buf lint")
    ignore = "lint:\n  ignore: [third_party/optproto/tensorflow]\n"
    write(program, "buf.yaml", manual_block("With buf", "yaml") + ignore)
    assert program.bash("buf lint") == ""


def test_one_buf_generate_writes_the_rules_for_go_and_typescript(team, manual_block):
    program = team()
    write(program, "buf.yaml", manual_block("With buf", "yaml"))
    write(program, "buf.gen.yaml", manual_block("With buf", "yaml", 1))
    program.bash(manual_block("With buf", "sh"), "buf generate")
    export = "optproto export acme.v1.Deploy acme.v1.Tls --proto acme/v1/deploy.proto -I proto"
    for language, file in {"go": "rules/rules.go", "typescript": "web/rules.ts"}.items():
        assert (program.folder / file).read_text() == program.bash(f"{export} --lang {language}")
    assert (program.folder / "src/acme/v1/deploy_opt.py").exists()


def test_a_proto_whose_name_is_not_ascii_is_generated_by_the_newest_protobuf(team):
    program = team()
    write(program, "é.proto", 'syntax = "proto3"; message Job { int32 size = 1; }')
    use = "python -c 'from é_opt import Job; print(Job(size=2).size)'"
    assert program.bash("optproto generate é.proto -o .", use) == "2\n"
    assert "size: int32" in program.bash("optproto describe Job --proto é.proto")


def test_the_plugin_takes_the_newest_edition_that_protobuf_knows(team):
    """buf compiles an edition before protoc does."""
    program = team()
    years = (name.removeprefix("EDITION_") for name, _ in descriptor_pb2.Edition.items())
    newest = max(filter(str.isdigit, years))
    write(program, "new/a.proto", f'edition = "{newest}"; message Job {{ int32 size = 1; }}')
    template = "version: v2\nplugins: [{local: protoc-gen-optproto, out: .}]"
    write(program, "new/buf.gen.yaml", template)
    assert "def size(self) -> int | None" in program.bash("cd new", "buf generate", "cat a_opt.py")


def test_the_wheels_requirement_is_the_lowest_protobuf_that_works(team, manual_block):
    program = team()
    recipe = manual_block("A Python wheel", "sh").partition("pip wheel")[0]
    write(program, "pyproject.toml", manual_block("A Python wheel", "toml"))
    requirement = program.bash(recipe, "cat requirements.txt").split()[-1]

    def import_with(protobuf):
        shutil.rmtree(program.folder / "runtime", ignore_errors=True)
        return program.bash(
            f"{sys.executable} -m pip install --quiet --target runtime '{protobuf}'",
            "PYTHONPATH=runtime:src:${PYTHONPATH:-} python -c 'import acme.v1.deploy_opt' 2>&1 "
            "|| true",
        )

    assert import_with(requirement.replace(">=", "==")) == ""
    assert "VersionError" in import_with(requirement.replace(">=", "<"))


@pytest.mark.parametrize("has_module", [False, True])
def test_only_python_module_settles_the_class_of_a_type_from_another_wheel(
    team, manual_block, has_module
):
    program = team()
    option = manual_block("A type from another wheel", "proto") if has_module else ""
    write(program, "proto/acme/v1/deploy.proto", manual_block(INTRODUCTION, "proto") + option)
    theirs = (
        'syntax = "proto3"; import "acme/v1/deploy.proto"; message Job { acme.v1.Deploy d = 1; }'
    )
    write(program, "proto/job.proto", theirs)
    script = """
from job_opt import Job
value = Job.from_json('{"d": {"name": "a"}}').d
from acme.v1.deploy_opt import Deploy
print(isinstance(value, Deploy))
"""
    write(program, "theirs/main.py", script)
    printed = program.bash(
        "optproto generate -I proto proto/acme/v1/deploy.proto -o ours",
        "optproto generate -I proto proto/job.proto -o theirs",
        "PYTHONPATH=ours:${PYTHONPATH:-} python theirs/main.py",
    )
    assert printed == f"{has_module}\n"
