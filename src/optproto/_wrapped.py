"""Where pickle finds the classes that `wrap` made, which no real module holds.

Such a class names `optproto._wrapped.acme-job_pb2` as its module, if `acme.job_pb2` has its type.
Only pickle imports that, and so this.
"""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from typing import Any

from optproto._classes.binding import binder

__path__: list[str] = []


class _Finder:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name.startswith(f"{__name__}.") else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: Any) -> None:
        owner = module.__name__.rpartition(".")[2].replace("-", ".")
        file = importlib.import_module(owner).DESCRIPTOR
        for name, descriptor in {**file.message_types_by_name, **file.enum_types_by_name}.items():
            setattr(module, name, binder.made_class(descriptor))


sys.meta_path.append(_Finder())
