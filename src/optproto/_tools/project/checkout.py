"""A project as it was at a git revision: its project file, its schemas, and any other file.

Paths are those of the working tree. Files are copied to a temporary folder as they are needed.
"""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from optproto._base.errors import OptionsError, Problem
from optproto._base.wording import cause_of
from optproto._syntax.source import read_file
from optproto._tools.project import protoc
from optproto._tools.project.patterns import ImportRoot, expand, find_import, is_excluded, path_in
from optproto._tools.project.pools import is_shared, load_pool, read_descriptor_set
from optproto._tools.project.project import Project
from optproto._tools.project.settings import PROJECT_FILES, TypeSources, has_our_table

_LINK, _SUBMODULE = "120000", "160000"
# git sets these for a hook. They would make it take any folder for the top of the working tree.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")


@contextlib.contextmanager
def checked_out(revision: str, project: Project) -> Iterator[Checkout]:
    """Raises OptionsError if the revision cannot be read. It changes nothing in the repository."""
    with tempfile.TemporaryDirectory() as stage:
        copy = os.path.join(os.path.realpath(stage), "")
        try:
            checkout = Checkout(revision, project, copy)
        except OptionsError as error:
            # A file is named as git does it, as in main:acme/train.proto.
            texts = (str(each).replace(copy, f"{revision}:") for each in error.problems)
            raise OptionsError(
                Problem("", text, None if text.startswith(f"{revision}:") else revision)
                for text in texts
            ) from None
        yield checkout


class Checkout:
    def __init__(self, revision: str, today: Project, copy: str) -> None:
        top = _git(today.folder, "rev-parse", "--show-toplevel").removesuffix("\n")
        self._top, self._copy = os.path.join(top, ""), copy
        # Every file of the revision, and the repository and the index that each comes from.
        self.files: dict[str, tuple[str, str]] = {}
        self._read_tree(top, revision)
        self._write(file for file in self.files if file.endswith(".proto"))
        self.project = self._project(today)
        # The .proto files that git lacks, by the name that imports them. They are read as of today.
        self.borrowed: dict[str, str] = {}
        self._named: set[str] = set()
        sets = [each for sources in self.project.sources for each in self._compiled(sources)]
        self.schemas = load_pool((None, each) for each in sets)

    def read(self, files: Iterable[str]) -> dict[str, bytes]:
        """What each file held. Those that the revision lacks are left out."""
        return {file: read_file(copy) for file, copy in self._write(files).items()}

    def not_in_git(self) -> list[Problem]:
        """One for each borrowed file that is part of the schema, and not only of its options."""
        fields = (field for message in self.schemas.messages() for field in message.fields)
        held = {named.file.name for x in fields if (named := x.message_type or x.enum_type)}
        cause = "is not in git at that revision, so its types cannot be compared"
        cause += "; to go on without them, add --allow not-in-git"
        return [
            Problem("", cause, file, code="not-in-git")
            for name, file in self.borrowed.items()
            if not is_shared(name) and (name in held or file in self._named)
        ]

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
            if expand(["**/*.proto"], folder):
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
            return today
        name = os.path.basename(today.file)
        names = PROJECT_FILES if name in PROJECT_FILES else [name]
        for file, copy in self._write(path_in(today.folder, each) for each in names).items():
            if not file.endswith("pyproject.toml") or has_our_table(copy):
                return Project(file, today.flags, read_file(copy))
        return today

    def _compiled(self, sources: TypeSources) -> Iterator[FileDescriptorSet]:
        descriptors = self._write(path_in(sources.folder, name) for name in sources.descriptors)
        yield from map(read_descriptor_set, descriptors.values())
        folder = self._copy_of(sources.folder)
        today = [ImportRoot.parse(root, sources.folder) for root in sources.include]
        include = [x._replace(folder=self._copy_of(x.folder)).spelt_from(None) for x in today]
        patterns = [self._copy_of(x) if os.path.isabs(x) else x for x in sources.protos]
        files: list[str] = []
        for pattern, then in zip(sources.protos, patterns, strict=True):
            try:
                files += protoc.find_protos(then, include, folder)
            except OptionsError:  # Its files were added since, or are reached by a new link.
                with contextlib.suppress(OptionsError):
                    found = protoc.find_protos(pattern, sources.include, sources.folder)
                    copies = (self._copy_of(os.path.realpath(file)) for file in found)
                    files += filter(os.path.exists, copies)
        if files := [file for file in files if not is_excluded(patterns, folder, file)]:
            roots = protoc.import_roots(files, include, folder)
            roots += today or [ImportRoot(sources.folder)]
            yield (compiled := protoc.compile_protos(files, roots, folder))
            self._named |= {os.path.realpath(file) for file in files}
            for name in (each.name for each in compiled.file):
                file = os.path.realpath(find_import(name, roots) or self._copy + name)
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
        raise OptionsError(f"no such file, and git cannot be run: {cause_of(error)}") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise OptionsError(f"is neither a file nor a git revision; git says: {said}")
    return os.fsdecode(done.stdout)
