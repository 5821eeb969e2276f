"""Java and C++ read a user's nested defaults with nothing but the code that protoc generates."""

import shutil
from pathlib import Path

import pytest
from interop.conftest import JARS

SOURCES = Path(__file__).parent / "languages" / "plain"
PROTOC = 'protoc -I . -I "$(optproto proto-path)" job.proto optproto/v1/annotations.proto'
# How each reader is built, and how it is run.
READERS = {
    "cpp": (
        f"{PROTOC} --cpp_out=gen\n"
        "g++ -std=c++17 -I gen read_job.cc $(find gen -name '*.cc') -lprotobuf -o read_job",
        "./read_job",
    ),
    "java": (
        f"{PROTOC} --java_out=gen\n"
        f"javac -cp {JARS} -d classes ReadJob.java $(find gen -name '*.java')",
        f"java -cp classes:{JARS} ReadJob",
    ),
}
CONFIGS = {
    "nothing set": (
        "name: a",
        """\
tls: true 1.2 1.3
database: 10 90s
database tls: true 1.2 1.3
""",
    ),
    "in a list, a map and an optional message": (
        "{replicas: [{}], shards: {eu: {connections: 2}}, proxy: {}}",
        """\
tls: true 1.2 1.3
database: 10 90s
database tls: true 1.2 1.3
replica: 10 90s
replica tls: true 1.2 1.3
shard eu: 2 90s
shard eu tls: true 1.2 1.3
proxy: true 1.2 1.3
""",
    ),
    "zeros over defaults, and a replaced field": (
        "{tls: {verify: false}, database: {timeout: 0s, tls: {versions: ['1.3']}}, pool_size: 4}",
        """\
tls: false 1.2 1.3
database: 4 0s
database tls: true 1.3
""",
    ),
}


@pytest.fixture(scope="module", params=READERS)
def read(request, project):
    """Gives what the reader prints for a config, once Python has written it to `file`."""
    program, (build, run) = project(request.param), READERS[request.param]
    shutil.copytree(SOURCES, program.folder, dirs_exist_ok=True)
    program.bash("mkdir gen", build)

    def read(config, file, flags):
        (program.folder / "job.yaml").write_text(config)
        convert = f"optproto convert job.yaml --proto job.proto --type acme.Job {flags} -o {file}"
        return program.bash(convert, f"{run} {file}")

    return read


@pytest.mark.parametrize(("file", "flags"), [("job.pb", ""), ("job.json", "--standard")])
@pytest.mark.parametrize("case", CONFIGS)
def test_a_plain_getter_reads_every_default(read, case, file, flags):
    config, expected = CONFIGS[case]
    assert read(config, file, flags) == expected
