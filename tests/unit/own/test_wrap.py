"""Messages with no generated wrapper, and the command line's ways to find a type."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import awkward
import pytest
from awkward import Leaf, Tree, names_opt, names_pb2, nesting_pb2, other_names_pb2
from google.protobuf import api_pb2, descriptor_pb2, type_pb2
from support.problems import problems_of, warnings_of
from support.schemas import class_from, descriptor_set, wrapped
from support.strategies import AWKWARD, class_id

import optproto
from optproto.tensil import CompilerOptions

SCHEMAS = Path(awkward.__file__).parents[1]
Method = optproto.wrap(api_pb2.Method)


def test_wrap_gives_the_one_class_of_a_message():
    assert optproto.wrap(api_pb2.Method) is Method
    assert optproto.wrap(nesting_pb2.Leaf) is Leaf
    assert optproto.wrap(names_pb2.Names) is names_opt.Names
    assert optproto.wrap(type(CompilerOptions().to_proto())) is CompilerOptions
    with pytest.raises(TypeError, match="expected a protobuf message class"):
        optproto.wrap(api_pb2.Method())


@pytest.mark.filterwarnings("ignore:.*syntax. is deprecated")  # As newer protobufs mark it.
def test_a_wrapped_class_has_the_setters_and_checks():
    method = Method(name="a").with_syntax("proto3").replace(request_streaming=True)
    assert method.to_proto() == api_pb2.Method(name="a", syntax=1, request_streaming=True)
    assert optproto.loads(optproto.dumps(method, "yaml"), "yaml") == method
    assert optproto.loads("name: a", "yaml", type=api_pb2.Method) == Method(name="a")
    with pytest.raises(TypeError, match=r"no field 'nme'; did you mean name\?"):
        Method(nme="a")
    with pytest.raises(TypeError, match=r"^name: expected text"):
        method.with_name(1)


def test_wrapping_before_the_wrappers_are_imported_changes_no_value():
    code = """
import optproto, no_package_pb2
Wrapped = optproto.wrap(no_package_pb2.Bare)
early = Wrapped(mode="ON", next=Wrapped(mode="ON"))
early.next.mode
from no_package_opt import Bare
assert optproto.wrap(no_package_pb2.Bare) is Wrapped
assert early == Bare(mode=Wrapped.Mode.ON, next=early.next)
assert type(early.replace().next) is Bare and early.mode is Bare.Mode.ON
"""
    subprocess.run([sys.executable, "-c", code], cwd=SCHEMAS, check=True)


def test_rules_run_for_every_class_along_the_mro():
    class Mine(Leaf):
        def __optproto_rules__(self):
            yield optproto.Problem("on", "is mine") if self.size else optproto.Doubt("size", "is 0")

    assert problems_of(Mine(size=13).validate) == ["size: is unlucky", "on: is mine"]
    assert warnings_of(optproto.loads, "size: 0", "yaml", type=Mine) == ["line 1: size: is 0"]
    assert problems_of(awkward.EARLY.with_size(13).validate) == ["size: is unlucky"]


def test_saving_refuses_a_name_that_would_find_a_built_in_type(tmp_path):
    theirs = class_from(
        'name: "t.proto" package: "tensorflow" syntax: "proto3" message_type { name: "JobDef" }',
        "tensorflow.JobDef",
    )
    options, path = optproto.wrap(theirs)(), tmp_path / "job.yaml"
    [problem] = problems_of(optproto.save, options, path)
    assert "also means the built-in optproto.tensorflow.v1.JobDef" in problem
    optproto.save(options, path, allow=["ambiguous-type"])
    assert optproto.load(path, type=theirs) == options
    with pytest.raises(TypeError, match=r"cannot pickle tensorflow\.JobDef"):
        pickle.dumps(options)


def test_wrap_refuses_a_misused_annotation():
    field = 'name: "x" number: 1 type: TYPE_DOUBLE options { [optproto.v1.field] { min: 1 } }'
    text = f'name: "m.proto" syntax: "proto3" message_type {{ name: "M" field {{ {field} }} }}'
    assert problems_of(optproto.wrap, class_from(text, "M")) == [
        "M.x: min and max are for integers, not double"
    ]


def command(folder, *arguments):
    line = [sys.executable, "-I", "-m", "optproto", *map(str, arguments)]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
    return done.stdout + done.stderr


@pytest.mark.parametrize("module", ["awkward.other_names_opt", "awkward.other_names_pb2"])
def test_import_finds_a_module_in_the_working_folder(tmp_path, module):
    (file := tmp_path / "a.yaml").write_text("'@type': awkward.other.Options\nleaf: {size: 13}")
    assert "unknown type 'awkward.other.Options'" in command(SCHEMAS, "check", file)
    assert command(SCHEMAS, "check", file, "--import", module).splitlines() == [
        f"{file}:2: leaf.size: is unlucky",
        f"{file}: replicas: 0 is below the minimum, 1",
    ]


def test_descriptors_are_data_but_built_in_types_in_them_keep_their_rules(tmp_path):
    data = descriptor_set(other_names_pb2.DESCRIPTOR).SerializeToString()
    (tmp_path / "all.binpb").write_bytes(data)
    convert = (
        "convert",
        "--descriptors",
        tmp_path / "all.binpb",
        "--type",
        "awkward.other.Options",
    )
    convert += ("--set", "replicas=1", "--set", "leaf.size=13", "--set", "lamp.device=cuda:1")
    # Leaf's python_module could be imported from there, and would refuse 13.
    assert command(SCHEMAS, *convert) == (
        "# optproto: whole value\n'@type': awkward.other.Options\n"
        'leaf:\n  size: 13\n  "on": true\n  speed: FAST\n  tags:\n    - main\n'
        "replicas: 1\nlamp:\n  device: cuda:1\n"
    )
    assert command(tmp_path, *convert, "--set", "lamp={dtype: long, requires_grad: on}") == (
        "--set: lamp.requires_grad: needs a floating or complex dtype, not INT64\n"
    )


@pytest.mark.parametrize(
    ("flag", "value", "error"),
    [
        ("--import", "gone", "cannot import gone: No module named 'gone'"),
        ("--descriptors", "junk", "junk: not a FileDescriptorSet, as `buf build` writes one"),
        ("--descriptors", "part", "part: lacks optproto/v1/annotations.proto; use protoc's"),
    ],
)
def test_a_type_that_cannot_be_loaded(run, write, monkeypatch, flag, value, error):
    monkeypatch.setattr(sys, "path", [*sys.path])
    write("junk", b"\xff")
    last = descriptor_set(nesting_pb2.DESCRIPTOR).file[-1]
    write("part", descriptor_pb2.FileDescriptorSet(file=[last]).SerializeToString())
    result = run("describe", flag, value)
    assert (result.status, result.errors[0][: len(error)]) == (1, error)


@pytest.mark.parametrize("cls", AWKWARD, ids=class_id)
def test_a_template_ends_and_loads(run, cls):
    template = run("describe", class_id(cls), "--template").out
    assert all(re.search(rf"(?m)^(# )?{name}:", template) for name in cls._fields)
    assert optproto.loads(template, "yaml", validate=False) == cls()


def test_a_recursive_type_is_listed_once_in_its_template(run):
    template = run("describe", "awkward.Tree", "--template").out
    uncommented = optproto.loads(re.sub(r"(?m)(?<!\bit\)\n)^( *)# ", r"\1", template), "yaml")
    assert uncommented == Tree(row=awkward.Row())


@pytest.mark.parametrize("result", [None, optproto.Problem("a", "b"), ["text"]])
def test_rules_that_give_something_else_are_named(result):
    class Mine(Leaf):
        def __optproto_rules__(self):
            return result

    with pytest.raises(TypeError, match=r"Mine\.__optproto_rules__ must yield Problems"):
        Mine().validate()


def test_a_key_that_is_one_fields_name_and_anothers_json_name_is_refused():
    fields = """
        field { name: "a" json_name: "b" number: 1 type: TYPE_INT32 }
        field { name: "b" json_name: "c" number: 2 type: TYPE_FLOAT default_value: "nan" }"""
    cls = optproto.wrap(class_from(f'name: "j.proto" message_type {{ name: "J" {fields} }}', "J"))
    assert problems_of(cls.from_json, '{"b": 1}') == ["line 1: b: could be a or b"]
    assert cls.from_json('{"a": 1, "c": 2}') == cls(a=1, b=2)
    assert cls().validate() == cls()  # A default of NaN is no doubt.


class Registry(type):
    pass


class Mixed(optproto.wrap(api_pb2.Mixin), metaclass=Registry):
    pass


def test_a_wrapped_class_pickles_where_its_instances_do():
    classes = [optproto.wrap(api_pb2.Method), optproto.wrap(type_pb2.Field).Kind]
    assert pickle.loads(pickle.dumps([*classes, Mixed])) == [*classes, Mixed]
    code = "import pickle, sys; a, b = pickle.load(sys.stdin.buffer); print(a(name='m'), b(1))"
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(classes))
    assert printed.split() == [b"Method(name='m')", b"TYPE_DOUBLE"]
    with pytest.raises(pickle.PicklingError):
        pickle.dumps(wrapped(""))


def test_a_name_finds_any_type_whose_module_is_imported():
    name = api_pb2.Api.DESCRIPTOR.full_name
    assert optproto.loads("name: a", "yaml", type=name).name == "a"
    assert optproto.loads(f"'@type': {name}\nname: a", "yaml").name == "a"
