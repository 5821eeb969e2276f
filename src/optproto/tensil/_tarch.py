"""Tensil's .tarch file, and the copy of it inside a .tmodel."""

from __future__ import annotations

import json

from optproto._base.errors import OptionsError
from optproto._base.findings import Finding
from optproto._base.spans import Source
from optproto._classes.handover import check_handover, no_effect
from optproto._syntax.json_text import parse_json, with_json_spans
from optproto._syntax.nodes import Pairs, span_of
from optproto.tensil._architecture import Architecture

_MODEL_KEYS = {"arch", "prog"}
# Tensil 1.0.0 kept these in the file.
_RTL_FLAGS = ("sample_block_size", "decoder_timeout", "validate_instructions")


def parse_tarch(source: Source) -> tuple[Pairs, list[Finding]]:
    """The architecture's fields as a document, from any generation of the file, and the doubts."""
    document = with_json_spans(source, parse_json(source))
    if isinstance(document, Pairs) and _MODEL_KEYS.issubset(key for key, _ in document.pairs):
        document, *others = (value for key, value in document.pairs if key == "arch")
        if others:
            raise OptionsError("given twice").under("arch")
    if not isinstance(document, Pairs):
        raise OptionsError("expected a JSON object with the keys of an architecture")
    flags = [key for key, _ in document.pairs if key in _RTL_FLAGS]
    # Tensil takes only a name for the data type, so a number is not ProtoJSON's.
    pairs = [
        (key, str(value) if key == "data_type" and type(value) is int else value)
        for key, value in document.pairs
        if key not in _RTL_FLAGS
    ]
    return Pairs(pairs), [*map(_left_out, flags)]


def _left_out(key: str) -> Finding:
    message = f"left out: it is now `tensil rtl --{key.replace('_', '-')}`"
    return Finding((key,), no_effect("", message), span_of(key))


def write_tarch(arch: Architecture) -> str:
    """Exactly the eleven keys: the PYNQ driver refuses a missing one and an extra one alike."""
    check_handover(arch, {})
    keys = {name: getattr(arch, name) for name in arch._schema.fields}
    return json.dumps(keys | {"data_type": str(arch.data_type)}, indent=4) + "\n"
