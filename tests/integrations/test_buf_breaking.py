"""Whatever `buf breaking` finds with WIRE_JSON, in a random change, `optproto breaking` finds."""

import json
import os
import re
import subprocess

import pytest
from support.random_versions import Maker
from support.versions import write_schema

from optproto._tools.cli import main

SEEDS = range(100 * int(os.environ.get("OPTPROTO_THOROUGHNESS", "1")))
CONFIG = json.dumps({"version": "v2", "breaking": {"use": ["WIRE_JSON"]}})
# buf pairs members by number, and optproto by name, so a new number shows under many of its rules.
OUR_CODES = {
    "ENUM_VALUE_NO_DELETE_UNLESS_NAME_RESERVED": {"lost-value"},
    "ENUM_VALUE_NO_DELETE_UNLESS_NUMBER_RESERVED": {"not-reserved"},
    "ENUM_VALUE_SAME_NAME": {"lost-name", "renamed"},
    "FIELD_NO_DELETE_UNLESS_NAME_RESERVED": {"lost-field"},
    "FIELD_NO_DELETE_UNLESS_NUMBER_RESERVED": {"not-reserved"},
    "FIELD_SAME_DEFAULT": {"changed-default", "changed-type"},
    "FIELD_SAME_JSON_NAME": {"lost-name", "renamed"},
    "FIELD_SAME_NAME": {"lost-name", "renamed"},
    "FIELD_SAME_ONEOF": {"changed-oneof", "changed-default", "changed-presence", "changed-type"},
    "FIELD_WIRE_JSON_COMPATIBLE_CARDINALITY": {"changed-type", "new-required"},
    "FIELD_WIRE_JSON_COMPATIBLE_TYPE": {"changed-type"},
    "MAP_RENAMED": {"lost-name", "renamed"},
    "MESSAGE_SAME_REQUIRED_FIELDS": {"new-required", "looser-rule"},
    "RESERVED_ENUM_NO_DELETE": {"not-reserved", "lost-name"},
    "RESERVED_MESSAGE_NO_DELETE": {"not-reserved", "lost-name"},
}


def found_by_buf():
    command = ["buf", "breaking", "new.binpb", "--against", "old.binpb", "--config", CONFIG]
    done = subprocess.run([*command, "--error-format=json"], capture_output=True, text=True)
    assert done.returncode in (0, 100), done.stderr
    return [*map(json.loads, done.stdout.splitlines())]


def paths_meant(finding, old, new):
    """Those at which optproto may report the same change."""
    said = finding["message"]
    if entry := re.search(r'message "F(\d+)X*Entry"', said):
        return rf"\w+\.f_{entry[1]}(_x)*"
    owner = re.search(r'(?i)(?:message|enum) "(\w+)"', said)[1]
    if finding["type"].startswith("RESERVED"):
        return rf"{owner}(\..*)?"
    number = int(re.search(r'(?i)(?:field|value) "(\d+)"', said)[1])
    paths = [f"{owner}.{x.name}" for x in (*old[owner], *new[owner]) if x.number == number]
    return "|".join(paths + ["Mode"] * ("Mode." in said))


def is_lone_oneof(finding, new):
    """The manual's exception. If the field had no presence before, another test sees that."""
    found = re.search(r'message "(\w+)" moved from outside to inside a oneof', finding["message"])
    return found and [each.label for each in new[found[1]]].count("oneof o") == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_each_finding_of_buf_has_one_of_ours(seed, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    maker = Maker(seed)
    old, old_text, _ = maker.sound(maker.schema)
    changes = [maker.other] * 4 + [maker.rename, maker.enum, maker.reservation, maker.default]
    new, new_text, _ = maker.sound(lambda: maker.changed(old, changes))
    write_schema("old.binpb", old_text, maker.syntax)
    write_schema("new.binpb", new_text, maker.syntax)
    main(["breaking", "--against=old.binpb", "--descriptors=new.binpb", "--report=json"])
    ours = json.loads(capfd.readouterr().out)
    for theirs in found_by_buf():
        is_map = re.search(r'from "\S+Entry" to "\S+Entry"', theirs["message"])
        rule, paths = "MAP_RENAMED" if is_map else theirs["type"], paths_meant(theirs, old, new)
        codes = {each["code"] for each in ours if re.fullmatch(paths, each["path"])}
        is_found = codes & {"changed-number", *OUR_CODES[rule]}
        assert is_found or is_lone_oneof(theirs, new), f"{rule} {theirs['message']} {codes}"
