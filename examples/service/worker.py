"""A gRPC worker on loopback. It prints its address, then serves until it is stopped."""

import argparse
import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from native import CONVERTERS
from stubs import worker_pb2, worker_pb2_grpc

import optproto

SERVICE = worker_pb2.DESCRIPTOR.services_by_name["Worker"].full_name
# A status travels in a header. Past 8 KiB, a client may see RESOURCE_EXHAUSTED in its place.
MAX_PROBLEMS = 10


class Worker(worker_pb2_grpc.WorkerServicer):
    def Prepare(self, request, context):
        family = request.WhichOneof("options")
        if family is None:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "options: required, but not set")
        try:
            native = CONVERTERS[family](getattr(request, family))
        except optproto.OptionsError as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, describe(error.problems))
        return worker_pb2.PrepareResponse(**{family: native})


def describe(problems) -> str:
    lines = [str(problem) for problem in problems[:MAX_PROBLEMS]]
    if len(problems) > MAX_PROBLEMS:
        lines.append(f"and {len(problems) - MAX_PROBLEMS} more")
    return "\n".join(lines)


def serve(port: int) -> None:
    # By default a second server could bind the same port, and would take some of the calls.
    server = grpc.server(ThreadPoolExecutor(max_workers=4), options=[("grpc.so_reuseport", 0)])
    worker_pb2_grpc.add_WorkerServicer_to_server(Worker(), server)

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
    serve(parser.parse_args().port)
