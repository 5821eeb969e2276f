"""--import and --descriptors, which make users' types known to a command."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterable
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.descriptor import FileDescriptor

from optproto._base.errors import OptionsError
from optproto._classes.binding import binder
from optproto._model import DECODE_ERRORS
from optproto._syntax.source import read_file


def load_types(modules: list[str], descriptor_sets: list[str]) -> None:
    if descriptor_sets:
        _add_descriptors(descriptor_sets)
    if modules and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # Last, so that a stray file there hides no library.
    for name in modules:
        try:
            module = importlib.import_module(name)
        except Exception as error:  # The module is the user's, and may raise anything.
            hint = "; give a module's name, not a file's" if name.endswith(".py") else ""
            raise OptionsError(f"cannot import {name}: {error}{hint}") from error
        if isinstance(file := getattr(module, "DESCRIPTOR", None), FileDescriptor):
            _make_known(file.message_types_by_name.values())


def _add_descriptors(paths: list[str]) -> None:
    """All go into one pool, so that an Any in one file's type can hold another's."""
    from google.protobuf.descriptor_pb2 import FileDescriptorSet

    pool: Any = descriptor_pool.DescriptorPool()
    added: dict[str, Any] = {}
    for path in paths:
        try:
            files = FileDescriptorSet.FromString(read_file(path)).file
        except DECODE_ERRORS:
            files = None
        if not files or not all(file.name for file in files):
            raise OptionsError("not a FileDescriptorSet, as `buf build` writes one").in_file(path)
        for file in files:
            file.ClearField("source_code_info")
            if missing := [name for name in file.dependency if name not in added]:
                raise OptionsError(f"lacks {missing[0]}; use protoc's --include_imports").in_file(
                    path
                )
            if file.name not in added:
                _add_file(pool, file, path)
            elif added[file.name].message_type != file.message_type and not _is_shared(file.name):
                raise OptionsError(f"has another {file.name} than an earlier set").in_file(path)
            added.setdefault(file.name, file)


def _add_file(pool: Any, file: Any, path: str) -> None:
    try:
        pool.Add(file)
        messages = pool.FindFileByName(file.name).message_types_by_name.values()
    except (TypeError, KeyError) as error:
        raise OptionsError(f"{file.name} cannot be loaded: {error}").in_file(path) from None
    if not _is_shared(file.name):
        _make_known(messages)


def _is_shared(name: str) -> bool:
    return name.startswith(("google/protobuf/", "optproto/", "buf/validate/"))


def _make_known(messages: Iterable[Any]) -> None:
    for message in messages:
        if not message.GetOptions().map_entry:
            binder.make_known(message)
            _make_known(message.nested_types)
