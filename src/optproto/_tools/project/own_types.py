"""Users' types: from modules, descriptor sets, .proto files, and the headers of text files."""

from __future__ import annotations

import importlib
import os
import posixpath
import re
import sys
from collections.abc import Sequence
from typing import Any

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from optproto._base.errors import OptionsError, error_at
from optproto._base.wording import did_you_mean, show
from optproto._classes.binding import binder, catalog
from optproto._classes.options import Options
from optproto._files.reading import Input
from optproto._syntax.comments import Header, headers_in
from optproto._syntax.source import read_file, to_source
from optproto._tools.project import pools
from optproto._tools.project.patterns import ImportRoot, find_import, path_in
from optproto._tools.project.pools import Definition, Schemas, messages_in
from optproto._tools.project.settings import TypeSources, blamed


class OwnTypes:
    """The types that one project has made known, and where their .proto files define them."""

    def __init__(self, include: Sequence[ImportRoot]) -> None:
        self._include = include
        self.definitions: dict[str, Definition] = {}
        self.compiled: list[Schemas] = []
        self._by_name: dict[str, Any] = {}
        self._by_header: dict[tuple[str, ...], Schemas | OptionsError] = {}

    def add(self, sources: TypeSources) -> None:
        """A type takes the place of an earlier one of the same name."""
        if sources.descriptors or sources.protos:
            for message in self._compile(sources).messages():
                binder.make_known(message)
        for index, name in enumerate(sources.imports):
            with blamed(sources.locate, f"imports[{index}]"):
                _import(name, sources.folder)

    def _compile(self, sources: TypeSources) -> Schemas:
        """The descriptor sets and the .proto files, in a new pool."""
        sets: list[tuple[str | None, FileDescriptorSet]] = []
        for index, name in enumerate(sources.descriptors):
            with blamed(sources.locate, f"descriptors[{index}]"):
                data = sources.piped if name == "-" else None
                path = path_in(sources.folder, name) if data is None else "<stdin>"
                sets.append((path, pools.read_descriptor_set(path, data)))
        roots: Sequence[ImportRoot] = ()
        if sources.protos:
            from optproto._tools.project import protoc  # subprocess is slow to import.

            files, roots = protoc.protos_of(sources, self._include)
            sets.append((None, protoc.compile_protos(files, roots, sources.folder)))
        self.compiled.append(schemas := pools.load_pool(sets))
        for name, file in schemas.files.items():
            found = pools.definitions_in(file, find_import(name, roots) or name)
            self.definitions |= found
            catalog.comments.update((full_name, each.comment) for full_name, each in found.items())
        return schemas

    def named_by_header(self, file: Input) -> type[Options] | None:
        """None if the file names no .proto file, or a type that is known already."""
        try:
            data = read_file(file.name or "") if file.data is None else file.data
            source = to_source(data, file.name)
        except OptionsError as error:
            raise error.in_file(file.name) from None
        files, messages, imports = (
            [each for each in headers_in(source, key) if each.is_at_top]
            for key in ("file", "message", "import")
        )
        if not files or (messages and messages[0].value in binder.by_name):
            return None
        if not messages:
            raise error_at(files[0].span, "add a `# proto-message:` line, to say which message")
        protos = tuple(map(self._import_name, (files[0], *imports)))
        declared = self._compile_once(protos).descriptors[protos[0]]
        name = messages[0].value.removeprefix(".")
        by_name = {message.full_name: message for message in messages_in(declared)}
        if not (message := by_name.get(name) or by_name.get(f"{declared.package}.{name}")):
            hint = did_you_mean(name, (each.name for each in by_name.values()))
            raise error_at(messages[0].span, f"{protos[0]} has no message {show(name)}{hint}")
        return catalog.kind_of(message).cls  # type: ignore[no-any-return]

    def _import_name(self, header: Header) -> str:
        """A config cannot lead to a file outside the folders."""
        name = posixpath.normpath(header.value.lstrip("/"))  # Bazel's users start with //.
        if re.search(r"^\.\./|[:\\]", name) or not find_import(name, self._include):
            folders = ", ".join(root.folder for root in self._include)
            raise error_at(header.span, f"{header.value} is not in the folders of -I ({folders})")
        return name

    def _compile_once(self, protos: tuple[str, ...]) -> Schemas:
        if protos not in self._by_header:
            paths = [find_import(name, self._include) or name for name in protos]
            try:
                self._by_header[protos] = self._compile(TypeSources(protos=paths))
            except OptionsError as error:
                self._by_header[protos] = error
        if isinstance(compiled := self._by_header[protos], OptionsError):
            raise OptionsError(compiled.problems)
        return compiled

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
