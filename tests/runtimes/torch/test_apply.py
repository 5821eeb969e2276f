import itertools

import pytest
import torch
from support.problems import problems_of
from torch import nn

from optproto import UnsupportedOptionError
from optproto.lamp import DType, STenOptions

LAYOUTS = {
    "strided": lambda tensor: tensor,
    "sparse_coo": torch.Tensor.to_sparse,
    "sparse_csr": torch.Tensor.to_sparse_csr,
    "sparse_csc": torch.Tensor.to_sparse_csc,
    "mkldnn": torch.Tensor.to_mkldnn,
}


def is_in_force(options, tensor):
    found = STenOptions.from_torch(tensor)
    return found.merge_in(options) == found


def refusals(target, **options):
    return problems_of(STenOptions(**options).apply, target, error=UnsupportedOptionError)


# Tensors.


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.rand(2, 3, 4, 5),
        lambda: torch.rand(2, 1, 4, 5),
        lambda: torch.rand(2, 3, 4, 5).transpose(0, 3),
        lambda: torch.rand(1, 1, 4, 5).expand(2, 3, 4, 5),
        lambda: torch.rand(2, 3, 4, 5).to(memory_format=torch.channels_last),
        lambda: nn.Parameter(torch.rand(2, 3, 4, 5)),
        lambda: torch.rand(2, 3, 4, 5, requires_grad=True) * 2,
    ],
)
def test_every_option_that_is_set_is_in_force_and_the_tensor_is_left_alone(make):
    choices = {
        "dtype": (None, "bf16", "complex64"),
        "device": (None, "cpu", "meta"),
        "layout": (None, "strided"),
        "requires_grad": (None, True, False),
        "pinned_memory": (None, False),
        "memory_format": (None, "contiguous", "channels_last"),
    }
    assert [*choices] == [*STenOptions._fields]  # A new field needs a step.
    tensor = make()
    before = STenOptions.from_torch(tensor)
    for values in itertools.product(*choices.values()):
        options = STenOptions(**dict(zip(choices, values, strict=True)))
        result = options.apply(tensor)
        assert is_in_force(options, result), options
        assert result.is_meta or torch.equal(result, tensor.to(result.dtype))
        assert STenOptions.from_torch(tensor) == before


@pytest.mark.parametrize(("source", "target"), [*itertools.product(LAYOUTS, repeat=2)])
def test_from_any_layout_to_any_other(source, target):
    dense = torch.tensor([[0.0, 1.5], [2.0, 0.0]])
    options = STenOptions(layout=target, dtype="float32", device="cpu")
    result = options.apply(LAYOUTS[source](dense))
    assert is_in_force(options, result)
    assert torch.equal(result.to_dense(), dense)


@pytest.mark.parametrize("dtype", DType, ids=str)
def test_a_dtype_is_applied_or_refused_by_name(dtype):
    try:
        torch.ones(2).to(dtype.to_torch())
    except (RuntimeError, UnsupportedOptionError):
        assert refusals(torch.ones(2), dtype=dtype)[0].startswith("dtype: torch ")
    else:
        assert is_in_force(STenOptions(dtype=dtype), STenOptions(dtype=dtype).apply(torch.ones(2)))


def test_a_tensor_that_has_the_options_is_not_copied():
    tensor = torch.rand(2, 3)
    assert STenOptions.from_torch(tensor).apply(tensor) is tensor
    assert STenOptions(device="cpu:0", memory_format="preserve").apply(tensor) is tensor


def test_gradients_flow_back_through_the_conversion():
    tensor = torch.ones(2, requires_grad=True)
    STenOptions(dtype="double", requires_grad=True).apply(tensor).sum().backward()
    assert tensor.grad.tolist() == [1, 1]
    with torch.no_grad():
        assert STenOptions(dtype="double", requires_grad=True).apply(tensor).requires_grad


@pytest.mark.parametrize(
    ("tensor", "name", "value", "reason"),
    [
        (torch.ones(2), "memory_format", "channels_last", "rank 4"),
        (torch.ones(2).to_sparse(), "memory_format", "contiguous", "sparse_coo has none"),
        (torch.ones(2).long(), "requires_grad", True, "floating point"),
        (torch.ones(2).cfloat(), "dtype", "float32", "would lose the imaginary part"),
        (torch.ones(2, 2), "layout", "sparse_bsr", "needs a block size"),
        (torch.ones(2, 2), "layout", "jagged", "torch"),
        (torch.ones(2), "layout", "sparse_csr", "torch cannot apply it"),
        (torch.ones(2), "device", "cpu:1", "torch accepts it, but gives cpu"),
        (torch.ones(2), "device", "cuda:127", "torch cannot apply it"),
        (torch.ones(2), "device", "hpu", "torch cannot apply it"),
        (torch.ones(2, device="meta"), "device", "cpu", "no data"),
        (torch.ones(2, device="meta"), "pinned_memory", True, "on the CPU"),
    ],
)
def test_what_a_tensor_cannot_take_is_refused_by_name(tensor, name, value, reason):
    [problem] = refusals(tensor, **{name: value})
    assert problem.startswith(f"{name}: ")
    assert reason in problem
    assert STenOptions(**{name: value}).apply(tensor, ignore=[name]) is tensor


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tensor_is_pinned_wherever_torch_can_do_that(layout):
    tensor = LAYOUTS[layout](torch.eye(2))
    try:
        tensor.pin_memory()
    except RuntimeError:  # It needs an accelerator.
        assert refusals(tensor, pinned_memory=True)[0].startswith("pinned_memory: torch cannot")
    else:
        pinned = STenOptions(pinned_memory=True, dtype="half").apply(tensor)
        assert pinned.is_pinned()
        assert STenOptions.from_torch(pinned).pinned_memory
        assert torch.equal(pinned.to_dense(), torch.eye(2).half())
        assert not STenOptions(pinned_memory=False).apply(pinned).is_pinned()


def test_all_refusals_come_at_once_and_ignore_keeps_the_rest():
    options = {"dtype": "half", "layout": "sparse_bsr", "memory_format": "preserve"}
    found = refusals(torch.ones(2), device="hpu", **options)
    assert [problem.partition(":")[0] for problem in found] == ["device", "layout"]
    assert STenOptions(**options).apply(torch.ones(2), ["layout"]).dtype == torch.half


def test_ignore_may_be_an_iterator():
    options = STenOptions(dtype="half", layout="sparse_bsr")
    assert options.apply(torch.ones(2), iter(["layout"])).dtype == torch.half
    assert options.apply(nn.Linear(1, 1), iter(["layout"])).weight.dtype == torch.half


def test_options_are_checked_first():
    invalid = STenOptions(dtype="int8", requires_grad=True)
    assert problems_of(invalid.apply, torch.ones(2))[0].startswith("requires_grad: needs a")
    assert "#99" in problems_of(STenOptions.from_bytes(b"\x98\x06\x01").apply, torch.ones(2))[0]
    with pytest.raises(TypeError, match=r"expected a torch\.Tensor or torch\.nn\.Module, got list"):
        STenOptions().apply([1.0])


@pytest.mark.parametrize(
    ("name", "value"), [("dtype", "half"), ("layout", "mkldnn"), ("memory_format", "contiguous")]
)
def test_running_out_of_memory_on_the_cpu_is_torchs_own_error(name, value):
    larger_than_any_memory = torch.ones(1, 1).expand(2**30, 2**29)
    with pytest.raises(RuntimeError, match="can't allocate memory"):
        STenOptions(**{name: value}).apply(larger_than_any_memory, ignore=[name])


def test_a_module_that_runs_out_of_memory_does_not_skip_its_memory_format():
    module = nn.Module()
    module.register_buffer("huge", torch.ones(1, 1).expand(2**30, 2**29))
    with pytest.raises(RuntimeError, match="can't allocate memory"):
        STenOptions(memory_format="contiguous").apply(module)


@pytest.mark.parametrize(
    "error", [torch.cuda.OutOfMemoryError(), RuntimeError("CUDA error: out of memory")], ids=repr
)
def test_running_out_of_memory_on_a_gpu_is_not_blamed_on_an_option(monkeypatch, error):
    def exhausted(*_):
        raise error

    monkeypatch.setattr(torch.Tensor, "to", exhausted)
    with pytest.raises(type(error)):
        STenOptions(dtype="half").apply(torch.ones(2), ignore=["dtype"])


# Modules.


def network(**extra):
    module = nn.Sequential(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.Conv2d(4, 2, 3))
    for name, tensor in extra.items():
        setattr(module[2], name, nn.Parameter(tensor, requires_grad=False))
    return module


def state(module):
    tensors = module.state_dict(keep_vars=True)
    return {name: STenOptions.from_torch(tensor) for name, tensor in tensors.items()}


def test_a_module_is_changed_in_place_and_still_trains():
    module, images = network(), torch.rand(2, 1, 8, 8)
    optimizer = torch.optim.SGD(module.parameters(), lr=0.1)
    expected = module(images)
    expected.sum().backward()
    options = STenOptions(
        dtype="double", device="cpu", layout="strided", requires_grad=True, pinned_memory=False
    )
    last = options.with_memory_format("channels_last")
    assert last.apply(module.requires_grad_(False)) is module
    for parameter in module.parameters():
        assert is_in_force(last if parameter.dim() == 4 else options, parameter)
        assert parameter.grad.stride() == parameter.stride()
    assert module[1].running_mean.dtype == torch.double
    assert not module[1].running_mean.requires_grad
    assert module[1].num_batches_tracked.dtype == torch.int64
    assert torch.allclose(module(images.double()).float(), expected, atol=1e-4)
    weight = module[2].weight.detach().clone()
    optimizer.step()
    assert not torch.equal(module[2].weight, weight)

    frozen = STenOptions(device="meta", requires_grad=False, memory_format="contiguous")
    assert all(is_in_force(frozen, each) for each in frozen.apply(module).state_dict().values())
    assert not any(parameter.requires_grad for parameter in module.parameters())


def test_a_memory_format_goes_to_the_tensors_of_its_rank():
    module = nn.ModuleList([nn.Conv2d(2, 2, 3), nn.Conv3d(2, 2, 3)])
    STenOptions(memory_format="channels_last_3d").apply(module)
    formats = [str(STenOptions.from_torch(each.weight).memory_format) for each in module]
    assert formats == ["CONTIGUOUS", "CHANNELS_LAST_3D"]


@pytest.mark.parametrize(
    ("make", "name", "value", "reason"),
    [
        (network, "dtype", "int8", "a module takes a floating or complex dtype, not torch.int8"),
        (network, "device", "cuda:127", "torch cannot apply it"),
        (network, "layout", "sparse_coo", "0.weight is torch.strided"),
        (network, "pinned_memory", True, "0.weight is not pinned"),
        (network, "memory_format", "channels_last_3d", "it is for tensors of rank 5"),
        (lambda: network(turn=torch.ones(2).cfloat()), "dtype", "half", "2.turn is complex"),
        (lambda: network(codes=torch.ones(2).char()), "requires_grad", True, "2.codes is torch."),
        (lambda: network(late=torch.ones(2, device="meta")), "device", "cpu", "torch cannot"),
    ],
)
def test_a_module_that_cannot_take_an_option_is_left_as_it_was(make, name, value, reason):
    module = make()
    before = state(module)
    options = {"dtype": "double", "requires_grad": False, name: value}
    [problem] = refusals(module, **options)
    assert problem.startswith(f"{name}: {reason}")
    assert state(module) == before
    STenOptions(**options).apply(module, ignore=[name])
    others = STenOptions(**options | {name: None})
    assert state(module) == state(others.apply(make())) != before


@pytest.mark.parametrize(
    "make",
    [
        nn.ReLU,
        lambda: nn.LazyLinear(3),
        lambda: nn.LSTM(3, 3),
        lambda: nn.TransformerEncoderLayer(3, 1, 4),
        lambda: nn.utils.parametrizations.weight_norm(nn.Linear(3, 3)),
        lambda: torch.jit.trace(nn.Linear(3, 3), torch.ones(3)),
    ],
)
@pytest.mark.filterwarnings("ignore:.*torch.jit.*is deprecated")
def test_other_kinds_of_module(make):
    options = STenOptions.from_torch(torch.ones(2, 3, dtype=torch.double, requires_grad=True))
    module = options.apply(make())
    output = module(options.apply(torch.ones(2, 3)))
    assert (output[0].dtype, output[0].requires_grad) == (torch.double, True)
    assert all(is_in_force(options, parameter) for parameter in module.parameters())
