"""The comments in a text, which the parsers skip. The text may have errors."""

from __future__ import annotations

import contextlib
import re

from optproto._base.errors import OptionsError
from optproto._base.spans import Source
from optproto._syntax.source import without_escapes

FORMATS_WITH_COMMENTS = ("hex", "text", "toml", "yaml")
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""


def comments_in(text: str, format: str | None) -> list[str]:
    if format == "hex":
        return re.findall(r"(?:#|//|/\*).*", re.sub(_STRING, "", text))
    if "#" not in text or format not in FORMATS_WITH_COMMENTS:
        return []
    if format == "yaml":
        return re.findall(r"(?<!\S)#.*", _between_scalars(text))
    if format == "toml":
        from optproto._syntax.toml_text import STRINGS_AND_COMMENTS

        found = re.findall(STRINGS_AND_COMMENTS, without_escapes(text))
    else:
        found = re.findall(rf"{_STRING}|#.*", text)
    return [each for each in found if each.startswith("#")]


def _between_scalars(text: str) -> str:
    """Only YAML's parser can tell where a scalar ends."""
    from yaml import ScalarEvent

    from optproto._syntax.yaml_text import events

    parts, position = [], 0
    with contextlib.suppress(OptionsError):
        for event in events(Source(None, text)):
            if isinstance(event, ScalarEvent) and event.start_mark and event.end_mark:
                start, end = event.start_mark.index, event.end_mark.index
                # A comment may follow the `|` that opens a block of text.
                header = text[start:end].partition("\n")[0] if event.style in ("|", ">") else ""
                parts.append(text[position:start] + header)
                position = end
    return "\n".join([*parts, text[position:]])
