import collections
import json
import warnings

import pytest
from support.problems import problems_of, warnings_of

import optproto
from optproto.tensil import Architecture, DataType

PYNQ = Architecture.board("pynqz1")
ELEVEN_KEYS = {
    "data_type": "FP16BP8",
    "array_size": 8,
    "dram0_depth": 1048576,
    "dram1_depth": 1048576,
    "local_depth": 8192,
    "accumulator_depth": 2048,
    "simd_registers_depth": 1,
    "stride0_depth": 8,
    "stride1_depth": 8,
    "number_of_threads": 1,
    "thread_queue_depth": 8,
}


def first_keys(count):
    return dict(list(ELEVEN_KEYS.items())[:count])


def read(document):
    return optproto.loads(json.dumps(document), "tarch")


@pytest.mark.parametrize("count", [9, 10, 11])
def test_each_generation_is_read_and_eleven_keys_are_written(count):
    arch = read(first_keys(count))
    assert list(json.loads(optproto.dumps(arch, "tarch")).items()) == list(ELEVEN_KEYS.items())


def test_keys_that_moved_to_tensil_rtl_give_a_warning():
    oldest = first_keys(9) | {
        "sample_block_size": 0,
        "decoder_timeout": 100,
        "validate_instructions": False,
    }
    found = warnings_of(read, oldest)
    assert len(found) == 3
    assert found[1] == "line 1: decoder_timeout: left out: it is now `tensil rtl --decoder-timeout`"


def test_neither_edit_nor_convert_loses_such_a_key(run, tmp_path):
    (file := tmp_path / "a.tarch").write_text(
        text := json.dumps(ELEVEN_KEYS | {"decoder_timeout": 9})
    )
    [problem] = problems_of(optproto.edit, file, {"array_size": 4})
    assert "decoder_timeout: is not read, and would be lost" in problem
    assert "would lose the keys" in run("convert", str(file), "-o", str(file)).errors[-1]
    assert run("convert", str(file), "-o", str(tmp_path / "b.tarch")).status == 0
    assert file.read_text() == text


def test_a_tmodel_gives_its_architecture():
    assert read({"name": "m", "prog": {"size": 8}, "arch": ELEVEN_KEYS}) == PYNQ


def test_large_depths_are_written_unquoted():
    assert '"dram0_depth": 9007199254740993,' in optproto.dumps(
        PYNQ.with_dram0_depth(2**53 + 1), "tarch"
    )


@pytest.mark.parametrize("key", first_keys(9))
def test_each_of_the_first_nine_keys_is_required(key):
    document = {name: value for name, value in ELEVEN_KEYS.items() if name != key}
    assert problems_of(read, document) == [f"{key}: required, but not set"]
    assert problems_of(optproto.dumps, PYNQ.updated({key: None}), "tarch") == [
        f"{key}: required, but not set"
    ]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"array_size": 8.9}, "array_size: expected an integer, got 8.9"),
        ({"local_depth": "8k"}, "local_depth: expected an integer, got '8k'"),
        ({"array_size": 4294967304}, "array_size: 4294967304 is above the maximum, 2147483647"),
        ({"data_type": "FP32B16"}, "data_type: unknown DataType 'FP32B16'; did you mean FP32BP16?"),
        (
            {"number_of_thread": 2},
            "number_of_thread: unknown field; did you mean number_of_threads?",
        ),
        ({"number_of_threads": 4}, "number_of_threads: the compiler takes 1 or 2 threads, not 4"),
    ],
)
def test_what_tensil_would_misread_is_refused(change, expected):
    assert problems_of(read, ELEVEN_KEYS | change) == [f"line 1: {expected}"]


def test_zero_simd_registers_is_a_value():
    assert read(ELEVEN_KEYS | {"simd_registers_depth": 0}).simd_registers_depth == 0


def test_boards():
    assert Architecture.board(" PYNQ-Z1 ") == PYNQ == read(ELEVEN_KEYS)
    assert "use one of artya7100t, cmoda7, pynqz1" in problems_of(Architecture.board, "pynq")[0]
    assert "--set arch=@FILE" in problems_of(Architecture.board, "my.tarch")[0]


def test_every_real_file_is_read_as_written(corpus):
    files = [*corpus.glob("tensil/*.tarch"), *corpus.glob("tensil/*.tmodel")]
    assert len(files) == 13
    for file in files:
        written = json.loads(file.read_text())
        written = ELEVEN_KEYS | written.get("arch", written)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            arch = optproto.load(file).check_hardware()
        assert json.loads(optproto.dumps(arch, "tarch")) == {
            key: written[key] for key in ELEVEN_KEYS
        }
        assert len(caught) == len(written) - 11
        if file.suffix == ".tmodel":
            assert json.loads(file.read_text())["prog"]["size"] % arch.instruction_bytes == 0
        elif not file.name.startswith("old"):
            assert Architecture.board(file.stem) == arch


def test_instruction_bytes_match_tensils_own_layouts(corpus):
    cases = json.loads((corpus / "tensil/tensil_layout_vectors.json").read_text())["cases"]
    assert len(cases) == 86
    for case in cases:
        message = type(PYNQ.to_proto())(**case["arch"])
        if "error" in case:
            assert problems_of(lambda m=message: Architecture.from_proto(m).instruction_bytes)
        else:
            assert (
                Architecture.from_proto(message).instruction_bytes == case["instruction_bytes"]
            ), case


def test_instruction_bytes():
    assert (PYNQ.instruction_bytes, PYNQ.with_local_depth(8193).instruction_bytes) == (8, 9)
    assert problems_of(lambda: PYNQ.with_simd_registers_depth(None).instruction_bytes) == [
        "simd_registers_depth: must be 0 or more to lay out an instruction"
    ]


@pytest.mark.parametrize(
    ("change", "axi_bits", "expected"),
    [
        ({"array_size": 5}, 64, ["array_size: RTL generation needs a multiple of 4 for FP16BP8"]),
        ({}, 256, ["array_size: RTL generation needs a multiple of 16"]),
        ({}, 48, ["axi_bits: 48 is not one of"]),
        ({"data_type": DataType.FP32BP16}, 64, ["data_type: the board drivers take only FP16BP8"]),
        (
            {"data_type": "FLOAT32"},
            64,
            ["data_type: RTL cannot be generated", "data_type: the board drivers"],
        ),
        (
            {"dram0_depth": 2**31},
            64,
            ["dram0_depth: the C driver reads no number above 2147483647"],
        ),
        ({"number_of_threads": 2}, 64, ["number_of_threads: with 2 threads the compiler writes"]),
        *(
            (
                {"simd_registers_depth": depth},
                64,
                [
                    f"simd_registers_depth: with {depth} registers the compiler writes operands "
                    "of (2, 3, 2) bytes, but the PYNQ driver expects (2, 3, 3)"
                ],
            )
            for depth in range(9, 16)
        ),
        ({"simd_registers_depth": 0}, 64, ["simd_registers_depth: the C driver needs at least 1"]),
        (
            {"local_depth": 12288},
            64,
            [
                "the compiler writes operands of (3, 3, 2) bytes, but the C driver, which rounds "
                "down, expects (2, 3, 2); try a power of two for local_depth"
            ],
        ),
    ],
)
def test_check_hardware_catches_what_would_fail_later(change, axi_bits, expected):
    found = problems_of(PYNQ.updated(change).validate().check_hardware, axi_bits)
    assert len(found) == len(expected)
    assert all(map(str.startswith, found, expected)), found


def test_check_hardware_agrees_with_the_layouts_of_both_drivers(corpus):
    cases = json.loads((corpus / "tensil/tensil_driver_vectors.json").read_text())
    assert len(cases) == 300
    counts = collections.Counter()
    for case in cases:
        arch, found = Architecture(**case["arch"]), ""
        assert arch.instruction_bytes == case["instruction_bytes"]
        try:
            arch.check_hardware()
            counts["passed"] += 1
        except optproto.OptionsError as error:
            found = str(error)
        compiled = case["compiler_operand_bytes"]
        for driver, sizes in [
            ("C driver, which rounds down,", case["c_driver_operand_bytes"]),
            ("PYNQ driver", case["pynq_operand_bytes"]),
        ]:
            if sizes == compiled:
                assert f"{driver} expects" not in found, case
            elif sizes:
                assert f"{tuple(compiled)} bytes, but the {driver} expects {tuple(sizes)}" in found
                counts[driver] += 1
        if not (case["c_driver_valid"] and case["pynq_operand_bytes"]):
            assert found, case
    assert len(counts) == 3
