"""For each format, what turns the marks on an outline into splices. None knows a schema."""

from optproto._tools.edit.splicers.splicer import JsonSplicer, Splicer
from optproto._tools.edit.splicers.text_splicer import TextSplicer
from optproto._tools.edit.splicers.toml_splicer import TomlSplicer
from optproto._tools.edit.splicers.yaml_splicer import YamlSplicer

SPLICERS: dict[str, type[Splicer]] = {
    "json": JsonSplicer,
    "text": TextSplicer,
    "toml": TomlSplicer,
    "yaml": YamlSplicer,
}
