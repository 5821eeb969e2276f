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
from concurrent.futures import ThreadPoolExecutor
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
MIB = 2**20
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
    generated = shutil.ignore_patterns("node_modules", "worker_*")
    shutil.copytree(ROOT / "examples", destination, ignore=generated)
    return destination / "service"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = copy_of_example(tmp_path_factory.mktemp("service") / "examples")
    run(folder, "bash", "-ec", manual_blocks("sh")[0])
    return folder


@pytest.fixture(scope="module")
def node_example(example):
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.fail("node and npm are needed; .ci/toolchains installs them", pytrace=False)
    run(example, "npm", "install", "--no-audit", "--no-fund", "--ignore-scripts")
    return example


@contextlib.contextmanager
def running_worker(example):
    with started(["python", "worker.py"], example) as worker:
        assert select.select([worker.stdout], [], [], PATIENCE)[0], "the worker printed nothing"
        line = worker.stdout.readline().strip()
        assert re.fullmatch(r"127\.0\.0\.1:\d+", line), "the worker did not start"
        yield line


@pytest.fixture(scope="module")
def address(example):
    with running_worker(example) as address:
        yield address


@pytest.fixture(scope="module")
def channel(address):
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        yield channel


def reflected(channel, name):
    """A method as grpcurl would call it: with the schema from reflection, and no wrappers."""
    pool = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
    method = pool.FindServiceByName(SERVICE).methods_by_name[name]
    request_class = message_factory.GetMessageClass(method.input_type)
    call = channel.unary_unary(
        f"/{SERVICE}/{name}",
        request_serializer=request_class.SerializeToString,
        response_deserializer=message_factory.GetMessageClass(method.output_type).FromString,
    )
    return request_class, call


@pytest.fixture(scope="module")
def prepare(channel):
    request_class, call = reflected(channel, "Prepare")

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
        ({"armnn": {"backends": ["CpuRef", "CpuAcc"]}}, ["backends[0]"]),
        ({"armnn": {"dynamicBackendsPath": "/uploads"}}, ["dynamic_backends_path"]),
    ],
    ids=lambda value: "+".join(value),
)
def test_bad_options_are_refused_with_their_paths(prepare, fields, paths):
    lines = refusal(prepare, **fields)
    expected = [".".join([*fields, path]) for path in paths]
    assert sorted(line.partition(": ")[0] for line in lines) == sorted(expected)


def test_many_problems_still_fit_the_status(prepare):
    *problems, last = refusal(prepare, armnn={"backendOptions": [{}] * 1000})
    assert problems[0] == "armnn.backend_options[0].backend_id: required, but not set"
    assert last == "problems in all: 1000"


def test_problems_beyond_ascii_still_fit_the_status(prepare):
    options = {"backendId": "模" * 30, "options": [{"name": "模" * 30, "intValue": 1}]}
    first, *_, last = refusal(prepare, armnn={"backendOptions": [options] * 500})
    assert "模" * 30 in first
    assert last == "problems in all: 500"


def test_corrupt_bytes_are_refused(channel):
    lines = refusal(lambda: channel.unary_unary(f"/{SERVICE}/Prepare")(b"\xff", timeout=PATIENCE))
    assert "PrepareRequest" in lines[0]


def test_a_warning_reaches_the_client_once_and_on_every_call(prepare):
    for _ in range(2):
        response = prepare(
            armnn={"profilingOptions": {"enableProfiling": True, "capturePeriod": 5}}
        )
        assert response.armnn.values["counter-capture-period"] == "5"
        (warning,) = response.warnings
        assert warning.startswith("armnn.profiling_options.capture_period: below")
    assert prepare(armnn={}).warnings == []


def test_clients_that_call_together_get_only_their_own_warnings(prepare):
    # So many, that the worker changes threads in the middle of a call.
    def keys(client):
        return [f"gpu_{client}_{n}" for n in range(1000)]

    def warned_of(client):
        response = prepare(tensorflow={"deviceCount": dict.fromkeys(keys(client), 1)})
        return sorted(re.search(r"gpu_\d+_\d+", warning)[0] for warning in response.warnings)

    with ThreadPoolExecutor(4) as clients:
        assert list(clients.map(warned_of, range(16))) == [sorted(keys(n)) for n in range(16)]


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


# Partial updates. Each test has a worker of its own, since it changes what that holds.

DEPLOYMENT = {
    "model": "resnet50",
    "replicas": 9,
    "labels": {"team": "vision", "stage": "canary"},
    "session": {"intraOpParallelismThreads": 4, "logDevicePlacement": True},
    "tls": {"verify": True},
}


@pytest.fixture
def own_address(example):
    with running_worker(example) as address:
        yield address


@pytest.fixture
def update(own_address):
    with grpc.insecure_channel(own_address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        request_class, call = reflected(channel, "UpdateDeployment")

        def update(paths=None, **fields):
            request = request_class(update_mask=None if paths is None else {"paths": paths})
            json_format.ParseDict(fields, request.deployment)
            return json_format.MessageToDict(call(request, timeout=PATIENCE))

        yield update


def test_node_client_sets_a_zero_clears_a_field_and_removes_a_key(
    node_example, own_address, update
):
    assert update([]) == DEPLOYMENT
    result = run(node_example, "node", "update.mjs", own_address, optproto.proto_path())
    expected = {
        "model": "resnet50",
        "replicas": 0,
        "labels": {"team": "vision"},
        "session": {"intraOpParallelismThreads": 4},
        "tls": {"verify": True},
    }
    assert json.loads(result.stdout) == expected == update([])


def test_an_update_of_the_labels_alone_keeps_the_replicas(update):
    assert update(labels={"team": "speech"}) == DEPLOYMENT | {"labels": {"team": "speech"}}
    assert update(["replicas"])["replicas"] == 2


def test_a_bad_update_changes_nothing(update):
    assert refusal(update, paths=["replica", "labels"]) == [
        "replica: unknown field; did you mean replicas?"
    ]
    assert refusal(update, paths=["*"], replicas=-1) == [
        "model: required, but not set",
        "replicas: -1 is below the minimum, 0",
    ]
    assert update([]) == DEPLOYMENT


def test_updates_that_come_together_are_all_kept(update):
    keys = [f"key{n}" for n in range(200)]
    with ThreadPoolExecutor(4) as clients:
        list(clients.map(lambda key: update([f"labels.{key}"], labels={key: "x"}), keys))
    assert update([])["labels"] == DEPLOYMENT["labels"] | dict.fromkeys(keys, "x")


# gRPC's size limits, as the manual states them.


def request_of_size(size):
    """A valid PrepareRequest, padded with the unknown field 99."""
    length = size - 8
    varint = bytes(length >> 7 * n & 0x7F | 0x80 * (n < 3) for n in range(4))
    return b"\x22\x00\x9a\x06" + varint + bytes(length)


def failure(call, *arguments):
    with pytest.raises(grpc.RpcError) as caught:
        call(*arguments, timeout=PATIENCE)
    return caught.value.code()


def test_the_worker_takes_a_request_of_4_mib_and_no_more(channel):
    call = channel.unary_unary(f"/{SERVICE}/Prepare")
    assert call(request_of_size(4 * MIB), timeout=PATIENCE) == b"\x22\x00"
    assert failure(call, request_of_size(4 * MIB + 1)) == grpc.StatusCode.RESOURCE_EXHAUSTED


@contextlib.contextmanager
def bare_call(handler, options=()):
    """A call to a server that has only `handler`, with `options` at both ends."""
    methods = {"Call": grpc.unary_unary_rpc_method_handler(handler)}
    handlers = [grpc.method_handlers_generic_handler("Bare", methods)]
    server = grpc.server(ThreadPoolExecutor(1), handlers, options=options)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0), *options]) as channel:
            yield channel.unary_unary("/Bare/Call")
    finally:
        server.stop(None).wait()


def test_a_client_takes_an_answer_of_4_mib_and_no_more():
    with bare_call(lambda size, _: bytes(int(size))) as call:
        assert len(call(b"%d" % (4 * MIB), timeout=PATIENCE)) == 4 * MIB
        assert failure(call, b"%d" % (4 * MIB + 1)) == grpc.StatusCode.RESOURCE_EXHAUSTED


def test_an_option_raises_the_limit_but_not_ours():
    def decode(data, _):
        try:
            return ConfigProto.from_bytes(data).to_bytes()
        except optproto.OptionsError as error:
            return str(error).encode()

    with bare_call(decode, [("grpc.max_receive_message_length", 128 * MIB)]) as call:
        assert len(call(request_of_size(64 * MIB), timeout=PATIENCE)) > 63 * MIB
        assert b"64 MiB" in call(request_of_size(64 * MIB + 1), timeout=PATIENCE)


def test_a_status_of_more_than_8_kib_may_be_lost():
    def refuse(size, context):
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, "x" * int(size))

    with bare_call(refuse) as call:

        def codes(size):
            return {failure(call, b"%d" % size).name for _ in range(50)}

        assert codes(7900) == {"INVALID_ARGUMENT"}
        assert codes(12 * 1024) == {"INVALID_ARGUMENT", "RESOURCE_EXHAUSTED"}
        assert codes(16 * 1024) == {"RESOURCE_EXHAUSTED"}


# The clients.


@pytest.fixture
def python_client(example, address, tmp_path):
    def send(status=0, **fields):
        file = tmp_path / "request.json"
        file.write_text(json.dumps({name: options.to_dict() for name, options in fields.items()}))
        result = run(example, "python", "client.py", address, file, status=status)
        return result.stderr if status else json.loads(result.stdout)

    return send


def test_python_client_gets_a_tensil_command(python_client):
    options = CompilerOptions(arch=PYNQZ1, input_batch_size=4, print_progress=False)
    command = python_client(tensil=options)["tensil"]
    assert command["args"] == ["-a", "arch.tarch", "-i", "[4]", "-v", "false"]
    assert json.loads(command["tarch"]) == PYNQZ1_TARCH


def test_python_client_gets_torch_keywords(python_client):
    answer = python_client(lamp=STenOptions(dtype="half", device="cuda:1", requires_grad=True))
    keywords = {"dtype": "torch.float16", "device": "'cuda:1'", "requires_grad": "True"}
    assert answer == {"lamp": {"values": keywords}}


def test_python_client_gets_delegate_keys(python_client):
    answer = python_client(armnn=DelegateOptions(backends=["CpuAcc"]).with_number_of_threads(4))
    assert answer == {"armnn": {"values": {"backends": "CpuAcc", "number-of-threads": "4"}}}


def test_python_client_gets_config_proto_bytes(python_client):
    config = ConfigProto(intra_op_parallelism_threads=3, allow_soft_placement=True)
    answer = python_client(tensorflow=config)
    # TensorFlow numbers these fields 2 and 7.
    assert base64.b64decode(answer["tensorflow"]) == bytes([2 << 3, 3, 7 << 3, 1])


def test_python_client_reports_a_refusal(python_client):
    errors = python_client(armnn=DelegateOptions(dynamic_backends_path="/uploads"), status=1)
    assert "INVALID_ARGUMENT\narmnn.dynamic_backends_path: " in errors


def test_node_client_gets_a_tensil_command_with_the_defaults(node_example, address):
    result = run(node_example, "node", "client.mjs", address, optproto.proto_path(), "16")
    command = json.loads(result.stdout)["tensil"]
    assert command["args"] == ["-a", "arch.tarch", "-i", "[16]", "-v", "true"]
    assert json.loads(command["tarch"]) == PYNQZ1_TARCH


def test_node_client_reports_a_refusal(node_example, address):
    result = run(node_example, "node", "client.mjs", address, optproto.proto_path(), "0", status=1)
    assert "INVALID_ARGUMENT\ntensil.input_batch_size: 0 is below the minimum, 1\n" in result.stderr


# The demo.


def test_the_demo_sends_every_family_and_stops_its_worker(tmp_path):
    example = copy_of_example(tmp_path / "examples")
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
    assert "the warning armnn.profiling_options.capture_period: below" in account
    assert "INVALID_ARGUMENT: lamp.requires_grad: " in account
    assert account.endswith("read  model=resnet50 replicas=2 tls.verify=True\n")


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        ("worker.py", "import signal", "import absent", "The worker did not start."),
        (
            "worker.py",
            "raise optproto.OptionsError(errors)",
            "pass",
            "The worker accepted bad options.",
        ),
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


@pytest.mark.parametrize(
    ("language", "files"),
    [("proto", "worker.proto"), ("py", "*.py"), ("yaml", "*.yaml"), ("js", "*.mjs")],
)
def test_the_manual_quotes_the_example(example, language, files):
    excerpts = manual_blocks(language)
    assert excerpts
    for excerpt in excerpts:
        assert any(excerpt in file.read_text() for file in example.glob(files)), excerpt


def test_the_manuals_commands_work(node_example, own_address):
    # The `example` fixture runs the first block, and `address` does as the second.
    _, start_worker, call_from_python, call_from_node, update_from_node = manual_blocks("sh")
    assert start_worker == "python worker.py\n"

    def output_of(commands):
        return run(node_example, "bash", "-ec", f"ADDRESS={own_address}\n{commands}").stdout

    answers = [output_of(call_from_python), output_of(update_from_node)]
    assert [*map(json.loads, answers)] == [*map(json.loads, manual_blocks("json"))]
    assert '"[4]"' in output_of(call_from_node)
