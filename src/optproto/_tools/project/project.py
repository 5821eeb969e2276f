"""A project: which files are configs, and how each is read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from optproto._base.errors import Doubt, OptionsError, Problem, capped
from optproto._base.findings import Finding
from optproto._classes.options import Options
from optproto._classes.type_names import resolve_type
from optproto._files.formats.table import Parsed, format_by_suffix
from optproto._files.reading import Input, TypeOrName, analyse, parse
from optproto._inspect.unknown import unknown_enum_numbers, unknown_fields
from optproto._layers import Analysis, Ignored, Origins
from optproto._tools.project.own_types import OwnTypes
from optproto._tools.project.patterns import ImportRoot, expand, matches, path_in
from optproto._tools.project.settings import Entry, TypeSources, blamed, read_settings

_NO_FLAGS, _NO_ENTRY = TypeSources(), Entry()


class ConfigFile(NamedTuple):
    # Its name and its format. The format is None if nothing says it.
    input: Input
    # None leaves it to the file. `Project.type_of` also follows a text file's header.
    type: TypeOrName = None
    bases: tuple[Input, ...] = ()
    validate: bool = True
    ignore_unknown: Ignored = False


class Project:
    """A project file's settings, under those of the flags. With no file, only the flags count."""

    def __init__(
        self, file: str | None, flags: TypeSources = _NO_FLAGS, earlier: bytes | None = None
    ) -> None:
        """Raises OptionsError for a mistake in the file. It imports and compiles nothing."""
        keys, locate = read_settings(file, earlier)
        self.file, self.folder, self.flags = file, os.path.dirname(file or "") or ".", flags
        self.allow, self.entries, self._locate = keys.allow, keys.files, locate
        self.out = keys.out and path_in(self.folder, keys.out)
        # -I adds a folder. It must not take away the one that the project has by default.
        include = keys.include or (["."] if flags.include and keys.protos else [])
        own = TypeSources(self.folder, keys.imports, keys.descriptors, keys.protos, include, locate)
        self.sources = [own, flags]
        # Both sources search all the folders, those of -I first.
        self.include = [
            ImportRoot.parse(x, each.folder) for each in (flags, own) for x in each.include
        ]
        self.types = OwnTypes(self.include)

    def load_types(self) -> None:
        """Makes the project's types known by name."""
        for sources in self.sources:
            self.types.add(sources)
        for index, entry in enumerate(self.entries):
            if entry.type is not None:
                with blamed(self._locate, f"files[{index}].type"):
                    resolve_type(entry.type)

    def entry_for(self, file: str) -> Entry | None:
        """The first that matches. A base that none matches takes after the files over it."""
        if file == "-" or not self.entries:
            return None
        for entry in self.entries:
            if matches(entry.match, self.folder, file):
                return entry
        for entry in self.entries:
            if any(is_same_file(path_in(self.folder, base), file) for base in entry.base):
                suffix = os.path.splitext(file)[1]
                is_alike = any(pattern.endswith(suffix) for pattern in entry.match)
                format = entry.format if is_alike else format_by_suffix(file) or entry.format
                return entry._replace(format=format, validate=False)
        return None

    def format_of(self, file: str) -> str | None:
        return _format_of(file, self.entry_for(file))

    def matched(self, gone: Sequence[str] = ()) -> list[str]:
        every = {file for entry in self.entries for file in expand(entry.match, self.folder)}
        return sorted(every.union(gone) - {self.file and path_in(self.file, "")})

    def files_in(self, names: Sequence[str], gone: Sequence[str] = ()) -> list[str]:
        """The names, with each folder replaced by its matched files. No name means them all.

        `gone` is files that were matched once. Raises OptionsError if that finds none.
        """
        removed = (x for x in names if not os.path.lexists(x) and any(_is_in(f, x) for f in gone))
        folders = {*filter(os.path.isdir, names), *removed}
        if self.file is None or (names and not folders):
            return [*dict.fromkeys(names)]
        matched = self.matched(gone)
        found: list[str] = []
        for name in names or [""]:
            if name and name not in folders:
                found.append(name)
            elif files := [file for file in matched if not name or _is_in(file, name)]:
                found += files
            else:
                where = f" in {name}" if name else ""
                raise OptionsError(f"no [[files]] entry matches a file{where}").in_file(self.file)
        return [*dict.fromkeys(found)]

    def idle_entries(self, files: Sequence[str]) -> list[Problem]:
        """An error for each entry that matches none of the files. It is wrong, or stale."""
        problems = [
            Problem(f"files[{index}].match", "matches no file", code="matches-nothing")
            for index, entry in enumerate(self.entries)
            if not any(matches(entry.match, self.folder, file) for file in files)
        ]
        return self._locate(problems) if self._locate else []

    def configs(self, files: Sequence[str], flags: Entry = _NO_ENTRY) -> list[ConfigFile]:
        """How to read each file. The flags win over its entry.

        Their format is for the files whose own is not known; if that of all is, it overrides them.
        """
        format, bases = flags.format, flags.base
        entries = {name: self.entry_for(name) for name in (*bases, *files)}
        known = {name: _format_of(name, entry) for name, entry in entries.items()}
        if format is not None:
            overrides = all(known.values())
            known = {name: format if overrides else own or format for name, own in known.items()}
        format_of, real = cache(self.format_of), cache(os.path.realpath)
        found = []
        for name in files:
            entry = entries[name] or _NO_ENTRY
            listed = [(base, known[base]) for base in bases]
            if not listed:  # A file that is one of its own entry's bases has only those before it.
                for base in (path_in(self.folder, each) for each in entry.base):
                    if real(base) == real(name):
                        break
                    listed.append((base, format_of(base)))
            under = tuple(Input(base, own or known[name]) for base, own in listed)
            input, validates = Input(name, known[name]), flags.validate and entry.validate
            ignored = flags.ignore_keys or entry.ignore_keys
            found.append(ConfigFile(input, flags.type or entry.type, under, validates, ignored))
        return found

    def type_of(self, config: ConfigFile) -> TypeOrName:
        """The type that was given, or else the one that a `# proto-file:` header leads to."""
        if config.type is not None or not self.include or config.input.format != "text":
            return config.type
        return self.types.named_by_header(config.input)

    def analyse(
        self, configs: Iterable[ConfigFile], env_prefix: str | None = None
    ) -> Iterator[Analysis[Options]]:
        """Each file over its bases. A base is parsed once, however many files override it."""
        parse_base = cache(_parsed)
        for config in configs:
            bases = [parse_base(base, position > 0) for position, base in enumerate(config.bases)]
            try:
                type = self.type_of(config)
            except OptionsError as error:
                yield Analysis(None, [Finding((), each) for each in error.problems], Origins())
            else:
                yield analyse(
                    [*bases, config.input],
                    type,
                    env_prefix=env_prefix,
                    validate=config.validate,
                    ignore_unknown=config.ignore_unknown,
                    allow=self.allow,
                )


def _format_of(file: str, entry: Entry | None) -> str | None:
    return (entry and entry.format) or format_by_suffix(file)


def _parsed(base: Input, is_later: bool) -> Parsed | Input:
    try:
        return parse(base, is_later=is_later)
    except OptionsError:
        return base  # The analysis then reports it, beside the problems of the file over it.


def is_same_file(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _is_in(file: str, folder: str) -> bool:
    """A file that is a link belongs to the folder that holds the link."""
    its, wanted = (os.path.join(os.path.realpath(x), "") for x in (os.path.dirname(file), folder))
    return its.startswith(wanted)


def checked(analysis: Analysis[Options]) -> list[Problem]:
    """The findings, and what optproto or a relay may pass on, but other readers will not take."""
    code = "not-standard"
    findings = (x.coded(code, Problem) if x.problem.code == code else x for x in analysis.findings)
    problems = capped(each.to_problem() for each in findings)
    if (options := analysis.options) is not None:
        for find in (unknown_fields, unknown_enum_numbers):
            found = find(options._schema, options._pb)
            doubts = analysis.locate(Doubt(*each, code="newer-schema") for each in found)
            # An Any that is corrupt is a problem already.
            problems += [doubt for doubt in doubts if doubt not in problems]
    return problems
