import pickle

import pytest
from google.protobuf import any_pb2
from support.problems import problems_of
from support.strategies import CLASSES

import optproto
from optproto._model import EnumKind
from optproto.armnn import DelegateOptions, LogSeverity
from optproto.armnn.v1 import delegate_options_pb2
from optproto.lamp import STenOptions
from optproto.tensil import Architecture, CompilerOptions, Strategy
from optproto.tensil.v1 import compiler_options_pb2

FIELD_99 = b"\x98\x06\x07"


def test_a_plain_reader_sees_the_defaults():
    data = CompilerOptions(arch=Architecture()).to_bytes()
    plain = compiler_options_pb2.CompilerOptions.FromString(data)
    assert (plain.print_progress, plain.input_batch_size) == (True, 1)
    assert (plain.arch.number_of_threads, plain.arch.thread_queue_depth) == (1, 8)
    assert CompilerOptions() == CompilerOptions(input_batch_size=1)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, CompilerOptions()),
        ({"strategy": 0}, CompilerOptions()),
        ({"print_progress": False}, CompilerOptions(print_progress=False)),
        (
            {"arch": {"number_of_threads": 2}},
            CompilerOptions(arch=Architecture(number_of_threads=2)),
        ),
    ],
)
def test_a_plain_writer_need_not_send_defaults(fields, expected):
    plain = compiler_options_pb2.CompilerOptions(**fields)
    assert CompilerOptions.from_bytes(plain.SerializeToString()).to_bytes() == expected.to_bytes()
    assert CompilerOptions.from_proto(plain).to_bytes() == expected.to_bytes()


def test_a_list_gets_its_default_only_when_empty():
    assert DelegateOptions.from_bytes(b"").backends == ("CpuRef",)
    plain = delegate_options_pb2.DelegateOptions(backends=["GpuAcc"], profiling_options={})
    options = DelegateOptions.from_bytes(plain.SerializeToString())
    assert options.backends == ("GpuAcc",)
    assert options.to_proto().profiling_options.capture_period == 10000
    assert options.has("optimizer_options")


def test_decoding_does_not_validate_but_validate_finds_everything():
    plain = compiler_options_pb2.CompilerOptions(
        input_batch_size=0, tracepoint_conditions=[{"tag": 1}, {}], input_shapes=[{"dims": [-2]}]
    )
    assert problems_of(CompilerOptions.from_bytes(plain.SerializeToString()).validate) == [
        "arch: required, but not set",
        "input_batch_size: 0 is below the minimum, 1",
        "tracepoint_conditions[1].tag: required, but not set",
        "input_shapes[0].dims[0]: -2 is below the minimum, -1",
        "input_batch_size: cannot be combined with input_shapes; make it the first size of each "
        "shape",
    ]


@pytest.mark.parametrize(
    "data", [b"\x0a\x05ab", b"\xff", b"\x42\x02\xc3\x28"], ids=["cut", "junk", "utf8"]
)
def test_corrupt_bytes_give_one_kind_of_error(data):
    [problem] = problems_of(CompilerOptions.from_bytes, data)
    assert problem.startswith("not a tensil.CompilerOptions: the bytes are corrupt")


@pytest.mark.parametrize(
    "call",
    [
        lambda: STenOptions.from_bytes("text"),
        lambda: STenOptions.from_bytes(3),
        lambda: STenOptions.from_proto(CompilerOptions().to_proto()),
        lambda: STenOptions.from_any(b""),
        lambda: STenOptions.from_json({}),
        lambda: STenOptions.from_dict("{}"),
        lambda: STenOptions().updated([]),
        lambda: STenOptions().diff(CompilerOptions()),
        lambda: optproto.loads("", "pb", type=STenOptions),
        lambda: optproto.loads("", "json", type=dict),
        lambda: optproto.dumps({}, "json"),
    ],
)
def test_a_wrong_python_type_is_a_type_error(call):
    with pytest.raises(TypeError):
        call()


def test_any_carries_the_type():
    packed = STenOptions(dtype="half").to_any()
    assert packed.type_url == "type.googleapis.com/optproto.lamp.v1.STenOptions"
    assert problems_of(CompilerOptions.from_any, packed) == [
        "expected optproto.tensil.v1.CompilerOptions, got 'optproto.lamp.v1.STenOptions'"
    ]
    [problem] = problems_of(optproto.from_any, any_pb2.Any(type_url="x/os.system"))
    assert problem.startswith("unknown type 'os.system'")


def test_unknown_fields_survive_everything_that_is_binary():
    arch = Architecture.from_bytes(Architecture.board("pynqz1").to_bytes() + FIELD_99)
    options = CompilerOptions(arch=arch).validate()
    assert options != CompilerOptions(arch="pynqz1")
    copies = [
        options.with_print_summary(True),
        options.updated({"arch.array_size": 4}),
        pickle.loads(pickle.dumps(options)),
        *(
            optproto.loads(optproto.dumps(options, f), f, type=CompilerOptions)
            for f in ("binpb", "pb", "hex")
        ),
    ]
    assert all(copy.arch.to_bytes().endswith(FIELD_99) for copy in copies)
    assert repr(options).endswith("<unknown field #99>))")


@pytest.mark.parametrize(
    "export",
    [
        CompilerOptions.to_json,
        CompilerOptions.to_dict,
        *(
            lambda o, f=f, **kw: optproto.dumps(o, f, **kw)
            for f in ("json", "yaml", "toml", "text")
        ),
    ],
)
def test_a_text_form_never_drops_unknown_fields_unasked(export):
    options = CompilerOptions(arch=Architecture.from_bytes(FIELD_99))
    [problem] = problems_of(export, options)
    assert problem.startswith("arch.#99: not a field of tensil.Architecture")
    assert export(options, drop_unknown=True) == export(CompilerOptions(arch=Architecture()))


def test_an_unknown_enum_number_is_kept():
    severity = DelegateOptions.from_bytes(b"\x18\x07").logging_severity
    assert (severity, severity.name, severity.is_recognized) == (7, "UNRECOGNIZED", False)
    assert isinstance(severity, LogSeverity)
    assert LogSeverity.INFO.is_recognized
    assert pickle.loads(pickle.dumps(severity)).value == 7
    assert DelegateOptions(logging_severity=severity).to_dict()["logging_severity"] == 7


def test_enums_print_alike_on_every_python():
    member = Strategy.LOCAL_VARS
    assert f"{member:d}" == "2"
    assert (str(member), f"{member:>11}", repr(member)) == (
        "LOCAL_VARS",
        " LOCAL_VARS",
        "Strategy.LOCAL_VARS",
    )


def test_no_spelling_in_the_schema_is_ambiguous():
    for cls in CLASSES:
        for field in cls._fields.values():
            keys = (field.name, field.name.upper(), field.json_name, *field.rules.aliases)
            assert {cls._schema.find(key) for key in keys} == {field}
            if isinstance(kind := field.kind, EnumKind):
                spellings = [*((name, n) for n, name in kind.names.items()), *kind.aliases.items()]
                assert all(kind.check(f" {name} ") == number for name, number in spellings)


def test_errors_cross_processes():
    with pytest.raises(optproto.OptionsError) as caught:
        CompilerOptions().validate()
    assert pickle.loads(pickle.dumps(caught.value)).problems == caught.value.problems
