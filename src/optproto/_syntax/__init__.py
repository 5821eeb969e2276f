"""From a file to a document, with no schema: bytes, text, JSON, and the nodes of every parser."""

from optproto._syntax.causes import syntax_error
from optproto._syntax.json_text import parse_json
from optproto._syntax.nodes import (
    Assigned,
    Fields,
    Inherited,
    Items,
    Numeral,
    Pairs,
    Text,
    Unquoted,
    Valueless,
    Variable,
    is_list,
    line_of,
    pairs_of,
    text_at,
)
from optproto._syntax.source import read_file, to_text
