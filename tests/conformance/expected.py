"""The value of each conformance case, as Python builds it."""

from optproto.armnn import (
    BackendOption,
    BackendOptions,
    DelegateOptions,
    OptimizerOptions,
    ProfilingOptions,
)
from optproto.lamp import DType, STenOptions
from optproto.tensil import Architecture, CompilerOptions, TracepointCondition
from optproto.tensorflow import ConfigProto, FunctionSpec, GPUOptions, InstantiateOptions

TEXT = "größe/模型/🙂"


def with_unknown(options, encoded_field):
    return type(options).from_bytes(options.to_bytes() + encoded_field)


PYNQ = Architecture.board("pynqz1")

CASES = {
    "tensil_defaults": CompilerOptions(arch=PYNQ),
    "tensil_edges": CompilerOptions(
        arch=PYNQ.replace(dram0_depth=2**63 - 1, dram1_depth=2**53 + 1, simd_registers_depth=0),
        input_batch_size=2**31 - 1,
        print_progress=False,
        print_graph_file_name="",
        tracepoint_conditions=[TracepointCondition(tag="DRAM1", prefix="conv")],
        target_path=TEXT,
    ),
    # Field 99 of the architecture is the integer 7, and field 100 of the options the text "new".
    "tensil_unknown_field": with_unknown(
        CompilerOptions(arch=with_unknown(PYNQ, b"\x98\x06\x07"), input_batch_size=2),
        b"\xa2\x06\x03new",
    ),
    "lamp_zeros": STenOptions(dtype="UINT8", device="cuda:0", requires_grad=False),
    "lamp_unknown_enum": STenOptions(dtype=DType(999), device="cpu"),
    "armnn_defaults": DelegateOptions(
        optimizer_options=OptimizerOptions(), profiling_options=ProfilingOptions()
    ),
    "armnn_values": DelegateOptions(
        backends=["Npu", "CpuAcc"],
        logging_severity="ERROR",
        backend_options=[
            BackendOptions(
                backend_id="Npu",
                options=[
                    BackendOption(name="Fast", bool_value=False),
                    BackendOption(name="Level", int_value=0),
                    BackendOption(name="Mask", uint_value=2**32 - 1),
                    BackendOption(name="Scale", float_value=0.1),
                    BackendOption(name="Cache", string_value=TEXT),
                ],
            )
        ],
    ),
    "tensorflow_function": FunctionSpec(
        input_signature=b"\x00\xfb\xff", experimental_compile="OFF"
    ),
    "tensorflow_instantiate": InstantiateOptions(
        input_tensor_shapes={10: [1, 224], 2: []},
        lib_def=b"",
        default_device_to_target=False,
        config_proto=ConfigProto(
            device_count={"GPU": 0, "CPU": 2},
            operation_timeout_in_ms=-(2**63),
            gpu_options=GPUOptions(per_process_gpu_memory_fraction=0.1),
        ),
    ),
}
