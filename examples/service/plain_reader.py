"""Reads a Deployment from standard input, with only the class that protoc generates."""

import sys

from worker_pb2 import Deployment

deployment = Deployment.FromString(sys.stdin.buffer.read())
print(f"model={deployment.model} replicas={deployment.replicas} tls.verify={deployment.tls.verify}")
