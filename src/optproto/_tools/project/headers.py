"""The type of a file in text format, by the .proto file that its `# proto-file:` header names."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from optproto._base.errors import OptionsError, error_at
from optproto._base.wording import did_you_mean, show
from optproto._classes.binding import binder, catalog
from optproto._classes.options import Options
from optproto._files.reading import Input
from optproto._syntax.headers import Header, headers_in
from optproto._syntax.source import read_file, to_source
from optproto._tools.project.own_types import OwnTypes
from optproto._tools.project.patterns import ImportRoot, find_import
from optproto._tools.project.pools import Schemas, messages_in
from optproto._tools.project.settings import TypeSources


class Headers:
    def __init__(self, include: Sequence[ImportRoot], types: OwnTypes) -> None:
        self._include, self._types = include, types
        self._compiled: dict[tuple[str, ...], Schemas | OptionsError] = {}

    def type_of(self, file: Input) -> type[Options] | None:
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
        protos = tuple(map(self._found, (files[0], *imports)))
        declared = self._compile(protos).pool.FindFileByName(protos[0])
        name = messages[0].value.removeprefix(".")
        by_name = {message.full_name: message for message in messages_in(declared)}
        if not (message := by_name.get(name) or by_name.get(f"{declared.package}.{name}")):
            hint = did_you_mean(name, (each.name for each in by_name.values()))
            raise error_at(messages[0].span, f"{protos[0]} has no message {show(name)}{hint}")
        return catalog.kind_of(message).cls  # type: ignore[no-any-return]

    def _found(self, header: Header) -> str:
        """The name that imports the file. A config cannot lead to a file outside the folders."""
        name = posixpath.normpath(header.value.lstrip("/"))  # Bazel's users start with //.
        is_inside = not re.search(r"^\.\./|[:\\]", name)
        if is_inside and find_import(name, self._include):
            return name
        folders = ", ".join(root.folder for root in self._include)
        raise error_at(header.span, f"{header.value} is not in the folders of -I ({folders})")

    def _compile(self, protos: tuple[str, ...]) -> Schemas:
        if protos not in self._compiled:
            paths = [find_import(name, self._include) or name for name in protos]
            roots = [root.spelt_from(None) for root in self._include]
            try:
                sources = TypeSources(protos=paths, include=roots)
                self._compiled[protos] = self._types.compile(sources)
            except OptionsError as error:
                self._compiled[protos] = error
        if isinstance(compiled := self._compiled[protos], OptionsError):
            raise OptionsError(compiled.problems)
        return compiled
