"""The exported Go and TypeScript give Python's values, problem paths and fingerprints."""

import base64
import hashlib
import importlib
import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import pytest
from awkward import choices_pb2, evolved_pb2, extended_pb2, known_pb2, old_pb2
from google.protobuf import any_pb2, duration_pb2, struct_pb2
from interop.random_messages import UNKNOWN_FIELD, RandomMessages

import optproto
from optproto._classes.binding import catalog
from optproto._classes.type_names import all_classes
from optproto._inspect import validate
from optproto._inspect.unknown import unknown_values
from optproto._model import AnyKind
from optproto.armnn import DelegateOptions

HERE = Path(__file__).parent
SCHEMAS = HERE.parent / "schemas" / "proto"
OWN_SCHEMA = HERE / "languages" / "schema"
SEED, COUNT = 24, 500
NOT_EXPORTED = "exported.LeftOut"

GENERATE = """
protoc() { python -m grpc_tools.protoc -I proto "$@"; }
protos=$(cd proto && find * -name '*.proto' -not -path '*/internal/*')
"""
BUILD = {
    "go": """
        # protobuf 1.28 refuses this name beside user_name. Only its number reaches the tests.
        sed -i 's/ username / login /' proto/awkward/names.proto
        for file in $protos; do
            mapped+=("--go_opt=M$file=example.com/acme/gen/${file%.proto}")
        done
        protoc --go_out=. --go_opt=module=example.com/acme "${mapped[@]}" $protos
        (echo 'package main'; go list -f 'import _ "{{.ImportPath}}"' ./gen/...) > verdicts/all.go
        go build -buildvcs=false -o run ./verdicts
    """,
    "typescript": """
        mkdir gen
        protoc --plugin=node_modules/.bin/protoc-gen-es --es_out=gen \\
            --es_opt=target=js,import_extension=js $protos
        $TSC verdicts.ts
        printf '#!/bin/sh\\nexec node verdicts.js $(find gen -name "*.js")' > run && chmod +x run
    """,
}
EXPORTED_FILES = {"go": "rules/rules.go", "typescript": "rules.ts"}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """The module of exported.proto."""
    folder = tmp_path_factory.mktemp("python")
    includes = [f"-I{each}" for each in (OWN_SCHEMA, SCHEMAS, optproto.proto_path())]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", *includes]
    files = ["exported.proto", "extension.proto"]
    subprocess.run([*protoc, f"--python_out={folder}", *files], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        importlib.import_module("extension_pb2")
        return importlib.import_module("exported_pb2")


@pytest.fixture(scope="module")
def types(own):
    """The descriptors of the test schemas' messages, and of the built-in ones."""
    stems = [path.relative_to(SCHEMAS).with_suffix("") for path in sorted(SCHEMAS.rglob("*.proto"))]
    names = [".".join(stem.parts).replace("-", "_") + "_pb2" for stem in stems]
    files = [module.DESCRIPTOR for module in (*map(importlib.import_module, names), own)]
    awkward = [
        descriptor
        for file in files
        for _, descriptor in sorted(file.message_types_by_name.items())
        if descriptor.full_name != NOT_EXPORTED
    ]
    return awkward, [cls._schema.descriptor for cls in all_classes()]


@pytest.fixture(scope="module", params=BUILD)
def exported(request, project, types):
    """A project with the generated code of every type, and the exported file."""
    name = request.param
    program = project(name)
    for folder in (SCHEMAS, OWN_SCHEMA, optproto.proto_path()):
        shutil.copytree(folder, program.folder / "proto", dirs_exist_ok=True)
    names = " ".join(["exported.Closed", *(each.full_name for group in types for each in group)])
    program.bash(
        GENERATE,
        "flags=$(printf -- '--proto proto/%s ' $protos)",
        f"optproto export {names} $flags -I proto --lang {name} -o {EXPORTED_FILES[name]}",
        BUILD[name],
    )
    return program


def verdicts_on(program, messages):
    cases = [
        {
            "type": message.DESCRIPTOR.full_name,
            "data": base64.b64encode(message.SerializePartialToString()).decode(),
        }
        for message in messages
    ]
    output = subprocess.check_output("./run", cwd=program.folder, input=json.dumps(cases).encode())
    verdicts = json.loads(output)
    for verdict, message in zip(verdicts, messages, strict=True):
        for side in ("original", "resolved"):
            verdict[side] = message.FromString(base64.b64decode(verdict[side]))
    return verdicts


# What Python makes of a message.


def options_of(message):
    return optproto.wrap(type(message)).from_bytes(message.SerializePartialToString())


def values_in(schema, message):
    """All that a message holds, with nothing filled in. The order of an Any's bytes is free."""
    values = {"unknown": unknown_values(message)}
    extensions = schema.extensions_in(message)
    values |= {f.name: f.to_canonical(message.Extensions[f.extension]) for f in extensions}
    for name, field in schema.fields.items():
        if not field.has_presence or message.HasField(name):
            values[name] = field.convert(getattr(message, name), partial(value_in, field.kind))
    return values


def value_in(kind, raw):
    if isinstance(kind, AnyKind):
        held = kind._parse(raw)
        return raw.type_url, value_in(held[0].kind, held[1]) if held else raw.value
    return values_in(kind, raw) if kind.has_fields else kind.to_canonical(raw)


def problem_paths(options):
    """Without the rules written in Python: those between fields, and the checks of text."""
    schemas = [cls._schema for cls in all_classes()]
    checked_texts = {
        field.name
        for schema in schemas
        for field in schema.fields.values()
        if field.kind.name == "string" and field.kind.has_rules
    }
    with mock.patch.object(validate, "_apply"):
        found = validate.findings(options)
    return [
        finding.to_problem().path
        for finding in found
        if finding.is_error
        and (checked_texts.isdisjoint(finding.path[-2:]) or "required" in finding.problem.message)
    ]


def fingerprint_of(options):
    try:
        return options.fingerprint()
    except optproto.OptionsError:
        return ""


def assert_agrees(message, verdict):
    options = options_of(message)
    read = partial(values_in, options._schema)
    assert not [error for error in verdict["errors"] if not error.startswith("fingerprint")]
    assert read(verdict["resolved"]) == read(options.to_proto())
    assert [path for path, _ in verdict["problems"]] == problem_paths(options), verdict["problems"]
    assert verdict["fingerprint"] == fingerprint_of(options), verdict["errors"]
    assert read(verdict["original"]) == read(message)


@pytest.fixture(scope="module")
def messages(types):
    awkward, built_in = types
    well_known = [any_pb2.Any, duration_pb2.Duration, struct_pb2.Struct]
    source = RandomMessages(SEED, awkward + [each.DESCRIPTOR for each in well_known] + built_in[:3])
    count = COUNT // 4
    chosen = [built_in[i % len(built_in)] for i in range(count)]
    chosen += [awkward[i % len(awkward)] for i in range(COUNT - count)]
    return [source.make(descriptor) for descriptor in chosen]


def test_the_random_messages_are_of_every_sort(messages):
    options = [*map(options_of, messages)]
    invalid = sum(bool(problem_paths(each)) for each in options)
    without_fingerprint = sum(not fingerprint_of(each) for each in options)
    with_defaults = sum(
        len(each.to_bytes()) > len(message.SerializePartialToString())
        for each, message in zip(options, messages, strict=True)
    )
    assert len(messages) == COUNT
    assert 100 < invalid < 400
    assert 10 < without_fingerprint < 100
    assert with_defaults > 100


def test_every_random_message_has_pythons_meaning(exported, messages):
    for message, verdict in zip(messages, verdicts_on(exported, messages), strict=True):
        try:
            assert_agrees(message, verdict)
        except AssertionError:
            print(message.DESCRIPTOR.full_name, message, sep="\n")
            raise


def test_only_a_message_that_is_always_there_is_created(exported, own):
    [verdict] = verdicts_on(exported, [own.Places()])
    resolved = verdict["resolved"]
    assert [field.name for field, _ in resolved.ListFields()] == [
        "plain",
        "deep",
        "plugin",
        "chain",
    ]
    assert not resolved.chain.HasField("next")
    assert (resolved.deep.leaf.size, resolved.plugin.order) == (7, 5)
    assert not resolved.plugin.HasField("settings")


def test_a_replaced_field_fills_the_new_one_unless_that_is_set(exported, own):
    old = {"old_size": 5, "old_names": ["a"], "old_leaves": {"k": {}}, "old_count": 0}
    messages = [own.Moved(**old), own.Moved(**old, inner={"leaf": {"size": 6}}, other="chosen")]
    alone, beside = (verdict["resolved"] for verdict in verdicts_on(exported, messages))
    assert (alone.old_size, alone.inner.leaf.size, alone.inner.names) == (5, 5, ["a"])
    assert (alone.inner.leaves["k"].size, alone.WhichOneof("choice")) == (7, "member")
    assert (beside.inner.leaf.size, beside.WhichOneof("choice")) == (6, "other")


def test_random_messages_with_replaced_fields_or_choices_have_pythons_meaning(exported, own):
    types = [own.Moved.DESCRIPTOR, evolved_pb2.Train.DESCRIPTOR, choices_pb2.Run.DESCRIPTOR]
    source = RandomMessages(SEED, types)
    messages = [source.make(descriptor) for descriptor in types * 60]
    for message, verdict in zip(messages, verdicts_on(exported, messages), strict=True):
        assert_agrees(message, verdict)


def test_a_choice_gets_its_default_member_only_if_none_is_set(exported):
    messages = [choices_pb2.Run(), choices_pb2.Run(stage={"sgd": {}, "steps": 0})]
    verdicts = verdicts_on(exported, messages)
    default, chosen = (verdict["resolved"].stage for verdict in verdicts)
    assert default == choices_pb2.Stage(adam={"lr": 0.001}, epochs=10)
    assert chosen == choices_pb2.Stage(sgd={"lr": 0.1}, steps=0)
    for message, verdict in zip(messages, verdicts, strict=True):
        assert_agrees(message, verdict)


def test_an_unknown_field_may_be_the_member_that_a_newer_sender_chose(exported):
    message = choices_pb2.Stage(steps=5)
    message.MergeFromString(UNKNOWN_FIELD)
    [verdict] = verdicts_on(exported, [message])
    assert verdict["resolved"] == message
    [(path, cause)] = verdict["problems"]
    assert (path, "a newer sender" in cause) == ("optimizer", True)
    assert_agrees(message, verdict)


def test_a_required_choice_needs_a_member_though_that_may_be_empty(exported):
    missing, empty = verdicts_on(exported, [choices_pb2.Source(), choices_pb2.Source(url="")])
    assert missing["problems"] == [["place", "required, but not set; give one of path, url"]]
    assert empty["problems"] == []


def test_a_choice_takes_a_stray_enum_number_as_unknown_but_not_an_extension(exported):
    extension = importlib.import_module("extension_pb2")
    member, other, extended = b"\x10\x07", b"\x18\x07", b"\xa0\x06\x01"
    messages = [extension.Closed.FromString(data) for data in (member, other, extended)]
    verdicts = verdicts_on(exported, messages)
    assert [[path for path, _ in each["problems"]] for each in verdicts] == [["how"], ["how"], []]
    for message, verdict in zip(messages, verdicts, strict=True):
        assert_agrees(message, verdict)


def test_a_range_leaves_out_an_open_end_and_includes_a_closed_one(exported):
    hour = {"seconds": 3600}
    messages = [
        evolved_pb2.Tuning(lr=0, betas=[1], dropout=0.1, waits={"a": hour}),
        evolved_pb2.Tuning(lr=1, betas=[0], timeout={"seconds": 300}, scale={"value": 0.5}),
    ]
    outside, inside = verdicts_on(exported, messages)
    assert [path for path, _ in outside["problems"]] == ["lr", "dropout", "betas[0]", "waits.a"]
    assert inside["problems"] == []


def test_a_default_counts_in_a_fingerprint_unless_its_type_is_built_in(exported, own):
    options = DelegateOptions()
    messages = [own.Places(), own.Places(plain={"size": 7}), type(options.to_proto())()]
    absent, stated, built_in = (each["fingerprint"] for each in verdicts_on(exported, messages))
    assert absent == stated != hashlib.sha256(b"exported.Places{}").hexdigest()
    assert built_in == hashlib.sha256(b"optproto.armnn.v1.DelegateOptions{}").hexdigest()


def test_every_spelling_of_a_default_has_its_value(exported, own):
    empty, filled = own.Spelt(), options_of(own.Spelt()).to_proto()
    verdicts = verdicts_on(exported, [empty, filled])
    assert_agrees(empty, verdicts[0])
    assert_agrees(filled, verdicts[1])
    resolved = verdicts[0]["resolved"]
    assert (resolved.timeout.seconds, resolved.verify, resolved.widest) == (90, True, 2**64 - 1)


def test_a_problem_shows_no_value_and_no_key_of_a_secret(exported, own):
    message = own.Checked(flag=False, weight=1, sizes=[1], quotas={"a.b": 11}, pins={"key": -77})
    [verdict] = verdicts_on(exported, [message])
    assert verdict["problems"] == [
        ["name", "required, but not set"],
        ["quotas.'a.b'", "must be at least 1 and at most 10"],
        ["pins.<secret>", "must be at least 1"],
        ["count", "must be at least 1"],
    ]


def test_a_type_that_was_not_exported_is_refused(exported, own):
    holder = known_pb2.Known()
    holder.plugin.Pack(own.LeftOut())
    cause = "exported.LeftOut was not exported; name it in `optproto export`"
    for verdict in verdicts_on(exported, [own.LeftOut(), holder]):
        assert verdict["problems"] == [["", cause]]
        assert verdict["errors"] == [f"resolve: {cause}", f"fingerprint: {cause}"]


def test_a_number_that_a_proto2_enum_lacks_has_no_fingerprint(exported):
    level, rank = b"\x18\x07", b"\xc0\x06\x07"
    messages = [old_pb2.Old.FromString(b"\x0a\x01a" + data) for data in (level, rank)]
    for message, verdict in zip(messages, verdicts_on(exported, messages), strict=True):
        assert verdict["fingerprint"] == fingerprint_of(options_of(message)) == ""
        assert "which a fingerprint cannot cover" in verdict["errors"][0]


def test_an_extension_counts_and_gets_no_default(exported):
    message = old_pb2.Old(name="a")
    message.Extensions[extended_pb2.leaf].SetInParent()
    [verdict] = verdicts_on(exported, [message])
    assert_agrees(message, verdict)
    assert (verdict["resolved"], verdict["problems"]) == (message, [])
    assert verdict["fingerprint"] not in ("", options_of(old_pb2.Old(name="a")).fingerprint())


def test_a_broken_rule_in_an_extension_is_a_problem(exported):
    message = old_pb2.Old(name="a")
    message.Extensions[extended_pb2.limit] = 10
    message.Extensions[extended_pb2.leaf].size = 101
    message.Extensions[extended_pb2.blurs].add(radius=10)
    [verdict] = verdicts_on(exported, [message])
    assert_agrees(message, verdict)
    assert [path.removeprefix("[awkward.extended.") for path, _ in verdict["problems"]] == [
        "blurs][0].radius",
        "leaf].size",
        "limit]",
    ]


@pytest.mark.parametrize("exported", ["go"], indirect=True)
def test_a_field_of_another_wire_type_is_a_problem(exported, own):
    """protobuf-es does not look at the wire type of a known field."""
    message = own.Places()
    message.plain.MergeFromString(b"\x0a\x01a")
    [verdict] = verdicts_on(exported, [message])
    assert_agrees(message, verdict)
    assert verdict["problems"] == [["plain.size", "arrived as another type, so its value is lost"]]


def test_a_replaced_field_that_can_hold_itself_is_moved(exported, own):
    message = own.Nested(old={"old": {"size": 1}, "size": 2})
    [verdict] = verdicts_on(exported, [message])
    assert_agrees(message, verdict)
    assert verdict["resolved"] == own.Nested(new={"new": {"size": 1}, "size": 2})


def test_every_pattern_of_a_json_schema_suits_gos_regexp(project, types):
    def patterns_in(node):
        if isinstance(node, dict):
            yield from [node["pattern"]] if isinstance(node.get("pattern"), str) else []
            yield from node.get("patternProperties", ())
        if isinstance(node, (dict, list)):
            for inner in node.values() if isinstance(node, dict) else node:
                yield from patterns_in(inner)

    classes = [catalog.kind_of(each).cls for group in types for each in group]
    schemas = [optproto.json_schema(cls, complete=x) for cls in classes for x in (False, True)]
    patterns = sorted({*patterns_in(schemas)})
    [duration] = [each for each in patterns if "ms|us" in each]
    good, bad = ["30s", "1m30s", "-.5h", "1.5ms"], ["30", "s", "1.s", "", "1 s"]
    cases = [(duration, text) for text in good + bad] + [(each, "") for each in patterns]
    program = project("go")
    (program.folder / "cases.json").write_text(json.dumps(cases))
    matches = program.bash("go run -buildvcs=false ./patterns < cases.json").split()
    assert matches[: len(good + bad)] == ["true"] * len(good) + ["false"] * len(bad)


def test_an_any_that_is_nested_too_deeply_is_refused(exported):
    message = known_pb2.Known()
    for _ in range(65):
        inner, message = message, known_pb2.Known()
        message.plugin.Pack(inner)
    [verdict] = verdicts_on(exported, [message])
    assert verdict["problems"] == [["", "nested too deeply"]]
    assert verdict["errors"] == ["resolve: nested too deeply", "fingerprint: nested too deeply"]


def test_the_exported_file_is_clean_and_needs_only_the_protobuf_library(exported):
    if exported.language.heading == "Go":
        assert exported.bash("gofmt -d rules", "go vet ./rules") == ""
        imports = exported.bash("go list -f '{{join .Imports \" \"}}' ./rules").split()
        assert {name.split("/")[0] for name in imports if "." in name} == {"google.golang.org"}
    else:
        # As a browser has it: the DOM's types, and none of Node's.
        options = {"lib": ["es2022", "dom"], "types": [], "module": "nodenext", "noEmit": True}
        checks = ["strict", "noUncheckedIndexedAccess", "noUnusedLocals", "noImplicitReturns"]
        checks += ["exactOptionalPropertyTypes", "verbatimModuleSyntax", "erasableSyntaxOnly"]
        config = {"files": ["rules.ts"], "compilerOptions": options | dict.fromkeys(checks, True)}
        (exported.folder / "browser.json").write_text(json.dumps(config))
        assert exported.bash("node_modules/.bin/tsc -p browser.json") == ""


@pytest.mark.parametrize("exported", ["typescript"], indirect=True)
def test_typescript_takes_a_message_that_was_built_in_code(exported, own):
    """There a 32-bit float has not been rounded, and a caller may forget the registry."""
    (exported.folder / "built.js").write_text("""
        import { create } from "@bufbuild/protobuf";
        import { anyPack } from "@bufbuild/protobuf/wkt";
        import { PlacesSchema, SpeltSchema } from "./gen/exported_pb.js";
        import { fingerprint, validate } from "./rules.js";

        const spelt = create(SpeltSchema, { ratio: 0.1, asText: "5" });
        console.log(await fingerprint(SpeltSchema, spelt));
        const places = create(PlacesSchema, { plugin: { settings: anyPack(SpeltSchema, spelt) } });
        console.log(validate(PlacesSchema, places)[0].message);
    """)
    assert exported.bash("node built.js").splitlines() == [
        options_of(own.Spelt(as_text=5)).fingerprint(),
        'an Any holds "exported.Spelt"; pass a registry that has it',
    ]
