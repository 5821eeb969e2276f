import math
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from awkward import Presence, Tree
from google.protobuf import any_pb2, json_format
from support.problems import problems_of
from support.strategies import AWKWARD_TEXT

import optproto
from optproto.lamp import STenOptions
from optproto.tensorflow import ConfigProto, FunctionSpec, GPUOptions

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
    mark = "" if format == "hex" else "# optproto: whole value\n"
    assert optproto.dumps(OPTIONS, format) == mark + expected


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


def owner_of(path):
    return os.stat(path).st_uid, os.stat(path).st_gid


def test_save_keeps_the_owner_and_the_group(write):
    # An ordinary user can give a file only to another of their own groups.
    groups = sorted({os.getegid(), *os.getgroups()}, key=lambda group: group == os.getegid())
    owner = (65534, 65533) if os.geteuid() == 0 else (os.geteuid(), groups[0])
    os.chown(path := write("a.yaml", ""), *owner)
    os.chmod(path, 0o640)
    optproto.save(OPTIONS, path)
    assert (owner_of(path), os.stat(path).st_mode & 0o777) == (owner, 0o640)


def test_save_refuses_where_it_may_not_keep_the_owner(write, monkeypatch):
    path, real_stat, real_chown = write("a.yaml", ""), os.stat, os.chown
    user, group = owner_of(path)

    def as_if_anothers(name, **keywords):
        facts = real_stat(name, **keywords)
        return os.stat_result((*facts[:4], user + 1, *facts[5:])) if name == path else facts

    def as_an_ordinary_user(name, owner, group):
        if owner != -1:
            raise PermissionError
        real_chown(name, owner, group)

    monkeypatch.setattr(os, "stat", as_if_anothers)
    monkeypatch.setattr(os, "chown", as_an_ordinary_user)
    [problem] = problems_of(optproto.save, OPTIONS, path)
    assert f"{user + 1}:{group} to {user}:{group}" in problem
    assert (os.listdir(), Path(path).read_text()) == ([path], "")
    optproto.save(OPTIONS, path, allow=["file-access"])
    assert optproto.load(path) == OPTIONS


def test_save_keeps_an_access_list(write):
    # What `setfacl -m u:65534:r` stores on Linux: the owner, that user, the group, mask and others.
    entries = [(1, 6, -1), (2, 4, 65534), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    stored = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    os.setxattr(path := write("a.yaml", ""), "system.posix_acl_access", stored)
    optproto.save(OPTIONS, path)
    assert os.getxattr(path, "system.posix_acl_access") == stored


def test_save_refuses_a_read_only_file(write):
    os.chmod(path := write("a.yaml", "old"), 0o444)
    assert problems_of(optproto.save, OPTIONS, path) == [
        "a.yaml: the file is read-only; to replace it anyway, allow file-access"
    ]
    assert (os.listdir(), Path(path).read_text()) == ([path], "old")
    optproto.save(OPTIONS, path, allow=["file-access"])
    assert (optproto.load(path), os.stat(path).st_mode & 0o777) == (OPTIONS, 0o444)


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("out/", "it names a folder, not a file"),
        ("out.yaml/.", "it names a folder, not a file"),
        ("out/inner/..", "it names a folder, not a file"),
        (".", "it names a folder, not a file"),
        ("link", "it names a folder, not a file"),
        ("old.yaml/", "not a directory"),
        ("out/../new.yaml", "no such file or directory"),
        ("circle", "too many levels of symbolic links"),
    ],
)
def test_a_path_that_names_no_file_is_refused(write, path, reason):
    write("old.yaml", "old")
    os.symlink("out/", "link")
    os.symlink("circle", "circle")
    assert problems_of(optproto.save, OPTIONS, path, format="yaml") == [
        f"{path}: cannot be written: {reason}"
    ]
    assert sorted(os.listdir()) == ["circle", "link", "old.yaml"]


@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/self/fd", "//dev/./fd"])
def test_a_second_save_to_an_open_file_replaces_the_first(tmp_path, folder):
    short = STenOptions(dtype="int8")
    with tempfile.TemporaryFile(dir=tmp_path) as file:
        for options in (OPTIONS, short):
            optproto.save(options, f"{folder}/{file.fileno()}", format="pb")
        assert (file.read(), os.listdir(tmp_path)) == (short.to_bytes(), [])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("save /dev/stdout >>log", "old 0802"),
        ("save link >>log", "old 0802"),
        ("save /dev/fd/3 3>>log", "old 0802"),
        ("save /dev/fd/3 3<>log", "0802"),
        ("{ echo before; save /dev/stdout; echo after; } >log", "before 0802 after"),
    ],
)
def test_a_redirection_keeps_its_meaning(write, line, expected):
    write("log", "old\n")
    os.symlink("/dev/stdout", "link")
    command = 'echo dtype: int8 | "$0" -m optproto convert - --from yaml --type lamp.STenOptions'
    script = f'save() {{ {command} --to hex -o "$1"; }}; {line}'
    subprocess.run(["sh", "-c", script, sys.executable], check=True)
    assert Path("log").read_text().split() == expected.split()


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


@pytest.mark.parametrize("format", ["json", "yaml", "toml", "text", "pb"])
def test_negative_zero_keeps_its_sign_and_nan_reads_back(format):
    for cls, name in ((Presence, "ratio"), (Tree, "weight")):
        zero = cls(**{name: -0.0})
        again = optproto.loads(optproto.dumps(zero, format), format, type=cls)
        assert math.copysign(1, getattr(again, name)) == -1
        assert again.fingerprint() == cls(**{name: 0.0}).fingerprint()
        nan = cls.from_proto(type(zero.to_proto())(**{name: math.nan}))
        assert cls.from_dict(nan.to_dict()) == cls.from_json(nan.to_json()) == nan
        with pytest.warns(optproto.OptionsWarning, match=f"{name}: is NaN"):
            assert optproto.loads(optproto.dumps(nan, format), format, type=cls) == nan


def test_negative_zero_without_presence_is_written_as_protobuf_keeps_it():
    options = GPUOptions(per_process_gpu_memory_fraction=-0.0)
    assert bool(options.to_dict()) == bool(options.to_bytes())
    assert options.fingerprint() == GPUOptions().fingerprint()
