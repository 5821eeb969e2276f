"""The two versions of a schema. The old one is only data, so none of its code runs."""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Sequence
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from optproto._base.errors import OptionsError, Problem
from optproto._base.wording import cause_of
from optproto._classes.binding import catalog
from optproto._classes.options import Options
from optproto._tools.project import protoc
from optproto._tools.project.import_roots import ImportRoot
from optproto._tools.project.patterns import is_excluded
from optproto._tools.project.pools import Schemas, load_pool, read_descriptor_set
from optproto._tools.project.project import Project
from optproto._tools.project.settings import TypeSources


class Versions:
    def __init__(self, against: str, project: Project) -> None:
        """`against` is a descriptor set, or else a git revision of the project's .proto files."""
        self.project = project
        sources = [each for each in project.sources if each.protos]
        if os.path.exists(against) and not os.path.isdir(against):
            self.old = load_pool([(against, read_descriptor_set(against))])
        elif sources:
            self.old = _at_revision(against, sources)
        else:
            cause = "no such file; for a git revision, name the .proto files too (--proto)"
            raise OptionsError(cause).in_file(against)
        try:
            for message in self.old.messages():
                catalog.kind_of(message)
        except OptionsError as error:  # A misused annotation, which is not the new schema's.
            raise error.in_file(against) from None

    def old_class(self, type_name: str) -> type[Options] | None:
        schema = catalog.find(self.old.pool, type_name)
        return schema.cls if schema else None

    def new_descriptor(self, old: Any, lookup: str) -> Any:
        """What now has the name of an old one, or None. `lookup` names the method of a pool."""
        catalog.find(descriptor_pool.Default(), old.full_name)  # This imports a built-in family.
        compiled = [schemas.pool for schemas in reversed(self.project.types.compiled)]
        for pool in (*compiled, descriptor_pool.Default()):
            with contextlib.suppress(KeyError):
                return getattr(pool, lookup)(old.full_name)
        return None


def _at_revision(revision: str, sources: Sequence[TypeSources]) -> Schemas:
    with tempfile.TemporaryDirectory() as stage:
        checkout = os.path.join(os.path.realpath(stage), "")
        try:
            top = _check_out(revision, sources[0].folder, checkout)
            sets = [(None, _compiled(each, top, checkout)) for each in sources]
            if not any(found.file for _, found in sets):
                raise OptionsError("has none of the .proto files")
            return load_pool(sets)
        except OptionsError as error:
            raise OptionsError(
                _in_revision(str(each), checkout, revision) for each in error.problems
            ) from None


def _in_revision(text: str, checkout: str, revision: str) -> Problem:
    """A file of the checkout is named as git does it, as in main:acme/train.proto."""
    is_placed = text.startswith(checkout)
    return Problem("", text.replace(checkout, f"{revision}:"), None if is_placed else revision)


def _check_out(revision: str, folder: str, checkout: str) -> str:
    """Writes the revision's .proto files, and gives the top of the working tree."""
    top = os.fsdecode(_git(folder, "rev-parse", "--show-toplevel").rstrip(b"\n"))
    index = os.path.join(checkout, ".git-index")  # Of our own, so that the user's stays as it is.
    _git(top, "read-tree", "--end-of-options", revision, index=index)
    names = _git(top, "ls-files", "-z", "*.proto", index=index)
    _git(top, "checkout-index", "-z", "--stdin", f"--prefix={checkout}", index=index, data=names)
    return top


def _git(folder: str, *arguments: str, index: str | None = None, data: bytes = b"") -> bytes:
    env = os.environ | ({"GIT_INDEX_FILE": index} if index else {})
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], input=data, env=env, capture_output=True
        )
    except OSError as error:
        raise OptionsError(f"no such file, and git cannot be run: {cause_of(error)}") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise OptionsError(f"is neither a file nor a git revision; git says: {said}")
    return done.stdout


def _compiled(sources: TypeSources, top: str, checkout: str) -> FileDescriptorSet:
    def then(path: str) -> str:
        """Where a path of the working tree is in the checkout. One outside the tree stays."""
        way = os.path.relpath(os.path.realpath(path), top)
        is_outside = way.split(os.sep)[0] == os.pardir
        return os.path.abspath(path) if is_outside else os.path.join(checkout, way)

    folder = then(sources.folder)
    roots = [ImportRoot.parse(root, sources.folder) for root in sources.include]
    include = [root._replace(folder=then(root.folder)).spelt_from(None) for root in roots]
    patterns = [then(each) if os.path.isabs(each) else each for each in sources.protos]
    files: list[str] = []
    for pattern in patterns:
        with contextlib.suppress(OptionsError):  # It names files that were added since.
            files += protoc.find_protos(pattern, include, folder)
    files = [file for file in files if not is_excluded(patterns, folder, file)]
    if not files:
        return FileDescriptorSet()
    # An import that git does not hold, such as a submodule's, is taken as it is today.
    roots = protoc.import_roots(files, include, folder) + (roots or [ImportRoot(sources.folder)])
    return protoc.compile_protos(files, roots, folder)
