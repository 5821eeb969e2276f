"""The hot functions of a message type, compiled from source on first use as `dataclasses` does.

A loop over the fields, or a call for each, would cost more than protobuf's own work. So a value
that passes its kind's fast test is stored in line, and any other goes to `Field.set`. For a message
with a bounded integer that has a default, and a sub-message, the source is:

    def init(options, value1, value2):
        message = new()
        if value1 is None: message.size = default1
        elif type(value1) is int and 1 <= value1 <= 100: message.size = value1
        else: field1.set(message, value1)
        if value2 is None: message.child.CopyFrom(kind2.empty)
        elif type(value2) in classes2: message.child.CopyFrom(value2._pb)
        else: field2.set(message, value2)
        options._pb, options._kept = message, None

    def get1(options):
        return options._pb.size

    def fill_defaults(message):
        if not message.size and not message.HasField("size"): field1.set(message, None)
        if message.HasField("child"): kind2.fill_defaults(message.child)
        else: message.child.CopyFrom(kind2.empty)
"""

from __future__ import annotations

import itertools
import keyword
from collections.abc import Callable, Collection, Mapping
from importlib.machinery import ModuleSpec
from types import FunctionType, SimpleNamespace
from typing import Any

from google.protobuf.message import Message

from optproto._model.compat import container
from optproto._model.fields import Field, ListField, MapField, MessageField
from optproto._model.frozen import FrozenMap, is_frozen
from optproto._model.replaced import pass_on, reconcile

_Function = Callable[..., Any]
_serial_numbers = itertools.count(1)


def compile_init(message_class: type[Message], fields: Collection[Field]) -> _Function:
    """A function that gives new options a message, from one value for each field; None is unset."""
    body = ["message = new()"]
    if members := [f"field{f.number}: value{f.number}" for f in fields if f.oneof]:
        body.insert(0, f"check_oneofs({{{', '.join(members)}}})")
    for field in fields:
        value, unset = f"value{field.number}", "pass"
        if field.default is not None:
            is_plain = field.is_scalar and not keyword.iskeyword(field.name)
            unset = (
                f"message.{field.name} = default{field.number}" if is_plain else _set(field, "None")
            )
        elif field.is_always_there:
            unset = _store_empty(field)
        body += [f"if {value} is None: {unset}", *_storing(field, value, "elif")]
    body += _filling_choices(fields)
    values = "".join(f", value{field.number}" for field in fields)
    if replaced := [field for field in fields if field.replaced_by]:
        pairs = "".join(f"(field{f.number}, value{f.number}), " for f in fields)
        given = f"{{f: v for f, v in ({pairs}) if v is not None}}"
        body.append(f"reconcile(replaced, message, {given})")
    source = function_source(
        f"init(options{values})", *body, "options._pb, options._kept = message, None"
    )
    names = {"check_oneofs": check_oneofs, "reconcile": reconcile, "replaced": replaced}
    return run_source(source, fields, new=message_class, **names)["init"]


def with_keywords(init: _Function, names: list[str]) -> _Function:
    """`init` as a class's own `__init__`, which saves a call.

    The parameters are renamed afterwards, since in the source a field could hide `type` or `int`.
    """
    code = init.__code__
    variables = ("self", *names, *code.co_varnames[code.co_argcount :])
    code = code.replace(co_argcount=1, co_kwonlyargcount=len(names), co_varnames=variables)
    function = FunctionType(code, init.__globals__)
    function.__kwdefaults__ = dict.fromkeys(names)
    return function


def compile_setter(field: Field, replaced: Collection[Field]) -> _Function:
    """A function from options and a value to a copy of the options that has that value."""
    # A list or a map is appended to in line, so only a new message can take that way.
    is_container = isinstance(field, (ListField, MapField))
    source = function_source(
        "setter(options, value)",
        "copy = blank(type(options))",
        "copy._pb = message = options._pb.__deepcopy__()",
        "copy._kept = None",
        *([_set(field, "value")] if is_container else _storing(field, "value", "if")),
        *([f"reconcile(replaced, message, {{field{field.number}: value}})"] if replaced else []),
        "return copy",
    )
    return run_source(source, [field], reconcile=reconcile, replaced=replaced)["setter"]


def _storing(field: Field, value: str, first_word: str) -> list[str]:
    """Stores `value`. At the first item that is not plainly good, `Field.set` starts over."""
    target, slow = attribute_source("message", field), _set(field, value)
    if isinstance(field, MapField):
        key_test = field.key_kind.fast_test.format(value="key")
        test, store = _fast(field, "item", "items[key]")
        loop = f"for key, item in {value}.items():"
        guard, test = f"type({value}) is dict", f"({key_test}) and ({test})"
    elif isinstance(field, ListField):
        test, store = _fast(field, "item", "items.add()" if field.schema else "")
        guard, loop = f"type({value}) is list and {value}", f"for item in {value}:"
    else:
        test, store = _fast(field, value, target)
        if field.is_scalar and keyword.iskeyword(field.name):
            test, store = "False", "pass"
        return [f"{first_word} {test}: {store}", f"else: {slow}"]
    return [
        f"{first_word} {guard}:",
        f"    items = {target}",
        f"    {loop}",
        f"        if {test}: {store}",
        f"        else: {slow}; break",
        f"else: {slow}",
    ]


def _fast(field: Field, value: str, target: str) -> tuple[str, str]:
    """The kind's test, and how a value that passes is stored. With no target, it is appended."""
    names = {"value": value, "classes": f"classes{field.number}"}
    test, raw = field.kind.fast_test.format(**names), field.kind.fast_raw.format(**names)
    if field.schema:
        return test, f"{target}.CopyFrom({raw})"
    return test, f"{target} = {raw}" if target else f"items.append({raw})"


def compile_getters(fields: Collection[Field]) -> list[_Function]:
    """Each field's property, as a function of the options."""
    source = "".join(map(_getter, fields))
    scope = run_source(
        source, fields, container=container, FrozenMap=FrozenMap, is_frozen=is_frozen
    )
    return [scope[f"get{field.number}"] for field in fields]


def _getter(field: Field) -> str:
    """A message, a map or a list is built at its first read, and then kept."""
    number, (*steps, value) = field.number, _reading(field)
    if field.is_scalar:
        return function_source(f"get{number}(options)", *steps, f"return {value}")
    # An Any of unknown type gives protobuf's own, which can be changed, and may yet be opened.
    is_any = field.schema and field.schema.full_name == "google.protobuf.Any"
    return function_source(
        f"get{number}(options)",
        "kept = options._kept",
        "if kept is None: kept = options._kept = {}",
        f"elif {number} in kept: return kept[{number}]",
        *steps,
        f"value = {value}",
        f"{'if is_frozen(value): ' if is_any else ''}kept[{number}] = value",
        "return value",
    )


def _reading(field: Field) -> list[str]:
    """Some statements, and last the expression that gives the value."""
    number, kind = field.number, field.kind
    convert = "{}" if kind.raw_is_python else f"to_python{number}({{}})"
    if isinstance(field, (ListField, MapField)):
        items = raw_source("options._pb", field)
        if isinstance(field, MapField):
            entries = f"field{number}.convert(items, to_python{number})"
            return [f"items = {items}", f"FrozenMap({entries})"]
        # Slicing is quicker than protobuf's iterator, which ends on an exception.
        each = "items[:]" if kind.raw_is_python else f"map(to_python{number}, items[:])"
        return [f"items = {items}", f"tuple({each}) if items else ()"]
    value, is_present = attribute_source("message", field), f'message.HasField("{field.name}")'
    if isinstance(field, MessageField) and not field.is_always_there:
        unset = "None" if field.unset_is_none else convert.format(f"field{number}.schema.empty")
        return ["message = options._pb", f"{convert.format(value)} if {is_present} else {unset}"]
    if not field.unset_is_none:
        return [convert.format(attribute_source("options._pb", field))]
    # Only the value that an unset field would give needs the second call into protobuf.
    is_other = f"value != unset{number}" if field.raw_when_unset else "value"
    return [
        "message = options._pb",
        f"value = {value}",
        f"{convert.format('value')} if {is_other} or {is_present} else None",
    ]


def compile_fill_defaults(fields: Collection[Field]) -> _Function:
    """A function that makes a message whole, and every message in it: a replaced field's value
    goes to the new field, and what is still unset gets its default.
    """
    body = ["pass", *(f"pass_on(field{f.number}, message)" for f in fields if f.replaced_by)]
    for field in fields:
        value, is_present = attribute_source("message", field), f'message.HasField("{field.name}")'
        fill = f"kind{field.number}.fill_defaults"
        if field.default is not None:
            is_unset = f"not field{field.number}.is_set(message)"
            if field.is_scalar:  # Reading a value is quicker than asking whether it is there.
                is_unset = f"not {value}" + f" and not {is_present}" * (not field.zero_is_unset)
            body.append(f"if {is_unset}: {_set(field, 'None')}")
        elif field.schema and field.schema.has_defaults:
            body.append(
                f"if {is_present}: {fill}({value})"
                if isinstance(field, MessageField)
                else f"for child in field{field.number}.values(message): {fill}(child)"
            )
            if field.is_always_there:
                body.append(f"else: {_store_empty(field)}")
    source = function_source("fill_defaults(message)", *body, *_filling_choices(fields))
    return run_source(source, fields, pass_on=pass_on)["fill_defaults"]


def _filling_choices(fields: Collection[Field]) -> list[str]:
    return [
        f'if not message.WhichOneof("{choice.name}"): field{field.number}.choice.fill(message)'
        for field in fields
        if (choice := field.choice) and choice.default is field
    ]


def check_oneofs(given: Mapping[Field, Any]) -> None:
    """Refuses two members of a oneof, of which protobuf would keep the last."""
    chosen: dict[str, Field] = {}
    for field, value in given.items():
        if value is not None:
            field.claim_oneof(chosen, field.name)


def _set(field: Field, value: str) -> str:
    return f"field{field.number}.set(message, {value})"


def _store_empty(field: Field) -> str:
    return f"{attribute_source('message', field)}.CopyFrom(kind{field.number}.empty)"


def attribute_source(message: str, field: Field) -> str:
    name = field.name
    return f'getattr({message}, "{name}")' if keyword.iskeyword(name) else f"{message}.{name}"


def raw_source(message: str, field: Field) -> str:
    """For a message that others may be reading too."""
    if field.is_container and container is not getattr:
        return f'container({message}, "{field.name}")'
    return attribute_source(message, field)


def function_source(head: str, *body: str) -> str:
    return "\n    ".join([f"def {head}:", *body]) + "\n"


def run_source(source: str, fields: Collection[Field], **names: Any) -> dict[str, _Function]:
    scope: dict[str, Any] = {"blank": object.__new__, **names}
    for field in fields:
        kind = field.kind
        own = {"field": field, "kind": kind, "default": field.default, "to_python": kind.to_python}
        own |= {"classes": getattr(kind, "classes", None), "unset": field.raw_when_unset}
        scope |= {f"{name}{field.number}": value for name, value in own.items()}
    # `linecache` asks a frame's loader for source that is in no file, so a traceback can show it.
    loader: Any = SimpleNamespace(get_source=lambda name: source)
    name = f"optproto compiled {next(_serial_numbers)}"
    scope |= {"__name__": __name__, "__loader__": loader, "__spec__": ModuleSpec(name, loader)}
    exec(compile(source, name, "exec"), scope)
    return scope
