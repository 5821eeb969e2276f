"""For each format, what turns the marks on an outline into splices. None knows a schema."""

from collections.abc import Iterable

from optproto._files.formats.interface import Parsed
from optproto._tools.edit.splicers.json_splicer import JsonSplicer
from optproto._tools.edit.splicers.splicer import Splicer
from optproto._tools.edit.splicers.text_splicer import TextSplicer
from optproto._tools.edit.splicers.toml_splicer import TomlSplicer
from optproto._tools.edit.splicers.yaml_splicer import YamlSplicer
from optproto._tools.edit.splices import Splice

SPLICERS: dict[str, type[Splicer]] = {
    "json": JsonSplicer,
    "text": TextSplicer,
    "toml": TomlSplicer,
    "yaml": YamlSplicer,
}


def remove_entries(parsed: Parsed, format: str, key_starts: Iterable[int]) -> list[Splice]:
    """Removes the entries whose keys start there. The caller checks what the result means."""
    assert parsed.tree
    splicer, starts = SPLICERS[format](parsed.source.text, parsed.tree()), {*key_starts}
    for element in splicer.root.walk():
        if element.key is not None and element.key.start in starts:
            element.remove()
    return splicer.splices()
