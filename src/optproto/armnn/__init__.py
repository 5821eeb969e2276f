"""The options of Arm NN's TFLite delegate."""

from optproto.armnn._backend_options import BackendOption, BackendOptions
from optproto.armnn._delegate_options import DelegateOptions, OptimizerOptions, ProfilingOptions
from optproto.armnn.v1.backend_options_opt import Compute
from optproto.armnn.v1.delegate_options_opt import (
    LogSeverity,
    ProfilingDetailsMethod,
    ShapeInferenceMethod,
)

__all__ = [
    "BackendOption",
    "BackendOptions",
    "Compute",
    "DelegateOptions",
    "LogSeverity",
    "OptimizerOptions",
    "ProfilingDetailsMethod",
    "ProfilingOptions",
    "ShapeInferenceMethod",
]
