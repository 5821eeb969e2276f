"""Sends options to other processes: good, doubtful and bad ones to the worker, and then a message
of our own to a reader that uses plain protobuf.
"""

import json
import shlex
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path

import grpc

from optproto.armnn import DelegateOptions, ProfilingOptions
from optproto.lamp import STenOptions
from optproto.tensil import Architecture, CompilerOptions
from optproto.tensorflow import ConfigProto

HERE = Path(__file__).parent


@contextmanager
def running_worker():
    command = [sys.executable, HERE / "worker.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as worker:
        try:
            address = worker.stdout.readline().strip()
            if not address:
                sys.exit("The worker did not start.")
            print(f"A worker, process {worker.pid}, is listening on {address}.")
            yield address
            worker.terminate()
            if status := worker.wait(timeout=30):
                sys.exit(f"The worker exited with status {status}.")
        finally:
            worker.kill()
    print("\nThe worker has stopped.")


def send(address, title, **fields):
    from client import PrepareRequest, prepare  # Not before their code is generated.

    request = PrepareRequest(**fields)
    print(f"\n{title}")
    print(textwrap.fill(f"  sent  {request!r}", width=100, subsequent_indent=" " * 8))
    return prepare(address, request)


def send_good_options(address):
    options = CompilerOptions(arch=Architecture.board("pynqz1"), input_batch_size=4)
    command = send(address, "Tensil", tensil=options).tensil
    print(f"  got   tensil compile {shlex.join(command.args)}")
    print(f"        and arch.tarch, with {len(json.loads(command.tarch))} keys")

    options = STenOptions().to_double().cuda_index(1).with_requires_grad(True)
    keywords = send(address, "lamp", lamp=options).lamp.values
    arguments = ", ".join(f"{name}={value}" for name, value in sorted(keywords.items()))
    print(f"  got   torch.empty(size, {arguments})")

    options = DelegateOptions(backends=["CpuAcc", "CpuRef"]).with_number_of_threads(4)
    keywords = send(address, "Arm NN", armnn=options).armnn.values
    print(f"  got   load_delegate(library, {dict(sorted(keywords.items()))})")

    options = ConfigProto(intra_op_parallelism_threads=2, allow_soft_placement=True)
    data = send(address, "TensorFlow", tensorflow=options).tensorflow
    print(f"  got   tf.compat.v1.ConfigProto.FromString(bytes.fromhex({data.hex()!r}))")


def send_bad_options(address):
    profiling = ProfilingOptions(enable_profiling=True, capture_period=5000)
    options = DelegateOptions(backends=["CpuAcc"], profiling_options=profiling)
    (warning,) = send(address, "Arm NN, with a doubtful value", armnn=options).warnings
    print(f"  got   an answer, and the warning {warning}")

    # Each value is fine alone, so only validate() objects, and here that is left to the worker.
    options = STenOptions().to_long().with_requires_grad(True)
    try:
        send(address, "lamp, with a mistake", lamp=options)
    except grpc.RpcError as error:
        if error.code() != grpc.StatusCode.INVALID_ARGUMENT:
            raise
        print(f"  got   {error.code().name}: {error.details()}")
    else:
        sys.exit("The worker accepted bad options.")


def send_own_message():
    from messages import Deployment

    deployment = Deployment(model="resnet50")
    print("\nA message of your own, to a process that reads it with plain protobuf")
    print(f"  sent  {deployment!r}, in which Python reads tls.verify as {deployment.tls.verify}")
    reader = [sys.executable, HERE / "plain_reader.py"]
    print(
        f"  read  {subprocess.check_output(reader, input=deployment.to_bytes()).decode()}", end=""
    )


if __name__ == "__main__":
    generate = [sys.executable, "-m", "optproto", "generate", "worker.proto", "-o", "."]
    subprocess.run(generate, cwd=HERE, check=True)
    with running_worker() as address:
        send_good_options(address)
        send_bad_options(address)
    send_own_message()
