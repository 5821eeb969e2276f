"""Making users' types known by name: from modules, descriptor sets and .proto files."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence
from typing import Any

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from optproto._base.errors import OptionsError
from optproto._classes.binding import binder, catalog
from optproto._tools.project.patterns import ImportRoot, find_import, path_in
from optproto._tools.project.pools import (
    Definition,
    Schemas,
    definitions_in,
    load_pool,
    messages_in,
    read_descriptor_set,
)
from optproto._tools.project.settings import TypeSources, blamed


class OwnTypes:
    """The types that one project has made known, and where their .proto files define them."""

    def __init__(self) -> None:
        self.definitions: dict[str, Definition] = {}
        self.compiled: list[Schemas] = []
        self._by_name: dict[str, Any] = {}

    def add(self, sources: TypeSources) -> None:
        """A type takes the place of an earlier one of the same name."""
        if sources.descriptors or sources.protos:
            for message in self.compile(sources).messages():
                binder.make_known(message)
        for index, name in enumerate(sources.imports):
            with blamed(sources.locate, f"imports[{index}]"):
                _import(name, sources.folder)

    def compile(self, sources: TypeSources) -> Schemas:
        """The descriptor sets and the .proto files, in a new pool."""
        sets: list[tuple[str | None, FileDescriptorSet]] = []
        for index, name in enumerate(sources.descriptors):
            with blamed(sources.locate, f"descriptors[{index}]"):
                data = sources.piped if name == "-" else None
                path = path_in(sources.folder, name) if data is None else "<stdin>"
                sets.append((path, read_descriptor_set(path, data)))
        roots: Sequence[ImportRoot] = ()
        if sources.protos:
            from optproto._tools.project import protoc  # subprocess is slow to import.

            files, roots = protoc.protos_of(sources)
            sets.append((None, protoc.compile_protos(files, roots, sources.folder)))
        self.compiled.append(schemas := load_pool(sets))
        for name, file in schemas.files.items():
            found = definitions_in(file, find_import(name, roots) or name)
            self.definitions |= found
            catalog.comments.update((full_name, each.comment) for full_name, each in found.items())
        return schemas

    def set_aside(self) -> None:
        """Frees the names for another project. Modules stay, since Python cannot unload them."""
        self._by_name = dict(binder.by_name)
        for schemas in self.compiled:
            for message in schemas.messages():
                if binder.by_name.get(name := message.full_name) is message:
                    del binder.by_name[name]
        for full_name in self.definitions:
            catalog.comments.pop(full_name, None)

    def bring_back(self) -> None:
        binder.by_name.update(self._by_name)
        catalog.comments.update((name, each.comment) for name, each in self.definitions.items())


def _import(name: str, folder: str) -> None:
    if (folder := os.path.abspath(folder)) not in sys.path:
        sys.path.append(folder)  # Last, so that a stray file there hides no library.
    try:
        module = importlib.import_module(name)
    except Exception as error:  # The module is the user's, and may raise anything.
        hint = "; give a module's name, not a file's" if name.endswith(".py") else ""
        raise OptionsError(f"cannot import {name}: {error}{hint}") from error
    if isinstance(file := getattr(module, "DESCRIPTOR", None), FileDescriptor):
        for message in messages_in(file):
            binder.make_known(message)
