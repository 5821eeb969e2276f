"""The hand-over through LiteRT's real loader, into a plug-in that records. It is not Arm NN."""

import ctypes
import json
import subprocess
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, load_delegate
from support.delegate_keys import KEYS

from optproto.armnn import DelegateOptions


@pytest.fixture(scope="module")
def plug_in(tmp_path_factory):
    library = str(tmp_path_factory.mktemp("plug_in") / "recorder.so")
    source = Path(__file__).with_name("recorder.c")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-Wall", "-Werror", source, "-o", library], check=True
    )
    return library


def received(plug_in, options, ignore=()):
    library = ctypes.CDLL(plug_in)
    load_delegate(plug_in, options.to_delegate_options(ignore))
    size = ctypes.c_size_t.in_dll(library, "recorded_size").value
    *words, _ = (ctypes.c_char * size).in_dll(library, "recorded").raw.decode().split("\0")
    return list(zip(words[::2], words[1::2], strict=True))


@pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")
def test_all_28_keys_arrive_with_backends_first(plug_in):
    keys = {key: value for key, (value, _) in KEYS.items() if key != "reduce-fp32-to-bf16"}
    keys["serialize-to-dot"] = "C:/a;b é.dot"
    options = DelegateOptions.from_delegate_options(dict(reversed(keys.items())))
    pairs = received(
        plug_in,
        options,
        ignore=["internal_profiling_detail", "optimizer_options.allow_expanded_dims"],
    )
    assert (len(pairs), pairs[0], dict(pairs)) == (28, ("backends", "CpuAcc,GpuAcc"), keys)


@pytest.mark.filterwarnings("ignore:backends. Arm NN would not know")
def test_real_options_mean_the_same_on_arrival(plug_in, corpus):
    cases = json.loads((corpus / "armnn/real_options.json").read_text())
    usable = [
        case["input"]
        for case in cases
        if case["form"] != "armnn_settings"
        and "error" not in case["expected"]
        and not case.get("rejected_by_newest")
    ]
    assert len(usable) == 18
    for options in map(DelegateOptions.from_delegate_options, usable):
        assert DelegateOptions.from_delegate_options(received(plug_in, options)) == options


@pytest.mark.filterwarnings("ignore:optimizer_options.reduce_fp32_to_bf16")
def test_a_refusal_by_the_plug_in_reaches_the_caller(plug_in):
    options = DelegateOptions().updated({"optimizer_options.reduce_fp32_to_bf16": True})
    with pytest.raises(ValueError, match="reduce-fp32-to-bf16"):
        load_delegate(plug_in, options.to_delegate_options())


def doubling_model():
    tensors = [schema.TensorT(shape=[2], name=name) for name in ("x", "y")]
    add = schema.OperatorT(inputs=[0, 0], outputs=[1])
    graph = schema.SubGraphT(tensors=tensors, inputs=[0], outputs=[1], operators=[add])
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT()],
        subgraphs=[graph],
        buffers=[schema.BufferT()],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def test_an_interpreter_runs_with_the_delegate(plug_in):
    options = DelegateOptions(backends=["CpuAcc"]).with_number_of_threads(2)
    delegate = load_delegate(plug_in, options.to_delegate_options())
    interpreter = Interpreter(model_content=doubling_model(), experimental_delegates=[delegate])
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, np.array([1, 2], np.float32))
    interpreter.invoke()
    assert interpreter.get_tensor(1).tolist() == [2, 4]
    assert ctypes.c_int.in_dll(ctypes.CDLL(plug_in), "times_prepared").value == 1
