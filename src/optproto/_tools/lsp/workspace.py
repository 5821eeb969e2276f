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
from optproto._base.findings import SECRETS_LEFT_OUT
from optproto._base.spans import Source
from optproto._classes.options import Options
from optproto._files.formats.table import FORMATS
from optproto._files.reading import common_type, parse
from optproto._files.watching import file_stamp
from optproto._layers import Analysis
from optproto._layers.record import Record
from optproto._model import Schema
from optproto._syntax.comments import headers_in
from optproto._tools.project.patterns import path_in
from optproto._tools.project.project import ConfigFile, Project, checked
from optproto._tools.project.settings import PROJECT_FILES, TypeSources

# A top-level "@type". This finds it in text that does not parse.
_TYPE_KEY = re.compile(
    r"""(?m)(?:^|\A\s*\{[^{\[]*?)["']@type["'][ \t]*[:=][ \t]*["']?([\w./:-]+)"""
)
_NOT_RUN = (
    "were not run, so their types and rules are missing; "
    "if you trust this repository, start the server with --allow-imports"
)


class Report(NamedTuple):
    """One open config, as it was last checked."""

    project: Project
    # It holds the unsaved text of the file, and of its bases.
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

    @property
    def record(self) -> Record | None:
        """The file's own. None if reading did not get as far as that."""
        records = self.analysis.origins.records() if self.analysis else ()
        return records[-1] if len(records) > len(self.config.bases) else None

    def schema(self) -> Schema | None:
        """Also while the text does not parse."""
        with contextlib.suppress(OptionsError):
            type = self.cls or self.project.type_of(self.config) or _type_named_in(self.text)
            bases = [] if type else [*map(parse, self.config.bases)]
            return common_type(bases, type or None)._schema
        return None


class Workspace:
    """It knows each file by its real path."""

    def __init__(
        self,
        project_file: Callable[[str], str | None],
        flags: TypeSources,
        allow: Sequence[str] = (),
        runs_imports: bool = False,
    ) -> None:
        """`project_file` finds the one for a folder."""
        self._flags, self._allow, self._runs_imports = flags, allow, runs_imports
        self.root = os.getcwd()
        # Why some projects cannot be used. Until that is fixed, their files are not checked.
        self._trouble: dict[str | None, list[Problem]] = {}
        self._imports_not_run: dict[str, str] = {}
        self.texts: dict[str, str] = {}
        self.reports: dict[str, Report] = {}
        # The name that the editor uses, which is what patterns are to match.
        self._names: dict[str, str] = {}
        # By the project file, or None for the flags alone. One at a time has its types known.
        self._projects: dict[str | None, Project | None] = {}
        self._current: Project | None = None
        self._find = cache(project_file)
        # How the files that the types came from, and the bases, were when they were read.
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._bases: set[str] = set()

    def catch_up(self, saved: str = "") -> bool:
        """Checks the open files again if one that they need has changed on disk. Else False."""
        stamps = {file: file_stamp(file) for file in self._stamps}
        changed = {file for file in stamps if stamps[file] != self._stamps[file]}
        self._stamps = stamps
        if saved.endswith(".proto") or changed - self._bases:  # A pattern may match a new schema.
            self.switch_to(None)
            self._find.cache_clear()
            self._projects, self._trouble = {}, {}
        elif not changed:
            return False
        for file in self.texts:
            self._check(file)
        return True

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
        try:
            file = self._find(os.path.dirname(name)) or self._find(self.root)
        except OptionsError as error:  # It belongs to another user.
            self._trouble[error.problems[0].file] = [*error.problems]
            return None
        if file not in self._projects:
            self._watch(file)
            self._projects[file], problems = None, self._trouble.setdefault(file, [])
            with _caught(problems):
                self.switch_to(project := Project(file, self._flags))
                for each in project.sources:
                    self._watch(*(path_in(each.folder, name) for name in each.descriptors))
                project.allow = [*project.allow, *self._allow, *SECRETS_LEFT_OUT]
                self._load_types(project)
                self._projects[file] = project
            self._watch(*(problem.file for problem in problems))
        self.switch_to(self._projects[file])
        return self._current

    def _load_types(self, project: Project) -> None:
        """Opening a repository must not run its code. The flags are the user's own."""
        of_file, of_flags = project.sources
        if self._runs_imports or not of_file.imports:
            project.load_types()
        else:  # The entries' types are not looked up, since those modules may define some.
            self._imports_not_run[str(Problem("imports", _NOT_RUN, project.file))] = "Warning"
            project.types.add(of_file._replace(imports=()))
            project.types.add(of_flags)

    def _watch(self, *files: str | None) -> None:
        self._stamps |= {f: file_stamp(f) for f in files if f and f not in self._stamps}

    def change(self, name: str, text: str | None) -> None:
        """Checks the file, and each open one over it. None closes it."""
        file = os.path.realpath(name)
        if text is None:
            self.texts.pop(file, None)
            self.reports.pop(file, None)
        else:
            self.texts[file], self._names[file] = text, name
            self._check(file)
        for other, report in [*self.reports.items()]:
            if any(os.path.realpath(base.name or "") == file for base in report.config.bases):
                self._check(other)

    def _check(self, file: str) -> None:
        self.reports.pop(file, None)
        project = self._project_for(self._names[file])
        if not (project and (config := self._config(project, file))):
            return
        self._bases |= (bases := {base.name or "" for base in config.bases})
        self._watch(*bases)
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
        """None if it cannot be a config."""
        if file == os.path.realpath(project.file or ""):
            return None
        name, text = self._names[file], self.texts[file]
        (config,) = project.configs([name])
        if not (config.input.format and FORMATS[config.input.format].is_layer):
            return None
        if not (project.entry_for(name) or "@type" in text or _type_named_in(text)):
            return None
        bases = (
            b._replace(data=self.texts.get(os.path.realpath(b.name or ""))) for b in config.bases
        )
        return config._replace(input=config.input._replace(data=text), bases=(*bases,))

    def notices(self) -> dict[str, str]:
        """What there is to say about whole projects, each with its severity."""
        stopped = "optproto checks nothing in this project until this is fixed"
        causes = (found[0] for found in self._trouble.values() if found)
        return self._imports_not_run | {f"{stopped}: {cause}": "Error" for cause in causes}

    def problems(self) -> dict[str, list[Problem]]:
        """By the file that they are in, which may be a base or a .proto file that is not open."""
        found: dict[str, dict[Problem, None]] = {}
        sources = [*self._trouble.items(), *((f, r.problems) for f, r in self.reports.items())]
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
