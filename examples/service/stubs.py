"""Compiles worker.proto on import. A real project runs the same protoc command in its build."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

import optproto

with tempfile.TemporaryDirectory() as _out:
    # Only worker.proto is compiled: its output imports the classes that optproto ships.
    _protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", f"-I{optproto.proto_path()}"]
    _outputs = [f"--python_out={_out}", f"--grpc_python_out={_out}"]
    subprocess.run([*_protoc, *_outputs, "worker.proto"], cwd=Path(__file__).parent, check=True)

    sys.path.insert(0, _out)
    worker_pb2 = importlib.import_module("worker_pb2")
    worker_pb2_grpc = importlib.import_module("worker_pb2_grpc")
    sys.path.remove(_out)
