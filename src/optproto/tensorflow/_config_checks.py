"""What is wrong with a ConfigProto: what TensorFlow ignores, rejects, or aborts the process for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from optproto._base.errors import Doubt, Problem
from optproto._base.paths import Path, print_key, print_path
from optproto._base.wording import show
from optproto._classes.handover import shell_doubts
from optproto._model import MapField, Schema
from optproto.tensorflow._gpu_options import listed_devices, not_indices
from optproto.tensorflow.v1.config_opt import ConfigProto

# The most that `tf.config` takes. TensorFlow aborts when the system refuses it a thread.
MAX_THREADS = 10_000

_BUILT_IN_EXECUTORS = ("DEFAULT", "SINGLE_THREADED_EXECUTOR")
# What TensorFlow's C++ parser takes, which is narrower than `canonical_device`.
_DEVICE_FILTER = (
    r"/|(/job:(\*|[A-Za-z]\w*)|/(replica|task|cpu|gpu|CPU|GPU):(\*|\d+)"
    r"|/device:(\*|[A-Za-z]\w*)(:(\*|\d+))?)*"
)


def config_doubts(config: ConfigProto) -> Iterator[Doubt]:
    counts = _thread_counts(config)
    for problem in (*optimizer_aborts(config), *_negative(counts)):
        yield Doubt(*problem, code="runtime-fails")
    for path, count in counts.items():
        if count > MAX_THREADS:
            yield Doubt(
                path,
                f"TensorFlow aborts the process if it cannot start {count} threads",
                code="runtime-fails",
            )
    yield from device_doubts(config)
    for index, name in enumerate(config.device_filters):
        if not re.fullmatch(_DEVICE_FILTER, name, re.ASCII):
            message = f'TensorFlow rejects {show(name)}; write one such as "/job:ps/task:0"'
            yield Doubt(f"device_filters[{index}]", message, code="misread")

    if not config.has("experimental"):
        return
    experimental = config.experimental
    if experimental.session_metadata.version < 0:
        yield Doubt(
            "experimental.session_metadata.version",
            "TensorFlow rejects a negative one",
            code="runtime-fails",
        )
    yield from executor_doubts("experimental.executor_type", experimental.executor_type)
    yield from shell_doubts("experimental.tf2xla_dump_dir", experimental.tf2xla_dump_dir)


def device_doubts(config: ConfigProto) -> Iterator[Doubt]:
    for device_type, count in config.device_count.items():
        path = f"device_count.{print_key(device_type)}"
        if device_type != device_type.upper():
            yield Doubt(
                path,
                f"TensorFlow ignores a type that is not in upper case; write {device_type.upper()}",
                code="no-effect",
            )
        elif device_type == "CPU" and count < 1:
            yield Doubt(path, "a session cannot start without a CPU; write 1", code="runtime-fails")
    # GPUOptions itself lets "TYPE:0" pass, since pluggable_device_options is written so.
    text = config.gpu_options.visible_device_list
    if any(device_type for device_type, _ in listed_devices(text) or ()):
        yield Doubt("gpu_options.visible_device_list", not_indices(text), code="runtime-fails")


def executor_doubts(path: str, name: str) -> Iterator[Doubt]:
    """Doubts a built-in executor in the wrong case. Any other name may be a plug-in's."""
    if name != name.upper() and name.upper() in _BUILT_IN_EXECUTORS:
        yield Doubt(path, f"case matters; did you mean {name.upper()}?", code="misread")


def optimizer_aborts(config: ConfigProto) -> Iterator[Problem]:
    """What ends the process as soon as TensorFlow optimizes a graph or a function."""
    if not config.has("graph_options"):
        return
    rewrite = config.graph_options.rewrite_options
    # A list of passes takes the place of the switches, and a custom pass may name a built-in one.
    names = [*rewrite.optimizers, *(custom.name for custom in rewrite.custom_optimizers)]
    runs = "autoparallel" in names or (rewrite.auto_parallel.enable and not rewrite.optimizers)
    if runs and not rewrite.disable_meta_optimizer and rewrite.auto_parallel.num_replicas < 2:
        yield Problem(
            "graph_options.rewrite_options.auto_parallel.num_replicas",
            "must be 2 or more when the pass is on, or TensorFlow aborts the process",
        )


def thread_aborts(config: ConfigProto) -> Iterator[Problem]:
    """What ends the process when a session starts. Release 2.22 no longer aborts for these."""
    return _negative(_thread_counts(config))


def _negative(thread_counts: dict[str, int]) -> Iterator[Problem]:
    for path, count in thread_counts.items():
        # A negative inter-op count has a meaning: ops run on the calling thread.
        if count < 0 and path != "inter_op_parallelism_threads":
            yield Problem(path, "a negative count can abort TensorFlow; 0 lets it choose")


def _thread_counts(config: ConfigProto) -> dict[str, int]:
    return {
        "intra_op_parallelism_threads": config.intra_op_parallelism_threads,
        "inter_op_parallelism_threads": config.inter_op_parallelism_threads,
        **{
            f"session_inter_op_thread_pool[{index}].num_threads": pool.num_threads
            for index, pool in enumerate(config.session_inter_op_thread_pool)
        },
    }


def newer_fields(config: ConfigProto, tf: Any) -> dict[str, str]:
    """The reason to refuse each field that is set, but is newer than the module `tf`."""
    paths = _lacking(config._schema, config._pb, tf.compat.v1.ConfigProto.DESCRIPTOR)
    reason = f"TensorFlow {tf.__version__} has no such field; remove it, or use a newer release"
    return dict.fromkeys(map(print_path, paths), reason)


def _lacking(schema: Schema, message: Any, theirs: Any) -> Iterator[Path]:
    for field in schema.fields.values():
        if not field.is_set(message):
            continue
        if field.number not in theirs.fields_by_number:
            yield (field.name,)
        elif field.schema:
            inner = theirs.fields_by_number[field.number].message_type
            if isinstance(field, MapField):
                inner = inner.fields_by_name["value"].message_type
            for steps, child in field.items(message):
                yield from ((*steps, *path) for path in _lacking(field.schema, child, inner))
