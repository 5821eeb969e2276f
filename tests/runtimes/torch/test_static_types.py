"""What mypy and pyright make of torch's own objects. tests/checkers has the case without torch."""

import json
import re
import subprocess
import sys

import pytest

PROGRAM = """\
import torch
from typing_extensions import assert_type

from optproto.lamp import Device, DType, STenOptions

options = STenOptions(dtype=torch.float16, device=torch.device("cpu"), layout=torch.strided)
options = STenOptions(**options.to_torch()).with_memory_format(torch.channels_last)
options = options.replace(dtype=torch.int8).with_device(torch.ones(1).device)
assert_type(DType.BOOL.to_torch(), torch.dtype)
assert_type(Device(type="cpu").to_torch(), torch.device)
assert_type(options.apply(torch.ones(1)), torch.Tensor)
assert_type(options.apply(torch.nn.Linear(1, 1)), torch.nn.Linear)
STenOptions(dtype=torch.strided)  # wrong
options.with_device(torch.float16)  # wrong
options.with_layout(torch.channels_last)  # wrong
options.with_memory_format(3)  # wrong
"""
PLANTED = {n for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}


@pytest.fixture
def check(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "pyrightconfig.json").write_text('{"typeCheckingMode": "strict"}')

    def check(*command):
        command = [sys.executable, "-m", *command, "program.py"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.stdout, result.stderr
        return result.stdout

    return check


def test_mypy(check):
    output = check("mypy", "--strict")
    flagged = {(file, int(line)) for file, line in re.findall(r"(?m)^(.*?):(\d+): error", output)}
    assert flagged == {("program.py", line) for line in PLANTED}, output


def test_pyright(check):
    output = json.loads(check("pyright", "--outputjson", "--pythonpath", sys.executable))
    found = output["generalDiagnostics"]
    assert {item["range"]["start"]["line"] + 1 for item in found} == PLANTED, found
