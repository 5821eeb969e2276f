"""`watch`, against real files that are changed in each way that deployments change them."""

import logging
import os
import queue
import shutil
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import pytest
from awkward import Leaf, Tree
from awkward.evolved_opt import Train
from awkward.secret_opt import Vault
from support.problems import problems_of

import optproto
from optproto._files import watching

ROUND = 0.005
PATIENCE = 30  # Seconds. Only a failure waits this long.


class Events(queue.Queue):
    """What the callbacks got: (old size, new size), or an error's text."""

    def on_change(self, old, new):
        self.put((old.size, new.size))

    def on_error(self, error):
        self.put(str(error))

    def next(self):
        return self.get(timeout=PATIENCE)

    def stay_quiet(self):
        time.sleep(10 * ROUND)
        return self.empty()


def replace(name, text):
    Path("next").write_bytes(text.encode())
    os.replace("next", name)


def overwrite(name, text):
    """In place. It does not truncate first, which a slow machine could show as an emptied file."""
    with open(name, "r+") as file:
        file.write(text)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(ROUND)


@pytest.fixture
def events():
    return Events()


@pytest.fixture
def start(write, events):
    """Watches a.yaml, which holds size 1, unless other files are named."""
    write("a.yaml", "size: 1\n")
    watchers = []

    def start_watching(*files, **keywords):
        usual = {"type": Leaf, "on_change": events.on_change, "on_error": events.on_error}
        watchers.append(optproto.watch(*files or ["a.yaml"], interval=ROUND, **usual | keywords))
        return watchers[-1]

    yield start_watching
    for watcher in watchers:
        watcher.close()


@pytest.mark.parametrize("change", [overwrite, replace])
def test_each_change_is_seen_once(start, events, change):
    watcher = start()
    assert watcher.current == Leaf(size=1)
    for old, new in [(1, 2), (2, 30), (30, 100)]:
        change("a.yaml", f"size: {new}\n")
        assert events.next() == (old, new)
        assert watcher.current == Leaf(size=new)
    assert events.stay_quiet()


def test_a_config_map_is_swapped_as_a_whole(start, events):
    def publish(version, size, tag):
        """As the kubelet does: a new folder, a new link renamed over the old, and a clean-up."""
        os.mkdir(f"..{version}")
        Path(f"..{version}/base.yaml").write_text(f"size: {size}")
        Path(f"..{version}/prod.yaml").write_text(f"tags: [{tag}]")
        os.symlink(f"..{version}", "..data_tmp")
        os.replace("..data_tmp", "..data")
        shutil.rmtree(f"..{version - 1}", ignore_errors=True)

    publish(1, 1, "v1")
    for name in ("base.yaml", "prod.yaml"):
        os.symlink(f"..data/{name}", name)
    start("base.yaml", "prod.yaml", on_change=lambda old, new: events.put(new))
    for version in range(2, 8):
        publish(version, version, f"v{version}")
        assert events.next() == Leaf(size=version, tags=[f"v{version}"])
    assert events.stay_quiet()


def test_a_secret_that_kubernetes_rotates_arrives_and_a_bad_one_does_not(
    start, events, monkeypatch
):
    def publish(version, content):
        os.mkdir(f"..{version}")
        if content is not None:
            Path(f"..{version}/key").write_text(content)
        os.symlink(f"..{version}", "..data_tmp")
        os.replace("..data_tmp", "..data")
        shutil.rmtree(f"..{version - 1}", ignore_errors=True)

    publish(1, "first\n")
    os.symlink("..data/key", "key")
    monkeypatch.setenv("JOB_WANDB__API_KEY_FILE", "key")
    replace("a.yaml", "name: a\n")
    watcher = start(
        type=Vault, env_prefix="JOB_", on_change=lambda old, new: events.put(new.wandb.api_key)
    )
    assert watcher.current.wandb.api_key == "first"
    said = "JOB_WANDB__API_KEY_FILE: the file 'key' "
    for version, (content, event) in enumerate(
        [
            ("second\n", "second"),
            (None, said + "cannot be read: no such file or directory"),
            ("", said + "is empty"),
            ("third", "third"),
        ],
        start=2,
    ):
        publish(version, content)
        assert events.next() == event
        assert watcher.current.wandb.api_key == ("third" if version == 5 else "second")
    assert events.stay_quiet()


def test_a_secrets_path_outlives_a_change_of_folder(start, events, monkeypatch):
    os.mkdir("other")
    for file, text in {"a.yaml": "name: a", "key": "first", "other/key": "wrong"}.items():
        replace(file, text)
    monkeypatch.setenv("JOB_WANDB__API_KEY_FILE", "key")
    start(type=Vault, env_prefix="JOB_", on_change=lambda old, new: events.put(new.wandb.api_key))
    monkeypatch.chdir("other")
    replace("../key", "second")
    assert events.next() == "second"


def test_the_same_size_and_time_of_modification(start, events, monkeypatch):
    monkeypatch.setattr(watching, "_TICK_SECONDS", 0)  # So that only `os.stat` can tell.
    before = os.stat("a.yaml")
    start()
    assert events.stay_quiet()
    overwrite("a.yaml", "size: 2\n")
    os.utime("a.yaml", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert events.next() == (1, 2)


def test_a_file_system_whose_clock_has_not_ticked(start, events, monkeypatch):
    monkeypatch.setattr(watching, "file_stamp", lambda path: (1,))
    monkeypatch.setattr(watching, "_TICK_SECONDS", PATIENCE)
    start()
    overwrite("a.yaml", "size: 2\n")
    assert events.next() == (1, 2)


def test_a_file_at_rest_is_not_read_again(start, events, monkeypatch):
    monkeypatch.setattr(watching, "_TICK_SECONDS", 0)
    reads = []
    monkeypatch.setattr(watching, "read_file", lambda path: reads.append(path) or b"size: 1")
    start()
    assert events.stay_quiet()
    assert len(reads) <= 2


def test_a_file_that_is_still_being_written_waits(write, events):
    callbacks = {"on_change": events.on_change, "on_error": events.on_error}
    with optproto.watch(
        write("a.yaml", "size: 5"), type=Leaf, interval=999, **callbacks
    ) as watcher:
        for so_far in ["", "si", "size: 1", "size: 10", "size: 100"]:
            write("a.yaml", so_far)
            watcher._poll()
        assert events.empty()
        watcher._poll()
    assert events.get_nowait() == (5, 100)


@pytest.mark.parametrize("touch", ["times", "mode", "replacement"])
def test_a_file_that_something_keeps_touching_is_loaded(write, events, touch):
    callbacks = {"on_change": events.on_change, "on_error": events.on_error}
    with optproto.watch(
        write("a.yaml", "size: 5"), type=Leaf, interval=999, **callbacks
    ) as watcher:
        write("a.yaml", "size: 6")
        for count in range(5):
            if touch == "times":
                os.utime("a.yaml", (count, count))
            elif touch == "mode":
                time.sleep(2 * ROUND)  # So that the time of the change moves on.
                os.chmod("a.yaml", 0o600 | count)
            else:
                replace("a.yaml", "size: 6")
            watcher._poll()
    assert [*events.queue] == [(5, 6)]


EMPTIED = "a.yaml: has been emptied; if it is meant to set nothing, leave a comment or {} in it"


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("", EMPTIED),
        ("\r\n", EMPTIED),
        ("\ufeff", EMPTIED),
        (None, "a.yaml: cannot be read: no such file or directory"),
        ("size: 101", "a.yaml:1: size: 101 is above the maximum, 100"),
        ("sise: 2", "a.yaml:1: sise: unknown field; did you mean size?"),
    ],
)
def test_a_bad_file_is_reported_once_and_the_last_good_value_stays(start, events, text, error):
    def spoil():
        return os.remove("a.yaml") if text is None else replace("a.yaml", text)

    watcher = start()
    for size in (1, 2):
        spoil()
        assert events.next() == error
        assert events.stay_quiet()
        assert watcher.current.size == size
        replace("a.yaml", f"size: {size + 1}")
        assert events.next() == (size, size + 1)


@pytest.mark.parametrize("text", ["{}", "# Nothing for now.\n"])
def test_a_file_may_be_cleared_on_purpose(start, events, text):
    start()
    replace("a.yaml", text)
    assert events.next() == (1, 7)


def test_an_overlay_that_was_always_empty_is_no_error(start, events, write):
    start("a.yaml", write("local.yaml", ""))
    replace("a.yaml", "size: 2")
    assert events.next() == (1, 2)


def test_bytes_that_look_like_blanks_are_a_value(start, events, write):
    start(write("a.pb", b"\n\x01a"), type=Tree, on_change=lambda old, new: events.put(new))
    replace("a.pb", "\n" + " " * 33)
    assert events.next() == Tree(name=" " * 32)


def test_new_text_with_the_same_value_calls_nothing(start, events):
    start()
    replace("a.yaml", "size: 1  # As before.\non: true\n")
    assert events.stay_quiet()


def test_every_load_has_the_later_layers(start, events, monkeypatch):
    monkeypatch.setenv("LEAF_ON", "no")
    watcher = start(env_prefix="LEAF_", assignments=iter(["tags=x"]), overrides={"speed": "SLOW"})
    os.mkdir("elsewhere")
    file = os.path.abspath("a.yaml")
    os.chdir("elsewhere")
    replace(file, "size: 2")
    assert events.next() == (1, 2)
    assert watcher.current == Leaf(size=2, on=False, tags=["x"], speed="SLOW")


def test_every_load_drops_what_is_allowed(start, events, write):
    write("a.yaml", "bs: 1")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        start(type=Train, allow=iter(["old-name"]), on_change=lambda old, new: events.put(new))
        replace("a.yaml", "bs: 2")
        assert events.next() == Train(batch_size=2)


def test_the_type_stays_what_it_first_was(start, events, write):
    start(write("a.yaml", '"@type": awkward.Leaf'), type=None)
    replace("a.yaml", '"@type": awkward.Row')
    assert events.next() == "a.yaml:1: holds awkward.Row, but awkward.Leaf is expected"


def test_the_first_load_raises_and_starts_no_thread(start, write):
    threads = threading.active_count()
    assert problems_of(start, "absent.yaml") == [
        "absent.yaml: cannot be read: no such file or directory"
    ]
    assert problems_of(start, write("a.yaml", "size: x")) == [
        "a.yaml:1: size: expected an integer, got x"
    ]
    assert threading.active_count() == threads


@pytest.mark.parametrize("interval", [0, -1, float("nan"), float("inf")])
def test_the_interval_must_be_positive(interval):
    with pytest.raises(ValueError, match="interval: expected a positive number"):
        optproto.watch("a.yaml", type=Leaf, interval=interval)


def test_without_on_error_an_error_is_logged(start, caplog):
    start(on_error=None)
    replace("a.yaml", "size: 100%s")
    wait_until(lambda: caplog.records)
    message = "keeping the last good options:\na.yaml:1: size: expected an integer, got 100%s"
    assert caplog.record_tuples == [("optproto", logging.ERROR, message)]


def test_the_log_holds_no_secret(start, write, caplog):
    def fail(old, new):
        raise ValueError(new)

    start(write("a.yaml", "pin: 1234"), type=Vault, on_change=fail, on_error=None)
    for count, text in enumerate(["pin: hunter2", "tokens: [*hunter2]", "tokens: hunter2"], 1):
        replace("a.yaml", text)
        wait_until(lambda count=count: len(caplog.records) == count)
    assert "<secret>" in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize("failure", [ZeroDivisionError, SystemExit, optproto.OptionsError])
def test_a_callback_that_raises_is_logged_and_does_not_stop_it(start, caplog, failure):
    def fail(*_):
        raise failure("from the callback")

    watcher = start(on_change=fail, on_error=fail)
    for count, text in enumerate(["size: 2", "size: x", "size: 3"], 1):
        replace("a.yaml", text)
        wait_until(lambda count=count: len(caplog.records) == count)
    assert [record.exc_info[0] for record in caplog.records] == [failure] * 3
    assert watcher.current.size == 3


def test_closing_ends_the_thread_and_keeps_the_value(start, events):
    threads = threading.active_count()
    with start() as watcher:
        assert threading.active_count() == threads + 1
    assert threading.active_count() == threads
    replace("a.yaml", "size: 2")
    assert events.stay_quiet()
    assert watcher.current.size == 1


def test_a_callback_may_close_it(start, events):
    watcher = start(on_change=lambda old, new: events.put(watcher.close()))
    replace("a.yaml", "size: 2")
    assert events.next() is None


STUCK_PROGRAM = """
import pathlib, threading, optproto

def hang(old, new):
    called.set()
    threading.Event().wait()

called = threading.Event()
never_closed = optproto.watch("a.json", type="lamp.STenOptions")
with optproto.watch("a.json", type="lamp.STenOptions", on_change=hang, interval=0.01):
    pathlib.Path("a.json").write_text('{"dtype": "half"}')
    called.wait()
"""


def test_it_never_keeps_a_program_from_exiting(write):
    write("a.json", "{}")
    done = subprocess.run([sys.executable, "-c", STUCK_PROGRAM], timeout=PATIENCE)
    assert done.returncode == 0
