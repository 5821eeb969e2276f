"""What there is to say about the field under the cursor."""

from __future__ import annotations

import os
from collections.abc import Iterator

from optproto._base.paths import parse_path
from optproto._files.reading import analyse
from optproto._inspect.describe import choices_of, comment_of, facts_of
from optproto._tools.lsp.mentions import Mention
from optproto._tools.lsp.workspace import Report
from optproto._tools.values import spelt

_MOST_VALUES, _LONGEST_VALUE = 8, 200


def hover_text(report: Report, mention: Mention) -> str:
    """Plain text, so that a comment's `*` or `<` shows as it was written."""
    field = mention.field
    overridden = [*_overridden(report, mention)]
    if len(overridden) > _MOST_VALUES:
        overridden[_MOST_VALUES:] = [f"... and {len(overridden) - _MOST_VALUES} more"]
    paragraphs = (
        f"{field.name}: {', '.join(facts_of(field, mention.is_secret))}",
        f"{comment_of(mention.owner, field)} {choices_of(field)}".strip(),
        "\n".join(overridden),
    )
    return "\n\n".join(filter(None, paragraphs))


def _overridden(report: Report, mention: Mention) -> Iterator[str]:
    """As `explain` prints them, which hides secrets."""
    if not (report.config.bases and (replaced := mention.replaces)):
        return
    bases = analyse(report.config.bases, report.cls, validate=False)
    for setting in bases.settings() if bases.options is not None else ():
        steps = parse_path(setting.path)
        # A list of scalars is one setting, of which an overlay may replace one item.
        is_its_list = isinstance(setting.value, tuple) and steps == replaced[:-1]
        if is_its_list or steps[: len(replaced)] == replaced:
            path, value = spelt(setting, [setting.value], reveal=False)
            value = value if len(value) <= _LONGEST_VALUE else value[:_LONGEST_VALUE] + "..."
            place = os.path.basename(setting.file or "") + f":{setting.line}" * bool(setting.line)
            yield f"Overrides {path} = {value} ({place})"
