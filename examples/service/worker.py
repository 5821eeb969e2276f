"""A gRPC worker on loopback. It prints its address, then serves until it is stopped."""

import argparse
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import worker_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from messages import Deployment, Keywords, PrepareRequest, PrepareResponse, TensilCommand
from torch_keywords import torch_keywords

import optproto

SERVICE = "example.v1.Worker"
# A status must stay under 8 KiB, and gRPC may spell each byte of it with three.
MAX_STATUS_BYTES = 2500
# By the name of the field, which is the same in the request and the response.
CONVERTERS = {
    "tensil": lambda options: TensilCommand(
        args=options.to_args("arch.tarch"), tarch=optproto.dumps(options.arch, "tarch")
    ),
    "lamp": lambda options: Keywords(values=torch_keywords(options)),
    "armnn": lambda options: Keywords(values=options.to_delegate_options()),
    "tensorflow": lambda options: options.to_bytes(),
}


def prepare(data: bytes, context) -> bytes:
    try:
        return answer(PrepareRequest.from_bytes(data)).to_bytes()
    except optproto.OptionsError as error:
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, describe(error))


def answer(request: PrepareRequest) -> PrepareResponse:
    findings = optproto.check(request)
    if errors := [finding for finding in findings if finding.severity == "error"]:
        raise optproto.OptionsError(errors)
    field = request.which_options
    try:
        native = CONVERTERS[field](getattr(request, field))
    except optproto.OptionsError as error:
        raise error.under(field) from None
    return PrepareResponse(**{field: native}, warnings=[str(doubt) for doubt in findings])


class Store:
    """One deployment, in memory."""

    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.lock = threading.Lock()  # Or one of two updates that come together would be lost.

    def update(self, request: worker_pb2.UpdateDeploymentRequest, context) -> bytes:
        # The request stays a plain message: as options it would have defaults that nobody sent.
        update, mask = request.deployment, request.update_mask
        with self.lock:
            try:
                updated = optproto.apply_mask(self.deployment, update, mask)
                self.deployment = updated.validate()
            except optproto.OptionsError as error:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, describe(error))
        return updated.to_bytes()


def describe(error: optproto.OptionsError) -> str:
    start = str(error).encode()[:MAX_STATUS_BYTES].decode(errors="ignore")
    return start if start == str(error) else f"{start}...\nproblems in all: {len(error.problems)}"


def serve(port: int) -> None:
    store = Store(optproto.load(Path(__file__).with_name("deployment.yaml"), type=Deployment))
    methods = {
        "Prepare": grpc.unary_unary_rpc_method_handler(prepare),
        "UpdateDeployment": grpc.unary_unary_rpc_method_handler(
            store.update, worker_pb2.UpdateDeploymentRequest.FromString
        ),
    }
    handlers = [grpc.method_handlers_generic_handler(SERVICE, methods)]
    # By default a second server could bind the same port, and would take some of the calls.
    server = grpc.server(ThreadPoolExecutor(4), handlers, options=[("grpc.so_reuseport", 0)])

    status = health.HealthServicer()
    status.set(SERVICE, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    services = [SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(services, server)

    def stop(*_):
        status.enter_graceful_shutdown()
        server.stop(grace=5)

    port = server.add_insecure_port(f"127.0.0.1:{port}")
    server.start()
    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    print(f"127.0.0.1:{port}", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    # Converting validates again, and would repeat in the log what each client is told.
    warnings.simplefilter("ignore", optproto.OptionsWarning)
    serve(parser.parse_args().port)
