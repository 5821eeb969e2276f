import numpy as np
import pytest
from support.problems import problems_of, warnings_of

from optproto.armnn import (
    BackendOption,
    BackendOptions,
    Compute,
    DelegateOptions,
    LogSeverity,
    OptimizerOptions,
    ShapeInferenceMethod,
)

BOTH = DelegateOptions(backends=["GpuAcc", "CpuAcc"])
TUNING = BackendOptions.of("GpuAcc", TuningLevel=2)
THREADS = BackendOptions.of("CpuAcc", NumberOfThreads=4)


def group(backend, name, **value):
    return BackendOptions(backend_id=backend, options=[BackendOption(name=name, **value)])


def with_model_options(*groups):
    return BOTH.with_optimizer_options(OptimizerOptions(model_options=groups))


def test_defaults():
    options = DelegateOptions()
    assert (options.backends, options.backend_options) == (("CpuRef",), ())
    assert options.logging_severity is options.debug_callback is None
    assert not options.is_logging_enabled
    assert options.optimizer_options == OptimizerOptions()
    assert options.optimizer_options.shape_inference_method is ShapeInferenceMethod.VALIDATE_ONLY
    assert (options.profiling_options.capture_period, options.profiling_options.file_format) == (
        10000,
        "binary",
    )


@pytest.mark.parametrize("backends", [Compute.GPU_ACC, [Compute.GPU_ACC], ["GpuAcc"], (" gpuacc",)])
def test_one_constructor_covers_upstreams_four(backends):
    first = DelegateOptions(
        backends=backends, backend_options=[TUNING], logging_severity=LogSeverity.TRACE
    )
    assert (first.backends, first.backend_options, first.is_logging_enabled) == (
        ("GpuAcc",),
        (TUNING,),
        True,
    )
    optimizer = OptimizerOptions(debug=True)
    second = DelegateOptions(backends=backends, optimizer_options=optimizer, debug_callback="dump")
    assert (second.validate().optimizer_options, second.debug_callback) == (optimizer, "dump")


def test_a_plain_reader_sees_the_defaults_of_both_sections():
    plain = type(BOTH.to_proto()).FromString(BOTH.to_bytes())
    assert plain.profiling_options.capture_period == 10000
    assert plain.optimizer_options.shape_inference_method == ShapeInferenceMethod.VALIDATE_ONLY
    assert BOTH.with_optimizer_options(OptimizerOptions()) == BOTH


def test_upstreams_setters():
    assert BOTH.with_backends(["EthosNAcc", Compute.CPU_REF]).backends == ("EthosNAcc", "CpuRef")
    twice = BOTH.with_added_backend_options(TUNING).with_added_backend_options(TUNING)
    assert (twice.backend_options, twice.optimizer_options.model_options) == ((TUNING, TUNING), ())
    assert BOTH.with_logging_severity("Warning").logging_severity is LogSeverity.WARNING
    assert [severity - 1 for severity in LogSeverity] == [0, 1, 2, 3, 4, 5]
    assert [(kind, kind.backend_id) for kind in Compute] == [
        (1, "CpuRef"),
        (2, "CpuAcc"),
        (3, "GpuAcc"),
    ]
    assert (
        not BOTH.with_fast_math()
        .with_optimizer_options(OptimizerOptions())
        .optimizer_options.model_options
    )


def test_of_picks_the_type_that_arm_nn_reads():
    assert group("GpuAcc", "TuningLevel", int_value=2) == TUNING
    assert group("CpuAcc", "NumberOfThreads", uint_value=4) == THREADS
    other = BackendOptions.of("EthosNAcc", a=np.bool_(True), b=-1, c=2**31, d=0.1, e="x")
    assert [list(option.to_dict().items())[1] for option in other.options] == [
        ("bool_value", True),
        ("int_value", -1),
        ("uint_value", 2**31),
        ("float_value", 0.1),
        ("string_value", "x"),
    ]
    with pytest.raises(TypeError, match="TuningLevel"):
        BackendOptions.of(Compute.GPU_ACC, TuningLevel=True)


def test_helpers_put_the_right_type_in_the_right_list_once():
    assert BOTH.with_number_of_threads(8).with_number_of_threads(4) == with_model_options(THREADS)
    assert BOTH.with_number_of_threads(8).with_number_of_threads(None) == BOTH
    fast = [group(backend, "FastMathEnabled", bool_value=True) for backend in BOTH.backends]
    assert BOTH.with_fast_math() == with_model_options(*fast)
    file = group("GpuAcc", "TuningFile", string_value="t.bin")
    assert BOTH.with_gpu_tuning(2, "t.bin") == BOTH.with_backend_options([TUNING, file])
    assert BOTH.with_gpu_tuning(3, "t.bin").with_gpu_tuning(2).backend_options == (file, TUNING)
    assert BOTH.with_gpu_tuning(3, "t.bin").with_gpu_tuning(None) == BOTH
    assert BOTH.with_fast_math().with_backends(Compute.CPU_ACC).validate()
    assert problems_of(BOTH.with_number_of_threads, 65) == [
        "NumberOfThreads: CpuAcc would ignore a NumberOfThreads of 65; it takes 0 to 64"
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            BOTH.with_optimizer_options(
                OptimizerOptions(reduce_fp32_to_fp16=True, reduce_fp32_to_bf16=True)
            ),
            "optimizer_options.reduce_fp32_to_bf16: cannot be combined with reduce_fp32_to_fp16",
        ),
        (
            BOTH.updated({"profiling_options.timeline_enabled": True}),
            "timeline_enabled: needs enable_profiling",
        ),
        (BOTH.with_backend_options([THREADS]), "it belongs in optimizer_options.model_options"),
        (
            with_model_options(TUNING),
            "GpuAcc would ignore TuningLevel here; it belongs in backend_options",
        ),
        (
            with_model_options(group("CpuAcc", "NumberOfThreads", int_value=4)),
            "unless it is a uint_value",
        ),
        (
            with_model_options(group("GpuAcc", "NumberOfThreads", uint_value=4)),
            "which CpuAcc reads",
        ),
        (
            with_model_options(group("CpuAcc", "NumberOfThread", uint_value=4)),
            "did you mean NumberOfThreads?",
        ),
        (
            with_model_options(group("CpuAcc", "fastMathEnabled", bool_value=True)),
            "did you mean FastMathEnabled?",
        ),
        (with_model_options(group("CpuAcc", "FastMathEnabled")), "has no value"),
        (
            BOTH.with_backend_options([group("GpuAcc", "TuningLevel", int_value=4)]),
            "it takes 0 to 3",
        ),
        (
            DelegateOptions.from_bytes(b"\x0a\x07 CpuRef"),
            "backends[0]: Arm NN would not know ' CpuRef'; write 'CpuRef'",
        ),
        (DelegateOptions.from_bytes(b"\x0a\x00"), "backends[0]: a backend id cannot be blank"),
    ],
)
def test_what_arm_nn_would_ignore_or_throw_on_is_refused(options, expected):
    [problem] = problems_of(options.validate)
    assert expected in problem


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            DelegateOptions().with_number_of_threads(4),
            "Arm NN will drop 'NumberOfThreads': CpuAcc is not in backends",
        ),
        *(
            (DelegateOptions(backends=[text]), "as one id")
            for text in ("CpuAcc CpuRef", "A,B", "COMPUTE_CPU_ACC")
        ),
        (DelegateOptions(backends=["CpuAc"]), "did you mean CpuAcc?"),
        (
            with_model_options(group("CpuAcc", "Novel", bool_value=True)),
            "not known to read 'Novel'",
        ),
        (
            with_model_options(THREADS, BackendOptions.of("CpuAcc", NumberOfThreads=2)),
            "is set twice",
        ),
        (BOTH.with_debug_callback("dump"), "never called without optimizer_options.debug"),
        (BOTH.updated({"profiling_options.capture_period": 100}), "documented minimum"),
        (BOTH.updated({"profiling_options.file_format": "csv"}), "only binary is documented"),
        (
            BOTH.with_optimizer_options(
                OptimizerOptions(
                    allow_expanded_dims=True, shape_inference_method="infer_and_validate"
                )
            ),
            "clashes with shape inference",
        ),
        (
            DelegateOptions().with_added_backends("GpuAcc"),
            "backends[0]: CpuRef comes before 'GpuAcc', and will take every layer that it can",
        ),
        (
            DelegateOptions(backends=["CpuAcc", "CpuRef", "CpuAcc", "Npu"]),
            "backends[1]: CpuRef comes before 'Npu'",
        ),
        (
            BOTH.updated({"optimizer_options.reduce_fp32_to_bf16": True}),
            "reduce_fp32_to_bf16: Arm NN 23.08 and later refuse to load with it",
        ),
        (BOTH.with_internal_profiling_detail("DETAILS_ONLY"), "ends the whole process"),
        (
            BOTH.updated({"profiling_options": {"enable_profiling": True, "file_only": True}}),
            "file_only: without a capture file",
        ),
    ],
)
def test_what_is_doubtful_gives_a_warning(options, expected):
    [warning] = warnings_of(options.validate)
    assert expected in warning


def test_a_helper_leaves_the_other_options_of_a_group():
    mixed = with_model_options(BackendOptions.of("CpuAcc", NumberOfThreads=8, SveEnabled=False))
    rest = BackendOptions.of("CpuAcc", SveEnabled=False)
    assert mixed.with_number_of_threads(4) == with_model_options(rest, THREADS)
    assert BOTH.with_fast_math(None) == BOTH


def test_what_looks_alike_but_is_sound_is_quiet():
    for backends in (["GpuAcc", "CpuRef"], ["CpuRef", "CpuRef"], ["CpuRef", "Unknown"]):
        assert DelegateOptions(backends=backends).validate()
    profiling = {"enable_profiling": True, "file_only": True, "incoming_capture_file": "a~b$"}
    assert BOTH.updated({"profiling_options": profiling}).validate()


@pytest.mark.parametrize("name", ["~/a", "$HOME/a"])
@pytest.mark.parametrize(
    ("key", "path"),
    [
        ("dynamic-backends-path", "dynamic_backends_path"),
        ("serialize-to-dot", "serialize_to_dot"),
        ("outgoing-capture-file", "profiling_options.outgoing_capture_file"),
        ("incoming-capture-file", "profiling_options.incoming_capture_file"),
        ("gpu-tuning-file", "backend_options[0].options[0].string_value"),
        ("gpu-mlgo-tuning-file", "optimizer_options.model_options[0].options[0].string_value"),
        ("cached-network-filepath", "optimizer_options.model_options[0].options[0].string_value"),
    ],
)
def test_a_path_that_only_a_shell_expands_gives_a_warning(key, path, name):
    assert warnings_of(DelegateOptions.from_delegate_options, f"backends:GpuAcc;{key}:{name}") == [
        f"{path}: only a shell expands {name[:-2]}; write the path out in full"
    ]
