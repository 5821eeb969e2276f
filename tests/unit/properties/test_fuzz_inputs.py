"""The fuzzer's targets, on their seeds and on inputs that are easy to get wrong."""

import pytest
from fuzz.targets import TARGETS, run_target
from support.strategies import AWKWARD_TEXT

INPUTS = [text.encode() for text in AWKWARD_TEXT] + [b"\xff", b"9" * 5000, "²٣".encode()]


@pytest.mark.parametrize("name", TARGETS)
def test_only_options_errors_come_out(name):
    for seed in TARGETS[name][1]:
        data = seed.encode(errors="surrogateescape")
        spliced = [
            data[:cut] + extra + data[cut:]
            for extra in INPUTS[-3:]
            for cut in range(0, len(data), 7 + len(data) // 20)
        ]
        for candidate in (data, *spliced):
            assert run_target(name, candidate) != ""
    for data in INPUTS:
        assert run_target(name, data) != ""
