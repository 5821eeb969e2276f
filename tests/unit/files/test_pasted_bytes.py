import pytest
from support.problems import problems_of, warnings_of

import optproto
from optproto.tensorflow import ConfigProto, GPUOptions

GROWTH = ConfigProto(gpu_options=GPUOptions(allow_growth=True))

# Each line declares the bytes 32 02 20 01.
DECLARATIONS = {
    "C": r"""
        static const unsigned char config[] = {0x32, 0x02, 0x20, 0x01};
        char config[4] = {'\x32', '\x02', '\x20', '\x01'};
        const char *config = "\x32\x02\x20\x01";
        const char config[] = "2\002 \001";
        {0x32,0x2,0x20,0x1},
        (uint8_t[]){(uint8_t)0x32, (unsigned char)2, 32U, 1}
        unsigned char a_pb[] = { 0x32, 0x02, 0x20, 0x01 }; unsigned int a_pb_len = 4;
    """,
    "C++": r"""
        std::vector<uint8_t> opts{0x32,0x2,0x20,0x1};
        const std::vector<std::uint8_t> opts({0x32, 0x2, 0x20, 0x1});
        auto opts = std::vector<unsigned char>{0x32, 0x2, 0x20, 0x1};
        static constexpr std::array<uint8_t, 4> kConfig{{0x32, 0x2, 0x20, 0x1}};
        std::array<uint8_t, 4> config = {{0x32, 0x2, 0x20, 0x1}};
        uint8_t config[4]{static_cast<uint8_t>(0x32), 2, 32, 1};
        auto config = std::to_array<std::byte>({std::byte(0x32), 2, 32, 1});
        std::string config("\x32\x02\x20\x01", 4);
    """,
    "Go": r"""
        var config = [...]byte{50, 2, 32, 1}
        config := [4]uint8{byte(0x32), 2, 32, 1}
        config, err := hex.DecodeString("32022001")
    """,
    "Java": r"""
        private static final byte[] CONFIG = {0x32, 0x02, 0x20, 0x01};
        ByteString.copyFrom(new byte[] {50, 2, 32, 1})
        byte[] config = HexFormat.of().parseHex("32022001");
    """,
    "Kotlin": r"""
        val config = byteArrayOf(0x32.toByte(), 0x02, 0x20, 0x01)
        val config: ByteArray = ubyteArrayOf(0x32u, 2u, 32u, 1u).toByteArray()
        listOf(50, 2, 32, 1).map { it.toByte() }.toByteArray()
        val config = "32022001".hexToByteArray()
    """,
    "Scala": r"""
        val config: Array[Byte] = Array[Byte](0x32, 0x02, 0x20, 0x01.toByte)
        val config = Array(50, 2, 32, 1).map(_.toByte)
    """,
    "C#": r"""
        var config = new byte[4] { 0x32, 0x02, 0x20, 0x01 };
        static ReadOnlySpan<byte> Config => [0x32, 0x02, 0x20, 0x01];
        var config = new List<byte> { 50, 2, 32, 1 }.ToArray();
        Convert.FromHexString("32022001")
    """,
    "F#": r"""
        let config = [| 0x32uy; 0x02uy; 0x20uy; 0x01uy |]
        let config : byte[] = [| 50; 2; 32; 1 |] |> Array.map byte
    """,
    "Rust": r"""
        const CONFIG: &[u8; 4] = &[0x32, 0x02, 0x20, 0x01];
        let config: Vec<u8> = Vec::from([50 as u8, 2, 32, 1]);
        let config = [50u8, 2, 32, 1].to_vec();
        let config = b"\x32\x02\x20\x01".to_vec();
        let config = hex!("32 02 20 01");
    """,
    "JavaScript": r"""
        const config = new Uint8Array([0x32, 0x02, 0x20, 0x01]);
        const config = Uint8Array.of(50, 2, 32, 1);
        const config = Buffer.from('32022001', 'hex');
        export const config = [50, 2, 32, 1] as const;
        Uint8Array(4) [ 50, 2, 32, 1 ]
    """,
    "Swift": r"""
        let config: [UInt8] = [0x32, 0x02, 0x20, 0x01]
        let config = Data(bytes: [UInt8(50), 2, 32, 1] as [UInt8])
        var config = [UInt8]([50, 2, 32, 1])
    """,
    "Julia": r"""
        config = UInt8[0x32, 0x02, 0x20, 0x01]
        config = Vector{UInt8}([50, 2, 32, 1])
        hex2bytes("32022001")
    """,
    "R": r"""
        config <- as.raw(c(0x32, 0x02, 0x20, 0x01))
        config = c(50L, 2L, 32L, 1L)
    """,
    "Ruby": r"""
        CONFIG = [0x32, 0x02, 0x20, 0x01].pack("C*")
        config = ['32022001'].pack('H*')
        config = "\x32\x02\x20\x01".b
    """,
    "Haskell": r"""
        config = BS.pack [0x32, 0x02, 0x20, 0x01] -- it's for growth
        B.pack $ [50, 2, 32, 1] :: B.ByteString
        config = B.pack("\x32\x02\x20\x01")
    """,
    "OCaml": r"""
        let config = [| 0x32; 0x02; (* growth *) 0x20; 0x01; |];;
        let config = [50; 2; 32; 1]
        let config = Bytes.of_string "\x32\x02\x20\x01"
    """,
    "MATLAB": r"""
        config = uint8([50 2 32 1]); % growth
        config = uint8([0x32; 0x02; 0x20; 0x01]);
    """,
    "Python": r"""
        config = bytes((50, 2, 32, 1))  # it's for growth
        config = np.array([50, 2, 32, 1], dtype=np.uint8).tobytes()
        binascii.unhexlify(b"32022001")
        bytearray(b'2\x02 \x01')
    """,
    "Elixir": "config = <<0x32, 2, 32, 1>>",
    "Dart": "final config = Uint8List.fromList([50, 2, 32, 1]);",
}


def read(text):
    return optproto.loads(text, "hex", type=ConfigProto, validate=False)


@pytest.mark.parametrize("language", DECLARATIONS)
def test_declarations(language):
    for line in DECLARATIONS[language].strip().splitlines():
        assert read(line) == GROWTH, line


@pytest.mark.parametrize(
    "text",
    [
        "config :: [Word8]\nconfig =\n  [ 50, 2\n  -- growth\n  , 32, 1\n  ]\n",
        '#include <vector>\r\n// "growth"\r\nstd::vector<uint8_t> a{\r\n  50, 2,  // 1\r\n32, 1};',
        "// Don't edit.\nconfig = b'2\\x02 \\x01'\n",
    ],
)
def test_several_lines(text):
    assert read(text) == GROWTH


def test_a_string_keeps_what_looks_like_code():
    options = ConfigProto(device_filters=["a  // b # \\'\" .b [1, 2]; -- % "])
    assert read(f"config = {options.to_bytes()!r}  # pasted") == options


# Most of these would give a sound ConfigProto if their numbers were taken for its bytes.
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("std::vector<uint8_t> opts(16, 4);", "cannot tell that"),
        ("auto opts = std::vector<uint8_t>(16, 4);", "cannot tell that"),
        ("config = zeros(16, 4)", "cannot tell that"),
        ("new Uint8Array(16, 4)", "cannot tell that"),
        ("config = load()", "cannot tell that"),
        ("byte config[];", "lists no bytes"),
        ("let config = vec![16; 4];", "in Rust, [16; 4] repeats a byte"),
        ("uint8([16 4; 40 2; 56 1])", "got '16 4'"),
        ("a = [16, 4]\nb = [40, 2]", "there are several"),
        ("[16, 4] + [40, 2]", "there are several"),
        ("[[16, 4], [40, 2]]", "there are several"),
        ("prefix + [16, 4]", "cannot tell what"),
        ("2 * [16, 4]", "cannot tell what"),
        ("[16, 4] * 2", "expected hex digits"),
        ("[16, 4].reverse()", "there are several"),
        ("[16, 4][1:]", "there are several"),
        ("as.raw(rev(c(16, 4)))", "cannot tell what"),
        ("bytes(reversed([16, 4]))", "cannot tell what"),
        ("[16, 4].pack('n*')", "there are several"),
        ("[16, 2 + 2]", "got '+'"),
        ("[16, 9 % 5,\n 40, 2]", "got '%'"),
        ("uint8([16, 9]) % 5", "expected hex digits"),
        ("[16, 4, ... 40, 2]", "got '...'"),
        ("%10%04", "expected hex digits"),
        ("std::vector<char> a{16, '4'};", "a digit in quotes is a character"),
        ("Buffer.from('1004', 'base64')", "cannot tell that"),
        (r'let config = Bytes.of_string "\016\004"', "decimal in OCaml"),
        ('a = "1004"\nrun(a)', "with no other code"),
        (r'B.pack "\16\4"', "decimal in OCaml"),
        (r'std::string("\x10\x04\x28\x02", 2)', "given as 2, but there are 4 bytes"),
        ("unsigned char a[] = {16, 4};\nunsigned int a_len = 4;", "given as 4, but there are 2"),
        (r'"\x10\x04" "\x28\x02"', "expected hex digits"),
    ],
)
def test_what_might_mean_other_bytes_is_refused(text, reason):
    assert reason in problems_of(read, text)[0]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("a = reversed([16, 4])", "reversed is not run: the bytes are read as they are written"),
        ("uint8_t config[11] = {16, 4};", "the array has size 11, but lists 2 bytes"),
        ("// uint8_t config[] = {16, 4};", "all of it is a comment, so it holds no bytes"),
        (r'# config = b"\x10\x04"', "all of it is a comment, so it holds no bytes"),
        ('// config = "1004"', "all of it is a comment, so it holds no bytes"),
    ],
)
def test_what_loads_with_a_warning(write, text, warning):
    path = write("a.hex", text)
    assert warnings_of(optproto.load, path, type=ConfigProto) == [f"a.hex: {warning}"]


# Each of these gave the bytes 10 04 in 0.1.0.
@pytest.mark.parametrize(
    ("text", "objection"),
    [
        (r'let config = "\020\004"', "decimal in OCaml"),
        ("configs[1, 2] = [16, 4]", "there are several"),
        ("[40, 2]\nb = [16, 4]", "there are several"),
        ("[8] [16, 4]", "cannot tell what"),
        ("{16, '4'}", "a digit in quotes is a character"),
        ('config = b"\\x10\\x04"  # threads\nrun(config)', "with no other code"),
        (r'configs[count // 2] = b"\x10\x04"', "expected hex digits"),
        (r'this.#config = "\x10\x04";', "expected hex digits"),
        (r'#config = "\x10\x04";', "a JavaScript field"),
    ],
)
def test_what_the_first_release_loaded_keeps_its_bytes_with_a_warning(write, text, objection):
    with pytest.warns(optproto.OptionsWarning) as caught:
        options = optproto.load(write("a.hex", text), type=ConfigProto)
    assert options == ConfigProto(intra_op_parallelism_threads=4)
    [warning] = [str(warning.message) for warning in caught]
    assert warning.startswith("a.hex: read as '10 04', which may be wrong: ")
    assert objection in warning


def test_a_raw_bytes_literal_is_not_taken_for_hex_digits():
    with pytest.warns(optproto.OptionsWarning, match="r is not run"):
        assert read('config = rb"80"') == ConfigProto(allow_soft_placement=True)


def test_a_file_with_only_a_remark_is_an_empty_layer():
    assert read("# ==== Overrides ====\n# None yet.\n") == ConfigProto()


@pytest.mark.parametrize("unit", ["(", "[", "'", "/*a", "(* ", "[1,", "a ", "\\", "byte(", ",\t"])
def test_long_nonsense_is_refused(unit):
    """At this length, a pattern that is not linear would never finish."""
    assert problems_of(read, "x" + unit * 200_000 + ")?")
