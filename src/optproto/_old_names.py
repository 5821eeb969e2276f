"""The private modules that released pickles name. Each of them now leads here."""

import importlib
import sys

_MODULES = ("_core.comparison", "_core.errors", "_documents.settings", "_errors", "_handover")
_PACKAGES = ("_core", "_documents")
_HOMES = {"Change": "_inspect.compare", "Setting": "_layers.origins"}


def __getattr__(name: str) -> object:
    if not name[0].isupper():
        raise AttributeError(name)
    return getattr(importlib.import_module("optproto." + _HOMES.get(name, "_base.errors")), name)


for _old in (*_PACKAGES, *_MODULES):
    sys.modules[f"optproto.{_old}"] = sys.modules[__name__]
