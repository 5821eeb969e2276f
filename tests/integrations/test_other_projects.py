"""Triton, Envoy and SentencePiece, with protobuf's own parsers as the oracle."""

import json
import pickle
import subprocess
import sys
from datetime import timedelta

import jsonschema
import pytest
import yaml
from envoy.config.bootstrap.v3.bootstrap_pb2 import Bootstrap
from google.protobuf import descriptor_pb2, json_format, text_format
from sentencepiece.sentencepiece_model_pb2 import TrainerSpec
from support.envoy import import_types_in
from support.problems import problems_of
from tritonclient.grpc.model_config_pb2 import ModelConfig

import optproto

FORMATS = ("json", "yaml", "toml", "text", "binpb", "pb", "hex")


def check_against(options, expected, allow=()):
    """`options` is `expected`, survives every format, and is read by the stock parsers."""
    cls, stock = type(options), type(expected)
    wanted = json_format.MessageToDict(expected)
    assert options == cls.from_proto(expected)
    assert json_format.MessageToDict(options.to_proto()) == json.loads(options.to_json()) == wanted
    for format in FORMATS:
        again = optproto.loads(optproto.dumps(options, format), format, type=cls, allow=allow)
        assert (again, again.fingerprint()) == (options, options.fingerprint()), format
    standard = json.loads(optproto.dumps(options, "json", standard=True))
    for read in (
        text_format.Parse(optproto.dumps(options, "text"), stock()),
        json_format.ParseDict(standard, stock()),
        json_format.ParseDict(
            yaml.safe_load(optproto.dumps(options, "yaml", standard=True)), stock()
        ),
    ):
        assert json_format.MessageToDict(read) == wanted
    assert cls.from_dict(options.to_dict(flat=True)) == options
    return standard


def test_every_triton_file(corpus):
    files = sorted(corpus.glob("triton/*.pbtxt"))
    assert len(files) == 8
    complete = jsonschema.Draft202012Validator(optproto.json_schema(ModelConfig, complete=True))
    for file in files:
        # One is a template, whose `${...}` a script fills in.
        allow = ["placeholder"] if file.stem == "tensorrt_llm" else []
        options = optproto.load(file, type=ModelConfig, allow=allow)
        expected = text_format.Parse(file.read_text(), ModelConfig())
        assert options.to_proto() == expected
        complete.validate(check_against(options, expected, allow))


def test_every_envoy_file(corpus):
    files = sorted(corpus.glob("envoy/*.yaml"))
    assert len(files) == 8
    editor = jsonschema.Draft202012Validator(optproto.json_schema(Bootstrap))
    for file in files:
        import_types_in(text := file.read_text())
        options = optproto.load(file, type=Bootstrap)
        check_against(options, json_format.ParseDict(yaml.safe_load(text), Bootstrap()))
        editor.validate(yaml.safe_load(text))


def test_a_typo_deep_in_a_typed_config_gets_its_line(corpus):
    import_types_in(text := (corpus / "envoy/lua.yaml").read_text())
    line = text[: text.index("inline_string")].count("\n") + 1
    typo = text.replace("inline_string", "inline_strng", 1)
    assert problems_of(optproto.loads, typo, "yaml", type=Bootstrap) == [
        f"line {line}: static_resources.listeners[0].filter_chains[0].filters[0].typed_config"
        ".route_config.virtual_hosts[0].routes[0].typed_per_filter_config"
        ".lua_filter_with_custom_name_1.source_code.inline_strng: "
        "unknown field; did you mean inline_string?"
    ]


def test_one_value_deep_in_envoy_is_set_explained_and_diffed(corpus):
    import_types_in((file := corpus / "envoy/lua.yaml").read_text())
    path = "static_resources.listeners[0].filter_chains[0].filters[0].typed_config.request_timeout"
    layers = {"type": Bootstrap, "assignments": [f"{path}=1m30s"]}
    before, after = optproto.load(file, type=Bootstrap), optproto.load(file, **layers)
    assert before.diff(after) == [(path, None, timedelta(seconds=90))]
    origins = {entry.path: entry.file for entry in optproto.explain(file, **layers)}
    assert (origins.pop(path), {*origins.values()}) == ("--set", {str(file)})


def optproto_command(*arguments):
    return subprocess.check_output(
        [sys.executable, "-m", "optproto", *map(str, arguments)], text=True
    )


def test_one_item_of_a_triton_file_is_changed(corpus, tmp_path):
    file = tmp_path / "config.prototxt"
    file.write_bytes(
        (corpus / "triton/dynamic_batching.pbtxt").read_bytes() + b"\ninstance_group {}"
    )
    own = ("--import", "tritonclient.grpc.model_config_pb2", "--type", "inference.ModelConfig")
    output = optproto_command(
        "convert", file, *own, "--set", "instance_group[0].count=5", "--to", "text"
    )
    expected = text_format.Parse(file.read_text(), ModelConfig())
    expected.instance_group[0].count = 5
    assert text_format.Parse(output, ModelConfig()) == expected


def test_envoys_template_ends_and_loads():
    own = ("--import", "envoy.config.bootstrap.v3.bootstrap_pb2")
    template = optproto_command("describe", Bootstrap.DESCRIPTOR.full_name, *own, "--template")
    assert optproto.loads(template, "yaml", type=Bootstrap) == optproto.wrap(Bootstrap)()


def test_a_wrapped_value_unpickles_in_a_fresh_process():
    options = optproto.wrap(ModelConfig).from_dict({"instance_group": {"kind": "GPU"}})
    data = pickle.dumps([options, options.instance_group[0].kind])
    code = f"import pickle; print(pickle.loads({data!r}))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == (
        "[ModelConfig(instance_group=[ModelInstanceGroup(kind=ModelInstanceGroup.Kind.GPU)]), "
        "ModelInstanceGroup.Kind.GPU]\n"
    )


def test_sentencepieces_defaults_are_read_but_not_written():
    spec = optproto.wrap(TrainerSpec)()
    assert (spec.vocab_size, spec.model_type.name, spec.unk_piece) == (8000, "UNIGRAM", "<unk>")
    assert (spec.character_coverage, spec.model_prefix, spec.to_bytes()) == (0.9995, None, b"")
    text = 'model_type: BPE vocab_size: 8000 input: "a.txt" split_digits: false'
    given = optproto.loads(text, "text", type=TrainerSpec)
    check_against(given, text_format.Parse(text, TrainerSpec()))
    assert given.with_vocab_size(None).fingerprint() != given.fingerprint()


@pytest.mark.parametrize(
    "checker", [("mypy", "--strict"), ("pyright", "--pythonpath", sys.executable)]
)
def test_wrappers_generated_for_triton_import_and_type_check(tmp_path, checker):
    descriptors = descriptor_pb2.FileDescriptorSet()
    ModelConfig.DESCRIPTOR.file.CopyToProto(descriptors.file.add())
    (tmp_path / "triton.binpb").write_bytes(descriptors.SerializeToString())
    (tmp_path / "use.py").write_text(
        "from model_config_opt import ModelConfig, ModelInstanceGroup as Group\n"
        "config = ModelConfig(instance_group=[Group(kind=Group.Kind.GPU)])\n"
        "count: int = config.with_max_batch_size(8).instance_group[0].count\n"
        "print(config.to_json())\n"
    )
    outputs = ("--python_out=.", "--mypy_out=quiet:.", "--optproto_out=.")
    protoc = (
        "grpc_tools.protoc",
        "--descriptor_set_in=triton.binpb",
        *outputs,
        "model_config.proto",
    )
    for command in (protoc, ("use",), (*checker, "use.py", "model_config_opt.py")):
        done = subprocess.run(
            [sys.executable, "-m", *command], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
