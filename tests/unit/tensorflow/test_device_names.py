"""canonical_device."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from optproto import OptionsError
from optproto.tensorflow import canonical_device

FULL = "/job:localhost/replica:0/task:0/device:CPU:0"

# Each canonical name, with the other spellings that mean it.
ACCEPTED = {
    "": ["/", "/device:*", "/job:*/replica:*/task:*"],
    "/device:CPU:0": [
        *("/cpu:0", "/CPU:0", "cpu:0", "CPU:0", "/Cpu:0", "device:CPU:0", "/device:cpu:0"),
        *("/physical_device:CPU:0", "/cpu:0/", "//cpu:0", " /cpu:0", "/cpu:0 ", "/cpu: 0"),
    ],
    "/device:CPU:1": ["CPU:1", "/cpu:01", "/cpu:+1"],
    "/device:CPU:2147483647": ["cpu:2147483647"],
    "/device:CPU:*": ["cpu", "CPU", "/cpu", "/cpu:*", "/device:CPU"],
    "/device:GPU:0": ["/gpu:0", "/GPU:0", "/device:gpu:0", "/physical_device:GPU:0"],
    "/device:GPU:1": ["gpu:1"],
    "/device:GPU:*": ["GPU", "/gpu:*"],
    "/device:TPU:0": ["/TPU:0", "TPU:0"],
    "/device:TPU_SYSTEM:0": [],
    "/device:XLA_CPU:0": [],
    "/device:XLA_GPU:0": ["/XLA_GPU:0"],
    "/device:MyPlugIn:0": [],
    FULL: ["/job:localhost/replica:0/task:0/cpu:0"],
    "/job:ps": [],
    "/job:Worker": [],
    "/job:my_worker2": [],
    "/job:worker/task:1": [],
    "/job:localhost/task:0": ["/task:0/job:localhost"],
    "/job:localhost/device:CPU:0": ["/device:CPU:0/job:localhost"],
    "/job:worker/replica:0/task:1/device:GPU:0": ["/job:worker/replica:0/task:1/gpu:0"],
}
CANONICAL = {name: canonical for canonical, more in ACCEPTED.items() for name in (canonical, *more)}

# What the message says, with the names that get it.
REFUSED = {
    'did you mean "GPU:': ["cuda:0", "cuda", "mps", "/device:cuda:0"],
    'did you mean "/device:XPU:': ["/XPU:0", "xpu:1", "XPU", "/job:a/XPU:0"],
    "expected a form such as": [
        "/tasks:1",
        "/TASK:1",
        "localhost:2222",
        "/gpu0",
        "gpu0",
        "0",
        "/device:CPU:0:0",
        "/device",
        "cpu\0",
    ],
    "more than one": ["/job:a/job:b", "/cpu:0/cpu:1", "/cpu:0/gpu:0"],
    "a job's name": ["/job:my-worker/task:0", "/job:1st", "/job:"],
    "a device's type": ["/device:*:0", "/device::0"],
    "an index is one number": [
        *("/job:worker/task:x", "/gpu:0,1", "/gpu:0,/gpu:1", "/gpu:-1", "/cpu:-1", "/cpu:"),
        *("/device:CPU:0.0", "/cpu:2147483648", "/cpu:4294967296", "/cpu:1_0", "/cpu:\u0663"),
    ],
}
REASONS = {name: reason for reason, names in REFUSED.items() for name in names}


@pytest.mark.parametrize(("name", "canonical"), CANONICAL.items())
def test_a_plain_name_gets_its_canonical_spelling(name, canonical):
    assert canonical_device(name) == canonical


@pytest.mark.parametrize(("name", "reason"), REASONS.items())
def test_any_other_is_refused_with_the_reason(name, reason):
    with pytest.raises(OptionsError, match=reason):
        canonical_device(name)


def test_a_huge_index_gets_a_short_message():
    with pytest.raises(OptionsError, match="an index") as caught:
        canonical_device("cpu:" + "9" * 1_000_000)
    assert len(str(caught.value)) < 300


def test_a_name_must_be_text():
    with pytest.raises(TypeError, match="must be a str, not int"):
        canonical_device(0)


PIECES = st.sampled_from(["/", ":", "*", " ", "0", "job", "task", "device", "cpu", "x"])


@given(st.lists(PIECES | st.text(max_size=2)).map("".join))
def test_any_text_is_refused_or_reaches_a_fixed_point(name):
    try:
        canonical = canonical_device(name)
    except OptionsError:
        return
    assert canonical_device(canonical) == canonical


def test_the_tables_agree_with_tensorflows_two_parsers(corpus):
    cases = json.loads((corpus / "tensorflow/device_names.json").read_text())["cases"]
    answers = {
        case["input"]: (case["cpp_parse_full_name"], case["device_spec"].get("value"))
        for case in cases
    }
    assert answers.keys() <= CANONICAL.keys() | REASONS.keys()
    for name in answers.keys() & CANONICAL.keys():
        cpp, python = answers[name]
        if name in ACCEPTED:
            assert cpp == python == name
        if python is not None:
            assert CANONICAL[name] == python
