import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from google.protobuf import any_pb2, json_format
from support.problems import problems_of
from support.strategies import AWKWARD_TEXT

import optproto
from optproto.lamp import STenOptions
from optproto.tensorflow import ConfigProto, FunctionSpec

OPTIONS = STenOptions(dtype="half", device="cuda:1", requires_grad=False)


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        (
            "yaml",
            "'@type': lamp.STenOptions\ndtype: FLOAT16\ndevice: cuda:1\nrequires_grad: false\n",
        ),
        (
            "toml",
            '"@type" = "lamp.STenOptions"\ndtype = "FLOAT16"\ndevice = "cuda:1"\nrequires_grad = '
            "false\n",
        ),
        ("hex", "08061204080210012000"),
        (
            "text",
            "# proto-message: optproto.lamp.v1.STenOptions\ndtype: D_TYPE_FLOAT16\n"
            "device {\n  type: DEVICE_TYPE_CUDA\n  index: 1\n}\nrequires_grad: false\n",
        ),
    ],
)
def test_what_is_written(format, expected):
    assert optproto.dumps(OPTIONS, format) == expected


def test_json_and_binpb_are_a_standard_any():
    from_json = json_format.Parse(optproto.dumps(OPTIONS, "json"), any_pb2.Any())
    from_binpb = any_pb2.Any.FromString(optproto.dumps(OPTIONS, "binpb"))
    assert STenOptions.from_any(from_json) == STenOptions.from_any(from_binpb) == OPTIONS
    assert optproto.loads(OPTIONS.to_any().SerializeToString(), "binpb") == OPTIONS


@pytest.mark.parametrize(
    "suffix", ["json", "yaml", "YML", "toml", "txtpb", "textproto", "pbtxt", "binpb"]
)
def test_users_text_stays_text(tmp_path, suffix):
    options = ConfigProto(device_filters=AWKWARD_TEXT, device_count=dict.fromkeys(AWKWARD_TEXT, 1))
    optproto.save(options, tmp_path / f"a.{suffix}")
    assert optproto.load(tmp_path / f"a.{suffix}", validate=False) == options


def test_other_yaml_readers_see_the_same_text():
    assert (
        yaml.safe_load(optproto.dumps(FunctionSpec(experimental_compile=False), "yaml"))[
            "experimental_compile"
        ]
        == "OFF"
    )
    options = ConfigProto(device_filters=AWKWARD_TEXT)
    assert yaml.safe_load(optproto.dumps(options, "yaml"))["device_filters"] == AWKWARD_TEXT


def test_output_is_the_same_in_every_process():
    code = """if True:
        import optproto, optproto.tensorflow as tf
        config = tf.ConfigProto(device_count=dict.fromkeys({"A", "AB", "B", "C", "D", "E"}, 1))
        print([optproto.dumps(config, f) for f in "json yaml toml text hex binpb".split()])
    """
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "123"
    }
    assert len(outputs) == 1


def test_a_failed_save_leaves_the_old_file_whole(write, monkeypatch):
    path = write("a.yaml", "old")
    assert "#99" in problems_of(optproto.save, STenOptions.from_bytes(b"\x98\x06\x01"), path)[0]

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    assert problems_of(optproto.save, OPTIONS, path) == [
        "a.yaml: cannot be written: no space left on device"
    ]
    assert (os.listdir(), Path(path).read_text()) == ([path], "old")


def test_save_keeps_a_link_and_the_files_mode(write):
    os.chmod(write("real.yaml", ""), 0o600)
    os.symlink("real.yaml", "link.yaml")
    optproto.save(OPTIONS, "link.yaml")
    assert optproto.load("real.yaml") == OPTIONS
    assert (os.path.islink("link.yaml"), os.stat("real.yaml").st_mode & 0o777) == (True, 0o600)


def test_save_writes_into_a_pipe_and_does_not_replace_it(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    optproto.save(OPTIONS, pipe, format="pb")
    assert (os.read(reader, 100), pipe.is_fifo()) == (OPTIONS.to_bytes(), True)
    os.close(reader)


def test_a_native_format_holds_one_type(write):
    assert problems_of(optproto.save, OPTIONS, "a.tarch") == [
        "a.tarch: the tarch format holds only tensil.Architecture, not lamp.STenOptions"
    ]
    assert "only Tensil's compiler writes" in problems_of(optproto.save, OPTIONS, "a.tmodel")[0]
