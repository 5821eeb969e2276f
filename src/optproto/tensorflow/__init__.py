"""TensorFlow's InstantiateOptions, ConfigProto and ExperimentalCompile.

TensorFlow itself is imported only by the calls that hand options over to it.
"""

from optproto.tensorflow._config import ConfigProto, GPUOptions
from optproto.tensorflow._device_names import canonical_device
from optproto.tensorflow._instantiate_options import DeviceList, GraphCollector, InstantiateOptions
from optproto.tensorflow._saved_model import SavedFunction, list_functions
from optproto.tensorflow._shape import TensorShapeProto
from optproto.tensorflow.v1.attr_value_opt import AttrValue, NameAttrList
from optproto.tensorflow.v1.config_opt import SessionMetadata, ThreadPoolOptionProto
from optproto.tensorflow.v1.data_type_opt import DataType
from optproto.tensorflow.v1.distributed_opt import (
    ClusterDef,
    CoordinatedJob,
    CoordinationServiceConfig,
    JobDef,
    RPCOptions,
)
from optproto.tensorflow.v1.function_spec_opt import FunctionSpec
from optproto.tensorflow.v1.graph_options_opt import GraphOptions, OptimizerOptions
from optproto.tensorflow.v1.instantiate_options_opt import DtypeAndPartialTensorShape, IndexList
from optproto.tensorflow.v1.rewriter_config_opt import (
    AutoParallelOptions,
    RewriterConfig,
    ScopedAllocatorOptions,
    VerifierConfig,
)
from optproto.tensorflow.v1.tensor_opt import (
    ResourceHandleProto,
    TensorProto,
    VariantTensorDataProto,
)

ExperimentalCompile = FunctionSpec.ExperimentalCompile

__all__ = [
    "AttrValue",
    "AutoParallelOptions",
    "ClusterDef",
    "ConfigProto",
    "CoordinatedJob",
    "CoordinationServiceConfig",
    "DataType",
    "DeviceList",
    "DtypeAndPartialTensorShape",
    "ExperimentalCompile",
    "FunctionSpec",
    "GPUOptions",
    "GraphCollector",
    "GraphOptions",
    "IndexList",
    "InstantiateOptions",
    "JobDef",
    "NameAttrList",
    "OptimizerOptions",
    "RPCOptions",
    "ResourceHandleProto",
    "RewriterConfig",
    "SavedFunction",
    "ScopedAllocatorOptions",
    "SessionMetadata",
    "TensorProto",
    "TensorShapeProto",
    "ThreadPoolOptionProto",
    "VariantTensorDataProto",
    "VerifierConfig",
    "canonical_device",
    "list_functions",
]
