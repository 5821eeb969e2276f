"""Random messages of any type, as a writer that knows no default and no rule would send them."""

import math
import random

from google.protobuf import message_factory
from google.protobuf.descriptor import FieldDescriptor as Field

from optproto._classes.binding import catalog

# In UTF-16, which JavaScript compares, the emoji sorts before U+FF5E. In UTF-8 it comes after.
TEXTS = ["", "a", "main", "10", "9", "größe", "\uff5e", "🙂", "a.b", "a b", "[0]", "it's", "'\"\\"]
TEXTS += [
    "\\",
    "\n\t\a\x7f",
    "\xa0\u2028\U000e0001",
    "constructor",
    "*",
    "a-",
    "+",
    "`",
    "é" * 101,
    " " + "k" * 100,
]
FLOATS = [0.0, -0.0, 0.1, 0.5, 1.0, -1.5, 2.0**-149, 1e30, math.inf, -math.inf, math.nan]
SMALL = [-2, -1, 0, 1, 2, 3, 7, 8, 10, 11, 100, 101]
INTEGERS = {
    Field.CPPTYPE_INT32: range(-(2**31), 2**31),
    Field.CPPTYPE_UINT32: range(2**32),
    Field.CPPTYPE_INT64: range(-(2**63), 2**63),
    Field.CPPTYPE_UINT64: range(2**64),
}
SECONDS = [0, 0, 1, 30, 90, 300, 3600, -1, 253402300799, 253402300800, 315576000000, 315576000001]
NANOS = [0, 0, 0, 0, 1, 5_000_000, 999_999_999, -1, 10**9]
UNKNOWN_FIELD = b"\xf8\xff\x03\x01"  # Number 8191.
DEEPEST = 4


class RandomMessages:
    def __init__(self, seed, types):
        """An Any may hold one of `types`, which are descriptors."""
        self.random, self.types = random.Random(seed), types

    def make(self, descriptor, depth=0, is_packed=False):
        message = message_factory.GetMessageClass(descriptor)()
        self._fill(message, depth, is_packed)
        return message

    def _chance(self, odds):
        return self.random.random() < odds

    def _fill(self, message, depth, is_packed):
        descriptor, choice = message.DESCRIPTOR, self.random.choice
        message.SetInParent()
        match descriptor.full_name:
            case "google.protobuf.Any":
                return self._fill_any(message, depth)
            case "google.protobuf.Duration" | "google.protobuf.Timestamp":
                message.seconds, message.nanos = choice(SECONDS), choice(NANOS)
                return None
            case "google.protobuf.Value":
                message.null_value = 0  # One with no member is not valid.
        density = choice([0.15, 0.5, 0.9]) if depth < DEEPEST else 0
        extensions = descriptor.file.pool.FindAllExtensions(descriptor)
        for field in (*descriptor.fields, *sorted(extensions, key=lambda each: each.number)):
            # protobuf-es cannot encode such a message without it, and so cannot pack it again.
            if self._chance(density) or (is_packed and field.is_required):
                self._set(message, field, depth + 1, is_packed)
        if descriptor.file.package != "google.protobuf" and self._chance(0.005):
            message.MergeFromString(UNKNOWN_FIELD)
        return None

    def _fill_any(self, packed, depth):
        choice = self.random.choice
        if depth >= DEEPEST or self._chance(0.1):
            return
        held = self.make(choice(self.types), depth + 1, is_packed=True)
        packed.type_url = choice(["type.googleapis.com/", "a/b/"]) + held.DESCRIPTOR.full_name
        packed.value = held.SerializePartialToString(deterministic=True)
        if self._chance(0.04):
            packed.type_url += "OfANewerRelease"
        elif self._chance(0.04):
            packed.value = b"\x0a\x05cut"

    def _set(self, message, field, depth, is_packed):
        if field.is_extension:
            return self._set_extension(message, field, depth, is_packed)
        ours = catalog.kind_of(message.DESCRIPTOR).fields[field.name]
        if ours.default is not None and self._chance(0.3):
            return ours.set(message, None)
        if field.is_repeated or field.message_type:
            return self._fill_part(getattr(message, field.name), field, depth, is_packed)
        return setattr(message, field.name, self._scalar(field))

    def _set_extension(self, message, field, depth, is_packed):
        if field.is_repeated or field.message_type:
            self._fill_part(message.Extensions[field], field, depth, is_packed)
        else:
            message.Extensions[field] = self._scalar(field)

    def _fill_part(self, part, field, depth, is_packed):
        """`part` is a message, a list or a map."""
        entry = field.message_type
        if not field.is_repeated:
            self._fill(part, depth, is_packed)
            return
        for _ in range(self.random.choice([1, 1, 2, 4])):
            if entry is None:
                part.append(self._scalar(field))
            elif not entry.GetOptions().map_entry:
                self._fill(part.add(), depth, is_packed)
            elif entry.fields[1].message_type:
                self._fill(part[self._scalar(entry.fields[0])], depth, is_packed)
            else:
                part[self._scalar(entry.fields[0])] = self._scalar(entry.fields[1])

    def _scalar(self, field):
        choice = self.random.choice
        if (numbers := INTEGERS.get(field.cpp_type)) is not None:
            edges = [numbers[0], numbers[-1], 2**53, 2**53 + 1]
            return choice([number for number in SMALL + edges if number in numbers])
        if enum := field.enum_type:
            is_fixed = enum.is_closed or enum.name == "NullValue"
            known = [value.number for value in enum.values]
            return choice(known if is_fixed else [0, 999, *known[:5]])
        if field.type == Field.TYPE_BYTES:
            return choice([b"", b"\x00\xff", b"1:;}"])
        others = {Field.CPPTYPE_STRING: TEXTS, Field.CPPTYPE_BOOL: [True, False]}
        return choice(others.get(field.cpp_type, FLOATS))
