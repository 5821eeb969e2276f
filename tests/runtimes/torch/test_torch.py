import json
import subprocess
import sys

import pytest
import torch
from support.problems import problems_of

from optproto import UnsupportedOptionError
from optproto.lamp import Device, DeviceType, DType, Layout, MemoryFormat, STenOptions

IS_BEFORE_2_14 = torch.__version__ < (2, 14)
DTYPES = [dtype for dtype in DType if not (IS_BEFORE_2_14 and dtype is DType.BCOMPLEX32)]


def empty(options, rank=2):
    return torch.empty([2] * rank, **options.to_torch())


def test_unset_options_are_left_out():
    assert STenOptions().to_torch() == {}
    options = STenOptions(requires_grad=False, pinned_memory=False)
    assert options.to_torch() == {"requires_grad": False, "pin_memory": False}
    torch.set_default_dtype(torch.float64)
    try:
        assert empty(options).dtype == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


def test_every_option_is_applied_and_read_back():
    options = STenOptions(
        dtype="bf16",
        device="meta",
        layout="strided",
        requires_grad=True,
        pinned_memory=False,
        memory_format="channels_last",
    )
    tensor = empty(options, rank=4)
    assert (tensor.dtype, tensor.is_meta, tensor.requires_grad) == (torch.bfloat16, True, True)
    assert tensor.stride() == (8, 1, 4, 2)
    assert STenOptions.from_torch(tensor) == options == STenOptions(**options.to_torch())
    assert len(options.to_torch()) == len(STenOptions._fields)  # A new field needs a keyword.


def test_the_enums_hold_all_that_torch_has():
    for name, ours, theirs in (("dtype", DTYPES, torch.dtype), ("layout", Layout, torch.layout)):
        names = {str(value) for value in vars(torch).values() if isinstance(value, theirs)}
        assert {getattr(STenOptions(**{name: text}), name) for text in names} == set(ours)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(dtype):
    tensor = empty(STenOptions(dtype=dtype))
    assert str(tensor.dtype) == f"torch.{dtype.name.lower()}"
    assert STenOptions.from_torch(tensor).dtype is dtype
    assert STenOptions(dtype=dtype.to_torch()).dtype is dtype
    with_grad = STenOptions(dtype=dtype, requires_grad=True)
    if tensor.dtype.is_floating_point or tensor.dtype.is_complex:
        assert empty(with_grad).requires_grad
    else:
        assert problems_of(with_grad.to_torch)


def test_bcomplex32_needs_torch_2_14():
    options = STenOptions(dtype="bcomplex32", requires_grad=True)
    if IS_BEFORE_2_14:
        assert problems_of(options.to_torch, error=UnsupportedOptionError) == [
            f"dtype: torch {torch.__version__} has no bcomplex32; use a newer torch"
        ]
    else:
        assert empty(options).real.dtype == torch.bfloat16


BLOCKS = (Layout.SPARSE_BSR, Layout.SPARSE_BSC)


@pytest.mark.parametrize("layout", sorted({*Layout} - {*BLOCKS, Layout.JAGGED}), ids=str)
def test_every_layout_that_torch_empty_makes(layout):
    tensor = empty(STenOptions(layout=layout))
    assert str(tensor.layout).removeprefix("torch.").lstrip("_") == layout.name.lower()
    assert STenOptions.from_torch(tensor).layout is layout


@pytest.mark.parametrize("layout", BLOCKS, ids=str)
def test_block_layouts_are_read_but_not_handed_over(layout):
    theirs = getattr(torch, layout.name.lower())
    with pytest.raises(RuntimeError):
        torch.empty(2, 2, layout=theirs)
    options = STenOptions.from_torch(torch.eye(2).to_sparse(layout=theirs, blocksize=(1, 1)))
    assert options.layout is layout
    assert "use Tensor.to_sparse" in problems_of(options.to_torch, error=UnsupportedOptionError)[0]


def test_jagged_is_refused_since_torch_empty_drops_it():
    assert torch.empty(2, 2, layout=torch.jagged).layout == torch.strided
    nested = torch.nested.nested_tensor([torch.ones(1), torch.ones(2)], layout=torch.jagged)
    options = STenOptions.from_torch(nested)
    assert options.layout is Layout.JAGGED
    assert "use torch.nested" in problems_of(options.to_torch, error=UnsupportedOptionError)[0]


@pytest.mark.parametrize(
    ("memory_format", "rank"),
    [
        (MemoryFormat.CONTIGUOUS, 4),
        (MemoryFormat.CHANNELS_LAST, 4),
        (MemoryFormat.CHANNELS_LAST_3D, 5),
    ],
)
def test_memory_formats(memory_format, rank):
    tensor = empty(STenOptions(memory_format=memory_format), rank)
    assert STenOptions.from_torch(tensor).memory_format is memory_format


def test_strides_that_fit_no_format_read_as_unset():
    assert STenOptions.from_torch(torch.empty(2, 3).T).memory_format is None


@pytest.mark.parametrize(
    "kind", [kind for kind in DeviceType if kind is not DeviceType.METAL], ids=str
)
def test_every_device_type(kind):
    for index in (None, 0, 127):
        device = STenOptions(device=Device(type=kind, index=index)).to_torch()["device"]
        assert (device.type, device.index) == (kind.name.lower(), index)
        assert STenOptions(device=device).device == Device(type=kind, index=index)
        assert Device(type=kind, index=index).to_torch() == device


def test_real_device_strings_reach_torch_unchanged(corpus):
    cases = json.loads((corpus / "torch/torch_device_strings.json").read_text())["strings"]
    accepted = [case["input"] for case in cases if case["ok"] and not case.get("index_wrapped")]
    assert len(accepted) > 30
    assert [STenOptions(device=text).to_torch()["device"] for text in accepted] == [
        *map(torch.device, accepted)
    ]


@pytest.mark.parametrize(
    ("options", "path"),
    [
        (STenOptions(device=Device(type="metal")), "device"),
        (STenOptions(memory_format="preserve"), "memory_format"),
        (STenOptions(dtype=DType(99)), "dtype"),
        (STenOptions(device=Device(type=DeviceType(99))), "device.type"),
    ],
)
def test_what_torch_cannot_take(options, path):
    [problem] = problems_of(options.to_torch, error=UnsupportedOptionError)
    assert problem.startswith(path + ": ")
    assert options.to_torch(ignore=[path]) == {}


def test_a_dtype_that_the_installed_torch_lacks_is_named(monkeypatch):
    monkeypatch.delattr(torch, "float8_e4m3fn")
    assert problems_of(
        STenOptions(dtype="float8_e4m3fn").to_torch, error=UnsupportedOptionError
    ) == [f"dtype: torch {torch.__version__} has no float8_e4m3fn; use a newer torch"]


def test_from_torch_takes_only_a_tensor():
    with pytest.raises(TypeError, match=r"expected a torch\.Tensor"):
        STenOptions.from_torch(torch.float32)


def test_a_device_type_that_the_installed_torch_lacks_is_named(monkeypatch):
    real = torch.device
    monkeypatch.setattr(torch, "device", lambda text: real(text.replace("maia", "unheardof")))
    options, reason = STenOptions(device="maia:1"), "has no device called maia; use a newer torch"
    assert problems_of(options.to_torch, error=UnsupportedOptionError) == [
        f"device: torch {torch.__version__} {reason}"
    ]
    assert problems_of(options.device.to_torch, error=UnsupportedOptionError)[0].endswith(reason)
    assert options.to_torch(ignore=["device"]) == {}


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        (DType(99), "DType(99) comes from a newer schema"),
        (Device(type=DeviceType(99)), "type: "),
        (Device(type="metal"), "torch has no device called metal"),
        (Device(index=0), "type: required, but not set"),
        (Device.from_bytes(b"\x08\x02\x10\x80\x02"), "index: 256 is above the maximum"),
    ],
)
def test_a_dtype_or_device_that_has_no_torch_object(value, problem):
    assert problems_of(value.to_torch)[0].startswith(problem)


def test_a_memory_format_needs_strides():
    with pytest.raises(RuntimeError, match="incompatible with mkldnn"):
        torch.empty(2, layout=torch._mkldnn, memory_format=torch.contiguous_format)
    options = STenOptions(layout="mkldnn", memory_format="contiguous")
    assert problems_of(options.to_torch, error=UnsupportedOptionError) == [
        "memory_format: an MKLDNN tensor has none; leave it unset"
    ]
    assert torch.empty(2, **options.to_torch(ignore=["memory_format"])).is_mkldnn
    # torch takes this one, and drops it.
    [problem] = problems_of(empty, options.with_layout("sparse_coo"), error=UnsupportedOptionError)
    assert problem.startswith("memory_format: a tensor of layout SPARSE_COO has none")


@pytest.mark.parametrize("shape", [(2, 1, 3, 3), (2, 3, 1, 1), (2, 1, 3, 3, 3)])
def test_a_dimension_of_size_one_does_not_hide_the_memory_format(shape):
    for name in ("contiguous", "channels_last" if len(shape) == 4 else "channels_last_3d"):
        options = STenOptions(memory_format=name)
        tensor = torch.empty(shape, **options.to_torch())
        assert STenOptions.from_torch(tensor).memory_format is options.memory_format


def test_setters_take_torchs_own_objects():
    theirs = {
        "dtype": torch.half,
        "device": torch.device("cuda", 1),
        "layout": torch._mkldnn,
        "memory_format": torch.preserve_format,
    }
    ours = STenOptions(dtype="half", device="cuda:1", layout="mkldnn", memory_format="preserve")
    assert STenOptions(**theirs) == STenOptions().replace(**theirs) == ours
    assert STenOptions.from_dict(theirs) == ours
    for name in theirs:
        for wrong in (*(theirs[other] for other in theirs if other != name), torch.ones(1)):
            with pytest.raises(TypeError, match=f"{name}: expected .*, got torch"):
                STenOptions(**{name: wrong})


def test_a_plug_in_that_renames_its_device_type():
    """A process can rename it only once, so this one is apart."""
    code = """if True:
        import torch
        from optproto.lamp import STenOptions

        torch.utils.rename_privateuse1_backend("npu")
        torch._register_device_module("npu", type(torch)("npu"))

        class OnNpu(torch.Tensor):
            __torch_dispatch__ = classmethod(lambda *args, **kwargs: NotImplemented)

        tensor = torch.Tensor._make_wrapper_subclass(OnNpu, (2,), device="npu:1")
        options = STenOptions.from_torch(tensor)
        print(tensor.device, options.device, options.to_torch()["device"])
        print(STenOptions(device=torch.device("npu")).device, options.device.to_torch())
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True).splitlines() == [
        "npu:1 privateuseone:1 npu:1",
        "privateuseone npu:1",
    ]
