"""Whatever `save` and `edit` spell in YAML, PyYAML, Go's yaml.v3 and js-yaml read as we do."""

import base64
import json
import os
import shutil
import subprocess
from pathlib import Path
from random import Random

import pytest
import yaml
from awkward import Presence, Tree
from awkward.known_opt import Known

import optproto
from optproto._files.reading import Input
from optproto._tools.edit import revise

ROUNDS = 1500 * int(os.environ.get("OPTPROTO_THOROUGHNESS", "1"))
MISREAD_BY_SOME = [
    *("1_0e3", "09_1", "2024-1-2", "2024-1-2 3:4:5", "0X1F", "0B1", "0O7", "+_1", "0_x1", "1:30"),
    *(".5", "+.INF", ".NaN", "None", "Null", "~", "oFF", "Y", "=", "<<", "---", "...", ""),
    *("\u201ca\u201d", "\u2018a\u2019", "a ${NAME}", "a,b", "k" * 1100, "é" * 600),
]
NUMBER_PIECES = [*"0011789__..+-:eExXoObBfF", "2024-", "12-", "T", " ", "Z", "inf"]
TEXT_PIECES = [
    *"ab  \n\n\t\r-?:,[]{}#&*!|>'\"%@`\\\0\x7f\x85\xa0\u2028\ufeff\ufffeé🙂",
    ": ",
    "\n ",
]
NUMBERS = [0, -1, 2**53, 0.5, -1e-05, 1e20, 1.5e300, True, None]
# Where new text goes: into a block, into brackets, beside quotes, and over a block of text.
FILES = ["", "extra: {}\n", "{extra: {}}\n", "extra:\n  'a': 'b'\n", "extra:\n  a: >\n    b\n"]


def any_text(random):
    pieces = random.choice([NUMBER_PIECES, TEXT_PIECES])
    return "".join(random.choices(pieces, k=random.randint(1, 6)))


def written(options, random):
    """The text that `save` gives, and those that `edit` gives."""
    yield optproto.dumps(options, "yaml")
    yield optproto.dumps(options, "yaml", standard=True)
    for old in random.sample(FILES, 2) if isinstance(options, Known) else [""]:
        yield revise(Input("a", "yaml", old), lambda _: options, type(options)).new.decode()


@pytest.fixture(scope="module")
def cases():
    """Each is a text, and the data that it holds."""
    random, found = Random(0), []
    for text in (*MISREAD_BY_SOME, *(any_text(random) for _ in range(ROUNDS))):
        data = {"extra": {"a": text, text: [text, [random.choice(NUMBERS)], {text: text}]}}
        found.append((Known(**data), data))
    for word in ("FP16", "1e10", "true", "0x1F", "+123", "AA=="):
        data = {"data": word, "wide": str(2**53 + 1)}
        presence = Presence(data=base64.b64decode(word), wide=2**53 + 1)
        found.append((Tree(presence=presence), {"presence": data}))
    cases = []
    for options, data in found:
        for text in written(options, random):
            # A finding would fail this too, since warnings are errors.
            assert optproto.loads(text, "yaml", type=type(options)) == options
            cases.append((text, data))
    return cases


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    source = Path(__file__).parent / "yaml_readers"
    folder = shutil.copytree(source, tmp_path_factory.mktemp("yaml"), dirs_exist_ok=True)
    subprocess.run("npm install --ignore-scripts --no-audit", shell=True, cwd=folder, check=True)
    return folder


def output_of(command, folder, texts):
    debians_go = {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode"}
    output = subprocess.check_output(
        command,
        shell=True,
        cwd=folder,
        env=os.environ | debians_go,
        input=json.dumps(texts).encode(),
    )
    return json.loads(output)


READERS = {
    "PyYAML": lambda folder, texts: [yaml.load(text, yaml.SafeLoader) for text in texts],
    "libyaml": lambda folder, texts: [yaml.load(text, yaml.CSafeLoader) for text in texts],
    "yaml.v3": lambda *given: output_of("go run read.go", *given),
    "js-yaml 4": lambda *given: output_of("node read.js js-yaml-4", *given),
    "js-yaml 5": lambda *given: output_of("node read.js js-yaml-5", *given),
}


@pytest.mark.parametrize("reader", READERS)
def test_other_readers_read_what_we_do(reader, cases, folder):
    values = READERS[reader](folder, [text for text, _ in cases])
    for (text, data), value in zip(cases, values, strict=True):
        assert isinstance(value, dict), (text, value)
        assert {key: value[key] for key in data} == data, text
