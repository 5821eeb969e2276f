"""A user's program. The checkers must flag each line that ends in `# wrong`, and no other."""

import argparse
from pathlib import Path
from typing import Literal

from awkward.choices_opt import Adam, Run, Sgd, Stage
from typing_extensions import assert_never, assert_type

import optproto
from optproto.armnn import BackendOptions, Compute, DelegateOptions, LogSeverity
from optproto.lamp import Device, DType, Layout, STenOptions
from optproto.tensil import Architecture, CompilerOptions, MemoryTag, Strategy, TracepointCondition
from optproto.tensorflow import (
    AttrValue,
    ConfigProto,
    ExperimentalCompile,
    FunctionSpec,
    GPUOptions,
    InstantiateOptions,
)

job = (
    CompilerOptions(arch=Architecture.board("pynqz1"), input_shapes=["x[1]", [None, 3]])
    .with_strategy(Strategy.LOCAL_VARS)
    .with_added_tracepoint_conditions(TracepointCondition(tag=MemoryTag.LOCAL))
    .replace(target_path=Path("out"), input_batch_size=None)
    .validate()
)
assert_type(job, CompilerOptions)
assert_type(job.arch.instruction_bytes + job.input_batch_size, int)
assert_type(job.strategy, Strategy)
assert_type(job.tracepoint_conditions, tuple[TracepointCondition, ...])
assert_type(job.to_proto().print_progress, bool)
assert_type(optproto.load("job.yaml", type=CompilerOptions).to_args("a.tarch"), list[str])
assert_type(optproto.dumps(job, "binpb"), bytes)
assert_type(optproto.dumps(job, "yaml"), str)

tensor = STenOptions(dtype="fp16").with_device("cuda:1").to_long().merge_in(STenOptions())
assert_type(tensor.device, Device | None)
assert_type(tensor.dtype, DType | None)

delegate = (
    DelegateOptions(backends=Compute.CPU_ACC)
    .with_backends([Compute.GPU_ACC, "CpuRef"])
    .with_added_backend_options(BackendOptions.of("GpuAcc", TuningLevel=2))
    .with_fast_math()
)
assert_type(delegate.to_delegate_options(), dict[str, str])
assert_type(delegate.resolve_hook("debug_callback", {"a": Path()}), Path | None)

config = ConfigProto(gpu_options=GPUOptions(allow_growth=True), device_count={"GPU": 0})
assert_type(config.device_count | {"CPU": 1}, dict[str, int])
assert_type(config.with_added_device_count({"CPU": 1}).device_count["CPU"], int)
assert_type(config.with_experimental(ConfigProto.Experimental(use_tfrt=True)), ConfigProto)
call = InstantiateOptions(input_tensor_shapes={0: [1, 3], 1: "unknown"}).with_config_proto(config)
assert_type(call.config_proto, ConfigProto)
assert_type(AttrValue(type="float32").list, AttrValue.ListValue | None)
deep = call.with_config_proto(
    lambda config: config.with_graph_options(
        lambda graph: graph.with_rewrite_options(lambda rewrite: rewrite.with_remapping("OFF"))
    )
)
assert_type(deep, InstantiateOptions)
assert_type(optproto.explain("job.yaml")[0].line, int | None)
spec = FunctionSpec(experimental_compile=False).with_experimental_compile(ExperimentalCompile.ON)
assert_type(spec.experimental_compile.to_bool(), bool | None)

parsed = optproto.parse_args(CompilerOptions, env_prefix="JOB_", namespace=argparse.Namespace())
assert_type(parsed, CompilerOptions)
assert_type(optproto.parse_args("tensil.CompilerOptions"), optproto.Options)
with optproto.watch(
    "job.yaml",
    type=CompilerOptions,
    on_change=lambda old, new: print(new.input_batch_size - old.input_batch_size),
    on_error=lambda error: print(error.problems[0].path),
) as watched:
    assert_type(watched.current, CompilerOptions)
assert_type(optproto.watch("job.yaml").current, optproto.Options)
assert_type(job.updated(optproto.make_patch(job, parsed)), CompilerOptions)
assert_type(optproto.apply_mask(job, parsed, optproto.field_mask(job, parsed)), CompilerOptions)
assert_type(optproto.apply_mask(job, parsed.to_proto(), None), CompilerOptions)


assert_type(Stage().which_optimizer, Literal["adam", "sgd"])
assert_type(Run().from_, str | Adam | None)


def momentum_of(stage: Stage) -> float:
    match stage.optimizer:
        case Adam():
            return 0
        case Sgd(momentum=momentum):
            return momentum
        case _:
            assert_never(stage.optimizer)


def misses_a_member(stage: Stage) -> float:
    match stage.optimizer:
        case Adam(lr=lr):
            return lr
        case other:
            assert_never(other)  # wrong


def on_tensor_change(old: STenOptions, new: STenOptions) -> None: ...


print(parsed.input_bach_size)  # wrong
watched.current = job  # wrong
optproto.watch("job.yaml", type=CompilerOptions, on_change=lambda old, new: new.arc)  # wrong
optproto.watch("job.yaml", on_error=lambda error: error.problem)  # wrong
optproto.watch("job.yaml", type=CompilerOptions, on_change=on_tensor_change)  # wrong
CompilerOptions(input_bach_size=4)  # wrong
job.with_print_sumary(True)  # wrong
job.replace(print_sumary=True)  # wrong
print(job.arch.aray_size)  # wrong
job.with_input_batch_size("4")  # wrong
job.with_strategy(MemoryTag.LOCAL)  # wrong
job.input_batch_size = 4  # wrong
tensor.with_dtype(LogSeverity.INFO)  # wrong
tensor.with_requires_grad(1)  # wrong
DelegateOptions(backends="CpuAcc")  # wrong
delegate.with_logging_severity(2)  # wrong
call.with_input_devices("/cpu:0")  # wrong
call.with_config_proto(GPUOptions())  # wrong
spec.with_experimental_compile(DType.BOOL)  # wrong
tensor.with_layout(3)  # wrong
tensor.with_memory_format(Layout.STRIDED)  # wrong
STenOptions(device=0)  # wrong
call.with_config_proto(lambda c: c.with_gpu_options(lambda g: g.with_alow_growth(True)))  # wrong
call.with_config_proto(lambda c: None)  # wrong
