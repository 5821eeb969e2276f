"""Speaks protoc's plugin protocol: a request on standard input, a response on standard output."""

from __future__ import annotations

import posixpath
import sys

from google.protobuf.compiler import plugin_pb2

from optproto._codegen.declarations import read_files
from optproto._codegen.reference import reference_page
from optproto._codegen.wrappers import HEADER, NameClashError, wrapper_module


def respond(request: plugin_pb2.CodeGeneratorRequest) -> plugin_pb2.CodeGeneratorResponse:
    response = plugin_pb2.CodeGeneratorResponse(
        supported_features=plugin_pb2.CodeGeneratorResponse.FEATURE_PROTO3_OPTIONAL
    )
    for folder in sorted({posixpath.dirname(name) for name in request.file_to_generate}):
        response.file.add(name=f"src/{folder}/__init__.py", content=HEADER)
    files = read_files(request)
    try:
        for file in files:
            name = f"src/{file.name.removesuffix('.proto')}.py"
            response.file.add(name=name, content=wrapper_module(file))
    except NameClashError as error:
        response.error = str(error)
    response.file.add(name="docs/reference.md", content=reference_page(files))
    return response


if __name__ == "__main__":
    _request = plugin_pb2.CodeGeneratorRequest.FromString(sys.stdin.buffer.read())
    sys.stdout.buffer.write(respond(_request).SerializeToString())
