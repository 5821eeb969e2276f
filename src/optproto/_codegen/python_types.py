"""The Python types in generated signatures, and the imports that they need."""

from __future__ import annotations

import re
from collections.abc import Set
from typing import Any

from optproto._binding import python_module_of
from optproto._model import Field, ListField, MapField, TextKind

_GENCODE = "optproto.gencode_v1"
_SYMBOL = r"<([\w.]+)>|\b([a-z][\w.]*)\.(\w+)"


def module_name(file: Any, suffix: str) -> str:
    """The module that is generated for a .proto file, by protoc's own rule."""
    return str(file.name).removesuffix(".proto").replace("-", "_").replace("/", ".") + suffix


def result_type(field: Field) -> str:
    """What the field's property gives."""
    value = field.kind.python_type
    if isinstance(field, MapField):
        return f"collections.abc.Mapping[{field.key_kind.python_type}, {value}]"
    if isinstance(field, ListField):
        return f"builtins.tuple[{value}, ...]"
    may_be_none = field.unset_is_none or (field.zero_is_unset and field.default is None)
    return f"{value} | None" if may_be_none else value


def item_type(field: Field) -> str:
    """What a setter takes for one value of the field."""
    return " | ".join([field.kind.python_type, *field.kind.other_argument_types])


def argument_type(field: Field) -> str:
    """What the field's setter takes."""
    kind, item = field.kind, item_type(field)
    if isinstance(field, MapField):
        return f"collections.abc.Mapping[{field.key_kind.python_type}, {item}] | None"
    if isinstance(field, ListField):
        enum = isinstance(kind, TextKind) and kind.form and kind.form.enum
        return f"gencode.ListOf[{item}] | " + (f"<{enum}> | None" if enum else "None")
    return f"{item} | None"


class Imports:
    """Spells types for one module. Each import gets an alias that no field or class can hide."""

    def __init__(self, file: Any, taken: Set[str]) -> None:
        self._pool, self._taken = file.pool, taken
        self._aliases = {_GENCODE: "_gencode", module_name(file, "_pb2"): "_pb2"}
        # Annotations are never evaluated, so the other imports are for type checkers alone.
        self._at_run_time = {*self._aliases}

    def spell(self, python_type: str) -> str:
        return re.sub(_SYMBOL, self._symbol, python_type)

    def spell_for_run_time(self, name: str) -> str:
        self._at_run_time.add(name)
        return self.spell(name)

    def source(self) -> str:
        now, later = [], []
        for name, alias in sorted(self._aliases.items()):
            package, _, last = name.rpartition(".")
            line = f"from {package} " * bool(package) + f"import {last} as {alias}\n"
            now += [line] if name in self._at_run_time else []
            later += [] if name in self._at_run_time else ["    " + line]
        guard = [f"\nif {self.spell('typing.TYPE_CHECKING')}:\n"] if later else []
        return "".join(now + guard + later)

    def _symbol(self, match: re.Match[str]) -> str:
        if match[1]:
            module, name = self._class_of(match[1])
            return f"{self._alias(module)}.{name}"
        if match[2] == "gencode":
            return "_" + match[0]
        is_clear = match[2] == "builtins" and match[3] not in self._taken
        return match[3] if is_clear else self._alias(match[0])

    def _alias(self, name: str) -> str:
        if name not in self._aliases:
            alias = "_" + name.rpartition(".")[2].lstrip("_")
            while alias in self._aliases.values() or alias in self._taken:
                alias += "_"
            self._aliases[name] = alias
        return self._aliases[name]

    def _class_of(self, full_name: str) -> tuple[str, str]:
        file = self._pool.FindFileContainingSymbol(full_name)
        module = python_module_of(file) or module_name(file, "_opt")
        return module, full_name.removeprefix(file.package + ".")
