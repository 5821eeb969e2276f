"""The `key:value;key:value` string of TFLite's --external_delegate_options.

It has no escapes, and TFLite drops, with no message, a piece that does not split in two.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from optproto._base.errors import Doubt, Problem, UnsupportedOptionError, report
from optproto._base.wording import show


def split_pairs(text: str, doubts: list[Problem]) -> list[list[str]]:
    """The keys and values, with any spaces around them, as TFLite passes them on."""
    text = text.rstrip("\r\n")
    pairs = [piece.split(":") for piece in re.split(r"[;\r\n]", text) if piece.strip()]
    report(
        Problem(
            "",
            f"expected key:value, got {show(':'.join(pair).strip())}; pairs are separated by ';', "
            "and a value cannot be empty or hold ':' or ';'",
        )
        for pair in pairs
        if len(pair) != 2 or not pair[1].strip()
    )
    if pairs and re.search(r"[\r\n]", text):
        advice = "TFLite splits only at ';', so write the pairs on one line"
        doubts.append(Doubt("", advice, code="misread"))
    return pairs


def join_pairs(keys: Mapping[str, str]) -> str:
    problems = [
        Problem(key, f"the string form cannot hold {show(value)}; use to_delegate_options()")
        for key, value in keys.items()
        if not value or value != value.strip() or re.search(r"[:;\r\n]", value)
    ]
    if problems:
        raise UnsupportedOptionError(problems)
    return ";".join(f"{key}:{value}" for key, value in keys.items())
