import enum
from pathlib import PurePosixPath

import numpy as np
import pytest
from support.problems import problems_of

from optproto.armnn import BackendOption, DelegateOptions, LogSeverity
from optproto.lamp import DType, STenOptions
from optproto.tensil import Architecture, CompilerOptions, MemoryTag, Strategy, TracepointCondition
from optproto.tensorflow import AttrValue, ConfigProto, GPUOptions, InstantiateOptions

ROUTES = {
    "constructor": lambda cls, name, value: cls(**{name: value}),
    "setter": lambda cls, name, value: getattr(cls(), f"with_{name}")(value),
    "replace": lambda cls, name, value: cls().replace(**{name: value}),
}
each_route = pytest.mark.parametrize("put", ROUTES.values(), ids=ROUTES)


class Folder(str, enum.Enum):
    OUT = "out"


@each_route
@pytest.mark.parametrize(
    ("cls", "name", "value"),
    [
        (CompilerOptions, "input_batch_size", True),
        (CompilerOptions, "input_batch_size", 2.0),
        (CompilerOptions, "input_batch_size", "2"),
        (CompilerOptions, "input_batch_size", np.bool_(True)),
        (CompilerOptions, "input_batch_size", np.float32(2)),
        (CompilerOptions, "input_batch_size", Strategy.LOCAL_VARS),
        (CompilerOptions, "print_summary", 1),
        (CompilerOptions, "print_summary", "true"),
        (CompilerOptions, "target_path", b"out"),
        (CompilerOptions, "strategy", 2),
        (CompilerOptions, "strategy", True),
        (CompilerOptions, "strategy", MemoryTag.LOCAL),
        (CompilerOptions, "arch", {"array_size": 8}),
        (CompilerOptions, "arch", TracepointCondition().to_proto()),
        (CompilerOptions, "arch", TracepointCondition()),
        (CompilerOptions, "tracepoint_conditions", TracepointCondition()),
        (CompilerOptions, "tracepoint_conditions", [None]),
        (DelegateOptions, "backends", "CpuAcc"),
        (DelegateOptions, "backends", {"CpuAcc", "GpuAcc"}),
        (DelegateOptions, "backends", [LogSeverity.INFO]),
        (ConfigProto, "device_count", [("GPU", 0)]),
        (ConfigProto, "device_count", {"GPU": False}),
        (InstantiateOptions, "input_tensor_shapes", {"0": [1]}),
        (InstantiateOptions, "input_tensor_shapes", {0: [1.0]}),
        (InstantiateOptions, "lib_def", "text"),
        (GPUOptions, "per_process_gpu_memory_fraction", True),
    ],
)
def test_a_wrong_type_is_refused_at_once(put, cls, name, value):
    with pytest.raises(TypeError, match=f"^{name}: .*expected"):
        put(cls, name, value)


@each_route
@pytest.mark.parametrize(
    ("cls", "name", "value", "message"),
    [
        (CompilerOptions, "input_batch_size", 0, "0 is below the minimum, 1"),
        (Architecture, "array_size", 2**32 + 8, "4294967304 is above the maximum, 2147483647"),
        (
            Architecture,
            "local_depth",
            2**200,
            "a huge number is above the maximum, 9223372036854775807",
        ),
        (BackendOption, "uint_value", -1, "-1 is below the minimum, 0"),
        (BackendOption, "float_value", 1e39, "1e+39 is too large for a float"),
        (BackendOption, "float_value", 1e-50, "1e-50 is too small for a float; it would be 0"),
        (BackendOption, "float_value", float("nan"), "NaN is not allowed"),
        (CompilerOptions, "target_path", "\udcff", "'\\udcff' is not valid Unicode"),
        (STenOptions, "dtype", "flaot32", "unknown DType 'flaot32'; did you mean FLOAT32?"),
        (
            DelegateOptions,
            "backends",
            [],
            "cannot be empty, which on the wire means the default, CpuRef",
        ),
    ],
)
def test_a_wrong_value_is_refused_at_once(put, cls, name, value, message):
    assert problems_of(put, cls, name, value) == [f"{name}: {message}"]


@each_route
@pytest.mark.parametrize(
    ("cls", "name", "value", "stored"),
    [
        (CompilerOptions, "input_batch_size", np.int64(4), 4),
        (CompilerOptions, "print_summary", np.bool_(True), True),
        (CompilerOptions, "target_path", np.str_("out"), "out"),
        (CompilerOptions, "target_path", PurePosixPath("out/a"), "out/a"),
        (CompilerOptions, "target_path", Folder.OUT, "out"),
        (CompilerOptions, "target_path", "", ""),
        (CompilerOptions, "strategy", "local-vars", Strategy.LOCAL_VARS),
        (CompilerOptions, "print_progress", False, False),
        (CompilerOptions, "print_progress", None, True),
        (STenOptions, "dtype", "torch.bfloat16", DType.BFLOAT16),
        (BackendOption, "float_value", np.float32(0.1), 0.1),
        (BackendOption, "float_value", 3, 3.0),
        (ConfigProto, "device_filters", np.array(["a", "b"]), ("a", "b")),
    ],
)
def test_what_is_stored(put, cls, name, value, stored):
    read = getattr(put(cls, name, value), name)
    assert (read, type(read)) == (stored, type(stored))


@each_route
def test_an_empty_message_is_present(put):
    assert put(ConfigProto, "gpu_options", GPUOptions()).to_bytes() == b"\x32\x00"


def test_unset_fields_read_as_none_or_empty():
    assert STenOptions().device is STenOptions().dtype is STenOptions().requires_grad is None
    assert AttrValue(i=0).s is AttrValue(i=0).shape is None
    options = CompilerOptions()
    assert (options.arch, options.arch.thread_queue_depth) == (Architecture(), 8)
    assert options.to_proto().HasField("arch") is options.has("arch") is False


def test_has():
    options = STenOptions(requires_grad=False)
    assert (options.has("requires_grad"), options.has("pinned_memory")) == (True, False)
    assert problems_of(options.has, "dtyp") == [
        "STenOptions has no field 'dtyp'; did you mean dtype?"
    ]


def test_two_members_of_a_oneof_are_refused_but_a_setter_switches():
    assert problems_of(AttrValue, i=0, b=False) == ["b: cannot be set together with i"]
    assert problems_of(AttrValue().replace, i=0, b=False) == ["b: cannot be set together with i"]
    assert (
        AttrValue(i=1).with_b(False)
        == AttrValue(i=1).replace(i=None, b=False)
        == AttrValue(b=False)
    )
    assert AttrValue(i=1).with_b(None).i == 1


def test_with_added_appends():
    assert DelegateOptions().with_added_backends("CpuAcc", "GpuAcc").backends == (
        "CpuRef",
        "CpuAcc",
        "GpuAcc",
    )


def test_reading_a_missing_key_does_not_insert_it():
    config = ConfigProto(device_count={"GPU": 0})
    with pytest.raises(KeyError):
        config.device_count["CPU"]
    assert config.device_count == {"GPU": 0}


def test_a_chain_keeps_the_class_and_children_are_public():
    class Mine(CompilerOptions):
        pass

    options = Mine().with_arch("pynqz1").replace(print_summary=True).updated({"arch.array_size": 4})
    assert type(options) is type(Mine.from_bytes(options.to_bytes())) is Mine
    assert type(options.arch) is Architecture


def test_resolve_hook():
    options, hooks = DelegateOptions(debug_callback="dump"), {"dump": print}
    assert options.resolve_hook("debug_callback", hooks) is print
    assert DelegateOptions().resolve_hook("debug_callback", hooks) is None
    assert problems_of(options.resolve_hook, "debug_callback", {"dumps": print}) == [
        "debug_callback: no hook named 'dump' was passed; did you mean dumps?"
    ]
