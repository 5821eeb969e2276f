"""What the parts of the reader ask of it, so that they need not import it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Protocol

from google.protobuf.message import Message

from optproto._base.errors import OptionsError
from optproto._base.paths import Step
from optproto._layers.opened import Opened
from optproto._layers.record import Place, Record
from optproto._model import Field, Kind, Schema
from optproto._syntax.nodes import Entry

# By its oneof, each member that one mapping has set so far.
Chosen = dict[str, Field]


class Reading(Protocol):
    top: Schema
    record: Record
    opened: Opened
    ignore_unknown: bool
    is_typed: bool
    is_whole: bool

    def fields(
        self, schema: Schema, message: Message, pairs: Iterable[Entry], place: Place
    ) -> None: ...
    def field(
        self, field: Field, message: Message, entry: Entry, place: Place, chosen: Chosen
    ) -> None: ...
    def message(
        self, kind: Kind, message: Message, value: object, place: Place, step: Step
    ) -> None: ...
    def value(self, kind: Kind, value: object, place: Place, step: Step) -> Any: ...
    def refuse(self, error: OptionsError, place: Place, step: Step, entry: Entry) -> bool: ...
    def alone(self, schema: Schema, message: Message, entry: Entry) -> Record: ...
