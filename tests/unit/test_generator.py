"""The protoc plugin, on a schema of its own. `make check-generated` covers the real one."""

import ast

import pytest
from google.protobuf import text_format
from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest

from optproto._tools.codegen.__main__ import respond

REQUEST = r"""
file_to_generate: "optproto/toy/v1/toy.proto"
proto_file {
  name: "optproto/toy/v1/toy.proto" package: "optproto.toy.v1" syntax: "proto3"
  message_type {
    name: "Toy"
    field { name: "size" number: 1 type: TYPE_INT32 label: LABEL_OPTIONAL }
    field { name: "%s" number: 2 type: TYPE_STRING label: LABEL_REPEATED }
  }
  source_code_info {
    location { path: [4, 0] leading_comments: " A toy.\n" }
    location { path: [4, 0, 2, 0] leading_comments: ' In C:\\new | \"\"\" or "cm"\n' }
    location { path: [4, 0, 2, 1] leading_comments: " Names.\n" }
  }
}
"""


def generate(name, parameter=""):
    return respond(text_format.Parse(REQUEST % name, CodeGeneratorRequest(parameter=parameter)))


def test_a_comment_stays_text_in_python_and_in_markdown():
    outputs = [*generate("list").file, *generate("list", "reference").file]
    files = {file.name: file.content for file in outputs}
    toy = ast.parse(files["optproto/toy/v1/toy_opt.py"]).body[-1]
    methods = {
        node.name: ast.get_docstring(node) for node in toy.body if isinstance(node, ast.FunctionDef)
    }
    assert methods["with_size"].strip() == r'In C:\new | """ or "cm"'
    assert {"__init__", "replace", "list", "with_list", "with_added_list"} < methods.keys()
    assert r'| In C:\\new \| """ or "cm" |' in files["reference.md"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("with_size", "the name with_size is taken"), ("__x", "Python cannot use this name")],
)
def test_a_name_that_cannot_work_fails_generation(name, cause):
    response = generate(name)
    assert (response.error, [*response.file]) == (f"optproto.toy.v1.Toy.{name}: {cause}", [])
