"""Each runtime's own input round-trips, and users' text stays text in it."""

import shlex
import tempfile
import warnings
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.strategies import TEXT, arguments, seeded

import optproto
from optproto.armnn import DelegateOptions
from optproto.lamp import Device, DeviceType, STenOptions
from optproto.tensil import Architecture, CompilerOptions, InputShape, Strategy

pytestmark = pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")

WORDS = TEXT.filter(lambda text: text and "\0" not in text)
SWITCHES = [
    name
    for name, field in CompilerOptions._fields.items()
    if field.kind.name == "bool" and "comments" not in name and "stats" not in name
]
ARCHITECTURES = st.builds(
    Architecture,
    **{name: arguments(Architecture, name) for name in Architecture._fields}
    | {"data_type": st.sampled_from(["FP8BP4", "FLOAT32"]), "number_of_threads": st.integers(1, 2)},
)
SHAPES = st.builds(
    InputShape,
    name=TEXT.filter(
        lambda name: name == name.strip() and name.isprintable() and not {*"[]"} & {*name}
    ),
    dims=st.lists(st.just(-1) | st.integers(1, 2**31 - 1), min_size=2, max_size=4),
)


@seeded(60)
@given(
    ARCHITECTURES,
    st.fixed_dictionaries(dict.fromkeys(SWITCHES, st.booleans())),
    st.fixed_dictionaries({"input_batch_size": st.integers(1, 2**31 - 1)})
    | st.fixed_dictionaries({"input_shapes": st.lists(SHAPES, unique_by=lambda shape: shape.name)}),
    st.sampled_from(Strategy),
    st.none() | WORDS,
)
def test_tensil_command_line(arch, switches, sizes, strategy, target):
    options = CompilerOptions(arch=arch, strategy=strategy, target_path=target, **switches, **sizes)
    with tempfile.TemporaryDirectory() as folder:
        arch_file = Path(folder, "my board.tarch")
        optproto.save(arch, arch_file)
        line = shlex.join(
            options.to_args(
                arch_file, ignore=CompilerOptions._fields.keys() & {*SWITCHES, "target_path"}
            )
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".*Tensil would")
            assert CompilerOptions.from_args(shlex.split(line)) == options


@seeded(60)
@given(
    st.fixed_dictionaries(
        {"backends": st.sampled_from(["CpuRef", "GpuAcc,CpuAcc", "CpuAcc,EthosNAcc"])},
        optional={
            **dict.fromkeys(
                ["gpu-tuning-file", "serialize-to-dot", "outgoing-capture-file"], WORDS
            ),
            **dict.fromkeys(
                ["enable-fast-math", "save-cached-network", "debug-data"], st.booleans()
            ),
            **dict.fromkeys(["enable-internal-profiling", "infer-output-shape"], st.booleans()),
            "number-of-threads": st.integers(0, 64),
            "counter-capture-period": st.integers(0, 2**32 - 1),
        },
    )
)
def test_delegate_keys(keys):
    options = DelegateOptions.from_delegate_options(keys)
    refused = [each.path for each in optproto.check(options) if each.code != "undocumented"]
    written = options.to_delegate_options(ignore=refused)
    assert DelegateOptions.from_delegate_options(written) == options
    if refused or any(
        {*":;\r\n"} & {*value} or value != value.strip() for value in written.values()
    ):
        with pytest.raises(optproto.UnsupportedOptionError):
            optproto.dumps(options, "armnn")
    else:
        assert optproto.loads(optproto.dumps(options, "armnn"), "armnn") == options


@seeded(40)
@given(st.sampled_from([*{*DeviceType} - {DeviceType.METAL}]), st.none() | st.integers(0, 127))
def test_device_strings(kind, index):
    device = Device(type=kind, index=index)
    assert STenOptions(device=str(device)).device == device
