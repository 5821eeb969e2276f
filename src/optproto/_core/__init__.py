"""What all options classes share. It knows no family."""

from optproto._core.comparison import Change
from optproto._core.document import Pairs
from optproto._core.enums import OptionsEnum, declares
from optproto._core.errors import (
    Doubt,
    OptionsError,
    OptionsWarning,
    Problem,
    UnsupportedOptionError,
    did_you_mean,
    fold,
    is_within,
    path_step,
    report,
    show,
)
from optproto._core.fields import is_list
from optproto._core.handover import check_handover, import_runtime
from optproto._core.json_text import parse_json
from optproto._core.options import KEEP, ListOf, Options, public
from optproto._core.scalars import TextForm
from optproto._core.schema import ShortForm
from optproto._core.source import read_file, to_text

__all__ = [
    "KEEP",
    "Change",
    "Doubt",
    "ListOf",
    "Options",
    "OptionsEnum",
    "OptionsError",
    "OptionsWarning",
    "Pairs",
    "Problem",
    "ShortForm",
    "TextForm",
    "UnsupportedOptionError",
    "check_handover",
    "declares",
    "did_you_mean",
    "fold",
    "import_runtime",
    "is_list",
    "is_within",
    "parse_json",
    "path_step",
    "public",
    "read_file",
    "report",
    "show",
    "to_text",
]
