import pytest
from support.problems import problems_of

import optproto
from optproto.tensorflow import ConfigProto, GPUOptions

GROWTH = ConfigProto(gpu_options=GPUOptions(allow_growth=True))


def read(text):
    return optproto.loads(text, "hex", type=ConfigProto, validate=False)


@pytest.mark.parametrize(
    "text",
    [
        "32022001",
        "\ufeff32 02 20 01\r\n",
        "0x32022001",
        "0x32, 0x02, 0x20, 0x01",
        r"\x32\x02\x20\x01",
        '"32022001"',
        '"32022001"; // growth',
        "# growth\r32022001\r",
        r"b'2\x02 \x01'",
        r'"2\002 \001"',
        "// Don't edit.\nb'2\\x02 \\x01'\n",
        "['0x32', '0x2', '0x20', '0x1']",
        "[50, 2, 32, 1]",
        "[50 2 32 1]",
        "{0x32, 0x2, /* growth */ 0x20, 0x1,}; // on",
        '// "growth"\r\n{\r\n  50, 2,  // 1\r\n32, 1}',
    ],
)
def test_digits_a_string_or_a_list(text):
    assert read(text) == GROWTH


def test_javas_signed_bytes():
    assert read("{16, -128, 1}").intra_op_parallelism_threads == 128


def test_a_string_keeps_what_looks_like_code():
    options = ConfigProto(device_filters=["a  // b # \\'\" .b [1, 2]; /* é"])
    assert read(f"{options.to_bytes()!r}  # pasted") == options


def test_a_bytes_literal_is_not_taken_for_hex_digits():
    assert read('b"80"') == ConfigProto(allow_soft_placement=True)


# Most of these would give a sound ConfigProto if their numbers were taken for its bytes.
@pytest.mark.parametrize(
    "text",
    [
        "uint8_t config[11] = {16, 4};",
        "config := []byte{0x10, 0x04}",
        "std::vector<uint8_t> opts(16, 4);",
        "vec![16, 4]",
        "[16; 4]",
        "(16, 4)",
        "[16, 4}",
        "{(byte) 16, 4}",
        "[16u8, 4]",
        "{16, '4'}",
        "reversed([16, 4])",
        "[16, 4] + [40, 2]",
        "[[16, 4], [40, 2]]",
        "[16, 4] * 2",
        "[16, 2 + 2]",
        "[16, 4, ... 40, 2]",
        "%10%04",
        "config: 1004",
        'bytes.fromhex("1004")',
        r'let config = "\016\004"',
        r'rb"\x10\x04"',
        r'"\x10\x04" "\x28\x02"',
    ],
)
def test_code_around_the_bytes_is_refused(text):
    [problem] = problems_of(read, text)
    assert problem.endswith("paste only the bytes, with no code around them")


def test_a_file_with_only_comments_is_empty():
    assert read("# ==== Overrides ====\n# None yet.\n") == ConfigProto()


@pytest.mark.parametrize("unit", ["(", "[", "'", "/*a", "[1,", "a ", "\\", ",\t"])
def test_long_nonsense_is_refused(unit):
    """At this length, a pattern that is not linear would never finish."""
    assert problems_of(read, unit * 200_000 + "*/)?")
