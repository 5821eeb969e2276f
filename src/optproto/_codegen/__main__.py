"""Speaks protoc's plugin protocol: a request on standard input, a response on standard output."""

from __future__ import annotations

import sys

from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse

from optproto._codegen.declarations import read_files
from optproto._codegen.python_types import module_name
from optproto._codegen.reference import reference_page
from optproto._codegen.wrappers import wrapper_module
from optproto._errors import OptionsError


def respond(request: CodeGeneratorRequest) -> CodeGeneratorResponse:
    response = CodeGeneratorResponse(
        supported_features=CodeGeneratorResponse.FEATURE_PROTO3_OPTIONAL
    )
    try:
        files = read_files(request)
        if request.parameter == "reference":
            outputs = {"reference.md": reference_page(files)}
        else:
            outputs = {
                module_name(file.descriptor, "_opt").replace(".", "/") + ".py": wrapper_module(file)
                for file in files
            }
    except OptionsError as error:
        response.error = str(error)
    else:
        for name, content in outputs.items():
            response.file.add(name=name, content=content)
    return response


if __name__ == "__main__":
    _request = CodeGeneratorRequest.FromString(sys.stdin.buffer.read())
    sys.stdout.buffer.write(respond(_request).SerializeToString())
