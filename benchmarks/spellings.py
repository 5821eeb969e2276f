"""A workload's values as the Python that a person would write for them, in several styles.

The benchmark times this source, so no contender pays for a loop over the fields.
"""


def is_map(field):
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def with_classes(message, values):
    """options = Job(device=Device(type=DeviceType_2))"""
    return f"options = {_call(message, values, nested=_call, enum=_member)}"


def with_dicts(message, values):
    """options = Job(device={"type": 2})"""
    return f"options = {_call(message, values, nested=_literal, enum=_number)}"


def with_assignments(message, values):
    """options = Job(); device = options.device; device.type = 2"""
    return "; ".join([f"options = {message.name}()", *_assignments("options", message, values)])


def reading(name, message, values):
    """An expression that reads each of the fields from the variable `name`, as plain data."""
    reads = []
    for key, value in values.items():
        field, read = message.fields_by_name[key], f"{name}.{key}"
        if is_map(field):
            read = f"{{**{read}}}"
        elif field.is_repeated and field.message_type:
            item = reading("item", field.message_type, value[0] if value else {})
            read = f"[{item} for item in {read}]"
        elif field.is_repeated:
            read = f"[*{read}]"
        elif field.message_type:
            read = f"({key} := {read}) is not None and {reading(key, field.message_type, value)}"
        reads.append(read)
    return f"({''.join(f'{read}, ' for read in reads)})"


def enum_members(files, types):
    """The variables that `with_classes` names."""
    return {
        _member(enum, value.number): getattr(types, enum.name)(value.number)
        for file in files
        for enum in file.enum_types_by_name.values()
        for value in enum.values
        if value.number
    }


def _member(enum, number):
    return f"{enum.name}_{number}"


def _number(enum, number):
    return str(number)


def _literal(message, values, nested, enum):
    return repr(values)


def _call(message, values, nested, enum):
    def spell(field, value):
        if field.message_type and not is_map(field):
            return nested(field.message_type, value, nested, enum)
        return enum(field.enum_type, value) if field.enum_type else repr(value)

    arguments = []
    for key, value in values.items():
        field = message.fields_by_name[key]
        if not isinstance(value, list):
            arguments.append(f"{key}={spell(field, value)}")
        elif value:
            arguments.append(f"{key}=[{', '.join(spell(field, item) for item in value)}]")
    return f"{message.name}({', '.join(arguments)})"


def _assignments(name, message, values):
    for key, value in values.items():
        field = message.fields_by_name[key]
        if not (field.is_repeated or field.message_type):
            yield f"{name}.{key} = {value!r}"
        elif value:
            yield f"{key} = {name}.{key}"
            if is_map(field):
                yield from (f"{key}[{k!r}] = {v!r}" for k, v in value.items())
            elif not field.message_type:
                yield f"{key}.extend({value!r})"
            elif not field.is_repeated:
                yield from _assignments(key, field.message_type, value)
            else:
                for item in value:
                    yield f"item = {key}.add()"
                    yield from _assignments("item", field.message_type, item)
