"""The messages that every contender builds, changes and reads. Enum values are numbers here."""

from typing import NamedTuple

import generated

from optproto import lamp, tensil


class Workload(NamedTuple):
    # Every field named here is read. An empty list is not passed to a constructor.
    values: dict
    # The field that is read alone and changed, and its new value.
    field: str
    value: object


_COMPILER_OPTIONS = {
    "arch": {
        "data_type": 2,
        "array_size": 32,
        "dram0_depth": 2097152,
        "dram1_depth": 2097152,
        "local_depth": 49152,
        "accumulator_depth": 20480,
        "simd_registers_depth": 1,
        "stride0_depth": 8,
        "stride1_depth": 8,
        "number_of_threads": 2,
        "thread_queue_depth": 16,
    },
    "input_batch_size": 4,
    "print_summary": True,
    "print_layers_summary": True,
    "print_scheduler_summary": True,
    "print_progress": False,
    "print_program_with_comments": True,
    "print_program_file_name": "resnet.tasm",
    "print_graph_file_name": "resnet.dot",
    "tracepoint_conditions": [{"tag": 4, "prefix": "conv1"}, {"tag": 3, "prefix": "dense"}],
    "collect_backend_stats": True,
    "strategy": 2,
    "input_shapes": [],
    "print_partitions_summary": True,
    "print_strides_summary": True,
    "print_instructions_summary": True,
    "print_program_assembly": True,
    "print_graph": True,
    "target_path": "out/resnet",
}

_STEN_OPTIONS = {"dtype": 7, "device": {"type": 2, "index": 1}, "requires_grad": True}

_DEPLOYMENT_SPEC = {
    "name": "ranker",
    "image": "acme/ranker:1.14.2",
    "model_uri": "s3://models/ranker/14",
    "max_batch_size": 32,
    "warm_up": False,
    "resources": {"accelerator": 2, "accelerator_count": 1, "cpus": 3.5, "memory_mb": 16384},
    "autoscaling": {"min_replicas": 2, "max_replicas": 20, "target_utilization": 0.7},
    "ports": [{"number": 8000, "protocol": 1}, {"number": 8001, "protocol": 2}],
    "args": ["--log-format=json", "--strict-readiness"],
    "labels": {"team": "search", "tier": "prod"},
}

WORKLOADS = {
    "CompilerOptions": Workload(_COMPILER_OPTIONS, "input_batch_size", 8),
    "STenOptions": Workload(_STEN_OPTIONS, "requires_grad", False),
    "DeploymentSpec": Workload(_DEPLOYMENT_SPEC, "max_batch_size", 64),
}


def optproto_types():
    return generated.names_in(tensil, lamp, generated.wrappers("deployment"))


def raw_class(name):
    """The class that protoc generates for the message."""
    return type(getattr(optproto_types(), name)().to_proto())


def proto_files():
    """The descriptors of the files that declare the messages, each after those that it needs."""
    return [raw_class(name).DESCRIPTOR.file for name in ("Architecture", *WORKLOADS)]
