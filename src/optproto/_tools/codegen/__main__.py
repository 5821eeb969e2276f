"""Speaks protoc's plugin protocol: a request on standard input, a response on standard output."""

from __future__ import annotations

import sys

from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse

from optproto._base.errors import OptionsError
from optproto._tools.codegen.declarations import File, read_files
from optproto._tools.codegen.python_types import module_name
from optproto._tools.codegen.reference import reference_page
from optproto._tools.codegen.wrappers import wrapper_module

_PROTO3_OPTIONAL, _EDITIONS = 1, 2
_PROTO2, _EDITION_2024 = 998, 1001


def respond(request: CodeGeneratorRequest) -> CodeGeneratorResponse:
    response = CodeGeneratorResponse(supported_features=_PROTO3_OPTIONAL)
    if hasattr(response, "maximum_edition"):  # protobuf 4.25 knows no editions.
        response.supported_features |= _EDITIONS
        response.minimum_edition, response.maximum_edition = _PROTO2, _EDITION_2024
    try:
        files = read_files(request)
        if request.parameter == "reference":
            outputs = {"reference.md": reference_page(files)}
        elif request.parameter:
            raise OptionsError(f"takes no options, but got {request.parameter!r}")
        else:
            together = {*request.file_to_generate}
            outputs = {_file_name(file): wrapper_module(file, together) for file in files}
    except OptionsError as error:
        response.error = str(error)
    else:
        for name, content in outputs.items():
            response.file.add(name=name, content=content)
    return response


def _file_name(file: File) -> str:
    return module_name(file.descriptor, "_opt").replace(".", "/") + ".py"


def main() -> None:
    try:
        request = CodeGeneratorRequest.FromString(sys.stdin.buffer.read())
    except UnicodeDecodeError:  # Only the pure-Python backend looks, and it does not say where.
        response = CodeGeneratorResponse(error="a .proto file is not UTF-8 text; save it as UTF-8")
    else:
        response = respond(request)
    sys.stdout.buffer.write(response.SerializeToString())


if __name__ == "__main__":
    main()
