"""A project as it was at a git revision: its project file, its schemas, and any other file.

Paths are those of the working tree. Files are copied to a temporary folder as they are needed.
"""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from optproto._base.errors import OptionsError, Problem
from optproto._base.wording import cause_of
from optproto._classes.binding import binder
from optproto._classes.options import Options
from optproto._files.reading import Input
from optproto._layers import Analysis
from optproto._model import Schema
from optproto._syntax.source import read_file
from optproto._tools.project import patterns, protoc
from optproto._tools.project.patterns import ImportRoot, path_in
from optproto._tools.project.pools import is_shared, load_pool, read_descriptor_set
from optproto._tools.project.project import ConfigFile, Project
from optproto._tools.project.settings import PROJECT_FILES, TypeSources, has_our_table

_NO_REVISION = "is neither a file nor a git revision"
_LINK, _SUBMODULE = "120000", "160000"
# git sets these for a hook. They would make it take any folder for the top of the working tree.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")


@contextlib.contextmanager
def checked_out(revision: str, project: Project, may_be_file: bool = True) -> Iterator[Checkout]:
    """Raises OptionsError if the revision cannot be read. It changes nothing in the repository."""
    with tempfile.TemporaryDirectory() as stage:
        copy = os.path.join(os.path.realpath(stage), "")
        try:
            checkout = Checkout(revision, project, copy)
        except OptionsError as error:
            # A file is named as git does it, as in main:acme/train.proto.
            texts = (str(each).replace(copy, f"{revision}:") for each in error.problems)
            if not may_be_file:
                texts = (text.replace(_NO_REVISION, "is not a git revision") for text in texts)
            raise OptionsError(
                Problem("", text, None if text.startswith(f"{revision}:") else revision)
                for text in texts
            ) from None
        yield checkout


class Checkout:
    def __init__(self, revision: str, today: Project, copy: str) -> None:
        top = _git(today.folder, "rev-parse", "--show-toplevel").removesuffix("\n")
        self._revision, self._top, self._copy = revision, os.path.join(top, ""), copy
        # Every file of the revision, and the repository and the index that each comes from.
        self.files: dict[str, tuple[str, str]] = {}
        self._links: list[str] = []
        self._read_tree(top, revision)
        self._write(file for file in self.files if file.endswith(".proto"))
        self.project = self._project(today)
        self.project.allow = [*self.project.allow, *today.allow]
        # Imports, and a text file's header, lead first to the .proto files of that revision.
        self._todays_roots = [*self.project.include]
        self._roots = [x._replace(folder=self._copy_of(x.folder)) for x in self._todays_roots]
        self.project.include[:0] = self._roots
        # The .proto files that git lacks, by the name that imports them. They are read as of today.
        self.borrowed: dict[str, str] = {}
        self._named: set[str] = set()
        sets = [each for sources in self.project.sources for each in self._compiled(sources)]
        self.schemas = load_pool((None, each) for each in sets)
        self._todays_schemas = today.types.compiled

    def read(self, files: Iterable[str]) -> dict[str, bytes]:
        """What each file held. Those that the revision lacks are left out."""
        return {file: read_file(copy) for file, copy in self._write(files).items()}

    def stacks(self, configs: Iterable[ConfigFile]) -> dict[str, list[Input]]:
        """By the name of each file, a base too: its bases and itself, with what they held."""
        named = [[*each.bases, each.input] for each in configs]
        held = self.read({file.name or "" for files in named for file in files})
        stacks: dict[str, list[Input]] = {}
        for files in named:
            then = []
            for file in takewhile(lambda each: each.name in held, files):
                then.append(file._replace(data=held[name := file.name or ""]))
                if file is files[-1] or name not in stacks:
                    stacks[name] = [*then]
        return stacks

    def matched(self) -> list[str]:
        """The files that its project file matched, by their paths from the working folder."""
        entries, folder = self.project.entries, self.project.folder
        files = [*self.files, *(x for x in self._through_links() if not os.path.lexists(x))]
        found = (f for x in entries for f in files if patterns.matches(x.match, folder, f))
        return [*map(os.path.relpath, found)]

    def _through_links(self) -> Iterator[str]:
        """Each file in a linked folder, by its path through that link."""
        for link in self._links:
            target = os.path.realpath(self._copy_of(link)).replace(self._copy, self._top, 1)
            inside = (x for x in self.files if x.startswith(target + os.sep))
            yield from () if target in self.files else (link + x[len(target) :] for x in inside)

    def analyse(self, configs: Sequence[ConfigFile]) -> dict[str, Analysis[Options]]:
        """Each file that the revision has, as it was read then. Problems name it as git does."""
        self.require_in_git(self.project.allow)
        held = self.read({file.name or "" for x in configs for file in (*x.bases, x.input)})
        configs = [each for each in configs if each.input.name in held]

        def then(file: Input) -> Input:
            if file.name not in held:
                raise OptionsError(f"is not in git at {self._revision}").in_file(file.name)
            return Input(f"{self._revision}:{file.name}", file.format, held[file.name])

        earlier = [x._replace(input=then(x.input), bases=(*map(then, x.bases),)) for x in configs]
        # Values of one type are quicker to compare, so today's stand for a schema that is the same.
        same = (each for each in self._todays_schemas if each.files == self.schemas.files)
        self.schemas = next(same, self.schemas)
        today = dict(binder.by_name)
        try:
            for message in self.schemas.messages():
                binder.make_known(message)
            analyses = [*self.project.analyse(earlier)]
        finally:
            binder.by_name = today
        self._require_own_schemas({x.options._schema for x in analyses if x.options is not None})
        return {x.input.name or "": each for x, each in zip(configs, analyses, strict=True)}

    def _require_own_schemas(self, schemas: Iterable[Schema]) -> None:
        """A module gives only today's version of a type, so that must not have changed."""
        held = (x.descriptor.file for schema in schemas for x in (schema, *schema.held_types))
        compiled = [each.pool for each in (self.schemas, *self.project.types.compiled)]
        stems = {x.name.removesuffix(".proto") for x in held if x.pool not in compiled}
        ends = tuple(f"{os.sep}{stem}{end}" for stem in stems for end in (".proto", "_pb2.py"))
        for file, data in self.read(x for x in self.files if x.endswith(ends)).items():
            if not (os.path.exists(file) and read_file(file) == data):
                cause = f"has changed since {self._revision}, whose types cannot be imported"
                advice = "name the .proto files, with --proto or in the project file's protos"
                raise OptionsError(f"{cause}; {advice}").in_file(os.path.relpath(file))

    def require_in_git(self, allow: Collection[str]) -> None:
        """Refuses each borrowed file that is part of the schema, and not only of its options."""
        if "not-in-git" in allow:
            return
        fields = (field for message in self.schemas.messages() for field in message.fields)
        held = {named.file.name for x in fields if (named := x.message_type or x.enum_type)}
        cause = "is not in git at that revision, so its types cannot be compared"
        cause += "; to go on without them, add --allow not-in-git"
        problems = [
            Problem("", cause, file, code="not-in-git")
            for name, file in self.borrowed.items()
            if not is_shared(name) and (name in held or file in self._named)
        ]
        if problems:
            raise OptionsError(problems)

    def _copy_of(self, path: str) -> str:
        """A path outside the working tree stays as it is."""
        for each in (os.path.abspath(path), os.path.realpath(path)):
            if os.path.join(each, "").startswith(self._top):
                return os.path.join(self._copy, each[len(self._top) :])
        return os.path.abspath(path)

    def _read_tree(self, folder: str, revision: str) -> None:
        index = os.path.join(tempfile.mkdtemp(prefix=".", dir=self._copy), "index")  # Our own.
        _git(folder, "read-tree", "--end-of-options", revision, index=index)
        links = []
        for line in _git(folder, "ls-files", "--stage", "-z", index=index).split("\0")[:-1]:
            facts, _, name = line.partition("\t")
            (mode, commit, _), path = facts.split(), os.path.join(folder, name)
            if mode == _SUBMODULE:
                self._read_submodule(path, commit)
            else:
                self.files[path] = folder, index
                links += [path] * (mode == _LINK)
        self._links += links
        self._check_out(links)
        for link in links:  # One that is absolute would lead back to today's files.
            if os.path.islink(copy := self._copy_of(link)):
                target = self._copy_of(os.path.join(os.path.dirname(link), os.readlink(copy)))
                os.remove(copy)
                os.symlink(target, copy)

    def _read_submodule(self, folder: str, commit: str) -> None:
        try:
            self._read_tree(folder, commit)
        except OptionsError:
            if patterns.expand(["**/*.proto"], folder):
                cause = f"the submodule {os.path.relpath(folder)} lacks the commit {commit}"
                raise OptionsError(f"{cause}; fetch it") from None

    def _write(self, files: Iterable[str]) -> dict[str, str]:
        """Gives the copy of each file that the revision has, where its links led then."""
        copies = {file: os.path.realpath(self._copy_of(file)) for file in files}
        paths = {file: copy.replace(self._copy, self._top, 1) for file, copy in copies.items()}
        self._check_out(path for path in paths.values() if path in self.files)
        return {file: copies[file] for file, path in paths.items() if path in self.files}

    def _check_out(self, paths: Iterable[str]) -> None:
        by_tree: dict[tuple[str, str], list[str]] = {}
        for path in paths:
            by_tree.setdefault(self.files[path], []).append(path)
        for (folder, index), found in by_tree.items():
            names = "".join(os.path.relpath(path, folder) + "\0" for path in found)
            prefix = f"--prefix={os.path.join(self._copy_of(folder), '')}"
            _git(folder, "checkout-index", "-f", "-z", "--stdin", prefix, index=index, data=names)

    def _project(self, today: Project) -> Project:
        """By the project file that was in the folder of today's, or else by today's."""
        if today.file is None:
            return Project(None, today.flags)
        name = os.path.basename(today.file)
        names = PROJECT_FILES if name in PROJECT_FILES else [name]
        for file, data in self.read(path_in(today.folder, each) for each in names).items():
            if not file.endswith("pyproject.toml") or has_our_table(file, data):
                return Project(file, today.flags, data)
        return Project(today.file, today.flags)

    def _compiled(self, sources: TypeSources) -> Iterator[FileDescriptorSet]:
        descriptors = self._write(path_in(sources.folder, name) for name in sources.descriptors)
        yield from map(read_descriptor_set, descriptors.values())
        folder, files = self._copy_of(sources.folder), list[str]()
        then = [self._copy_of(each) if os.path.isabs(each) else each for each in sources.protos]
        for pattern, old_pattern in zip(sources.protos, then, strict=True):
            # If it named nothing then, it may reach old files by a new link.
            found = protoc.find_protos(pattern, self._todays_roots, sources.folder)
            copies = filter(os.path.exists, (self._copy_of(os.path.realpath(x)) for x in found))
            files += protoc.find_protos(old_pattern, self._roots, folder) or copies
        if files := [file for file in files if not patterns.is_excluded(then, folder, file)]:
            default = [*protoc.default_roots(files, folder), ImportRoot(sources.folder)]
            roots = self.project.include or default
            yield (compiled := protoc.compile_protos(files, roots, folder))
            self._named |= {os.path.realpath(file) for file in files}
            for name in (each.name for each in compiled.file):
                file = os.path.realpath(patterns.find_import(name, roots) or self._copy + name)
                if not file.startswith(self._copy):
                    self.borrowed[name] = file


def _git(folder: str, *arguments: str, index: str | None = None, data: str = "") -> str:
    env = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
    env |= {"GIT_INDEX_FILE": index} if index else {}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], input=os.fsencode(data), env=env, capture_output=True
        )
    except OSError as error:
        raise OptionsError(f"git cannot be run: {cause_of(error)}") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        cause = "cannot be read" if arguments[0] == "checkout-index" else _NO_REVISION
        raise OptionsError(f"{cause}; git says: {said}")
    return os.fsdecode(done.stdout)
