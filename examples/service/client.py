"""Sends the request in a file to the worker, and prints the answer as JSON."""

import argparse
import sys

import grpc
from messages import PrepareRequest, PrepareResponse

import optproto


def prepare(address: str, request: PrepareRequest) -> PrepareResponse:
    """Raises grpc.RpcError if the worker refuses or cannot be reached."""
    # gRPC would send even a loopback call through $http_proxy.
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        call = channel.unary_unary("/example.v1.Worker/Prepare")
        return PrepareResponse.from_bytes(call(request.to_bytes(), timeout=30))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", help="as the worker printed it")
    parser.add_argument("file", help="a PrepareRequest, such as request.yaml")
    args = parser.parse_args()
    try:
        # The rules are left to the worker, to show how it answers.
        request = optproto.load(args.file, type=PrepareRequest, validate=False)
        print(prepare(args.address, request).to_json())
    except (optproto.OptionsError, OSError) as error:
        sys.exit(str(error))
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}\n{error.details()}")
