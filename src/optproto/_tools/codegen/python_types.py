"""The Python types in generated signatures, and the imports that they need."""

from __future__ import annotations

import keyword
import re
from collections.abc import Set
from typing import Any

from optproto._base.errors import OptionsError
from optproto._model import Choice, Field, ListField, MapField, TextKind, python_module_of

_GENCODE = "optproto.gencode_v1"
_SYMBOL = r"<(?P<role>raw |given |)(?P<proto>[\w.]+)>|\b(?P<module>[a-z][\w.]*)\.(?P<name>\w+)"
# For a type that has no generated wrapper, and so gets its class at run time.
_WITHOUT_WRAPPER = {
    "": "typing.Any",
    "given ": "gencode.Options",
    "raw ": "google.protobuf.message.Message",
}


def module_name(file: Any, suffix: str) -> str:
    """The module that is generated for a .proto file, by protoc's own rule."""
    return str(file.name).removesuffix(".proto").replace("-", "_").replace("/", ".") + suffix


def is_python_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("__")


def result_type(field: Field) -> str:
    """What the field's property gives."""
    value = field.kind.python_type
    if isinstance(field, MapField):
        return f"gencode.FrozenMap[{field.key_kind.python_type}, {value}]"
    if isinstance(field, ListField):
        return f"builtins.tuple[{value}, ...]"
    may_be_none = field.unset_is_none or (field.zero_is_unset and field.default is None)
    return f"{value} | None" if may_be_none else value


def choice_types(choice: Choice) -> tuple[str, str]:
    """What its two properties give: the member, and the member's name."""
    members = choice.members.values()
    values = [each.kind.python_type for each in members]
    may_be_none = not choice.default or any(each.zero_is_unset for each in members)
    names = ", ".join(f'"{each.name}"' for each in members)
    return (
        " | ".join(dict.fromkeys(values + ["None"] * may_be_none)),
        f"typing.Literal[{names}]" + " | None" * (not choice.default),
    )


def item_type(field: Field) -> str:
    """What a setter takes for one value of the field."""
    own = field.kind.python_type.replace("<", "<given ")
    return " | ".join([own, *field.kind.other_argument_types])


def argument_type(field: Field) -> str:
    """What the field's setter takes."""
    kind, item = field.kind, item_type(field)
    if isinstance(field, MapField):
        return f"collections.abc.Mapping[{field.key_kind.python_type}, {item}] | None"
    if isinstance(field, ListField):
        enum = isinstance(kind, TextKind) and kind.form and kind.form.enum
        return f"gencode.ListOf[{item}] | " + (f"<{enum}> | None" if enum else "None")
    return f"{item} | None"


def setter_type(field: Field) -> str:
    """What `with_<field>` takes, which for a message is also a function that edits it."""
    if not field.takes_function:
        return argument_type(field)
    value = field.kind.python_type
    return f"{item_type(field)} | collections.abc.Callable[[{value}], {value}] | None"


class Imports:
    """Spells types for one module. Each import gets an alias that no field or class can hide."""

    def __init__(self, file: Any, taken: Set[str], together: Set[str]) -> None:
        """`taken` has the names in `file`, and `together` the files that are generated with it."""
        self._file, self._taken, self._together = file, taken, together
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
            if not all(map(is_python_name, name.split("."))):
                raise OptionsError(f"{self._file.name}: Python cannot import a module named {name}")
            package, _, last = name.rpartition(".")
            line = f"from {package} " * bool(package) + f"import {last} as {alias}\n"
            if name in self._at_run_time:
                now.append(line)
            else:
                later.append("    " + line)
        guard = [f"\nif {self.spell('typing.TYPE_CHECKING')}:\n"] if later else []
        return "".join(now + guard + later)

    def _symbol(self, match: re.Match[str]) -> str:
        if match["proto"]:
            return self._proto_type(match["role"], match["proto"])
        if match["module"] == "gencode":
            return "_" + match[0]
        is_clear = match["module"] == "builtins" and match["name"] not in self._taken
        return match["name"] if is_clear else self._alias(match[0])

    def _proto_type(self, role: str, full_name: str) -> str:
        file = self._file.pool.FindFileContainingSymbol(full_name)
        module = python_module_of(file)
        if not module and file.name not in self._together:
            try:
                self._file.pool.FindMessageTypeByName(full_name)
            except KeyError:
                return "_gencode.Enum"
            return self.spell(_WITHOUT_WRAPPER[role])
        if role == "raw ":
            module = module_name(file, "_pb2")
        elif not module:
            module = module_name(file, "_opt")
            # Importing the other wrappers is what makes a property give their classes.
            self._at_run_time |= {module} if file.name != self._file.name else set()
        return f"{self._alias(module)}.{full_name.removeprefix(file.package + '.')}"

    def _alias(self, name: str) -> str:
        if name not in self._aliases:
            alias = "_" + name.rpartition(".")[2].lstrip("_")
            while alias in self._aliases.values() or alias in self._taken:
                alias += "_"
            self._aliases[name] = alias
        return self._aliases[name]
