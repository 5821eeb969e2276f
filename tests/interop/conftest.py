"""Builds the programs in languages/, with the generation commands that the manual gives."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

HERE = Path(__file__).parent
MANUAL = HERE.parents[1] / "docs" / "other-languages.md"
READERS = HERE.parents[1] / "examples" / "readers"
JARS = ":".join(
    f"/usr/share/java/{name}.jar" for name in ("protobuf", "protobuf-util", "gson", "guava")
)
TSC = "node_modules/.bin/tsc --strict --target es2022 --module nodenext --skipLibCheck"
ENVIRONMENT = os.environ | {"GOPROXY": "off", "TSC": TSC}


class Language(NamedTuple):
    heading: str
    # Commands, and the files of libraries.
    needs: tuple[str, ...]
    build: str
    run: tuple[str, ...]
    # Where its program from examples/readers is saved, and how it is built and run.
    reader: str
    run_reader: str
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
        reader="read.cc",
        run_reader="g++ -I gen read.cc $(find gen -name '*.o') -lprotobuf -o read && ./read",
    ),
    "java": Language(
        "Java",
        needs=("javac", "java", *JARS.split(":")),
        build=f"javac -encoding UTF-8 -cp {JARS} -d classes $(find . -name '*.java')",
        run=("java", "-cp", f"classes:{JARS}", "Exchange"),
        reader="Read.java",
        run_reader=f"java -cp classes:{JARS} Read.java",
    ),
    "go": Language(
        "Go",
        needs=("go", "protoc-gen-go", "/usr/share/gocode/src/google.golang.org/protobuf"),
        build="""
            optproto export tensil.CompilerOptions lamp.STenOptions armnn.DelegateOptions \\
                tensorflow.FunctionSpec tensorflow.InstantiateOptions --lang go -o rules/rules.go
            go build -buildvcs=false -o exchange .
        """,
        run=("./exchange",),
        reader="read/read.go",
        run_reader="go run -buildvcs=false ./read",
    ),
    "typescript": Language(
        "TypeScript",
        needs=("node", "npm"),
        before_generating="npm install --include=dev --ignore-scripts --no-audit --no-fund",
        build=f"{TSC} exchange.ts $(find gen -name '*.ts')",
        run=("node", "exchange.js"),
        reader="read.ts",
        run_reader=f"{TSC} read.ts && node read.js",
    ),
}


class Program(NamedTuple):
    """A folder with one language's generated code. Calling it runs the program built there."""

    language: Language
    folder: Path

    def __call__(self, *arguments):
        return run_in(self.folder, *self.language.run, *arguments)

    def bash(self, *steps):
        done = run_in(self.folder, "bash", "-euxo", "pipefail", "-c", "\n".join(steps))
        if done.returncode:
            pytest.fail(f"{self.language.heading}:\n{done.stdout}{done.stderr}", pytrace=False)
        return done.stdout

    def generate(self, *first):
        steps = ("The built-in options", f"Generating {self.language.heading}")
        self.bash(*first, *(block(heading, "sh") for heading in steps))

    def run_reader(self):
        """Runs the language's reader on the manual's file, and gives what it prints."""
        file = self.folder / self.language.reader
        file.parent.mkdir(exist_ok=True)
        shutil.copyfile(READERS / file.name, file)
        (self.folder / "job.yaml").write_text(block("Reading a config file", "yaml"))
        convert = block("Reading a config file", "console").removeprefix("$ ")
        return self.bash(convert, self.language.run_reader)


def block(heading, language, index=0):
    """A block in `language` in a section of the manual."""
    sections = re.split(r"(?m)^(?:##+|\A#) (.*)\n", MANUAL.read_text(encoding="utf-8"))
    return re.findall(rf"(?s)```{language}\n(.*?)```", sections[sections.index(heading) + 1])[index]


def run_in(folder, *command):
    return subprocess.run(
        command, cwd=folder, env=ENVIRONMENT, capture_output=True, encoding="utf-8", timeout=600
    )


def new_project(name, folder):
    """A copy of a language's folder, with its libraries at hand."""
    language = LANGUAGES[name]
    for need in ("optproto", "protoc", *language.needs):
        if not (Path(need).exists() if need.startswith("/") else shutil.which(need)):
            remedy = "install the package" if need == "optproto" else "run .ci/toolchains"
            pytest.fail(f"{language.heading} needs {need}; {remedy}", pytrace=False)
    shutil.copytree(HERE / "languages" / name, folder, dirs_exist_ok=True)
    program = Program(language, folder)
    program.bash(language.before_generating)
    return program


@pytest.fixture(scope="session")
def manual_block():
    return block


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """From a language's name to a new project, in which nothing is generated yet."""
    return lambda name: new_project(name, tmp_path_factory.mktemp(name))


@pytest.fixture(scope="session")
def built(project):
    """From a language's name to its program, which is built once."""
    programs = {}

    def get(name):
        if name not in programs:
            program = project(name)
            program.generate()
            program.bash(program.language.build)
            programs[name] = program
        return programs[name]

    return get


@pytest.fixture(scope="session", params=LANGUAGES)
def program(request, built):
    """Runs the program of each language in turn."""
    return built(request.param)
