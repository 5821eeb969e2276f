"""The members of InstantiateOptions, and the rules between them."""

import pytest

from optproto import OptionsError, OptionsWarning
from optproto.tensorflow import (
    ConfigProto,
    DeviceList,
    DtypeAndPartialTensorShape,
    IndexList,
    InstantiateOptions,
    TensorShapeProto,
)

CPU = "/device:CPU:0"
COMPOSITE = "/job:localhost/replica:0/task:0/device:COMPOSITE:0"
FLOATS = DtypeAndPartialTensorShape(dtype="float32", shape=[None, 3])
MULTI = InstantiateOptions(is_multi_device_function=True)

# Each member, with upstream's default and another value.
MEMBERS = {
    "target": ("", CPU),
    "is_multi_device_function": (False, True),
    "input_devices": ((), (CPU, "")),
    "output_devices": ((), ("", CPU)),
    "input_tensor_shapes": ({}, {0: TensorShapeProto.from_sizes([2, 3])}),
    "input_resource_dtypes_and_shapes": ({}, {1: FLOATS}),
    "lib_def": (None, b""),
    "state_handle": ("", "shared"),
    "executor_type": ("", "SINGLE_THREADED_EXECUTOR"),
    "create_kernels_eagerly": (False, True),
    "config_proto": (ConfigProto(), ConfigProto(allow_soft_placement=True)),
    "optimize_graph_fn": (None, "fuse"),
    "graph_collector": (None, "graphs"),
    "composite_devices": ({}, {COMPOSITE: DeviceList(devices=[CPU])}),
    "default_device_to_target": (True, False),
    "include_optimized_graph_in_debug_string": (False, True),
    "is_component_function": (False, True),
    "ret_indices": (None, IndexList()),
    "use_function_cache": (False, True),
    "allow_small_function_optimizations": (False, True),
    "allow_control_flow_sync_execution": (False, True),
    "shape_inference_on_tfe_dialect_import": (True, False),
    "int_args_and_retvals_on_device": (False, True),
    "xla_compile_device_type": ("", "GPU"),
    "allow_soft_placement": (False, True),
    "function_runs_at_most_once": (False, True),
}


def from_wire(**fields):
    """Options as another language may send them, past the checks of the setters."""
    message = type(MULTI.to_proto())(is_multi_device_function=True, **fields)
    return InstantiateOptions.from_bytes(message.SerializeToString())


@pytest.mark.parametrize("member", MULTI.to_proto().DESCRIPTOR.fields_by_name.keys())
def test_each_member_has_upstreams_default_and_a_setter_that_chains(member):
    default, other = MEMBERS[member]
    assert getattr(InstantiateOptions(), member) == default
    assert getattr(InstantiateOptions.from_bytes(b""), member) == default
    changed = getattr(InstantiateOptions(), f"with_{member}")(other)
    assert type(changed) is InstantiateOptions
    assert getattr(changed, member) == other


def test_all_members_together_are_valid_and_survive_every_form():
    options = InstantiateOptions(**{member: other for member, (_, other) in MEMBERS.items()})
    assert InstantiateOptions.from_bytes(options.validate().to_bytes()) == options
    assert InstantiateOptions.from_json(options.to_json()) == options
    assert InstantiateOptions.from_dict(options.to_dict()) == options


@pytest.mark.parametrize(
    "build", [InstantiateOptions.from_dict, lambda fields: InstantiateOptions(**fields)]
)
def test_device_names_are_stored_canonically_and_lists_stand_for_their_messages(build):
    options = build(
        {
            "target": "cpu:0",
            "input_devices": ["/cpu:0", ""],
            "output_devices": ["/physical_device:CPU:0"],
            "composite_devices": {COMPOSITE: ["CPU:0"]},
            "ret_indices": [2, 0],
        }
    )
    assert options.to_dict() == InstantiateOptions().to_dict() | {
        "target": CPU,
        "input_devices": [CPU, ""],
        "output_devices": [CPU],
        "composite_devices": {COMPOSITE: [CPU]},
        "ret_indices": [2, 0],
    }


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"target": "cuda:0"}, OptionsError),
        ({"input_devices": ["cpu:0", "gpu0"]}, OptionsError),
        ({"composite_devices": {COMPOSITE: ["0"]}}, OptionsError),
        ({"ret_indices": [-1]}, OptionsError),
        ({"input_devices": "cpu:0"}, TypeError),
        ({"ret_indices": [None]}, TypeError),
        ({"optimize_graph_fn": len}, TypeError),
    ],
)
def test_a_bad_value_is_refused_at_once(fields, error):
    with pytest.raises(error, match=next(iter(fields))):
        InstantiateOptions(**fields)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (MULTI.with_input_tensor_shapes({-1: []}), r"shapes\.-1: arguments are counted from 0"),
        (MULTI.with_input_resource_dtypes_and_shapes({-1: FLOATS}), "counted from 0"),
        (MULTI.with_input_tensor_shapes({0: [None]}), "every size must be known"),
        (MULTI.with_input_tensor_shapes({0: "unknown"}), "every size must be known"),
        (MULTI.with_input_tensor_shapes({0: [1] * 255}), r"shapes\.0\.dim: 255 axes"),
        (MULTI.replace(input_devices=[CPU], input_tensor_shapes={1: []}), "lists 1 argument"),
        (
            MULTI.replace(
                input_tensor_shapes={0: []}, input_resource_dtypes_and_shapes={0: FLOATS}
            ),
            "also described as a resource",
        ),
        (
            MULTI.with_input_resource_dtypes_and_shapes({0: DtypeAndPartialTensorShape()}),
            "dtype: required",
        ),
        (MULTI.with_lib_def(b"\x0a\x05cut"), "lib_def: is not a serialized"),
        (MULTI.with_lib_def(b"\x0a\x00"), "lib_def: is not a serialized"),
        (MULTI.with_composite_devices({"both": [CPU]}), r"devices\.both: 'both' is not a device"),
        (from_wire(target="cuda:0"), "target: 'cuda:0' is not a device"),
        (from_wire(output_devices=[CPU, "gpu0"]), r"output_devices\[1\]: 'gpu0' is not a device"),
    ],
)
def test_validate_refuses(options, message):
    with pytest.raises(OptionsError, match=message) as caught:
        options.validate()
    assert len(caught.value.problems) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (InstantiateOptions(input_devices=[CPU]), "input_devices: .* is_multi_device_function"),
        (InstantiateOptions(output_devices=[CPU]), "output_devices: .* is_multi_device_function"),
        (InstantiateOptions(optimize_graph_fn="f"), "graph_fn: .* is_multi_device_function"),
        (InstantiateOptions(graph_collector="c"), "collector: .* is_multi_device_function"),
        (MULTI.with_executor_type("single_threaded_executor"), "mean SINGLE_THREADED_EXECUTOR"),
        (MULTI.with_config_proto(ConfigProto(device_count={"gpu": 0})), r"config_proto\.device_"),
        (MULTI.with_composite_devices({"composite:0": [CPU]}), "write '/device:COMPOSITE:0'"),
        (from_wire(target="/cpu:0"), "target: .* write '/device:CPU:0'"),
        (from_wire(input_devices=["CPU:0"]), r"input_devices\[0\]: .* write '/device:CPU:0'"),
        (
            MULTI.with_composite_devices({COMPOSITE: DeviceList.from_bytes(b"\x0a\x05cpu:0")}),
            r"\.devices\[0\]",
        ),
    ],
)
def test_validate_warns(options, message):
    with pytest.warns(OptionsWarning, match=message):
        assert options.validate() is options


def test_real_libraries_are_valid(corpus):
    libraries = [file.read_bytes() for file in (corpus / "tensorflow").glob("lib_*.pb")]
    assert len([MULTI.with_lib_def(library).validate() for library in libraries]) == 2
