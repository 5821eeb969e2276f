"""Both commands against the truth: what a program reads from each file, under each schema.

The truth goes by each field's identity, so it needs none of their ways of pairing and comparing.
"""

import json
import os
import warnings
from pathlib import Path

import pytest
import yaml
from support.random_versions import DURATION, Maker

import optproto

pytestmark = pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")
SEEDS = range(20 * int(os.environ.get("OPTPROTO_THOROUGHNESS", "1")))
ALONE = ["a.yaml", "b.json", "c.toml", "d.txtpb", "e.pb", "base.yaml"]
OVER = ["--base", "base.yaml", "f.yaml", "g.json"]


def meaning(schema, type, value):
    """By identity, as the properties give it."""
    if isinstance(value, optproto.Options):
        return {field.identity: field_meaning(schema, field, value) for field in schema[type]}
    if type == "Mode" and value is not None:
        return "Mode", next((x.identity for x in schema[type] if x.number == value), None)
    return isinstance(value, bool), value


def field_meaning(schema, field, options):
    for name in (field.replaced_by or field.name).split("."):
        options = getattr(options, name, None)
    if field.label == "map":
        return {key: meaning(schema, field.type, item) for key, item in options.items()}
    if field.label == "repeated":
        return [meaning(schema, field.type, item) for item in options or ()]
    return meaning(schema, field.type, options)


def is_kept(old, new):
    """A field that only one of them has says nothing."""
    if isinstance(old, dict) and isinstance(new, dict):
        keys = [key for key in old | new if isinstance(key, str) or (key in old and key in new)]
        return all(is_kept(old.get(key), new.get(key)) for key in keys)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(is_kept, old, new))
    return old == new


def read(schema, cls, files):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return meaning(schema, "Top", optproto.load(*files, type=cls))
    except optproto.OptionsError:
        return None


def write_stacks(maker, schema, cls):
    """Files that load: one of each format, and two over one base."""
    stacks = []
    for files in (*([name] for name in ALONE), *(["base.yaml", name] for name in OVER[2:])):
        path = Path(files[-1])
        for _ in range(20 * all(map(os.path.exists, files[:-1]))):
            document = maker.document(schema, "Top", nulls=len(files) > 1)
            if path.suffix in (".yaml", ".json"):
                lines = yaml.safe_dump(document).splitlines()
                text = "".join(f"{line}  # {n}\n" for n, line in enumerate(lines))
                path.write_text(text if path.suffix == ".yaml" else json.dumps(document))
            else:
                try:
                    optproto.save(cls.from_dict(document), path)
                except optproto.OptionsError:
                    continue
            if read(schema, cls, files) is not None:
                stacks.append(files)
                break
            path.unlink()
    return stacks


@pytest.fixture(params=SEEDS)
def case(request, change):
    maker, stacks = Maker(request.param), []
    while len(stacks) < 8:
        old, old_text, old_cls = maker.sound(maker.schema)
        stacks = write_stacks(maker, old, old_cls)
    new, new_text, new_cls = maker.sound(lambda: maker.changed(old))
    meant = {files[-1]: read(old, old_cls, files) for files in stacks}

    def broken():
        now = {files[-1]: read(new, new_cls, files) for files in stacks}
        return {name for name in now if not is_kept(meant[name], now[name])}

    return change(old_text, new_text, maker.syntax), broken


def plainly_read(schema, type, message):
    """By identity, what a getter in another language gives, and whether a message is there."""
    found = {}
    for field in schema[type]:
        value = getattr(message, field.name)
        if field.label in ("repeated", "map") or field.replaced_by:
            continue
        if field.type in schema and field.type != "Mode":
            value = message.HasField(field.name)
        elif field.type == DURATION:
            value = value.seconds
        found[field.identity] = meaning(schema, field.type, value)
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_it_is_a_break_if_another_language_reads_an_empty_value_otherwise(change, seed):
    maker = Maker(seed)
    old, old_text, old_cls = maker.sound(maker.schema)
    changes = [maker.default, maker.presence, maker.enum, maker.choice_rule]
    for _ in range(5):
        new, new_text, new_cls = maker.sound(lambda: maker.changed(old, changes))
        before, after = (
            plainly_read(schema, "Top", cls().to_proto())
            for schema, cls in ((old, old_cls), (new, new_cls))
        )
        if not is_kept(before, after):
            assert change(old_text, new_text, maker.syntax)("breaking").status == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_harmless_changes_are_no_break(change, seed):
    maker = Maker(seed)
    old, old_text, _ = maker.sound(maker.schema)
    _, new_text, _ = maker.sound(lambda: maker.changed(old, [maker.harmless]))
    done = change(old_text, new_text, maker.syntax)("breaking")
    assert done.status == 0, done.out


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_breaking_names_each_file_that_breaks_and_migrate_fixes_it_or_says_why_not(case):
    run, broken = case
    truth = broken()
    of_schema = run("breaking")
    assert of_schema.status == 1 or not truth or "is replaced by" in of_schema.out
    named = set()
    for files in (ALONE, OVER):
        found = json.loads(run("breaking", *files, "--report", "json").out)
        named |= {each["file"] for each in found if each["severity"] == "error"} - {"a.proto"}
        # A file also stops loading by a fault in its base, which is then the one that is named.
        if any((x["file"], x["code"]) == ("base.yaml", "stops-loading") for x in found):
            named |= truth & {"f.yaml", "g.json"}
    assert truth <= named
    # The truth does not look at a field that is gone, nor at what bytes then fail to hold.
    is_exact = not any(x in of_schema.out for x in ("is gone", "type changed", "number changed"))
    assert named == truth or not is_exact

    for files in (*([name] for name in ALONE[:-1]), OVER):
        before = contents()
        done = run("migrate", *files)
        said, after = "\n".join(done.errors), contents()
        assert done.status == bool(said)
        if "no file was changed" in said:
            assert after == before
            assert truth & {*files} or not is_exact, said
        else:
            for name in broken() & {*files} - {"base.yaml"}:
                assert f"{name}: " in said
        for name in files[-3:]:
            if name.endswith(".yaml"):
                assert after[name].count(b"#") == before[name].count(b"#")
        run("migrate", *files)
        # Bytes that are rewritten take in each new default, also one that was reported.
        assert contents() == after or (said and files == ["e.pb"])
