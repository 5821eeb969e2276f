"""Putting the new content in place: signals, other writers, and who may write the file."""

import fcntl
import os
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest

import optproto
from optproto import OptionsError
from optproto._files import atomic_write
from optproto._files.atomic_write import write_atomically
from optproto._tools.edit.revision import Revision, write_all
from optproto.tensorflow import ConfigProto

KEY = "intra_op_parallelism_threads"
TYPE = "tensorflow.ConfigProto"
SIGNALS_ITSELF = """
import os, signal, sys
from optproto._tools.cli import main

# Under nohup, or as a background job, a process inherits these as ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
step, number, *arguments = sys.argv[1:]
real = getattr(os, step)
setattr(os, step, lambda *given: (real(*given), os.kill(os.getpid(), int(number))))
sys.exit(main(arguments))
"""
COUNTS_UP = f"""
import os, time, optproto

replace = os.replace
os.replace = lambda *names: (time.sleep(0.002), replace(*names))  # Widens the race.
done = 0
while done < 40:
    try:
        optproto.edit("a.yaml", lambda x: x.with_{KEY}(x.{KEY} + 1), type="{TYPE}")
        done += 1
    except optproto.OptionsError as error:
        assert "try again" in str(error)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_signal_stops_the_command_once_every_file_is_changed(write, step, number):
    files = [write(f"{name}.yaml", f"{KEY}: 1\n") for name in "abc"]
    arguments = [step, str(int(number)), "edit", *files, "--set", f"{KEY}=2", "--type", TYPE]
    done = subprocess.run([sys.executable, "-c", SIGNALS_ITSELF, *arguments], capture_output=True)
    assert done.returncode in (-number, 128 + number)
    assert [Path(name).read_text() for name in os.listdir()] == [f"{KEY}: 2\n"] * 3


def test_of_several_writers_each_update_lands_or_is_refused(write):
    write("a.yaml", f"{KEY}: 0\n")
    writers = [subprocess.Popen([sys.executable, "-c", COUNTS_UP]) for _ in range(3)]
    assert [each.wait() for each in writers] == [0, 0, 0]
    assert Path("a.yaml").read_text() == f"{KEY}: 120\n"


def test_a_lock_that_is_never_released_is_a_refusal(write, monkeypatch):
    monkeypatch.setattr(atomic_write, "_LOCK_SECONDS", 0.01)
    fcntl.flock(folder := os.open(".", os.O_RDONLY), fcntl.LOCK_EX)
    try:
        with pytest.raises(OptionsError, match="another program keeps its folder locked"):
            optproto.edit(write("a.yaml", ""), {KEY: 1}, type=ConfigProto)
    finally:
        os.close(folder)
    assert (os.listdir(), Path("a.yaml").read_text()) == (["a.yaml"], "")


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (lambda: os.chmod("b", 0o444), "the file is read-only"),
        (lambda: os.link("b", "c"), "the file has other hard links"),
    ],
)
def test_a_file_that_should_not_be_replaced_stops_them_all_unless_allowed(write, prepare, cause):
    revisions = [Revision(write(name, "old"), b"old", b"new", "yaml", None) for name in "ab"]
    prepare()
    with pytest.raises(OptionsError, match=f"^b: {cause}") as caught:
        write_all(revisions)
    assert caught.value.problems[0].code == "file-access"
    assert {Path(name).read_text() for name in os.listdir()} == {"old"}
    write_all(revisions, allow=["file-access"])
    assert [Path(name).read_text() for name in "ab"] == ["new", "new"]


def test_a_private_file_is_so_from_its_creation_and_an_old_one_keeps_its_mode(write, monkeypatch):
    os.chmod(write("old", ""), 0o644)
    write_atomically("old", b"secret", private=True)
    monkeypatch.setattr(os, "chmod", None)
    write_atomically("new", b"secret", private=True)
    assert [os.stat(name).st_mode & 0o777 for name in ("old", "new")] == [0o644, 0o600]


def test_a_replaced_file_does_not_take_its_folders_access_list(write):
    os.chmod(write("a.yaml", ""), 0o640)
    # Each entry is a tag, its permissions and an id. The second lets user 12345 read.
    entries = [(1, 6, -1), (2, 4, 12345), (4, 4, -1), (16, 4, -1), (32, 0, -1)]
    default = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
    os.setxattr(".", "system.posix_acl_default", default)
    optproto.edit("a.yaml", {KEY: 1}, type=ConfigProto)
    assert (os.listxattr("a.yaml"), os.stat("a.yaml").st_mode & 0o777) == ([], 0o640)


def test_a_group_that_takes_the_old_ones_place_gains_no_access(write, monkeypatch):
    os.chmod(write("a", ""), 0o664)
    old = os.stat("a")
    with_another_group = os.stat_result((*old[:5], old.st_gid + 1, *old[6:]))
    monkeypatch.setattr(os, "chown", lambda *_: None)  # As for a user who is no member of it.
    with atomic_write._staged("a", "a", with_another_group, b"", ["file-access"]) as temporary:
        assert os.stat(temporary).st_mode & 0o777 == 0o644
