"""The files that an editor has open, and what `check` would report if they were saved."""

from __future__ import annotations

import contextlib
import os
import re
import traceback
from collections.abc import Callable, Iterator
from typing import NamedTuple

from optproto._base.errors import OptionsError, Problem
from optproto._classes.options import Options
from optproto._classes.type_names import resolve_type
from optproto._files.formats.table import FORMATS
from optproto._files.reading import common_type, parse
from optproto._layers import Analysis
from optproto._model import Schema
from optproto._tools.project.checking import checked
from optproto._tools.project.patterns import path_in
from optproto._tools.project.project import ConfigFile, Project
from optproto._tools.project.settings import TypeSources

_PROJECT_FILES = ("optproto.toml", "pyproject.toml")
# The name of a type, in a header or a top-level key. This finds it in text that does not parse.
_NAMED_TYPE = re.compile(
    r"""(?m)(?:^[ \t]*#[ \t]*proto-message:|(?:^|\A\s*\{[^{\[]*?)["']@type["'][ \t]*[:=])"""
    r"""[ \t]*["']?\.?([\w./:-]+)"""
)


class Report(NamedTuple):
    """One open config, as it was last checked."""

    config: ConfigFile
    text: str
    problems: list[Problem]
    # None if a user's code raised.
    analysis: Analysis[Options] | None

    @property
    def cls(self) -> type[Options] | None:
        """None if the file could not be read."""
        options = self.analysis.options if self.analysis else None
        return None if options is None else type(options)

    @property
    def format(self) -> str:
        return self.config.input.format or ""


class Workspace:
    """It knows each file by its real path."""

    def __init__(self, project_file: Callable[[str], str | None], flags: TypeSources) -> None:
        """`project_file` finds the one for a folder."""
        self._project_file, self._flags = project_file, flags
        self.root = os.getcwd()
        self.project: Project | None = None
        # Why there is no project. Until that is mended, nothing is checked.
        self.trouble: list[Problem] = []
        self.texts: dict[str, str] = {}
        self.reports: dict[str, Report] = {}
        # The name that the editor uses, which is what patterns are to match.
        self._names: dict[str, str] = {}
        # For each file that the types came from, what `os.stat` said then.
        self._stamps: dict[str, object] = {}

    def load_types(self) -> None:
        if self.project:
            self.project.types.forget()
        self.project, self.trouble, self.reports = None, [], {}
        watched = [*self._stamps, *(os.path.join(self.root, name) for name in _PROJECT_FILES)]
        self._stamps = {file: _stamp(file) for file in watched}
        project = None
        with _caught(self.trouble):
            self._watch(file := self._project_file(self.root))
            project = Project(file, self._flags)
            for each in project.sources:
                self._watch(*(path_in(each.folder, name) for name in each.descriptors))
            project.load_types()
            self.project = project
        if project and self.trouble:
            project.types.forget()
        self._watch(*(problem.file for problem in self.trouble))
        for file in self.texts:
            self._check(file)

    def _watch(self, *files: str | None) -> None:
        self._stamps |= {f: _stamp(f) for f in files if f and f not in self._stamps}

    def is_stale(self, saved: str = "") -> bool:
        """Whether the types must be loaded again. A new file may be one that a pattern matches."""
        is_source = saved.endswith(".proto") or os.path.basename(saved) in _PROJECT_FILES
        return is_source or any(_stamp(file) != old for file, old in self._stamps.items())

    def change(self, name: str, text: str | None) -> None:
        """Checks the file, and each open one that lies over it. None closes it."""
        file = os.path.realpath(name)
        if text is None:
            self.texts.pop(file, None)
        else:
            self.texts[file], self._names[file] = text, name
        over = [each for each, report in self.reports.items() if file in _bases_of(report.config)]
        for each in (file, *over):
            self._check(each)

    def _check(self, file: str) -> None:
        self.reports.pop(file, None)
        if not (self.project and (config := self._config(self.project, file))):
            return
        problems: list[Problem] = []
        analysis = None
        with _caught(problems):
            (analysis,) = self.project.analyse([config])
            problems += (p for p in checked(analysis) if p.code not in self.project.allow)
        report = Report(config, self.texts[file].removeprefix("\ufeff"), problems, analysis)
        if report.cls or self.project.entry_for(self._names[file]) or _names_a_message(report):
            self.reports[file] = report
        self._watch(*(p.file for p in problems if p.file and p.file.endswith(".proto")))
        self._watch(*{each.file for each in self.project.types.definitions.values()})

    def _config(self, project: Project, file: str) -> ConfigFile | None:
        """With the unsaved text of the file and of its bases. None if it cannot be a config."""
        if file not in self.texts or file == os.path.realpath(project.file or ""):
            return None
        name, text = self._names[file], self.texts[file]
        (config,) = project.configs([name])
        if not (config.input.format and FORMATS[config.input.format].is_layer):
            return None
        if not (project.entry_for(name) or "@type" in text or "proto-message" in text):
            return None
        bases = (
            b._replace(data=self.texts.get(os.path.realpath(b.name or ""))) for b in config.bases
        )
        return config._replace(input=config.input._replace(data=text), bases=(*bases,))

    def schema_of(self, report: Report) -> Schema | None:
        """Also while the text does not parse."""
        if report.cls:
            return report.cls._schema
        assert self.project
        with contextlib.suppress(OptionsError):
            named = _NAMED_TYPE.search(report.text)
            if type := self.project.type_of(report.config) or (named and named[1]):
                return resolve_type(type)._schema
            return common_type([*map(parse, report.config.bases)], None)._schema
        return None

    def problems(self) -> dict[str, list[Problem]]:
        """By the file that they are in, which may be a base or a .proto file that is not open."""
        found: dict[str, dict[Problem, None]] = {}
        sources = [(None, self.trouble), *((f, r.problems) for f, r in self.reports.items())]
        for checked_file, problems in sources:
            real = {name: os.path.realpath(name) for name in {p.file for p in problems} if name}
            for problem in problems:
                if file := real.get(problem.file or "", checked_file):
                    found.setdefault(file, {}).setdefault(problem._replace(file=file))
        for file, report in self.reports.items():
            # A base or a schema has stopped the reading, and the file must not look sound.
            if report.problems and not report.cls and file not in found:
                found[file] = {Problem("", f"not checked, because of {report.problems[0]}"): None}
        return {file: [*problems] for file, problems in found.items()}


@contextlib.contextmanager
def _caught(problems: list[Problem]) -> Iterator[None]:
    """Users' modules and rules may raise anything."""
    try:
        yield
    except OptionsError as error:
        problems += error.problems
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        problems.append(Problem("", f"{place.filename}:{place.lineno} raised {error!r}"))


def _names_a_message(report: Report) -> bool:
    """JSON-LD has an "@type" too, but with no package."""
    named = _NAMED_TYPE.search(report.text)
    return bool(named and (report.format == "text" or "." in named[1].rpartition("/")[2]))


def _bases_of(config: ConfigFile) -> list[str]:
    return [os.path.realpath(base.name or "") for base in config.bases]


def _stamp(file: str) -> object:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
