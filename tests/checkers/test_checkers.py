"""What mypy, pyright and an editor make of users' code."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import awkward
import pytest
from support.strategies import CLASSES, class_id

USER_CODE = Path(__file__).with_name("user_code.py").read_text()


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """The sample program, then a build, a chain and a read of every field of every class."""
    lines = [
        USER_CODE,
        "import optproto.armnn, optproto.lamp, optproto.tensil, optproto.tensorflow",
    ]
    for cls in CLASSES:
        name = f"optproto.{class_id(cls)}"
        lines += [
            f"assert_type({name}().with_{field}({name}({field}=None).{field}).replace(), {name})"
            for field in cls._fields
        ]
    path = tmp_path_factory.mktemp("user") / "program.py"
    path.write_text("\n".join(lines) + "\n")
    shutil.copytree(Path(awkward.__file__).parent, path.with_name("awkward"))
    path.with_name("pyrightconfig.json").write_text('{"typeCheckingMode": "strict"}')
    return path


def check(program, *command):
    result = subprocess.run(
        [sys.executable, "-m", *command, program.name],
        cwd=program.parent,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1, result
    return result.stdout


def planted():
    return {n for n, line in enumerate(USER_CODE.splitlines(), 1) if line.endswith("# wrong")}


def test_mypy_flags_the_mistakes_and_nothing_else(program):
    output = check(program, "mypy", "--strict", "--follow-imports=silent")
    flagged = {(file, int(line)) for file, line in re.findall(r"(?m)^(.*?):(\d+): error", output)}
    assert flagged == {(program.name, line) for line in planted()}, output


def test_pyright_flags_the_mistakes_and_nothing_else(program):
    output = json.loads(check(program, "pyright", "--outputjson", "--pythonpath", sys.executable))
    found = output["generalDiagnostics"]
    assert {item["range"]["start"]["line"] + 1 for item in found} == planted(), found


def test_hovering_over_a_setter_shows_the_proto_comment(program):
    command = [Path(sys.executable).with_name("pyright-langserver"), "--stdio"]
    line = next(n for n, text in enumerate(USER_CODE.splitlines()) if ".with_strategy(S" in text)
    document = {"uri": program.as_uri(), "languageId": "python", "version": 1, "text": USER_CODE}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(method, params, **id_):
            body = json.dumps(
                {"jsonrpc": "2.0", "method": method, "params": params, **id_}
            ).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            server.stdin.flush()
            while id_:
                size = int(server.stdout.readline().split()[1])
                server.stdout.readline()
                reply = json.loads(server.stdout.read(size))
                if reply.get("id") == id_["id"] and "method" not in reply:
                    return reply["result"]
            return None

        send("initialize", {"processId": None, "rootUri": None, "capabilities": {}}, id=1)
        send("initialized", {})
        send(
            "workspace/didChangeConfiguration",
            {"settings": {"python": {"pythonPath": sys.executable}}},
        )
        send("textDocument/didOpen", {"textDocument": document})
        position = {"line": line, "character": 10}
        hover = send("textDocument/hover", {"textDocument": document, "position": position}, id=2)
        send("exit", {})
    assert "What stays in on-chip memory between layers" in hover["contents"]["value"]
    assert "default LOCAL_ISOLATED" in hover["contents"]["value"]
