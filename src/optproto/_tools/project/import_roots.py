"""The folders in which protoc looks for imports: its -I, and a project file's `include`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from optproto._tools.project.patterns import path_in


class ImportRoot(NamedTuple):
    """Written DIR, or PREFIX=DIR if imports start with a prefix, as a Go module's often do."""

    folder: str
    prefix: str = ""

    @classmethod
    def parse(cls, text: str, start: str) -> ImportRoot:
        prefix, is_mapped, folder = text.partition("=")
        if not is_mapped or os.path.isdir(os.path.join(start, text)):
            return cls(path_in(start, text or "."))
        return cls(path_in(start, folder or "."), prefix.rstrip("/"))

    def spelt_from(self, start: str | None) -> str:
        """As it is written in that folder, or with None, in any."""
        path = os.path.relpath(self.folder, start) if start else os.path.abspath(self.folder)
        return f"{self.prefix}={path}" if self.prefix else path


def find_import(name: str, roots: Iterable[ImportRoot]) -> str | None:
    """The file that `import "name"` reads."""
    for folder, prefix in roots:
        start = prefix and prefix + "/"
        if name.startswith(start) and os.path.isfile(file := path_in(folder, name[len(start) :])):
            return file
    return None
