"""The files that an editor has open, and what `check` would report if they were saved."""

from __future__ import annotations

import contextlib
import os
import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from optproto._base.errors import OptionsError, Problem
from optproto._base.spans import Source
from optproto._classes.options import Options
from optproto._classes.type_names import resolve_type
from optproto._files.formats.table import FORMATS
from optproto._files.reading import common_type, parse
from optproto._files.watching import file_stamp
from optproto._layers import Analysis
from optproto._model import Schema
from optproto._syntax.headers import headers_in
from optproto._tools.project.patterns import path_in
from optproto._tools.project.project import ConfigFile, Project, checked
from optproto._tools.project.settings import PROJECT_FILES, TypeSources

# A top-level "@type". This finds it in text that does not parse.
_TYPE_KEY = re.compile(
    r"""(?m)(?:^|\A\s*\{[^{\[]*?)["']@type["'][ \t]*[:=][ \t]*["']?([\w./:-]+)"""
)


class Report(NamedTuple):
    """One open config, as it was last checked."""

    project: Project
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

    def __init__(
        self,
        project_file: Callable[[str], str | None],
        flags: TypeSources,
        allow: Sequence[str] = (),
    ) -> None:
        """`project_file` finds the one for a folder."""
        self._flags, self._allow = flags, allow
        self.root = os.getcwd()
        # Why some projects cannot be used. Until that is fixed, their files are not checked.
        self.trouble: dict[str | None, list[Problem]] = {}
        self.texts: dict[str, str] = {}
        self.reports: dict[str, Report] = {}
        # The name that the editor uses, which is what patterns are to match.
        self._names: dict[str, str] = {}
        # By the project file, or None for the flags alone. One at a time has its types known.
        self._projects: dict[str | None, Project | None] = {}
        self._current: Project | None = None
        self._find = cache(project_file)
        # How the files that the types came from, and the bases, were when they were read.
        self._stamps: dict[str, object] = {}
        self._base_stamps: dict[str, object] = {}

    def load_types(self) -> None:
        """Reads every project again, as its open files need it."""
        self.switch_to(None)
        self._find.cache_clear()
        self._projects, self.trouble, self.reports = {}, {}, {}
        self._stamps = {file: file_stamp(file) for file in self._stamps}
        for file in self.texts:
            self._check(file)

    def switch_to(self, project: Project | None) -> None:
        """Two projects may each have a type of one name."""
        if project is not self._current:
            if self._current:
                self._current.types.set_aside()
            if project:
                project.types.bring_back()
            self._current = project

    def _project_for(self, name: str) -> Project | None:
        """The nearest above the file, or else that of the editor's folder."""
        for folder in (*Path(name).parents, Path(self.root)):
            self._watch(*(os.path.join(folder, each) for each in PROJECT_FILES))
        file = self._find(os.path.dirname(name)) or self._find(self.root)
        if file not in self._projects:
            self._watch(file)
            self._projects[file], problems = None, self.trouble.setdefault(file, [])
            with _caught(problems):
                self.switch_to(project := Project(file, self._flags))
                for each in project.sources:
                    self._watch(*(path_in(each.folder, name) for name in each.descriptors))
                project.allow = [*project.allow, *self._allow]
                project.load_types()
                self._projects[file] = project
            self._watch(*(problem.file for problem in problems))
        self.switch_to(self._projects[file])
        return self._current

    def _watch(self, *files: str | None) -> None:
        self._stamps |= {f: file_stamp(f) for f in files if f and f not in self._stamps}

    def is_stale(self, saved: str = "") -> bool:
        """Whether the types must be loaded again. A new file may be one that a pattern matches."""
        return saved.endswith(".proto") or bool(_changed(self._stamps))

    def follow_bases(self) -> bool:
        """Checks the open files whose base has changed on disk. False if no base has."""
        for base in (changed := _changed(self._base_stamps)):
            self._base_stamps[base] = file_stamp(base)
        self._check_over(*map(os.path.realpath, changed))
        return bool(changed)

    def change(self, name: str, text: str | None) -> None:
        """Checks the file, and each open one over it. None closes it."""
        file = os.path.realpath(name)
        if text is None:
            self.texts.pop(file, None)
            self.reports.pop(file, None)
        else:
            self.texts[file], self._names[file] = text, name
            self._check(file)
        self._check_over(file)

    def _check_over(self, *bases: str) -> None:
        for file, report in [*self.reports.items()]:
            if any(os.path.realpath(base.name or "") in bases for base in report.config.bases):
                self._check(file)

    def _check(self, file: str) -> None:
        self.reports.pop(file, None)
        project = self._project_for(self._names[file])
        if not (project and (config := self._config(project, file))):
            return
        for base in config.bases:
            self._base_stamps.setdefault(base.name or "", file_stamp(base.name or ""))
        problems: list[Problem] = []
        analysis = None
        with _caught(problems):
            (analysis,) = project.analyse([config])
            problems += checked(analysis)
        text = self.texts[file].removeprefix("\ufeff")
        report = Report(project, config, text, problems, analysis)
        if report.cls or project.entry_for(self._names[file]) or _names_a_message(report):
            self.reports[file] = report
        self._watch(*(p.file for p in problems if p.file and p.file.endswith(".proto")))
        self._watch(*{each.file for each in project.types.definitions.values()})

    def _config(self, project: Project, file: str) -> ConfigFile | None:
        """With the unsaved text of the file and of its bases. None if it cannot be a config."""
        if file == os.path.realpath(project.file or ""):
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
        with contextlib.suppress(OptionsError):
            if type := report.project.type_of(report.config) or _type_named_in(report.text):
                return resolve_type(type)._schema
            return common_type([*map(parse, report.config.bases)], None)._schema
        return None

    def problems(self) -> dict[str, list[Problem]]:
        """By the file that they are in, which may be a base or a .proto file that is not open."""
        found: dict[str, dict[Problem, None]] = {}
        sources = [*self.trouble.items(), *((f, r.problems) for f, r in self.reports.items())]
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


def _type_named_in(text: str) -> str:
    if headers := headers_in(Source(None, text), "message"):
        return headers[0].value.removeprefix(".")
    return key[1].removeprefix(".") if (key := _TYPE_KEY.search(text)) else ""


def _names_a_message(report: Report) -> bool:
    """JSON-LD has an "@type" too, but with no package."""
    name = _type_named_in(report.text)
    return bool(name) and (report.format == "text" or "." in name.rpartition("/")[2])


def _changed(stamps: dict[str, object]) -> list[str]:
    return [file for file, old in stamps.items() if file_stamp(file) != old]
