import inspect
import json
import subprocess
import sys

import pytest
from support.problems import problems_of, warnings_of

from optproto.lamp import Device, DeviceType, DType, Layout, MemoryFormat, STenOptions

UNSET = STenOptions()


def table(corpus, name):
    return json.loads((corpus / "torch" / f"{name}.json").read_text())


def flags(options):
    names = ("cpu", "cuda", "long", "float", "double", "sparse")
    return " ".join(name for name in names if getattr(options, f"is_{name}"))


@pytest.mark.parametrize(
    ("options", "true_flags", "index", "type_byte"),
    [
        (UNSET, "cpu float", -1, 6),
        (UNSET.cuda(), "cuda float", 0, 6),
        (UNSET.cuda_index(3).to_long(), "cuda long", 3, 4),
        (UNSET.cuda_index(3).cpu().to_double(), "cpu double", -1, 7),
        (UNSET.to_long().to_float().with_layout("sparse_coo"), "cpu float sparse", -1, 6),
        (STenOptions(device="mps", dtype="uint8", layout="sparse_csr"), "", -1, 0),
    ],
)
def test_lamps_interface(options, true_flags, index, type_byte):
    assert (flags(options), options.device_index, options.scalar_type_byte) == (
        true_flags,
        index,
        type_byte,
    )


def test_unset_differs_from_set_to_the_default():
    assert len({UNSET, UNSET.cpu(), UNSET.to_float(), UNSET.with_requires_grad(False)}) == 4
    assert UNSET.cuda() == STenOptions(device="cuda:0") != STenOptions(device="cuda")


def test_merge_in():
    base = STenOptions(device="cuda:1", dtype="float", requires_grad=True)
    assert base.merge_in(UNSET) == base == UNSET.merge_in(base)
    assert base.merge_in(UNSET.to_double()) == base.to_double()
    other = STenOptions(device="cuda", requires_grad=False)
    assert base.merge_in(other) == other.to_float()


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("gpu", "did you mean cuda?"),
        ("GPU:1", "did you mean cuda:1?"),
        ("0", "did you mean cuda:0?"),
        ("cuda:0,1", "options hold one device; did you mean cuda:0?"),
        ("cuda0", "did you mean cuda:0?"),
        ("cuda:None", "did you mean cuda?"),
        ("metal", "did you mean mps?"),
        ("", 'write one as "cpu", "cuda" or "cuda:1"'),
        ("cdua:1", "did you mean cuda:1?"),
        ("npu:0", 'or as "privateuseone:0" if a vendor\'s torch plug-in adds it'),
        ("mlu:3", 'or as "privateuseone:3" if a vendor\'s torch plug-in adds it'),
        ("musa", 'or as "privateuseone" if a vendor\'s torch plug-in adds it'),
        ("igpu:0", 'or as "privateuseone:0" if a vendor\'s torch plug-in adds it'),
        ("cuda:128", "device.index: 128 is above the maximum, 127"),
    ],
)
def test_bad_devices_get_a_suggestion(text, end):
    assert problems_of(UNSET.with_device, text)[0].endswith(end)


FLOAT8S = "FLOAT8_E5M2, FLOAT8_E4M3FN, FLOAT8_E5M2FNUZ, FLOAT8_E4M3FNUZ, FLOAT8_E8M0FNU"
NO_GUESS = "write one such as FLOAT32, INT64 or BOOL"


@pytest.mark.parametrize(
    ("key", "name", "hint"),
    [
        ("dtype", "float8", f"use one of {FLOAT8S}"),
        ("dtype", "fp8", f"use one of {FLOAT8S}"),
        ("dtype", "torch.float8_e4m3", f"use one of {FLOAT8S}"),
        ("dtype", "float4", "use one of FLOAT4_E2M1FN_X2"),
        ("dtype", "complex", "use one of COMPLEX32, COMPLEX64, COMPLEX128"),
        ("dtype", "qint16", "use one of QINT8, QINT32"),
        ("dtype", "bfloat32", "use one of BFLOAT16"),
        ("dtype", "flaot32", "did you mean FLOAT32?"),
        ("dtype", "unit8", "did you mean UINT8?"),
        ("dtype", "np.int64", "did you mean INT64?"),
        ("dtype", "u8", "did you mean UINT8?"),
        ("dtype", "boolean", "did you mean bool?"),
        ("dtype", "cfloat64", NO_GUESS),
        ("dtype", "longdouble", NO_GUESS),
        ("dtype", "tf32", NO_GUESS),
        ("dtype", "", NO_GUESS),
        ("memory_format", "channels_first", "torch calls that CONTIGUOUS"),
        (
            "memory_format",
            "channels_last_2d",
            "use one of CONTIGUOUS, PRESERVE, CHANNELS_LAST, CHANNELS_LAST_3D",
        ),
        ("layout", "sparse_cs", f"use one of {', '.join(map(str, Layout))}"),
        ("device.type", "GPU", "did you mean CUDA?"),
        (
            "device.type",
            "npu",
            "write one such as CPU or CUDA, or PRIVATEUSEONE if a vendor's torch plug-in adds it",
        ),
    ],
)
def test_a_suggestion_never_changes_the_meaning(key, name, hint):
    [problem] = problems_of(STenOptions.from_dict, {key: name})
    assert problem.partition("; ")[2] == hint


def test_the_constructor_takes_every_field_and_torchs_name_for_one():
    assert [*inspect.signature(STenOptions).parameters] == [*STenOptions._fields, "pin_memory"]
    for pinned in (True, False):
        assert STenOptions(pin_memory=pinned).pinned_memory is pinned
    with pytest.raises(TypeError, match="give only one"):
        STenOptions(pin_memory=True, pinned_memory=False)


def test_a_setter_does_not_import_torch_to_look_at_its_argument(tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('imported')")
    code = "from optproto.lamp import STenOptions; STenOptions(dtype=1.5)"
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert run.stderr.endswith("TypeError: dtype: expected DType or its name, got float\n")


def test_an_index_that_torch_would_wrap_is_refused_on_every_route():
    expected = ["index: 256 is above the maximum, 127"]
    assert problems_of(UNSET.cuda_index, 256) == expected
    assert problems_of(Device.from_bytes(b"\x08\x02\x10\x80\x02").validate) == expected


def test_cross_field_rules():
    assert problems_of(UNSET.to_long().with_requires_grad(True).validate) == [
        "requires_grad: needs a floating or complex dtype, not INT64"
    ]
    assert UNSET.with_requires_grad(True).validate().requires_grad
    assert warnings_of(UNSET.cuda().with_pinned_memory(True).validate) == [
        "pinned_memory: only CPU memory can be pinned, not that of cuda:0; leave it unset"
    ]
    assert warnings_of(STenOptions(layout="sparse_csr", memory_format="contiguous").validate) == [
        "memory_format: a tensor of layout SPARSE_CSR has none; leave it unset"
    ]
    assert problems_of(STenOptions(device=Device(index=0)).validate) == [
        "device.type: required, but not set"
    ]


def test_a_missing_torch_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    needs_torch = (UNSET.to_torch, DType.BOOL.to_torch, UNSET.cpu().device.to_torch)
    for call in (*needs_torch, lambda: UNSET.apply(None)):
        assert problems_of(call) == ["torch is not installed; install the extra optproto[torch]"]


def test_device_strings_agree_with_torch(corpus):
    cases = {case["input"]: case for case in table(corpus, "torch_device_strings")["strings"]}
    assert len(cases) == 87
    for text in cases:
        case = cases.get(text.strip().lower(), cases[text])
        if case["ok"] and not case.get("index_wrapped"):
            device = STenOptions(device=text).device
            assert (str(device), device.index) == (case["str"], case["index"])
        else:
            assert problems_of(UNSET.with_device, text), text


def test_dtypes_agree_with_torch(corpus):
    dtypes = table(corpus, "torch_dtypes")["scalar_types"]
    # The table is from PyTorch 2.13. This row is from 2.14.1's ScalarType.h.
    dtypes.append({"name": "bcomplex32", "aliases": [], "byte": 46, "requires_grad": True})
    assert len(dtypes) == len(DType)
    for dtype in dtypes:
        for name in (dtype["name"], *dtype["aliases"]):
            options = STenOptions(dtype=f"torch.{name}", requires_grad=True)
            assert options.scalar_type_byte == dtype["byte"]
        assert options.validate() if dtype["requires_grad"] else problems_of(options.validate)


def test_enum_numbers_are_c10s_plus_one(corpus):
    enums = table(corpus, "c10_enums")
    assert {kind.name.lower(): kind - 1 for kind in DeviceType} == {
        entry["string"] or "metal": entry["number"] for entry in enums["device_types"]
    }
    for name, cls in (("layout", Layout), ("memory_format", MemoryFormat)):
        read = [
            getattr(STenOptions(**{name: entry["python"]}), name) for entry in enums[f"{name}s"]
        ]
        assert read == list(cls) == [entry["number"] + 1 for entry in enums[f"{name}s"]]
