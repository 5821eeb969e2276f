"""A oneof, as the choice between its members."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from optproto._base.errors import OptionsError, Problem
from optproto._base.wording import Spellings, did_you_mean, quoting, worded
from optproto._model.annotations import oneof_rules_of
from optproto._model.fields import Field, spellings_of
from optproto._model.names import field_names

_MAY_BE_NEWER = (
    "has no member that this schema knows; a newer sender may have chosen one of its own"
)


class Choice:
    """Raises OptionsError if the oneof misuses its annotation."""

    def __init__(self, descriptor: Any, fields: dict[str, Field]) -> None:
        """`fields` are all of its message's."""
        self.name: str = descriptor.name
        self.members = {each.name: fields[each.name] for each in descriptor.fields}
        self._fields = fields
        rules = oneof_rules_of(descriptor)
        self.required: bool = rules.required
        self.default = self._default_member(rules.default) if rules.HasField("default") else None
        for member in self.members.values():
            member.choice = self
            if member.default is not None and (member.oneof or member is self.default):
                if member is not self.default:
                    raise OptionsError(f"{member.name} has a default, but is not the oneof's own")
                # It is written in only if no other member is set, so it is no default of the field.
                self._raw_default, member.default = member.default, None
                member.unset_is_none = True

    def _default_member(self, name: str) -> Field:
        if self.required:
            raise OptionsError("a oneof with a default cannot be required")
        if not (member := self.members.get(name)):
            hint = did_you_mean(name, self.members)
            raise OptionsError(f"the default: there is no member {name!r}{hint}")
        if member.default is None and not member.may_be_empty_message:
            raise OptionsError(f"the default: {name} needs a default of its own")
        if member.rules.HasField("replaced_by"):
            raise OptionsError(f"the default: {name} is replaced")
        return member

    @property
    def python_name(self) -> str | None:
        return self._if_free(*field_names([self.name]))

    @property
    def which_name(self) -> str | None:
        return self._if_free(f"which_{self.name}")

    def _if_free(self, name: str) -> str | None:
        """The names of the message's fields and setters win over ours."""
        is_taken = any(name in (f.python_name, f"with_{f.name}") for f in self._fields.values())
        return None if is_taken else name

    @cached_property
    def _raw_default(self) -> Any:
        """Unless the member has a default of its own."""
        return self.default and self.default.schema and self.default.schema.empty

    def raw_default_of(self, member: Field) -> Any:
        """The value that the member has if nothing more is said. None if it has no such value."""
        if member is self.default:
            return self._raw_default
        return (
            member.schema.empty if member.schema and member.may_be_empty_message else member.default
        )

    def chosen(self, message: Message) -> Field | None:
        return self.members.get(message.WhichOneof(self.name) or "")

    def effective(self, message: Message) -> Field | None:
        """The default counts too, unless an unknown field may be the member that is set."""
        return self.chosen(message) or (None if len(UnknownFieldSet(message)) else self.default)

    def fill(self, message: Message) -> None:
        if self.default and not message.WhichOneof(self.name) and self.effective(message):
            self.default.store(message, self._raw_default)

    @cached_property
    def _spellings(self) -> Spellings[Field]:
        return spellings_of(self.members)

    def member_named(self, value: object) -> Field:
        """For the value that a layer gives the oneof's own name."""
        if isinstance(value, str) and (member := self._spellings.find(value)):
            return member
        expected = f"expected {self.listed()}, got {{}}"
        if not isinstance(value, str):
            expected += "; a member's values go under its own name, beside this key"
        raise OptionsError(quoting(expected, value, may_be_secret=self.has_secret))

    def listed(self) -> str:
        return "one of " + ", ".join(self.members)

    @property
    def has_secret(self) -> bool:
        return any(member.is_secret for member in self.members.values())

    @cached_property
    def problem_if_unset(self) -> Problem | None:
        if self.required:
            code = "missing-secret" if self.has_secret else None
            return Problem("", worded(f"required, but not set; give {self.listed()}"), code=code)
        return Problem("", worded(_MAY_BE_NEWER)) if self.default else None

    def which(self, options: Any) -> str | None:
        """The property `which_<name>`."""
        name: str | None = options._pb.WhichOneof(self.name)
        if name is None and self.default:
            raise OptionsError(_MAY_BE_NEWER).under(self.name)
        return name

    def value(self, options: Any) -> Any:
        """The property `<name>`."""
        name = self.which(options)
        return name and getattr(options, self.members[name].python_name)
