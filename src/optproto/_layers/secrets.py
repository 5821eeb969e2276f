"""Leaving out of a finding what is a secret, or may be one that a slip has put elsewhere."""

from __future__ import annotations

import re

from optproto._base.errors import without_value
from optproto._base.findings import Finding
from optproto._base.wording import SECRET
from optproto._inspect.secrets import hidden_finding
from optproto._layers.record import Place
from optproto._model import AnyKind, Field, MapField, Schema

# Text that cannot hold a key and a value as well, as `8 api_key:sk-123` does.
_ONE_WORD = r"[\w.+-]*"
_KEY = r"(?:[\w.+@$-]|\[[\w.*-]+(?:=[\w.+-]*)?\])*"


def concealed(finding: Finding, top: Schema, place: Place | None) -> Finding:
    """`place` is the top of the layer's record, which knows what each `Any` held."""
    schema: Schema | None = top
    field: Field | None = None
    is_near_secret, steps_past_field = top.has_secrets, 0
    for depth, step in enumerate(finding.under, 1):
        schema = (place and place.schema) or schema
        is_item = field and field.is_container and not steps_past_field
        steps_past_field += 1
        if schema and not is_item:
            is_near_secret |= schema.has_secrets or schema.is_extensible
            field, steps_past_field = schema.field_at(step), 0
            if field and field.is_secret:
                return hidden_finding(finding, field, depth)
            schema = field.schema if field else None
        place = place and place.inner.get(step)
    text = "0" if type(finding.value) is int else finding.value  # One word, whatever its digits.
    if not (isinstance(text, str) and (is_near_secret or (field and type(field.kind) is AnyKind))):
        return finding
    if finding.is_about_key:
        return finding if re.fullmatch(_KEY, text) else _without_odd_key(finding)
    is_whole_map = isinstance(field, MapField) and not steps_past_field
    takes_mapping = not field or is_whole_map or field.kind.has_fields or not field.kind.is_atomic
    if (is_near_secret and takes_mapping) or not re.fullmatch(_ONE_WORD, text):
        return finding._replace(problem=without_value(finding.problem))
    return finding


def _without_odd_key(finding: Finding) -> Finding:
    path = finding.under
    if path and isinstance(step := path[-1], str) and not re.fullmatch(_KEY, step):
        path = (*path[:-1], re.split(r"\W", step)[0] + SECRET)
    return finding._replace(problem=without_value(finding.problem), printed=path)
