import pytest
from support.versions import write_schema

from optproto._classes.binding import binder


@pytest.fixture
def change(run, monkeypatch):
    """Writes two versions of a schema, and gives a function that runs a command on both."""
    monkeypatch.setattr(binder, "by_name", dict(binder.by_name))  # Some of its types are invalid.

    def write_versions(old, new, syntax="proto3"):
        for name, text in (("old.binpb", old), ("new.binpb", new)):
            write_schema(name, text if "message Top:" in text else f"message Top: {text}", syntax)
        flags = ["--against", "old.binpb", "--descriptors", "new.binpb", "--type", "acme.Top"]
        return lambda *words: run(*words, *flags, "--no-project")

    return write_versions
