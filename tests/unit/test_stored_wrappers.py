"""A wrapper that a release generated, and what was stored with it, work as they did."""

import importlib
import pickle
from datetime import timedelta
from pathlib import Path

import pytest

import optproto
from optproto.lamp import STenOptions

FOLDER = Path(__file__).parents[1] / "conformance/stored/0.2.0/generated"


def build():
    """Uses every kind of member that the generator writes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(FOLDER)
        cls = importlib.import_module("stored_opt").Spec
    return (
        cls(from_="a", tier=cls.Tier.PAID, labels={"a.b": "c"}, plugin=cls.Port(number=1))
        .with_timeout("1m30s")
        .with_added_ports(cls.Port())
        .with_tensors(lambda tensors: tensors.with_device("cuda:1"))
        .replace(extra={"a": [1, "no"]})
    )


def test_the_wrapper_runs():
    spec = build().validate()
    assert (spec.from_, spec.tier.name, spec.ports[0].number, spec.none) == ("a", "PAID", 80, None)
    assert (spec.timeout, spec.tensors) == (timedelta(seconds=90), STenOptions(device="cuda:1"))
    assert spec.fingerprint() == (FOLDER / "spec.fingerprint").read_text().strip()


@pytest.mark.parametrize("suffix", ["yaml", "toml", "json", "txtpb", "binpb"])
def test_its_files_open_whole(suffix):
    assert build() == optproto.load(FOLDER / f"spec.{suffix}")


def test_its_pickle_opens_whole():
    spec = build()
    assert pickle.loads((FOLDER / "spec.pickle").read_bytes()) == [spec, spec.tier]
