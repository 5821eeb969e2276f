"""Every key of Arm NN's delegate: a value, and where Arm NN's parser puts it."""


def _runtime(name, **value):
    return {"backend_options": [{"backend_id": "GpuAcc", "options": [{"name": name, **value}]}]}


def _model(backends, name, **value):
    groups = [{"backend_id": id_, "options": [{"name": name, **value}]} for id_ in backends.split()]
    return {"optimizer_options.model_options": groups}


KEYS = {
    "backends": ("CpuAcc,GpuAcc", {"backends": ["CpuAcc", "GpuAcc"]}),
    "logging-severity": ("trace", {"logging_severity": "TRACE"}),
    "gpu-tuning-level": ("0", _runtime("TuningLevel", int_value=0)),
    "gpu-tuning-file": ("t.bin", _runtime("TuningFile", string_value="t.bin")),
    "gpu-kernel-profiling-enabled": ("1", _runtime("KernelProfilingEnabled", bool_value=True)),
    "gpu-mlgo-tuning-file": ("m.bin", _model("GpuAcc", "MLGOTuningFilePath", string_value="m.bin")),
    "save-cached-network": ("0", _model("GpuAcc", "SaveCachedNetwork", bool_value=False)),
    "cached-network-filepath": ("1", _model("GpuAcc", "CachedNetworkFilePath", string_value="1")),
    "enable-fast-math": ("1", _model("GpuAcc CpuAcc", "FastMathEnabled", bool_value=True)),
    "number-of-threads": ("4", _model("CpuAcc", "NumberOfThreads", uint_value=4)),
    "reduce-fp32-to-fp16": ("1", {"optimizer_options.reduce_fp32_to_fp16": True}),
    "reduce-fp32-to-bf16": ("1", {"optimizer_options.reduce_fp32_to_bf16": True}),
    "debug-data": ("1", {"optimizer_options.debug": True}),
    "memory-import": ("1", {"optimizer_options.import_enabled": True}),
    "dynamic-backends-path": ("/opt/é b", {"dynamic_backends_path": "/opt/é b"}),
    "gpu-enable-profiling": ("1", {"enable_gpu_profiling": True}),
    "enable-internal-profiling": (
        "1",
        {"internal_profiling_enabled": True, "optimizer_options.profiling_enabled": True},
    ),
    "internal-profiling-detail": ("2", {"internal_profiling_detail": "DETAILS_ONLY"}),
    "enable-external-profiling": ("1", {"profiling_options.enable_profiling": True}),
    "timeline-profiling": ("1", {"profiling_options.timeline_enabled": True}),
    "outgoing-capture-file": ("out", {"profiling_options.outgoing_capture_file": "out"}),
    "incoming-capture-file": ("in", {"profiling_options.incoming_capture_file": "in"}),
    "file-only-external-profiling": ("1", {"profiling_options.file_only": True}),
    "counter-capture-period": ("20000", {"profiling_options.capture_period": 20000}),
    "profiling-file-format": ("csv", {"profiling_options.file_format": "csv"}),
    "serialize-to-dot": ("g.dot", {"serialize_to_dot": "g.dot"}),
    "infer-output-shape": ("1", {"optimizer_options.shape_inference_method": "INFER_AND_VALIDATE"}),
    "allow-expanded-dims": ("1", {"optimizer_options.allow_expanded_dims": True}),
    "disable-tflite-runtime-fallback": ("1", {"disable_tflite_runtime_fallback": True}),
}
