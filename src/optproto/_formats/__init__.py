"""Files: one module for each format, and loading and saving on top of them."""

from optproto._formats.assignments import split_assignment
from optproto._formats.loading import (
    Source,
    add_settings,
    common_type,
    explain,
    file_sources,
    layers_of,
    load,
    loads,
    parse_all,
)
from optproto._formats.saving import as_file, dumps, save
from optproto._formats.table import SUFFIXES, format_by_suffix
