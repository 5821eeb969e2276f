"""The work that every contender does, written once against the classes that it supplies."""

# Filled in with each contender's own idioms.
STATEMENTS = {
    "construct": "build()",
    "scalar read": "options.{field}",
    "one setter": "{set}",
    "encode": "{encode}",
    "decode": "{decode}",
    "from_json": "{from_json}",
    "to_json": "{to_json}",
    "whole job": "options = build(); {set}; options = changed; data = {encode}; read({decode})",
}


def compiler_options(types):
    """A builder of a full CompilerOptions, and a reader of its every field."""
    options_class, arch_class = types.CompilerOptions, types.Architecture
    condition_class = types.TracepointCondition
    fp16, dram0, local = types.DataType(2), types.MemoryTag(4), types.MemoryTag(3)
    local_vars = types.Strategy(2)

    def build():
        return options_class(
            arch=arch_class(
                data_type=fp16,
                array_size=32,
                dram0_depth=2097152,
                dram1_depth=2097152,
                local_depth=49152,
                accumulator_depth=20480,
                simd_registers_depth=1,
                stride0_depth=8,
                stride1_depth=8,
                number_of_threads=2,
                thread_queue_depth=16,
            ),
            input_batch_size=4,
            print_summary=True,
            print_layers_summary=True,
            print_scheduler_summary=True,
            print_progress=False,
            print_program_with_comments=True,
            print_program_file_name="resnet.tasm",
            print_graph_file_name="resnet.dot",
            tracepoint_conditions=[
                condition_class(tag=dram0, prefix="conv1"),
                condition_class(tag=local, prefix="dense"),
            ],
            collect_backend_stats=True,
            strategy=local_vars,
            print_partitions_summary=True,
            print_strides_summary=True,
            print_instructions_summary=True,
            print_program_assembly=True,
            print_graph=True,
            target_path="out/resnet",
        )

    def read(options):
        arch = options.arch
        return (
            arch.data_type,
            arch.array_size,
            arch.dram0_depth,
            arch.dram1_depth,
            arch.local_depth,
            arch.accumulator_depth,
            arch.simd_registers_depth,
            arch.stride0_depth,
            arch.stride1_depth,
            arch.number_of_threads,
            arch.thread_queue_depth,
            options.input_batch_size,
            options.print_summary,
            options.print_layers_summary,
            options.print_scheduler_summary,
            options.print_progress,
            options.print_program_with_comments,
            options.print_program_file_name,
            options.print_graph_file_name,
            [(condition.tag, condition.prefix) for condition in options.tracepoint_conditions],
            options.collect_backend_stats,
            options.strategy,
            [(shape.name, shape.dims) for shape in options.input_shapes],
            options.print_partitions_summary,
            options.print_strides_summary,
            options.print_instructions_summary,
            options.print_program_assembly,
            options.print_graph,
            options.target_path,
        )

    return build, read


def sten_options(types):
    """A builder of a small STenOptions, and a reader of the fields that it sets."""
    options_class, device_class = types.STenOptions, types.Device
    float32, cuda = types.DType(7), types.DeviceType(2)

    def build():
        return options_class(
            dtype=float32, device=device_class(type=cuda, index=1), requires_grad=True
        )

    def read(options):
        device = options.device
        return options.dtype, device.type, device.index, options.requires_grad

    return build, read


# The message, its builder and reader, and the field and value for the read and the setter.
MESSAGES = [
    ("CompilerOptions", compiler_options, "input_batch_size", 8),
    ("STenOptions", sten_options, "requires_grad", False),
]
