"""Sends an options file to the worker, and prints the answer as JSON."""

import argparse
import sys

import grpc
from google.protobuf import json_format
from stubs import worker_pb2, worker_pb2_grpc

import optproto
from optproto.armnn import DelegateOptions
from optproto.lamp import STenOptions
from optproto.tensil import CompilerOptions
from optproto.tensorflow import ConfigProto

FIELDS = {
    CompilerOptions: "tensil",
    STenOptions: "lamp",
    DelegateOptions: "armnn",
    ConfigProto: "tensorflow",
}


def prepare(address: str, options: optproto.Options):
    """The worker's PrepareResponse. Raises grpc.RpcError if it refuses or cannot be reached."""
    if type(options) not in FIELDS:
        raise optproto.OptionsError(f"the worker takes no {type(options).__name__}")
    request = worker_pb2.PrepareRequest(**{FIELDS[type(options)]: options.to_proto()})
    # gRPC would send even a loopback call through $http_proxy.
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        return worker_pb2_grpc.WorkerStub(channel).Prepare(request, timeout=30)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="as the worker printed it")
    parser.add_argument("file", help="options in a format that names its type")
    args = parser.parse_args()
    try:
        response = prepare(args.address, optproto.load(args.file))
    except (optproto.OptionsError, OSError) as error:
        sys.exit(str(error))
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}\n{error.details()}")
    print(json_format.MessageToJson(response, sort_keys=True))


if __name__ == "__main__":
    main()
