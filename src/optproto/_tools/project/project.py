"""A project: which files are configs, and how each is read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from optproto._base.errors import OptionsError
from optproto._base.findings import Finding
from optproto._classes.options import Options
from optproto._classes.type_names import resolve_type
from optproto._files.formats.interface import Parsed
from optproto._files.formats.table import format_by_suffix
from optproto._files.reading import Input, TypeOrName, analyse, parse
from optproto._layers import Analysis, Origins
from optproto._tools.project.headers import Headers
from optproto._tools.project.own_types import OwnTypes
from optproto._tools.project.patterns import expand, matches, path_in
from optproto._tools.project.settings import Entry, Settings, TypeSources, blamed

_NO_FLAGS = TypeSources()


class ConfigFile(NamedTuple):
    # Its name and its format. The format is None if nothing says it.
    input: Input
    # None leaves it to the file. `Project.type_of` also follows a text file's header.
    type: str | None = None
    bases: tuple[Input, ...] = ()
    validate: bool = True


class Project:
    """A project file's settings, under those of the flags. With no file, only the flags count."""

    def __init__(self, file: str | None, flags: TypeSources = _NO_FLAGS) -> None:
        """Raises OptionsError for a mistake in the file. It imports and compiles nothing."""
        settings = Settings()
        if file is not None:
            from optproto._tools.project.project_file import read_settings

            settings = read_settings(file)
        self.file, self.folder = file, settings.types.folder
        self.allow, self.entries = settings.allow, settings.entries
        # The project file's and then the flags'. Both search all the folders, those of -I first.
        self.include = [
            path_in(each.folder, root) for each in (flags, settings.types) for root in each.include
        ]
        self.sources = [
            each._replace(include=[os.path.relpath(root, each.folder) for root in self.include])
            for each in (settings.types, flags)
        ]
        self.types = OwnTypes()
        self._headers = Headers(self.include, self.types)

    def load_types(self) -> None:
        """Makes the project's types known by name. Calling it again compiles them anew."""
        self.types.forget()
        self._headers = Headers(self.include, self.types)
        for sources in self.sources:
            self.types.add(sources)
        for index, entry in enumerate(self.entries):
            if entry.type is not None:
                with blamed(self.sources[0].locate, f"files[{index}].type"):
                    resolve_type(entry.type)

    def entry_for(self, file: str) -> Entry | None:
        found = (each for each in self.entries if matches(each.match, self.folder, file))
        return None if file == "-" else next(found, None)

    def format_of(self, file: str) -> str | None:
        entry = self.entry_for(file)
        return (entry and entry.format) or format_by_suffix(file)

    def files_in(self, names: Sequence[str]) -> list[str]:
        """The names, with each folder replaced by its matched files. No name means them all.

        Raises OptionsError if that finds none.
        """
        if not names:
            return self._matched(None)
        found = (self._matched(name) if os.path.isdir(name) else [name] for name in names)
        return [*dict.fromkeys(file for files in found for file in files)]

    def _matched(self, folder: str | None) -> list[str]:
        if self.file is None:
            what = "is a folder; name the files in it" if folder else "name the files"
            raise OptionsError(f"{what}, or list them in an optproto.toml").in_file(folder)
        files = {file for entry in self.entries for file in expand(entry.match, self.folder)}
        files.discard(path_in(self.file, ""))
        if folder is not None:
            start = os.path.join(os.path.realpath(folder), "")
            files = {file for file in files if _in_real_folder(file).startswith(start)}
        if not files:
            where = f" in {folder}" if folder else ""
            raise OptionsError(f"no [[files]] entry matches a file{where}").in_file(self.file)
        return sorted(files)

    def configs(
        self,
        files: Sequence[str],
        *,
        type: str | None = None,
        format: str | None = None,
        bases: Sequence[str] = (),
        validate: bool = True,
    ) -> list[ConfigFile]:
        """How to read each file. The keywords are the flags, which win over its entry.

        `format` is for the files whose own is not known; if that of all is, it overrides them.
        """
        known = {name: self.format_of(name) for name in (*bases, *files)}
        if format is not None:
            overrides = all(known.values())
            known = {name: format if overrides else own or format for name, own in known.items()}
        given_bases = tuple(Input(name, known[name]) for name in bases)
        found = []
        for name in files:
            entry, input = self.entry_for(name) or Entry(name), Input(name, known[name])
            under = given_bases or tuple(self._bases(entry, input))
            found.append(ConfigFile(input, type or entry.type, under, validate and entry.validate))
        return found

    def _bases(self, entry: Entry, file: Input) -> Iterator[Input]:
        name = file.name or ""
        for base in (path_in(self.folder, base) for base in entry.base):
            if os.path.realpath(base) == os.path.realpath(name):
                return  # A base that its own entry matches lies only over those before it.
            is_alike = os.path.splitext(base)[1] == os.path.splitext(name)[1]
            own = None if is_alike and not self.entry_for(base) else self.format_of(base)
            yield Input(base, own or file.format)

    def type_of(self, config: ConfigFile) -> TypeOrName:
        """The type that was given, or else the one that a `# proto-file:` header leads to."""
        if config.type is not None or not self.include or config.input.format != "text":
            return config.type
        return self._headers.type_of(config.input)

    def analyse(self, configs: Iterable[ConfigFile]) -> Iterator[Analysis[Options]]:
        """Each file over its bases. A base is parsed once, however many files lie over it."""
        parse_base = cache(_parsed)
        for config in configs:
            bases = [parse_base(base, position > 0) for position, base in enumerate(config.bases)]
            try:
                type = self.type_of(config)
            except OptionsError as error:
                yield Analysis(None, [Finding((), each) for each in error.problems], Origins())
            else:
                yield analyse([*bases, config.input], type, validate=config.validate)


def _parsed(base: Input, is_later: bool) -> Parsed | Input:
    try:
        return parse(base, is_later=is_later)
    except OptionsError:
        return base  # The analysis then reports it, beside the problems of the file over it.


def _in_real_folder(file: str) -> str:
    """A file that is a link belongs to the folder that holds the link."""
    return os.path.join(os.path.realpath(os.path.dirname(file)), "")
