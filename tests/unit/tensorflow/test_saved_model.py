"""list_functions."""

import json

import pytest
from google.protobuf import text_format

from optproto import OptionsError
from optproto.tensorflow import ExperimentalCompile, SavedFunction, list_functions
from optproto.tensorflow.internal.v1.saved_model_pb2 import SavedModel

DEFAULT, ON, OFF = ExperimentalCompile.DEFAULT, ExperimentalCompile.ON, ExperimentalCompile.OFF
MARK = 'attr { key: "_XlaMustCompile" value { b: true } }'

MODEL = """
meta_info_def { tags: "serve" }
graph_def { library {
  function { signature { name: "fast" } MARK }
  function { signature { name: "hidden" } MARK }
  function { signature { name: "slow" } attr { key: "_XlaMustCompile" value { b: false } } }
  function {
    signature { name: "wrapper" }
    node_def { op: "PartitionedCall" attr { key: "f" value { func { name: "switch" } } } }
  }
  function {
    signature { name: "switch" }
    node_def { op: "Case" attr { key: "branches" value { list { func { name: "direct" } } } } }
  }
  function { signature { name: "direct" } node_def { op: "hidden" } node_def { op: "wrapper" } }
} }
object_graph_def {
  nodes {
    children { node_id: 1 local_name: "signatures" }
    children { node_id: 2 local_name: "on" }
    children { node_id: 3 local_name: "off" }
    children { node_id: 4 local_name: "untraced" }
  }
  nodes { children { node_id: 5 local_name: "serve" } children { node_id: 0 local_name: "up" } }
  nodes {
    children { node_id: 6 local_name: "trace_0" }
    function { concrete_functions: "fast" function_spec { experimental_compile: ON } }
  }
  nodes { function { concrete_functions: "slow" function_spec { experimental_compile: OFF } } }
  nodes { function { function_spec { experimental_compile: ON } } }
  nodes { bare_concrete_function { concrete_function_name: "wrapper" } }
  nodes { bare_concrete_function { concrete_function_name: "fast" } }
}
"""


def encode(meta_graph):
    text = f"meta_graphs {{ {meta_graph.replace('MARK', MARK)} }}"
    return text_format.Parse(text, SavedModel()).SerializeToString()


@pytest.fixture
def read(tmp_path):
    def write_and_list(data):
        (tmp_path / "saved_model.pb").write_bytes(data)
        return list_functions(tmp_path)

    return write_and_list


def test_each_function_is_listed_with_its_choice_and_what_xla_does(read):
    serve = ("serve",)
    assert read(encode(MODEL)) == [
        SavedFunction("on", "function", ON, compiles=True, marked=True, tags=serve),
        SavedFunction("off", "function", OFF, compiles=False, marked=False, tags=serve),
        SavedFunction("untraced", "function", ON, compiles=None, marked=None, tags=serve),
        SavedFunction("signatures.serve", "signature", DEFAULT, True, marked=False, tags=serve),
        SavedFunction("on.trace_0", "concrete", DEFAULT, compiles=True, marked=True, tags=serve),
        SavedFunction("hidden", "called", DEFAULT, compiles=True, marked=True, tags=serve),
    ]


@pytest.mark.parametrize(
    "graph",
    [
        'node { op: "f" MARK } library { function { signature { name: "f" } } }',
        """library {
          function { signature { name: "f" } }
          function { signature { name: "caller" } node_def { op: "f" MARK } }
        }""",
    ],
)
def test_a_mark_on_the_call_alone_counts(read, graph):
    [function] = read(encode(f"graph_def {{ {graph} }}"))
    assert (function.path, function.kind, function.compiles) == ("f", "called", True)


def test_every_meta_graph_is_listed(read):
    functions = read(encode(MODEL) + encode(MODEL.replace('tags: "serve"', 'tags: "tpu"')))
    assert [function.tags for function in functions] == [("serve",)] * 6 + [("tpu",)] * 6


def test_every_truncation_is_refused(read):
    data = encode(MODEL)
    for length in range(len(data)):
        with pytest.raises(OptionsError, match=r"saved_model\.pb: not a SavedModel"):
            read(data[:length])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("node_id: 6", "node_id: 7", "refers to object 7"),
        ("node_id: 6", "node_id: -1", "refers to object -1"),
        ('concrete_functions: "slow"', 'concrete_functions: "x"', "graph of 'off' is missing"),
        ("trace_0", "x" * 5000, "longer than 4096"),
        (MODEL, "", "has no graph"),
    ],
    ids=["past the end", "negative", "missing graph", "long path", "empty"],
)
def test_a_model_that_does_not_hold_together_is_refused(read, old, new, message):
    with pytest.raises(OptionsError, match=message):
        read(encode(MODEL.replace(old, new)))


def test_text_that_is_not_utf_8_is_refused(read):
    with pytest.raises(OptionsError, match="corrupt"):
        read(encode(MODEL).replace(b"untraced", b"untrace\xff"))


@pytest.mark.parametrize("name", ["absent", "nul\0"])
def test_a_missing_model_is_refused(tmp_path, name):
    with pytest.raises(OptionsError, match="cannot read the SavedModel"):
        list_functions(tmp_path / name)


def test_the_file_itself_may_be_named(tmp_path):
    (tmp_path / "saved_model.pb").write_bytes(encode(MODEL))
    (tmp_path / "saved_model.pbtxt").touch()
    assert list_functions(tmp_path / "saved_model.pb") == list_functions(tmp_path) != []


@pytest.mark.parametrize("name", ["", "saved_model.pbtxt"])
def test_the_text_form_is_refused_as_such(tmp_path, name):
    (tmp_path / "saved_model.pbtxt").write_text(f"meta_graphs {{ {MODEL} }}")
    with pytest.raises(OptionsError, match=r"saved_model\.pbtxt: the text form .* is not read"):
        list_functions(tmp_path / name)


def test_real_models_read_as_tensorflow_reads_them(corpus):
    models = corpus / "tensorflow/saved_models"
    for model, expected in json.loads((models / "expected.json").read_text()).items():
        found = [
            (function.path, function.experimental_compile, function.marked)
            for function in list_functions(models / model)
            if function.kind != "called"
        ]
        assert found == [
            (row["path"], row["jit_compile"], any(marks.values()) if marks else None)
            for row in expected
            for marks in [row["concrete"]]
        ]


def test_real_models_show_compilation_that_the_enum_hides(corpus):
    models = corpus / "tensorflow/saved_models"
    for model, compiles in {"jit_default": False, "jit_on": True, "jit_off": False}.items():
        signature = list_functions(models / model)[-1]
        assert (signature.path, signature.compiles) == ("signatures.serving_default", compiles)
    mixed = list_functions(models / "mixed")
    assert [function.compiles for function in mixed if function.path == "wraps_hidden"] == [True]
    assert [function.kind for function in mixed].count("called") == 1
