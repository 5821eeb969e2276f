"""Files that were written once, and committed, still read as the same values."""

import base64
import json
import pickle
from collections.abc import Mapping
from pathlib import Path

import pytest
from conformance.expected import CASES, PYNQ
from google.protobuf import json_format
from google.protobuf.message import Message

import optproto
from optproto.armnn import DelegateOptions, LogSeverity

FOLDER = Path(__file__).parents[1] / "conformance"
MANIFEST = json.loads((FOLDER / "manifest.json").read_bytes())
THREADS = DelegateOptions(
    backends=["CpuAcc", "CpuRef"], logging_severity="INFO"
).with_number_of_threads(4)
STORED = {**CASES, "pynqz1": PYNQ, "threads": THREADS}
STORED_FILES = sorted(FOLDER.glob("stored/*/*.*"))

each_case = pytest.mark.parametrize("name", MANIFEST)


def stored_files(*, pickles):
    paths = [path for path in STORED_FILES if (path.suffix == ".pickle") == pickles]
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.name}")


def golden(name, suffix):
    return (FOLDER / "cases" / f"{name}.{suffix}").read_bytes()


def resolved(name):
    """The name of the files that hold the case with all its defaults."""
    return MANIFEST[name].get("resolved", name)


def read_plainly(name, suffix):
    """The case as protobuf alone reads it, which fills in no defaults."""
    message = type(CASES[name].to_proto())()
    if suffix == "json":
        return json_format.Parse(golden(name, suffix), message)
    return message.FromString(golden(name, suffix))


def value_at(value, path):
    """A value in a protobuf message, spelt as the manifest does."""
    for step in path.split("."):
        if isinstance(value, Message):
            field = value.DESCRIPTOR.fields_by_name[step]
            if field.has_presence and not value.HasField(step):
                return None
            value = getattr(value, step)
        elif isinstance(value, Mapping):
            value = {str(key): value[key] for key in value}[step]
        else:
            value = value[int(step)]
    if field.cpp_type in (field.CPPTYPE_INT64, field.CPPTYPE_UINT64):
        return str(value)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def test_the_manifest_lists_every_case():
    files = {path.name for path in (FOLDER / "cases").iterdir()}
    names = {*MANIFEST, *map(resolved, MANIFEST)}
    assert files == {f"{name}.{suffix}" for name in names for suffix in ("pb", "json")}
    assert MANIFEST.keys() == CASES.keys()


@each_case
@pytest.mark.parametrize("suffix", ["pb", "json"])
def test_a_plain_reader_sees_what_the_manifest_says(name, suffix):
    message, entry = read_plainly(name, suffix), MANIFEST[name]
    assert message.DESCRIPTOR.full_name == entry["type"]
    assert {path: value_at(message, path) for path in entry["fields"]} == entry["fields"]


@each_case
def test_bytes_load_whole(name):
    expected = CASES[name]
    assert type(expected).from_bytes(golden(name, "pb")) == expected


@each_case
def test_json_loads_all_but_the_unknown_fields(name):
    expected = CASES[name]
    lost = [change.path for change in expected.diff(expected.from_json(golden(name, "json")))]
    assert lost == (["arch.#99", "#100"] if MANIFEST[name]["has_unknown_fields"] else [])


@each_case
def test_this_release_writes_the_same(name):
    options, files = CASES[name], resolved(name)
    parse = options.to_proto().FromString
    assert parse(options.to_bytes()) == parse(golden(files, "pb"))
    assert json.loads(options.to_json(drop_unknown=True)) == json.loads(golden(files, "json"))


@each_case
def test_fingerprints_have_not_moved(name):
    if fingerprint := MANIFEST[name]["fingerprint"]:
        assert CASES[name].fingerprint() == fingerprint
    else:
        with pytest.raises(optproto.OptionsError, match="a fingerprint cannot cover it"):
            CASES[name].fingerprint()


def test_every_format_has_a_stored_file():
    suffixes = "binpb pb hex json yaml toml txtpb tarch armnn pickle"
    assert {path.suffix[1:] for path in STORED_FILES} == {*suffixes.split()}


@stored_files(pickles=False)
def test_a_stored_file_opens_whole(path):
    expected = STORED[path.stem]
    hints = {
        ".pb": {"type": type(expected)},
        ".hex": {"type": type(expected)},
        ".armnn": {"format": "armnn"},
    }
    assert optproto.load(path, **hints.get(path.suffix, {})) == expected


@stored_files(pickles=True)
def test_a_stored_pickle_opens_whole(path):
    cases, member = pickle.loads(path.read_bytes())
    assert cases == {name: CASES[name] for name in cases}
    assert member is LogSeverity.ERROR
