"""Our keys, given to Arm NN 23.08's own parser. No delegate is created, and no network runs."""

import json
import random
import subprocess
import warnings
from operator import attrgetter
from pathlib import Path

import pytest
from support.delegate_keys import KEYS

import optproto
from optproto.armnn import BackendOptions, DelegateOptions, LogSeverity

# `make test-armnn-parser` builds it.
PARSER = Path(__file__).parents[2] / "build/armnn-parser/dump_options"
LISTS = ("backend_options", "optimizer_options.model_options")
BF16 = "reduce-fp32-to-bf16"
TEXTS = ["a.bin", "/opt/é b/模型", "C:/a;b", " a ", "0", "false", "a,b=c", '"\\', "a\nb", "🙂"]
SWITCHES = [
    "enable_gpu_profiling",
    "disable_tflite_runtime_fallback",
    "optimizer_options.reduce_fp32_to_fp16",
    "optimizer_options.debug",
    "optimizer_options.import_enabled",
    "optimizer_options.allow_expanded_dims",
    "profiling_options.enable_profiling",
    "profiling_options.file_only",
]
CHOICES = {
    **{path: [True, False] for path in SWITCHES},
    "logging_severity": [*LogSeverity],
    "internal_profiling_detail": ["DETAILS_WITH_EVENTS", "DETAILS_ONLY"],
    "optimizer_options.shape_inference_method": ["VALIDATE_ONLY", "INFER_AND_VALIDATE"],
    "dynamic_backends_path": TEXTS,
    "serialize_to_dot": TEXTS,
    "profiling_options.outgoing_capture_file": TEXTS,
    "profiling_options.incoming_capture_file": TEXTS,
    "profiling_options.file_format": ["binary", "csv", ""],
    "profiling_options.capture_period": [0, 9999, 10_000, 123_456, 2**31, 2**32 - 1],
}
BACKEND_CHOICES = {
    "backend_options": [
        ("GpuAcc", "TuningLevel", range(4)),
        ("GpuAcc", "TuningFile", TEXTS),
        ("GpuAcc", "KernelProfilingEnabled", [True, False]),
    ],
    "optimizer_options.model_options": [
        ("GpuAcc", "MLGOTuningFilePath", TEXTS),
        ("GpuAcc", "SaveCachedNetwork", [True, False]),
        ("GpuAcc", "CachedNetworkFilePath", ["", *TEXTS]),
        ("CpuAcc", "NumberOfThreads", range(65)),
    ],
}
SPELLINGS = [
    *("true", "True", "TRUE", "yes", "on", "1", " 1", "1 ", "\xa01", True, 1),
    *("false", "False", "no", "OFF", "0", " 0", "0 ", " false", "\xa00", False, 0),
    *("2", " 2", "+2", "2.0", 2.0, "-0", "1e1", "20e-1", ".2e1", "0.2e1", "1e5", 1e5, "\xa02"),
    *("info", "INFO", " info", "LOG_SEVERITY_INFO", "a b", " a"),
    *("CpuAcc,GpuAcc", "CpuAcc, GpuAcc", ",CpuAcc,,Npu,", "cpuacc", "CPU_ACC", "Npu "),
]

pytestmark = pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")


def parse(cases):
    """Arm NN's settings for each list of pairs. Like load_delegate, it passes str() of a value."""
    lines = [
        " ".join("x" + str(word).encode().hex() for pair in pairs for word in pair) + "\n"
        for pairs in cases
    ]
    output = subprocess.check_output([PARSER], input="".join(lines).encode())
    results = [json.loads(line) for line in output.splitlines()]
    assert len(results) == len(lines)
    return [
        {path: sorted(value) if path in LISTS else value for path, value in result.items()}
        for result in results
    ]


def paths_of(cls):
    for name, field in cls._fields.items():
        if field.schema and name not in ("backend_options", "model_options"):
            yield from (f"{name}.{path}" for path in paths_of(field.schema.cls))
        elif name != "debug_callback":
            yield name


def stated(options):
    """The settings that the options state, from their fields and without the table of keys."""
    settings = {path: attrgetter(path)(options) for path in paths_of(DelegateOptions)}
    settings["backends"] = list(options.backends)
    severity = options.logging_severity
    settings["logging_severity"] = severity and severity.name.title()
    for path in ("internal_profiling_detail", "optimizer_options.shape_inference_method"):
        settings[path] = settings[path].name
    for path in LISTS:
        settings[path] = [
            [group.backend_id, option.name, option.to_proto().WhichOneof("value"), option.value]
            for group in settings[path]
            for option in group.options
        ]
    # Arm NN 23.08 keeps these two among the model options, and leaves the optimizer's own alone.
    model = settings["optimizer_options.model_options"]
    if settings["optimizer_options.allow_expanded_dims"]:
        model.append(["AllowExpandedDims", "AllowExpandedDims", "bool_value", True])
    if settings["optimizer_options.shape_inference_method"] == "INFER_AND_VALIDATE":
        model.append(["ShapeInferenceMethod", "InferAndValidate", "bool_value", True])
    settings["optimizer_options.allow_expanded_dims"] = False
    settings["optimizer_options.shape_inference_method"] = "VALIDATE_ONLY"
    return settings | {path: sorted(settings[path]) for path in LISTS}


def random_options(rng):
    def some(items):
        return rng.sample(items, rng.randint(0, len(items)))

    fields = {path: rng.choice(CHOICES[path]) for path in some([*CHOICES])}
    fields["backends"] = some(["CpuRef", "CpuAcc", "GpuAcc", "EthosNAcc"]) or None
    if fields.get("profiling_options.enable_profiling"):
        fields["profiling_options.timeline_enabled"] = rng.random() < 0.5
    if rng.random() < 0.5:
        fields |= {"internal_profiling_enabled": True, "optimizer_options.profiling_enabled": True}
    for path, choices in BACKEND_CHOICES.items():
        fields[path] = [
            BackendOptions.of(backend, **{name: rng.choice(values)})
            for backend, name, values in some(choices)
        ]
    return DelegateOptions().updated(fields).with_fast_math(rng.choice([True, False, None]))


def read(given):
    """Our reading, and whether it came with a warning about Arm NN's."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        options = DelegateOptions.from_delegate_options(given)
    return options, any("Arm NN would" in str(warning.message) for warning in caught)


def effective(settings):
    """Without the two model options that say only what is the default, which we leave out."""
    model = "optimizer_options.model_options"
    if "error" in settings:
        return settings
    idle = ("AllowExpandedDims", "ShapeInferenceMethod")
    return settings | {model: [row for row in settings[model] if row[3] or row[0] not in idle]}


def test_our_defaults_are_arm_nns():
    assert parse([[]]) == [stated(DelegateOptions())]


def test_random_options_give_the_settings_that_they_state():
    rng = random.Random(2308)
    cases = [random_options(rng) for _ in range(1000)]
    # Many of them are unwise, such as CpuRef first. Here they must only arrive.
    ignore = list(DelegateOptions._fields)
    written = [options.to_delegate_options(ignore) for options in cases]
    assert {key for keys in written for key in keys} == KEYS.keys() - {BF16}
    results = parse(keys.items() for keys in written)
    for options, keys, settings in zip(cases, written, results, strict=True):
        assert settings == stated(options), keys


def test_the_key_for_bf16_is_refused_as_our_warning_says():
    options = DelegateOptions().updated({"optimizer_options.reduce_fp32_to_bf16": True})
    with pytest.warns(optproto.OptionsWarning, match="23.08 and later refuse"):
        [settings] = parse([options.to_delegate_options().items()])
    assert "Unknown option" in settings["error"]
    assert BF16 in settings["error"]


@pytest.mark.parametrize("key", sorted(KEYS.keys() - {BF16}))
def test_we_warn_exactly_where_arm_nn_reads_a_key_otherwise(key):
    base = [("enable-external-profiling", "1")] if key == "timeline-profiling" else []
    pairs = [(key, value) for value in SPELLINGS]
    pairs += [(spelt, KEYS[key][0]) for spelt in (key.upper(), key.replace("-", "_"), " " + key)]
    cases = []
    for pair in pairs:
        given = [*base, pair]
        # TFLite splits the string form at ";" and ":", and changes nothing else.
        for form in (given, ";".join(f"{name}:{value}" for name, value in given)):
            try:
                cases.append((given, *read(form)))
            except optproto.OptionsError:
                continue
    assert {warned for _, _, warned in cases} == {True, False}
    results = parse(given for given, _, _ in cases)
    for (given, options, warned), settings in zip(cases, results, strict=True):
        assert warned == (effective(settings) != stated(options)), given


def test_real_options_mean_the_same_to_both_or_get_a_warning(corpus):
    agree = {}
    for case in json.loads((corpus / "armnn/real_options.json").read_text()):
        if case["form"] == "armnn_settings" or case.get("rejected_by_newest"):
            continue
        given = case["input"]
        is_text = isinstance(given, str)
        pairs = [piece.split(":") for piece in given.split(";")] if is_text else dict(given).items()
        [settings] = parse([pairs])
        if "error" in settings:
            with pytest.raises(optproto.OptionsError):
                read(given)
        else:
            options, warned = read(given)
            agree[case["id"]] = settings == stated(options)
            assert warned != agree[case["id"]], given
    assert (len(agree), [number for number in agree if not agree[number]]) == (18, [11])
