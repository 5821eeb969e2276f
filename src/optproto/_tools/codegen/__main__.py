"""Speaks protoc's plugin protocol: a request on standard input, a response on standard output."""

from __future__ import annotations

import sys

from google.protobuf import descriptor_pb2
from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse

from optproto._base.errors import OptionsError
from optproto._classes.binding import catalog
from optproto._tools.codegen.declarations import File, read_files
from optproto._tools.codegen.python_types import module_name
from optproto._tools.codegen.reference import reference_page
from optproto._tools.codegen.wrappers import wrapper_module
from optproto._tools.export.source import FILE_NAMES, check_package, source_in
from optproto._tools.project.pools import messages_in

_PROTO3_OPTIONAL, _EDITIONS = 1, 2
_PROTO2, _EDITION_2024 = 998, 1001


def respond(request: CodeGeneratorRequest) -> CodeGeneratorResponse:
    response = CodeGeneratorResponse(supported_features=_PROTO3_OPTIONAL)
    if hasattr(response, "maximum_edition"):  # protobuf 4.25 knows no editions.
        response.supported_features |= _EDITIONS
        response.minimum_edition, response.maximum_edition = _PROTO2, _newest_edition()
    try:
        outputs = _outputs(read_files(request), request.parameter)
    except OptionsError as error:
        response.error = str(error)
    else:
        for name, content in outputs.items():
            response.file.add(name=name, content=content)
    return response


def _newest_edition() -> int:
    """protobuf settles what an edition means, so any that it knows by its year will do."""
    editions = descriptor_pb2.Edition.items()
    return max(_EDITION_2024, *(n for name, n in editions if name.rpartition("_")[2].isdigit()))


def _outputs(files: list[File], parameter: str) -> dict[str, str]:
    if not parameter:
        together = {file.descriptor.name for file in files}
        return {_file_name(file): wrapper_module(file, together) for file in files}
    if parameter == "reference":
        return {"reference.md": reference_page(files)}
    options = dict(each.partition("=")[::2] for each in parameter.split(","))
    language, package = options.pop("lang", ""), options.pop("package", None)
    if options or language not in FILE_NAMES:
        raise OptionsError(f"takes lang=go[,package=NAME] or lang=typescript, not {parameter!r}")
    check_package(language, package)
    roots = [catalog.kind_of(each) for file in files for each in messages_in(file.descriptor)]
    return {FILE_NAMES[language]: source_in(language, roots, package)}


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
