"""A wrapper that a release generated, and what was stored with it, work as they did."""

import base64
import hashlib
import importlib
import json
import pickle
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest
from support.schemas import descriptor_set

import optproto
from optproto._tools.codegen.__main__ import respond
from optproto.lamp import STenOptions

STORED = Path(__file__).parents[1] / "conformance/stored"
SPECS = STORED / "0.2.0/generated"
SERVERS = STORED / "0.3.0/generated"
CLIENTS = STORED / "0.3.0/nested"
PROJECT = STORED / "0.3.0/project"
SUFFIXES = ["yaml", "toml", "json", "txtpb", "binpb"]


def imported(folder, module):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module(module)


@pytest.fixture
def spec():
    """Uses every kind of member that release 0.2.0's generator writes."""
    cls = imported(SPECS, "stored_opt").Spec
    return (
        cls(from_="a", tier=cls.Tier.PAID, labels={"a.b": "c"}, plugin=cls.Port(number=1))
        .with_timeout("1m30s")
        .with_added_ports(cls.Port())
        .with_tensors(lambda tensors: tensors.with_device("cuda:1"))
        .replace(extra={"a": [1, "no"]})
    )


@pytest.fixture
def server_class():
    """Has the annotations that release 0.3.0 added."""
    return imported(SERVERS, "server_opt").Server


@pytest.fixture
def server(server_class):
    return server_class(
        name="api",
        timeout="1m30s",
        limits=server_class.Limits(connections=64),
        password="hunter2",
        retry=server_class.Retry(),
        mode="SAFE",
        labels={"app.io/name": "api"},
    )


def test_the_second_releases_wrapper_runs(spec):
    spec.validate()
    assert (spec.from_, spec.tier.name, spec.ports[0].number, spec.none) == ("a", "PAID", 80, None)
    assert (spec.timeout, spec.tensors) == (timedelta(seconds=90), STenOptions(device="cuda:1"))


def test_a_fingerprint_differs_from_the_stored_one_only_by_its_defaults(spec, server):
    for options, file, defaults in [
        (spec, SPECS / "spec.fingerprint", [b"1=80"]),
        (server, SERVERS / "server.fingerprint", [b"2=3fe0000000000000;", b"4=[1:a,1:b];", b"1=3"]),
    ]:
        schema = options._schema
        text = schema.full_name.encode() + schema.to_canonical(options.to_proto())
        assert hashlib.sha256(text).hexdigest() == options.fingerprint()
        for default in defaults:
            before, found, after = text.rpartition(default)
            assert found
            text = before + after
        assert hashlib.sha256(text).hexdigest() == file.read_text().strip()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_its_files_open_whole(spec, suffix):
    assert optproto.load(SPECS / f"spec.{suffix}") == spec


def test_its_pickle_opens_whole(spec):
    assert pickle.loads((SPECS / "spec.pickle").read_bytes()) == [spec, spec.tier]


def test_the_third_releases_wrapper_runs(server):
    server.validate()
    assert (server.sample_rate, server.zones, server.retry.attempts) == (0.5, ("a", "b"), 3)
    assert server.with_retry(None).retry is None
    assert server.with_timeout(None).timeout == timedelta(seconds=30)
    assert "hunter2" not in repr(server)
    with pytest.raises(optproto.OptionsError, match="timeout"):
        server.with_timeout("5m")


def test_its_former_names_and_replaced_field_are_read(server_class):
    with pytest.warns(optproto.OptionsWarning):
        found = optproto.loads(
            "title: api\nmode: careful\nmax_connections: 64", format="yaml", type=server_class
        )
    assert (found.name, found.mode.name, found.limits.connections) == ("api", "SAFE", 64)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_saved_server_opens_whole(server, suffix):
    assert optproto.load(SERVERS / f"server.{suffix}") == server


@pytest.mark.parametrize("name", ["server.pb", "server.hex", "standard.json", "standard.yaml"])
def test_a_saved_server_that_names_no_type_opens_whole(server, name):
    assert optproto.load(SERVERS / name, type=type(server)) == server


def test_a_pickled_server_opens_whole(server):
    assert pickle.loads((SERVERS / "server.pickle").read_bytes()) == [server, server.mode]


def test_stored_bytes_give_a_replaced_fields_value_to_the_new_one(server_class):
    with pytest.warns(optproto.OptionsWarning, match="max_connections"):
        assert optproto.load(SERVERS / "replaced.binpb").limits.connections == 64


def test_a_stored_patch_applies(server):
    patched = server.updated(json.loads((SERVERS / "patch.json").read_bytes()))
    assert patched == server.replace(
        sample_rate=1.0, timeout=None, zones=["c"], retry=None, labels={"team": "web"}
    )


@pytest.fixture
def suspicious(server_class):
    """Each value looks like a mistake, and was saved on purpose."""
    return server_class(
        name="api",
        host="${HOST}",
        owner="None",
        motto="\u201cfast\u201d",
        folder="C:\temp\new",
        key=base64.b64decode("password"),
        mode=server_class.Mode(99),
        tags=["a, b"],
        labels={"home": "${HOME}"},
    )


@pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")
@pytest.mark.parametrize("suffix", ["yaml", "json"])
def test_saved_text_that_looks_like_a_mistake_opens_as_it_stands(suspicious, suffix):
    assert optproto.load(SERVERS / f"suspicious.{suffix}") == suspicious


@pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")
@pytest.mark.parametrize(
    "name", ["suspicious.toml", "suspicious.txtpb", "suspicious_standard.yaml"]
)
def test_such_text_in_a_file_that_does_not_show_who_wrote_it_opens_after_convert(
    run, suspicious, name
):
    cls = type(suspicious)
    codes = {each.code for each in optproto.check(SERVERS / name, type=cls)}
    allow = [f"--allow={code}" for code in codes]
    done = run("convert", SERVERS / name, "--type", cls._schema.full_name, *allow, "-o", name)
    assert (done.status, "placeholder" in codes) == (0, True)
    assert optproto.load(name, type=cls) == suspicious


@pytest.mark.filterwarnings("ignore:.*title:optproto.OptionsWarning")
@pytest.mark.parametrize(
    ("name", "format"),
    [("edited.yaml", None), ("edited.toml", None), ("edited.json", None), ("edited.conf", "text")],
)
def test_an_edited_file_opens_whole(server_class, name, format):
    assert optproto.load(PROJECT / "configs" / name, type=server_class, format=format) == (
        server_class(
            name="api",
            sample_rate=1.0,
            timeout="2m",
            zones=["c", "d"],
            retry=server_class.Retry(attempts=5),
            labels={"app.io/name": "no"},
            mode="SAFE",
        )
    )


@pytest.mark.usefixtures("server_class")
def test_a_stored_project_file_checks_its_configs(run):
    project = ["--project", PROJECT / "pyproject.toml"]
    done = run("check", "--strict", *project)
    assert (done.status, done.errors) == (0, [])
    done = run("convert", PROJECT / "configs/edited.conf", "--to", "json", *project)
    assert json.loads(done.out)["zones"] == ["c", "d"]


def test_a_wrapper_whose_message_field_is_now_always_there_must_be_regenerated():
    advice = r"stored\.v3\.Client\.tls.*optional if its absence means something, and regenerate"
    with pytest.raises(ImportError, match=advice):
        imported(CLIENTS, "client_opt")


@pytest.fixture
def clients(tmp_path):
    """The stored values, of the class that this release generates from the same schema."""
    file = imported(CLIENTS, "client_pb2").DESCRIPTOR
    request = CodeGeneratorRequest(
        file_to_generate=[file.name], proto_file=descriptor_set(file).file
    )
    [wrapper] = respond(request).file
    (tmp_path / wrapper.name).write_text(wrapper.content, encoding="utf-8")
    cls = imported(tmp_path, "client_opt").Client
    yield {
        "absent": cls(host="a", tls=cls.Tls(verify=True)),
        "present": cls(host="b", tls=cls.Tls(verify=False, ca_file="ca.pem")),
        "empty": cls(host="c", tls=cls.Tls(verify=True)),
    }
    del sys.modules["client_opt"]


def test_its_files_and_its_pickle_open_whole_once_it_is_regenerated(clients):
    assert pickle.loads((CLIENTS / "clients.pickle").read_bytes()) == clients
    for name, client in clients.items():
        for suffix in SUFFIXES:
            assert optproto.load(CLIENTS / f"{name}.{suffix}").to_proto() == client.to_proto()
