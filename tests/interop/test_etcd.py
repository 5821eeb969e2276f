"""examples/etcd, run as processes against a real etcd; and its ConfigMap."""

import contextlib
import itertools
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import etcd3gw
import pytest
import yaml
from etcd3gw.exceptions import Etcd3Exception

import optproto
from optproto.armnn import DelegateOptions
from optproto.lamp import STenOptions

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/etcd"
KEY = "/options/delegate"
PATIENCE = 60  # Seconds. Only a failure waits this long.
CPU, GPU = DelegateOptions(backends=["CpuAcc"]), DelegateOptions(backends=["GpuAcc"])
CPU_KEYS, GPU_KEYS = {"backends": "CpuAcc"}, {"backends": "GpuAcc"}
FILE_KEYS = {
    "backends": "CpuAcc,CpuRef",
    "logging-severity": "warning",
    "reduce-fp32-to-fp16": "1",
}


class Process:
    """A program in the background, whose output goes to a file."""

    def __init__(self, command, log):
        self.log = log
        with log.open("w") as output:
            self.popen = subprocess.Popen(command, cwd=EXAMPLE, stdout=output, stderr=output)

    def wait_until(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if self.popen.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"waited in vain for {what}; the output was:\n{self.log.read_text()}")
            time.sleep(0.05)

    def wait_for(self, text):
        self.wait_until(lambda: text in self.log.read_text(), repr(text))

    def stop(self):
        self.popen.kill()
        self.popen.wait()


class Etcd:
    """One member, whose data outlives its process."""

    def __init__(self, spawn, free_port, data):
        self.spawn, self.data = spawn, data
        self.port, self.peer_port = free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"

    def start(self, port=None, flags=()):
        port = port or self.port
        url, peer_url = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{self.peer_port}"
        self.process = self.spawn(
            "etcd",
            f"--data-dir={self.data}",
            f"--listen-client-urls={url}",
            f"--advertise-client-urls={url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
            # A lone member only ever elects itself, so it need not wait long to do so.
            "--heartbeat-interval=20",
            "--election-timeout=200",
            *flags,
        )
        self.client = etcd3gw.client("127.0.0.1", port, timeout=PATIENCE, api_path="/v3/")
        self.client.session.headers["Connection"] = "close"  # Leaves no socket open.
        self.process.wait_until(self.answers, "etcd to answer")

    def answers(self):
        try:
            self.client.get(KEY)
        except Etcd3Exception:
            return False
        return True

    def stored(self):
        [(value, metadata)] = self.client.get(KEY, metadata=True)
        return optproto.loads(value, "binpb"), int(metadata["mod_revision"])


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def spawn(tmp_path):
    numbers = itertools.count()
    with contextlib.ExitStack() as layers:

        def spawn(*command):
            process = Process(command, tmp_path / f"{next(numbers)}.log")
            layers.callback(process.stop)
            return process

        yield spawn


@pytest.fixture
def free_port():
    """Each port stays bound, but not listening: etcd can use it, and nobody else is given it."""
    with contextlib.ExitStack() as layers:

        def free_port():
            holder = layers.enter_context(socket.socket())
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", 0))
            return holder.getsockname()[1]

        yield free_port


@pytest.fixture
def etcd(spawn, free_port, tmp_path):
    if not shutil.which("etcd"):
        pytest.fail("etcd is needed; .ci/toolchains installs it", pytrace=False)
    etcd = Etcd(spawn, free_port, tmp_path / "data")
    etcd.start()
    return etcd


@pytest.fixture
def start_worker(etcd, spawn):
    return lambda: spawn("python", "worker.py", etcd.address, KEY)


def run(*command, status=0):
    result = subprocess.run(command, cwd=EXAMPLE, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == status, result.stdout + result.stderr
    return result


@pytest.fixture
def publish(etcd, tmp_path):
    """Runs publish.py. Returns the new revision, or the complaint if it is meant to fail."""

    def publish(options, replaces=0, address=etcd.address, status=0):
        file = tmp_path / "options.json"
        file.write_text(options.to_json())
        command = ["python", "publish.py", address, KEY, file, f"--replaces={replaces}"]
        result = run(*command, status=status)
        return result.stderr if status else int(result.stdout.removeprefix("published revision"))

    return publish


def test_every_worker_follows_the_key(start_worker, publish):
    early = start_worker()
    early.wait_for("(the key does not exist); keeping None")
    first = publish(CPU)
    workers = [early, start_worker()]
    for worker in workers:
        worker.wait_for(f"revision {first}: using {CPU_KEYS}")
    second = publish(GPU, replaces=first)
    for worker in workers:
        worker.wait_for(f"revision {second}: using {GPU_KEYS}")


def test_a_watch_wakes_on_a_write_and_not_by_its_timeout(etcd, spawn):
    script = (
        "import store; store.WATCH_SECONDS = 3600\n"
        f"for value, _ in store.Key({etcd.address!r}, {KEY!r}).watch(): print(value, flush=True)"
    )
    watcher = spawn("python", "-c", script)
    watcher.wait_for("None")
    etcd.client.put(KEY, "written")
    watcher.wait_for("b'written'")


def test_a_lost_compare_and_swap_writes_nothing(etcd, publish):
    first = publish(CPU)
    winner = publish(GPU, replaces=first)
    for stale in (first, 0):
        complaint = publish(CPU, replaces=stale, status=1)
        assert complaint == f"not published: the key is at revision {winner}, not {stale}\n"
    assert etcd.stored() == (GPU, winner)


def test_bad_options_are_not_published(etcd, publish):
    complaint = publish(CPU.updated({"profiling_options.timeline_enabled": True}), status=1)
    assert "profiling_options.timeline_enabled: needs enable_profiling" in complaint
    assert etcd.client.get(KEY) == []


def of_size(size):
    return CPU.with_serialize_to_dot("x" * size)


def test_etcd_takes_a_value_of_up_to_one_and_a_half_mebibytes(etcd, publish):
    limit = 3 * 2**19
    revision = publish(of_size(limit - 1000))
    for size, reason in [
        (limit, "etcdserver: request is too large"),
        (2 * limit, "grpc: received message larger than max"),
    ]:
        complaint = publish(of_size(size), replaces=revision, status=1)
        assert complaint.startswith(f"refused by etcd: {reason}")
    assert etcd.stored()[1] == revision


def test_a_full_etcd_is_reported_as_such(etcd, publish):
    revision = publish(CPU)
    etcd.process.stop()
    etcd.start(flags=["--quota-backend-bytes=500000"])
    for options in (of_size(500_000), GPU):  # The first raises an alarm, which stops the second.
        complaint = publish(options, replaces=revision, status=1)
        assert complaint == "refused by etcd: etcdserver: mvcc: database space exceeded\n"
    assert etcd.stored() == (CPU, revision)


def test_a_worker_keeps_its_last_good_options(etcd, start_worker, publish):
    revision = publish(CPU)
    worker = start_worker()
    worker.wait_for(f"using {CPU_KEYS}")

    def binpb(options):
        return options.to_any().SerializeToString()

    invalid = GPU.updated({"profiling_options.timeline_enabled": True})
    newer = DelegateOptions.from_bytes(GPU.to_bytes() + b"\x98\x06\x01")
    for value, reason in [
        (binpb(invalid), "profiling_options.timeline_enabled"),
        (binpb(newer), "#99"),
        (binpb(STenOptions()), "STenOptions"),
        (optproto.dumps(GPU, "binpb")[:5], "cut short"),
        (b"", "cut short"),
        (None, "the key does not exist"),
    ]:
        if value is None:
            etcd.client.delete(KEY)
        else:
            etcd.client.put(KEY, value)
        revision = 0 if value is None else revision + 1
        worker.wait_for(f"revision {revision}: refused")
        line = worker.log.read_text().splitlines()[-1]
        assert reason in line
        assert line.endswith(f"keeping {CPU_KEYS}")

    worker.wait_for(f"revision {publish(GPU)}: using {GPU_KEYS}")


def test_a_worker_clears_dynamic_backends_path(start_worker, publish):
    revision = publish(CPU.with_dynamic_backends_path("/uploads"))
    start_worker().wait_for(
        f"ignoring dynamic_backends_path\nrevision {revision}: using {CPU_KEYS}"
    )


def test_a_worker_catches_up_after_a_restart(etcd, start_worker, publish, free_port):
    first = publish(CPU)
    worker = start_worker()
    worker.wait_for(f"using {CPU_KEYS}")

    etcd.process.stop()
    worker.wait_for("cut off from etcd")
    assert "no answer from etcd" in publish(GPU, replaces=first, status=1)
    # The same data behind a port that the worker does not know: it cannot see this write happen.
    elsewhere = free_port()
    etcd.start(elsewhere)
    missed = publish(GPU, replaces=first, address=f"127.0.0.1:{elsewhere}")
    etcd.process.stop()
    assert "GpuAcc" not in worker.log.read_text()

    etcd.start()
    worker.wait_for(f"revision {missed}: using {GPU_KEYS}")
    worker.wait_for(f"revision {publish(CPU, replaces=missed)}: using {CPU_KEYS}")


def mount_config_map(folder, name, text):
    """As the kubelet does: each key is a link through `..data`, which it swaps for a new one."""
    version = Path(tempfile.mkdtemp(prefix="..", dir=folder))
    (version / name).write_text(text)
    (folder / "..data_tmp").symlink_to(version.name)
    (folder / "..data_tmp").replace(folder / "..data")
    if not (folder / name).is_symlink():
        (folder / name).symlink_to(f"..data/{name}")


def test_the_pod_checks_and_then_follows_the_same_options(tmp_path, spawn):
    config_map, pod = yaml.safe_load_all((EXAMPLE / "configmap.yaml").read_text())
    [(name, text)] = config_map["data"].items()
    assert text == (EXAMPLE / name).read_text()

    [volume] = pod["spec"]["volumes"]
    [check], [application] = pod["spec"]["initContainers"], pod["spec"]["containers"]
    [mount] = application["volumeMounts"]
    assert volume == {"name": mount["name"], "configMap": {"name": config_map["metadata"]["name"]}}
    assert check["volumeMounts"] == [mount]

    def command_of(container):
        return [word.replace(mount["mountPath"], str(tmp_path)) for word in container["command"]]

    mount_config_map(tmp_path, name, text)
    run(*command_of(check))
    running = spawn(*command_of(application))
    running.wait_for(f"using {FILE_KEYS}")

    for bad, complaint in [
        (text.replace("backends", "backend"), f"{name}:2: backend: "),
        (optproto.dumps(STenOptions(), "yaml"), "lamp.STenOptions"),
    ]:
        mount_config_map(tmp_path, name, bad)
        assert complaint in run(*command_of(check), status=1).stderr
        running.wait_for(complaint)

    mount_config_map(tmp_path, name, optproto.dumps(GPU, "yaml"))
    running.wait_for(f"using {GPU_KEYS}")
    assert running.log.read_text().count("using") == 2


def manual_blocks(language):
    sections = (ROOT / "docs/services.md").read_text().partition("\n## In etcd\n")[2]
    return re.findall(rf"^```{language}\n(.*?)^```$", sections, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(("language", "file"), [("yaml", "configmap.yaml"), ("py", "mounted.py")])
def test_the_manual_quotes_the_example(language, file):
    excerpts = manual_blocks(language)
    assert excerpts
    for excerpt in excerpts:
        assert excerpt in (EXAMPLE / file).read_text()


def test_the_manuals_commands_work(etcd, spawn, monkeypatch):
    publish, follow = manual_blocks("sh")
    monkeypatch.setenv("ETCD", etcd.address)
    run("bash", "-ec", publish)
    spawn("bash", "-ec", f"exec {follow}").wait_for(f"using {FILE_KEYS}")
