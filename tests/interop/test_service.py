"""examples/service, run as processes: the worker, both clients, the demo and the manual."""

import base64
import contextlib
import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
from google.protobuf import descriptor_pool, json_format, message_factory
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

import optproto
from optproto.armnn import DelegateOptions
from optproto.lamp import STenOptions
from optproto.tensil import Architecture, CompilerOptions
from optproto.tensorflow import ConfigProto

ROOT = Path(__file__).parents[2]
SERVICE = "example.v1.Worker"
PATIENCE = 120  # Seconds. Only a failure waits this long.
PYNQZ1_TARCH = {
    "data_type": "FP16BP8",
    "array_size": 8,
    "dram0_depth": 1048576,
    "dram1_depth": 1048576,
    "local_depth": 8192,
    "accumulator_depth": 2048,
    "simd_registers_depth": 1,
    "stride0_depth": 8,
    "stride1_depth": 8,
    "number_of_threads": 1,
    "thread_queue_depth": 8,
}
PYNQZ1 = Architecture.board("pynqz1")
PYNQZ1_JSON = json.loads(PYNQZ1.to_json())
UNKNOWN_FIELD = b"\x98\x06\x01"  # Number 99.


@contextlib.contextmanager
def started(command, folder, **pipes):
    """A process in a group of its own, so that its children are stopped with it."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **pipes,
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(folder, *command, status=0):
    with started(command, folder, stderr=subprocess.PIPE) as process:
        stdout, stderr = process.communicate(timeout=PATIENCE)
    assert process.returncode == status, stdout + stderr
    return subprocess.CompletedProcess(command, status, stdout, stderr)


def copy_of_example(destination):
    shutil.copytree(ROOT / "examples", destination, ignore=shutil.ignore_patterns("node_modules"))
    return destination / "service"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return copy_of_example(tmp_path_factory.mktemp("service") / "examples")


@pytest.fixture(scope="module")
def node_example(example):
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.fail("node and npm are needed; .ci/toolchains installs them", pytrace=False)
    run(example, "npm", "install", "--no-audit", "--no-fund", "--ignore-scripts")
    return example


@pytest.fixture(scope="module")
def address(example):
    with started(["python", "worker.py"], example) as worker:
        assert select.select([worker.stdout], [], [], PATIENCE)[0], "the worker printed nothing"
        line = worker.stdout.readline().strip()
        assert re.fullmatch(r"127\.0\.0\.1:\d+", line), "the worker did not start"
        yield line


@pytest.fixture(scope="module")
def channel(address):
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        yield channel


@pytest.fixture(scope="module")
def prepare(channel):
    """Calls the worker as grpcurl would: with the schema from reflection, and no wrappers."""
    pool = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
    method = pool.FindServiceByName(SERVICE).methods_by_name["Prepare"]
    request_class = message_factory.GetMessageClass(method.input_type)
    call = channel.unary_unary(
        f"/{SERVICE}/Prepare",
        request_serializer=request_class.SerializeToString,
        response_deserializer=message_factory.GetMessageClass(method.output_type).FromString,
    )

    def prepare(**fields):
        request = request_class()
        for family, options in fields.items():
            if isinstance(options, bytes):
                getattr(request, family).MergeFromString(options)
            else:
                json_format.ParseDict({family: options}, request)
        return call(request, timeout=PATIENCE)

    return prepare


def refusal(prepare, **fields):
    with pytest.raises(grpc.RpcError) as caught:
        prepare(**fields)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT, caught.value.details()
    return caught.value.details().splitlines()


# The worker.


@pytest.mark.parametrize("service", ["", SERVICE])
def test_the_worker_is_healthy(channel, service):
    request = health_pb2.HealthCheckRequest(service=service)
    response = health_pb2_grpc.HealthStub(channel).Check(request, timeout=PATIENCE)
    assert response.status == response.SERVING


def test_reflection_lists_the_services(channel):
    services = ProtoReflectionDescriptorDatabase(channel).get_services()
    assert {SERVICE, "grpc.health.v1.Health"} <= set(services)


def test_a_second_worker_cannot_share_the_port(example, address):
    port = address.rpartition(":")[2]
    second = run(example, "python", "worker.py", "--port", port, status=1)
    assert f"Failed to bind to address {address}" in second.stderr


@pytest.mark.parametrize(
    ("fields", "paths"),
    [
        ({}, ["options"]),
        ({"tensil": {}}, ["arch"]),
        (
            {"tensil": {"arch": PYNQZ1_JSON | {"localDepth": -1}, "inputBatchSize": 0}},
            ["input_batch_size", "arch.local_depth"],
        ),
        (
            {"tensil": CompilerOptions(arch=PYNQZ1, collect_backend_stats=True).to_bytes()},
            ["collect_backend_stats"],
        ),
        ({"tensil": CompilerOptions(arch=PYNQZ1).to_bytes() + UNKNOWN_FIELD}, ["#99"]),
        (
            {"lamp": {"dtype": "D_TYPE_INT64", "requiresGrad": True, "device": {"index": 128}}},
            ["requires_grad", "device.type", "device.index"],
        ),
        (
            {"lamp": {"device": {"type": "DEVICE_TYPE_METAL"}, "memoryFormat": 2}},
            ["device", "memory_format"],
        ),
        ({"lamp": {"dtype": 999, "device": {"type": 999}}}, ["dtype", "device"]),
        ({"lamp": UNKNOWN_FIELD}, ["#99"]),
        (
            {"armnn": {"optimizerOptions": {"reduceFp32ToFp16": True, "reduceFp32ToBf16": True}}},
            ["optimizer_options.reduce_fp32_to_bf16"],
        ),
        ({"armnn": {"dynamicBackendsPath": "/uploads"}}, ["dynamic_backends_path"]),
    ],
    ids=lambda value: "+".join(value),
)
def test_bad_options_are_refused_with_their_paths(prepare, fields, paths):
    lines = refusal(prepare, **fields)
    assert sorted(line.partition(": ")[0] for line in lines) == sorted(paths)


def test_many_problems_still_fit_the_status(prepare):
    *problems, last = refusal(prepare, armnn={"backendOptions": [{}] * 1000})
    assert problems[0] == "backend_options[0].backend_id: required, but not set"
    assert last == f"and {1000 - len(problems)} more"


def test_empty_options_get_their_defaults(prepare):
    assert prepare(armnn={}).armnn.values == {"backends": "CpuRef"}
    assert prepare(tensorflow={}).WhichOneof("native") == "tensorflow"


def test_torch_keywords_have_torchs_names(prepare):
    options = STenOptions(layout="mkldnn", memory_format="contiguous", pinned_memory=False)
    assert prepare(lamp=options.to_bytes()).lamp.values == {
        "layout": "torch._mkldnn",
        "memory_format": "torch.contiguous_format",
        "pin_memory": "False",
    }


def test_a_newer_config_proto_passes_through_whole(prepare):
    data = ConfigProto(allow_soft_placement=True).to_bytes() + UNKNOWN_FIELD
    assert prepare(tensorflow=data).tensorflow == data


# The clients.


@pytest.fixture
def python_client(example, address, tmp_path):
    def send(options):
        optproto.save(options, tmp_path / "options.binpb")
        result = run(example, "python", "client.py", address, tmp_path / "options.binpb")
        return json.loads(result.stdout)

    return send


def test_python_client_gets_a_tensil_command(python_client):
    options = CompilerOptions(arch=PYNQZ1, input_batch_size=4, print_progress=False)
    command = python_client(options)["tensil"]
    assert command["args"] == ["-a", "arch.tarch", "-i", "[4]", "-v", "false"]
    assert json.loads(command["tarch"]) == PYNQZ1_TARCH


def test_python_client_gets_torch_keywords(python_client):
    answer = python_client(STenOptions(dtype="half", device="cuda:1", requires_grad=True))
    keywords = {"dtype": "torch.float16", "device": "'cuda:1'", "requires_grad": "True"}
    assert answer == {"lamp": {"values": keywords}}


def test_python_client_gets_delegate_keys(python_client):
    answer = python_client(DelegateOptions(backends=["CpuAcc"]).with_number_of_threads(4))
    assert answer == {"armnn": {"values": {"backends": "CpuAcc", "number-of-threads": "4"}}}


def test_python_client_gets_config_proto_bytes(python_client):
    answer = python_client(ConfigProto(intra_op_parallelism_threads=3, allow_soft_placement=True))
    # TensorFlow numbers these fields 2 and 7.
    assert base64.b64decode(answer["tensorflow"]) == bytes([2 << 3, 3, 7 << 3, 1])


def test_python_client_reports_a_refusal(example, address, tmp_path):
    optproto.save(DelegateOptions(dynamic_backends_path="/uploads"), tmp_path / "options.json")
    result = run(example, "python", "client.py", address, tmp_path / "options.json", status=1)
    assert "INVALID_ARGUMENT\ndynamic_backends_path: " in result.stderr


def test_node_client_gets_a_tensil_command_with_the_defaults(node_example, address):
    result = run(node_example, "node", "client.mjs", address, optproto.proto_path(), "16")
    command = json.loads(result.stdout)["tensil"]
    assert command["args"] == ["-a", "arch.tarch", "-i", "[16]", "-v", "true"]
    assert json.loads(command["tarch"]) == PYNQZ1_TARCH


def test_node_client_reports_a_refusal(node_example, address):
    result = run(node_example, "node", "client.mjs", address, optproto.proto_path(), "0", status=1)
    assert "INVALID_ARGUMENT\ninput_batch_size: 0 is below the minimum, 1\n" in result.stderr


# The demo.


def test_the_demo_sends_every_family_and_stops_its_worker(example):
    with started(["python", "service/demo.py"], example.parent) as demo:
        account, _ = demo.communicate(timeout=PATIENCE)
        assert demo.returncode == 0
        port = int(re.search(r"127\.0\.0\.1:(\d+)", account)[1])
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port)).close()
    assert "tensil compile -a arch.tarch -i '[4]' -v true" in account
    assert "torch.empty(size, device='cuda:1', dtype=torch.float64, requires_grad=True)" in account
    assert "{'backends': 'CpuAcc,CpuRef', 'number-of-threads': '4'}" in account
    assert "fromhex('10023801')" in account
    assert "INVALID_ARGUMENT: requires_grad: " in account


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        ("worker.py", "import signal", "import absent", "The worker did not start."),
        ("native.py", ".validate()", "", "The worker accepted bad options."),
    ],
    ids=["no worker", "no validation"],
)
def test_the_demo_fails_with_a_broken_worker(tmp_path, file, old, new, complaint):
    broken = copy_of_example(tmp_path / "examples") / file
    broken.write_text(broken.read_text().replace(old, new))
    assert complaint in run(broken.parent, "python", "demo.py", status=1).stderr


# The manual.


def manual_blocks(*languages):
    page = (ROOT / "docs/services.md").read_text()
    section = page.partition("\n## In a gRPC API\n")[2].partition("\n## ")[0]
    blocks = re.findall(r"^```(\w+)\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)
    return [text for language, text in blocks if language in languages]


@pytest.mark.parametrize(("language", "file"), [("proto", "worker.proto"), ("py", "worker.py")])
def test_the_manual_quotes_the_example(example, language, file):
    excerpts = manual_blocks(language)
    assert excerpts
    for excerpt in excerpts:
        assert excerpt in (example / file).read_text()


def test_the_manuals_commands_work(node_example, address, tmp_path):
    compile_proto, start_worker, call_worker = manual_blocks("sh")

    shutil.copy(node_example / "worker.proto", tmp_path)
    run(tmp_path, "bash", "-ec", compile_proto + "python -c 'import worker_pb2_grpc'")

    assert start_worker == "python worker.py\n"  # As the `address` fixture does.
    output = run(node_example, "bash", "-ec", f"ADDRESS={address}\n{call_worker}").stdout
    assert '"backends": "CpuAcc,CpuRef"' in output
    assert '"[4]"' in output
