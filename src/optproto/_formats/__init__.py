"""Files: one module for each format, and loading and saving on top of them."""

from optproto._formats.loading import load, loads
from optproto._formats.saving import dumps, save
from optproto._formats.type_names import from_any, json_schema

__all__ = ["dumps", "from_any", "json_schema", "load", "loads", "save"]
