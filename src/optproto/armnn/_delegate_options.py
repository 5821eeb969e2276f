from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from optproto._base.errors import Doubt, Problem, report
from optproto._base.wording import show
from optproto._classes.handover import fails, no_effect, shell_doubts
from optproto.armnn._backend_options import check_placement, with_known
from optproto.armnn._backends import check_id, check_order
from optproto.armnn._delegate_keys import read_keys, write_keys
from optproto.armnn.v1 import delegate_options_opt as generated

if TYPE_CHECKING:
    from typing_extensions import Self

_SHORTEST_CAPTURE_PERIOD = 10_000


class OptimizerOptions(generated.OptimizerOptions):
    """How Arm NN rewrites a network before it runs."""

    __slots__ = ()

    def __optproto_rules__(self) -> Iterator[Problem]:
        if self.reduce_fp32_to_fp16 and self.reduce_fp32_to_bf16:
            yield Problem("reduce_fp32_to_bf16", "cannot be combined with reduce_fp32_to_fp16")
        elif self.reduce_fp32_to_bf16:
            yield fails(
                "reduce_fp32_to_bf16",
                "Arm NN 23.08 and later refuse to load with it; there, fast math allows bfloat16",
            )
        infers = self.shape_inference_method == generated.ShapeInferenceMethod.INFER_AND_VALIDATE
        if self.allow_expanded_dims and infers:
            yield fails(
                "allow_expanded_dims",
                "Arm NN says that it clashes with shape inference; choose one",
            )


class ProfilingOptions(generated.ProfilingOptions):
    """The stream of counters and events that Arm NN sends to an outside profiler."""

    __slots__ = ()

    def __optproto_rules__(self) -> Iterator[Problem]:
        if self.timeline_enabled and not self.enable_profiling:
            yield Problem("timeline_enabled", "needs enable_profiling")
        if self.capture_period < _SHORTEST_CAPTURE_PERIOD:
            message = f"below Arm NN's documented minimum, {_SHORTEST_CAPTURE_PERIOD}"
            yield Doubt("capture_period", message, code="undocumented")
        if self.file_format != "binary":
            yield Doubt(
                "file_format",
                f"only binary is documented, not {show(self.file_format)}",
                code="undocumented",
            )
        has_file = self.outgoing_capture_file or self.incoming_capture_file
        if self.enable_profiling and self.file_only and not has_file:
            yield no_effect(
                "file_only",
                "without a capture file, Arm NN still connects to a profiler; "
                "set outgoing_capture_file or incoming_capture_file",
            )
        yield from shell_doubts("outgoing_capture_file", self.outgoing_capture_file)
        yield from shell_doubts("incoming_capture_file", self.incoming_capture_file)


class DelegateOptions(generated.DelegateOptions):
    """How Arm NN's TFLite delegate is created."""

    __slots__ = ()

    @property
    def is_logging_enabled(self) -> bool:
        """Whether a log level is chosen."""
        return self.logging_severity is not None

    def with_number_of_threads(self, count: int | None) -> Self:
        """A copy in which CpuAcc uses 1 to 64 threads, or chooses for 0. None removes it."""
        return with_known(self, "NumberOfThreads", count)

    def with_fast_math(self, enabled: bool | None = True) -> Self:
        """A copy in which CpuAcc and GpuAcc may trade precision for speed. None removes it."""
        return with_known(self, "FastMathEnabled", enabled)

    def with_gpu_tuning(
        self, level: int | None, file: str | os.PathLike[str] | None = None
    ) -> Self:
        """A copy in which GpuAcc tunes its kernels, and keeps the results in `file`.

        Level 0 only reads the file; 1 is rapid, 2 normal and 3 exhaustive. Without `file`, one
        that is set stays. A level of None removes both.
        """
        tuned = with_known(self, "TuningLevel", level)
        return (
            tuned if file is None and level is not None else with_known(tuned, "TuningFile", file)
        )

    @classmethod
    def from_delegate_options(
        cls, options: Mapping[str, Any] | Iterable[tuple[str, Any]] | str
    ) -> Self:
        """Read the delegate's own keys: a mapping, pairs, or "backends:CpuAcc;key:value".

        Raises OptionsError with every problem. Warns of what Arm NN itself would read otherwise.
        """
        read, findings = read_keys(cls(), options)
        report(findings)
        return read.validate()

    def to_delegate_options(self, ignore: Iterable[str] = ()) -> dict[str, str]:
        """The keys for `load_delegate`: `backends`, then what differs from the defaults.

        Raises UnsupportedOptionError for options that have no key, or that Arm NN would drop or
        misread, unless `ignore` names them.
        """
        return write_keys(self, ignore)

    def __optproto_rules__(self) -> Iterator[Problem]:
        for index, backend in enumerate(self.backends):
            yield from check_id(f"backends[{index}]", backend)
        yield from check_order(self.backends)
        yield from check_placement(self)
        if self.debug_callback is not None and not self.optimizer_options.debug:
            yield no_effect(
                "debug_callback", "is never called without optimizer_options.debug; set that too"
            )
        if self.internal_profiling_detail == generated.ProfilingDetailsMethod.DETAILS_ONLY:
            yield fails(
                "internal_profiling_detail",
                "with DETAILS_ONLY, Arm NN's profiler prints the details and then ends the whole "
                "process, with status 0; use DETAILS_WITH_EVENTS",
            )
        yield from shell_doubts("dynamic_backends_path", self.dynamic_backends_path)
        yield from shell_doubts("serialize_to_dot", self.serialize_to_dot)
