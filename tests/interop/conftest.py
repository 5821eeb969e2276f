"""Builds the programs in languages/, with the generation commands that the manual gives."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

HERE = Path(__file__).parent
MANUAL = HERE.parents[1] / "docs" / "other-languages.md"
JARS = ":".join(
    f"/usr/share/java/{name}.jar" for name in ("protobuf", "protobuf-util", "gson", "guava")
)


class Language(NamedTuple):
    heading: str
    # Commands, and the files of libraries.
    needs: tuple[str, ...]
    build: str
    run: tuple[str, ...]
    before_generating: str = ""


LANGUAGES = {
    "cpp": Language(
        "C++",
        needs=("g++", "/usr/include/google/protobuf/message.h"),
        build="""
            find . -name '*.cc' | xargs -P "$(nproc)" -I {} g++ -std=c++17 -I gen -c {} -o {}.o
            g++ $(find . -name '*.o') -lprotobuf -o exchange
        """,
        run=("./exchange",),
    ),
    "java": Language(
        "Java",
        needs=("javac", "java", *JARS.split(":")),
        build=f"javac -encoding UTF-8 -cp {JARS} -d classes $(find . -name '*.java')",
        run=("java", "-cp", f"classes:{JARS}", "Exchange"),
    ),
    "go": Language(
        "Go",
        needs=("go", "protoc-gen-go", "/usr/share/gocode/src/google.golang.org/protobuf"),
        build="GOPROXY=off go build -buildvcs=false -o exchange .",
        run=("./exchange",),
    ),
    "typescript": Language(
        "TypeScript",
        needs=("node", "npm"),
        before_generating="npm install --include=dev --ignore-scripts --no-audit --no-fund",
        build="""
            node_modules/.bin/tsc --strict --target es2022 --module nodenext --skipLibCheck \
                exchange.ts $(find gen -name '*.ts')
        """,
        run=("node", "exchange.js"),
    ),
}


def commands_under(heading):
    """The first sh block in a section of the manual."""
    sections = re.split(r"^#+ (.*)\n", MANUAL.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return re.search(r"```sh\n(.*?)```", sections[sections.index(heading) + 1], re.DOTALL)[1]


def run_in(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=600)


def build(name, folder):
    language = LANGUAGES[name]
    for need in ("optproto", "protoc", *language.needs):
        if not (Path(need).exists() if need.startswith("/") else shutil.which(need)):
            remedy = "install the package" if need == "optproto" else "run .ci/toolchains"
            pytest.fail(f"{language.heading} needs {need}; {remedy}", pytrace=False)
    shutil.copytree(HERE / "languages" / name, folder, dirs_exist_ok=True)
    steps = (
        language.before_generating,
        commands_under("Generating code"),
        commands_under(language.heading),
        language.build,
    )
    done = run_in(folder, "bash", "-euxo", "pipefail", "-c", "\n".join(steps))
    if done.returncode:
        pytest.fail(f"{language.heading} did not build:\n{done.stdout}{done.stderr}", pytrace=False)
    return lambda *arguments: run_in(folder, *language.run, *arguments)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """From a language's name to a function that runs its program, which is built once."""
    programs = {}

    def get(name):
        if name not in programs:
            programs[name] = build(name, tmp_path_factory.mktemp(name))
        return programs[name]

    return get


@pytest.fixture(scope="session", params=LANGUAGES)
def program(request, built):
    """Runs the program of each language in turn."""
    return built(request.param)
