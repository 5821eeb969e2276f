"""Spellings that only built-in types have. Each family states its own, in its `_forms.py`."""

import importlib
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple


class ShortForm(NamedTuple):
    """A spelling of a whole message as text or as a list, such as "cuda:1"."""

    # Shown in errors.
    example: str
    # These two take the message's class and the spelling, and give options or raise OptionsError.
    from_text: Callable[[Any, str], Any] | None = None
    from_list: Callable[[Any, list[Any]], Any] | None = None
    # What the text looks like, for the JSON Schema. A plain word is also the static type.
    pattern: str = ""
    # What the list holds: "text", "indices", or "sizes", among which None may stand.
    items: str = "sizes"
    # The short form of an options object, or None where that would lose something.
    write: Callable[[Any], Any] | None = None
    # Whether the message is one value, which a later layer replaces and does not merge into.
    is_atomic: bool = False
    # In a document, splits one text that is given for a whole list.
    split: Callable[[str], list[str]] | None = None
    # Takes the class and a runtime's own object, and gives options, or None for anything else.
    from_runtime: Callable[[Any, Any], Any] | None = None
    # The static type of such objects, with its module: a Protocol, so as not to import the runtime.
    runtime_type: str | None = None

    def python_types(self) -> tuple[str, ...]:
        text = f'typing.Literal["{self.pattern}"]' if self.pattern.isalpha() else "builtins.str"
        items = f"gencode.ListOf[{_ITEMS[self.items][0]}]"
        return tuple(
            filter(None, (self.from_text and text, self.from_list and items, self.runtime_type))
        )

    def json_schemas(self) -> list[dict[str, Any]]:
        text = {"type": "string", "pattern": self.pattern}
        items = {"type": "array", "items": _ITEMS[self.items][1]}
        return [text] * bool(self.from_text) + [items] * bool(self.from_list)


_SIZE = {"type": ["integer", "null"], "minimum": -1}
_ITEMS = {
    "text": ("builtins.str", {"type": "string"}),
    "indices": ("builtins.int", _SIZE),
    "sizes": ("builtins.int | None", _SIZE),
}


class TextForm(NamedTuple):
    """How the text in one field is spelt."""

    # Gives the spelling to store, or raises OptionsError.
    normalise: Callable[[Any], str]
    # The full name of an enum whose members may stand for the text. A list takes a lone one too.
    enum: str | None = None
    # In a document, splits one text that is given for a whole list.
    split: Callable[[str], list[str]] | None = None


class EnumForm(NamedTuple):
    # A base class that gives the members methods.
    base: type | None = None
    # What the values' names start with, where that is not the enum's own name.
    prefix: str | None = None
    # The name that a runtime's own object stands for, or None for anything else.
    from_runtime: Callable[[Any], str | None] | None = None
    runtime_type: str | None = None
    # The end of the message about an unknown name, where the closest name would mislead.
    hint: Callable[[str], str | None] | None = None


def family_of(descriptor: Any) -> str | None:
    """The family of a built-in type, whose package is optproto.<family>.v1."""
    package: str = descriptor.file.package
    return None if _forms(package) is None else package.split(".")[1]


def built_in_name(type_name: str) -> str | None:
    """The full name that a name may have among the built-in types. It imports that family alone.

    In a type URL, only a full name counts: runtimes have messages with our short names.
    """
    _, slash, name = type_name.rpartition("/")
    if not slash and not name.startswith("optproto."):
        name = "optproto." + name.replace(".", ".v1.", 1)
    package = ".".join(name.split(".")[:3])
    is_module = package.replace(".", "").isalnum() and package.isascii()
    return name if is_module and _forms(package) is not None else None


def form_of(descriptor: Any, suffix: str = "") -> Any:
    """The form of a message, an enum or a field, or None.

    Under a message's name and the suffix ".*" is a function like `EnumForm.hint`, for unknown keys.
    """
    package = descriptor.file.package
    forms = _forms(package)
    return forms and forms.get(descriptor.full_name.removeprefix(package + ".") + suffix)


@lru_cache(maxsize=256)
def _forms(package: str) -> Any:
    home, _, version = package.rpartition(".")
    if version != "v1" or home.rpartition(".")[0] != "optproto":
        return None
    try:
        return importlib.import_module(f"{home}._forms").FORMS
    except ModuleNotFoundError as error:
        if error.name not in (home, f"{home}._forms"):
            raise
        return None
