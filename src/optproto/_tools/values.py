"""How the tools print a value: as JSON on one line, without its secrets."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from optproto._base.errors import OptionsError
from optproto._base.wording import SECRET
from optproto._classes.options import Options
from optproto._classes.patches import strict_json
from optproto._classes.type_names import find_type
from optproto._inspect.compare import Change
from optproto._inspect.secrets import redacted, redacted_at, with_secrets_marked
from optproto._layers import Analysis
from optproto._layers.origins import Setting
from optproto._model import OptionsEnum, Schema


def spelt(subject: Change | Setting, values: Iterable[object], *, reveal: bool) -> list[str]:
    """Its path, and then each of the values that it holds."""
    if reveal or subject._hidden_path is None:
        return [subject.path, *(spell(value, reveal) for value in values)]
    return [subject._hidden_path, *("null" if value is None else SECRET for value in values)]


def as_json(change: Change, reveal: bool) -> list[object]:
    """Its path and its two values, as data that every reader of JSON keeps."""
    if reveal or change._hidden_path is None:
        return [change.path, *(strict_json(plain(value, reveal)) for value in change[1:])]
    return [change._hidden_path, *(None if value is None else SECRET for value in change[1:])]


def with_secrets_of(old: Schema | None, analysis: Analysis[Options]) -> Analysis[Options]:
    """Its findings hide what an earlier schema has as a secret, too."""
    if old:
        found = analysis.findings
        analysis.findings = [x._replace(under=with_secrets_marked(old, x.under)) for x in found]
    return analysis


def without_secrets_of(schemas: Iterable[Schema], change: Change) -> Change:
    """A message that is printed whole knows only the secrets of its own version of the schema."""
    for schema in () if change._hidden_path else schemas:
        old, new = (
            x if isinstance(x, OptionsEnum) else redacted_at(schema, change.path, plain(x, False))
            for x in change[1:]
        )
        change = Change(change.path, old, new)
    return change


def spell(value: object, reveal: bool) -> str:
    if isinstance(value, OptionsEnum):
        return str(value)
    return json.dumps(plain(value, reveal), ensure_ascii=False, default=repr)


def plain(value: object, reveal: bool) -> object:
    if isinstance(value, Options):
        kind = value._schema.kind
        try:
            data = kind.to_plain(value._pb)
        except OptionsError:  # Such as a duration that is out of range.
            return repr(value)
        # A value of an earlier revision may hold what is a secret today.
        today = find_type(value._schema.full_name) or value._schema
        return data if reveal else redacted(today.kind, redacted(kind, data))
    if isinstance(value, Mapping):
        return {key: plain(item, reveal) for key, item in value.items()}
    if isinstance(value, tuple):
        return [plain(item, reveal) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return f"{value / timedelta(seconds=1):f}".rstrip("0").rstrip(".") + "s"
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return str(value) if isinstance(value, OptionsEnum) else value
