"""Everything else is refused, with its place and its cause."""

import pytest
from support.problems import problems_of, warnings_of

import optproto
from optproto.armnn import DelegateOptions
from optproto.lamp import STenOptions
from optproto.tensil import CompilerOptions
from optproto.tensorflow import AttrValue, ConfigProto, FunctionSpec, JobDef


def refusal(text, format, cls):
    [problem] = problems_of(optproto.loads, text, format, type=cls, validate=False)
    return problem


def test_every_problem_is_named_at_once(write):
    text = """\
"@type": tensil.CompilerOptions
arch:
  data_type: FP16BP8
  aray_size: 8
  dram0_depth: 8k
  dram1_depth: 1
  local_depth: 1
  accumulator_depth: 1
  simd_registers_depth: 0
  stride0_depth: 1
input_batch_size: 0
tracepoint_conditions:
  - tag: local
  - tag: locl
  - prefix: conv
"""
    with pytest.raises(optproto.OptionsError) as caught:
        optproto.load(write("prod.yaml", text))
    assert str(caught.value).splitlines() == [
        "prod.yaml:4: arch.aray_size: unknown field; did you mean array_size?",
        "prod.yaml:5: arch.dram0_depth: expected an integer, got 8k",
        "prod.yaml:11: input_batch_size: 0 is below the minimum, 1",
        "prod.yaml:14: tracepoint_conditions[1].tag: unknown MemoryTag locl; did you mean LOCAL?",
        "prod.yaml:2: arch.stride1_depth: required, but not set",
        "prod.yaml:15: tracepoint_conditions[2].tag: required, but not set",
    ]
    first = caught.value.problems[0]
    assert (first.file, first.line, first.path) == ("prod.yaml", 4, "arch.aray_size")


@pytest.mark.parametrize(
    ("cls", "text", "expected"),
    [
        (AttrValue, "i: 8.9", "line 1: i: expected an integer, got 8.9"),
        (AttrValue, "i: 8.0000000000000000001", "i: expected an integer"),
        (AttrValue, "i: true", "i: expected an integer, got true"),
        (AttrValue, "i: 1,024", "i: expected an integer, got 1,024"),
        (AttrValue, "i: 1:30", "i: expected an integer"),
        (AttrValue, "i: 010", "i: 010 has a leading zero"),
        (AttrValue, "i: 9223372036854775808", "is above the maximum"),
        (AttrValue, "i: 1e999999999", "too large to be exact"),
        (AttrValue, "f: 0,5", "f: expected a number"),
        (AttrValue, "b: 2", "b: expected true or false, got 2"),
        (AttrValue, "s: not base64", "s: expected bytes (base64 in a file)"),
        (AttrValue, "i: 1\nb: true", "line 2: b: cannot be set together with i"),
        (AttrValue, "i: 1\n\nI: 1", "line 3: i: given twice (first on line 1)"),
        (AttrValue, "placeholder: [a]", "placeholder: expected text, got a list"),
        (FunctionSpec, "jit_compile: ON\nexperimental_compile: ON", "given twice"),
        (ConfigProto, "gpu_options: []", "gpu_options: expected GPUOptions, got a list"),
        (
            ConfigProto,
            "gpu_options: {allow_growth: 1}\ngpu_options.allow_growth: 1",
            "line 2: gpu_options.allow_growth: given twice",
        ),
        (ConfigProto, "device_count: [GPU]", "device_count: expected a mapping, got a list"),
        (ConfigProto, "device_filters:\n- a\n- [b]", "line 3: device_filters[1]: expected text"),
        (ConfigProto, "device_filters[0]: a", "device_filters: index 0 is past the end"),
        (ConfigProto, "placement_period.a: 1", "placement_period: is one value"),
        (
            ConfigProto,
            "device_count: {GPU:0}",
            "line 1: GPU:0 has no value; put a colon and a space",
        ),
        (ConfigProto, "device_count[GPU]: 0", "device_count: takes its keys after a dot"),
        (STenOptions, "dtype: 6", "dtype: write a name, not 6"),
        (DelegateOptions, "logging_severity: 0", "logging_severity: write a name, not 0"),
        (STenOptions, "<<: {dtype: half, dtype: double}", "dtype: given twice"),
        (STenOptions, "<<: {dtype: half}\n<<: {dtype: double}", "line 2: << is given twice"),
        (STenOptions, "'@Type': a", "did you mean @type?"),
        (CompilerOptions, "input_shapes:\n  - # x[1]", "input_shapes[0]: expected InputShape"),
        (AttrValue, "shape: [1, x]", "shape[1]: expected an integer, got x"),
        (JobDef, "tasks:\n  1: a\n  '1.0': b", "line 3: tasks.1: given twice"),
        (DelegateOptions, "backends: []", "backends: cannot be empty"),
        (DelegateOptions, "logging_severity: loud", "use one of TRACE, DEBUG, INFO, WARNING"),
        (STenOptions, "device: 0", "device: '0' is not a device; did you mean cuda:0?"),
        (STenOptions, "- dtype: half", "line 1: expected a mapping of fields, got a list"),
        (STenOptions, "dtype: half\n---\ndtype: float", "line 3: a second YAML document"),
        (
            STenOptions,
            "\n'@type': tensil.Architecture",
            "line 2: holds tensil.Architecture, but lamp.STenOptions is expected",
        ),
        (
            None,
            "'@type': tensil.CompilerOption",
            "unknown type 'tensil.CompilerOption'; did you mean tensil.CompilerOptions?",
        ),
        (None, "'@type': STenOptions", "did you mean lamp.STenOptions?"),
        (None, "'@type': [a]", "expected the name of a type, got a list"),
        (None, "'@type': lamp.Device\n'@type': lamp.Device", "line 2: @type: given twice"),
        (None, "@type: lamp.Device", 'put a key such as "@type" in quotes'),
        (STenOptions, "device:\n\ttype: cpu", "line 2: not valid YAML"),
        (STenOptions, "dtype: !!python/name:os.system", "is not supported"),
        (STenOptions, "dtype: *a", "the alias *a has no anchor before it"),
        (STenOptions, "<<: a", "<< takes a mapping"),
        (STenOptions, "[a]: b", "a key must be a name or a number"),
        (STenOptions, "\ndtype: \0", "line 2: YAML cannot hold the character '\\x00'"),
        (STenOptions, "\n# café".encode("latin-1"), "line 2: not UTF-8 text (byte 0xe9)"),
        (STenOptions, "dtype: half".encode("utf-16"), "line 1: not UTF-8 text (byte 0xff)"),
    ],
)
def test_yaml(cls, text, expected):
    assert expected in refusal(text, "yaml", cls)


@pytest.mark.parametrize(
    ("cls", "text", "expected"),
    [
        (FunctionSpec, '{"jitCompile": 1.9}', "unknown ExperimentalCompile 1.9"),
        (STenOptions, '{"dtype": true}', "dtype: expected DType or its name, got true"),
        (AttrValue, '{"f": true}', "f: expected a number, got true"),
        (AttrValue, "[]", "expected a mapping of fields, got a list"),
        (AttrValue, '""', "expected a mapping of fields, got ''"),
        (AttrValue, '{"tensor": []}', "tensor: expected TensorProto, got a list"),
        (AttrValue, '{"i": "1_0"}', "i: expected an integer"),
        (AttrValue, '{"i": "\u0663"}', "i: expected an integer"),
        (AttrValue, '{"s": "!!!!"}', "s: expected bytes"),
        (AttrValue, '{"f": "1e39"}', "too large for a float"),
        (AttrValue, '{"f": 1e999}', "outside the range of a float"),
        (AttrValue, '{"i": 9007199254740993.0}', "too large to be exact"),
        (AttrValue, '{"i": 1, "i": 1}', "i: given twice"),
        (AttrValue, '{"placeholder": "\\ud800"}', "is not valid Unicode"),
        (
            CompilerOptions,
            '{"input_batch_size": 1, "inputBatchSize": 2}',
            "input_batch_size: given twice",
        ),
        (JobDef, '{"tasks": {"1": "a", "01": "b"}}', "tasks.01: 01 has a leading zero"),
        (AttrValue, '{\n"i": 1,\n}', "JSON allows no trailing comma"),
        (
            AttrValue,
            '{\n// note\n"i": 1}',
            "line 2: not valid JSON at column 1: JSON has no comments",
        ),
        (AttrValue, "{'i': 1}", "JSON needs double quotes"),
    ],
)
def test_json(cls, text, expected):
    assert expected in refusal(text, "json", cls)
    assert expected in problems_of(cls.from_json, text)[0]


@pytest.mark.parametrize(
    ("format", "cls", "text", "expected"),
    [
        ("toml", AttrValue, "i = 1\ni = 2", "line 2: not valid TOML: i is given twice"),
        (
            "toml",
            FunctionSpec,
            "\njit_compile = ON\n",
            "line 2: not valid TOML: invalid value; text and enum names need quotes",
        ),
        ("toml", AttrValue, "placeholder = true", "placeholder: expected text"),
        (
            "text",
            ConfigProto,
            "placement_period: 0\nplacement_period: 2",
            "line 2: placement_period: given twice",
        ),
        (
            "text",
            ConfigProto,
            "gpu_options {\n alow_growth: true }",
            "line 2: gpu_options.alow_growth: unknown field; did you mean allow_growth?",
        ),
        (
            "text",
            CompilerOptions,
            "\ninput_batch_size: 0",
            "line 2: input_batch_size: 0 is below the minimum, 1",
        ),
        ("text", AttrValue, "f: 1e39", "line 1: f: 1e+39 is too large for a float"),
        (
            "text",
            AttrValue,
            "list {\n i: 1",
            "line 1: not valid text format: this { is never closed",
        ),
        ("text", AttrValue, 'placeholder: "a', "got an unclosed string"),
        ("text", AttrValue, r'placeholder: "C:\models"', r"\m is not an escape"),
        ("text", AttrValue, r'placeholder: "\377"', "a string is not UTF-8"),
        ("text", AttrValue, "s: RlAxNg", "RlAxNg needs quotes"),
        ("text", ConfigProto, 'device_count { kee: "GPU" }', "device_count: expected an entry"),
        (
            "text",
            AttrValue,
            "# proto-message: optproto.lamp.v1.Device",
            "line 1: holds lamp.Device",
        ),
        ("hex", ConfigProto, "3202200", "odd number of hex digits"),
        ("hex", ConfigProto, "50, 2, 32, 1", "could be hex or decimal"),
        ("hex", ConfigProto, "{32, 02, 20, 01}", "expected a byte such as 0x32 or 50, got '02'"),
        ("hex", ConfigProto, "[16, 256]", "got '256'"),
        ("hex", ConfigProto, "0x01200232", "the bytes are corrupt"),
        ("hex", ConfigProto, "allow_growth: true", "expected hex digits or an array of bytes"),
        ("yaml", AttrValue, "i:\xa01\nb: 1", "there is a no-break or other special space"),
        ("toml", AttrValue, "i =\xa01", "there is a no-break or other special space"),
        ("toml", AttrValue, "i = 1\rb = 1", "lines end in CR alone"),
        ("json", AttrValue, "{\u201ci\u201d: 1}", "there are curly quotes"),
        ("json", AttrValue, "```json\n{}\n```", "remove the Markdown fence"),
        ("tarch", None, "", "not valid JSON at column 1: it is empty"),
        ("toml", STenOptions, "dtype = 6", "dtype: write a name, not 6"),
        ("tarch", None, '{"data_type": 2}', "data_type: write a name, not 2"),
        ("yml", ConfigProto, "", "unknown format 'yml'; did you mean yaml?"),
    ],
)
def test_other_formats(format, cls, text, expected):
    assert expected in refusal(text, format, cls)


def test_from_json_refuses_another_type():
    assert problems_of(STenOptions.from_json, '{"@type": "lamp.Device"}') == [
        "line 1: @type: expected lamp.STenOptions, got 'lamp.Device'"
    ]


def test_no_truncated_binpb_parses():
    data = optproto.dumps(CompilerOptions(arch="pynqz1"), "binpb")
    for length in range(len(data)):
        assert refusal(data[:length], "binpb", CompilerOptions).startswith("not a whole binpb file")


def test_files_that_cannot_be_read(write):
    assert problems_of(optproto.load, "gone.yaml", write("job.txt", "")) == [
        "gone.yaml: cannot be read: no such file or directory",
        "job.txt: the name does not say which format this is; "
        "choose one of json, yaml, toml, text, binpb, pb, hex, tarch, armnn, "
        "with --from (or --to), format= or an entry in the project file",
    ]


def test_a_warning_names_its_line_too(write):
    path = write("job.yaml", "arch: pynqz1\nprint_strides_summary: on")
    assert warnings_of(optproto.load, path, type=CompilerOptions) == [
        "job.yaml:2: print_strides_summary: prints nothing without print_layers_summary or "
        "print_scheduler_summary"
    ]


def test_a_value_that_cannot_be_read_causes_no_false_problems():
    text = "profiling_options: {enable_profiling: maybe, timeline_enabled: true}"
    assert problems_of(optproto.loads, text, "yaml", type=DelegateOptions) == [
        "line 1: profiling_options.enable_profiling: expected true or false, got maybe"
    ]
