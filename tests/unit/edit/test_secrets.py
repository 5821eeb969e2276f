"""The diff of an edit masks secrets, and keeps the rest."""

import re
from pathlib import Path
from random import Random

import pytest
from awkward import extended_pb2, old_opt, secret_opt  # noqa: F401
from support.layouts import laid_out

import optproto
from optproto._files.reading import Input, parse
from optproto._tools.edit import revise
from optproto._tools.edit.secrets import masked_texts

Tracker, Vault = secret_opt.Tracker, secret_opt.Vault
TRACKER = "type.googleapis.com/awkward.secret.Tracker"


def masked(format, text, cls=Vault):
    [shown] = masked_texts([parse(Input("a", format, text))], format, cls._schema)
    assert shown.count("\n") == text.count("\n")
    return shown.replace("<secret>", "*")


@pytest.mark.parametrize(
    ("format", "text", "shown"),
    [
        ("yaml", "wandb: {project: a, apiKey: S}\n", "wandb: {project: a, apiKey: *}\n"),
        ("yaml", "wandb.api_key: S #S\n# Next.\n", "wandb.api_key: * #*\n# Next.\n"),
        ("yaml", "key: |\n  S\n\n  S\nname: a\n", "key: *\n  *\n\n  *\nname: a\n"),
        ("yaml", "headers:\n  S: S\n  # S: S\nname: a\n", "headers:\n  *\n  # *\nname: a\n"),
        ("yaml", "headers.S: S\ntokens+: S\npin: null\n", "headers.*\ntokens+: *\npin: null\n"),
        ("yaml", "mirrors[api_key=S].retries: 1\n", "mirrors[api_key=*: 1\n"),
        ("yaml", "named: {tokens: {api_key: S}}\n", "named: {tokens: {api_key: *}}\n"),
        # Aliases.
        ("yaml", "name: &a S\nkey: *a\n", "name: &a *\nkey: *\n"),
        ("yaml", "x: &a {S: [S, 1]}\nclaims: *a\n", "x: &a {*}\nclaims: *\n"),
        ("yaml", "x: &a {S: S}\nheaders: {<<: *a}\n", "x: &a {*}\nheaders: *\n"),
        # Keys that the schema lacks, comments, and a block that has swallowed a line.
        ("yaml", "wandb: {api_kye: S, other: a}\n", "wandb: {api_kye: *, other: a}\n"),
        ("yaml", "x: [{OLD_API_KEY: S}]\n", "x: [{OLD_API_KEY: *}]\n"),
        (
            "yaml",
            "# Ours.\n# api_key: |\n#  S\nname: a\n",
            "# Ours.\n# api_key: *\n#  *\nname: a\n",
        ),
        ("yaml", "name: a # headers.S: S\n", "name: a # headers.*\n"),
        ("yaml", "name: |\n  a\n  api_key: S\n", "name: |\n  a\n  api_key: *\n"),
        (
            "yaml",
            f"plugin: {{'@type': {TRACKER}, api_key: S, retries: 1}}",
            f"plugin: {{'@type': {TRACKER}, api_key: *, retries: 1}}",
        ),
        (
            "json",
            '{"pin": 12, "tokens": ["S"], "name": "a"}',
            '{"pin": *, "tokens": *, "name": "a"}',
        ),
        ("json", '{"name": "#", "pin": 12, "wandb": {}}', '{"name": "#", "pin": *, "wandb": {}}'),
        ("toml", "key = '''\nS'''\nname = 'a'\n", "key = *\n*\nname = 'a'\n"),
        ("toml", "[headers]\n# S = 'S'\nS = 'S'\n\n[wandb]\n", "[headers]\n# *\n*\n\n[wandb]\n"),
        ("toml", "# [headers]\n# S = 'S'\n\nname = 'a'\n", "# [headers]\n# *\n\nname = 'a'\n"),
        ("text", "key: 'S\\n'\n  'S'\nname: 'a'\n", "key: *\n  *\nname: 'a'\n"),
        ("text", "login { user: 'S' } # pin: S\n", "login * # *\n"),
        (
            "text",
            "named { key: 'a' value { api_key: 'S' } }",
            "named { key: 'a' value { api_key: * } }",
        ),
        (
            "text",
            f"plugin {{ [{TRACKER}] {{ api_key: 'S' retries: 1 }} }}",
            f"plugin {{ [{TRACKER}] {{ api_key: * retries: 1 }} }}",
        ),
        (
            "text",
            f"plugin {{ type_url: '{TRACKER}' value: '\\022\\001S' }}",
            f"plugin {{ type_url: '{TRACKER}' value: * }}",
        ),
    ],
)
def test_what_is_masked(format, text, shown):
    assert masked(format, text) == shown
    assert masked(format, text.replace("\n", "\r\n")) == shown.replace("\n", "\r\n")


def test_a_secret_extension_is_masked():
    assert masked("text", "[awkward.extended.token]: 'S'", old_opt.Old).endswith("]: *")


def test_a_secret_that_changes_shows_as_a_change_and_only_reveal_gives_it(write):
    write("a.yaml", "name: a\nwandb:\n  api_key: old\n")
    edit = {"change": {"wandb.api_key": "new"}, "type": Vault}
    hunk = "@@ -1,3 +1,3 @@\n name: a\n wandb:\n-  api_key: {}\n+  api_key: {}\n"
    diff = optproto.edit("a.yaml", **edit, dry_run=True, reveal=True)
    assert diff.endswith(hunk.format("old", "new"))
    assert optproto.edit("a.yaml", **edit).endswith(hunk.format("<secret>", "<secret>"))
    assert "api_key: new" in Path("a.yaml").read_text()


@pytest.mark.parametrize(
    ("change", "left"), [("name=a", "pin: <secret>\n"), ("pin=12", "pin: 12\n"), ("pin=null", "")]
)
def test_the_mark_of_a_secret_that_is_left_out_stays_unless_it_is_named(write, run, change, left):
    write("a.yaml", "name: a\npin: <secret>\n")
    assert run("edit", "a.yaml", "--set", change, "--type", Vault._schema.full_name).errors == []
    assert Path("a.yaml").read_text() == "name: a\n" + left


@pytest.mark.parametrize(
    ("base", "change"),
    [
        ("mirrors: [{api_key: hunter2}]", {"mirrors[0].retries": 1}),
        ("mirrors: [{api_key: hunter2}]", lambda vault: vault.with_added_mirrors(Tracker())),
        ("tokens: [hunter2]", {"tokens+": "other"}),
    ],
)
def test_a_bases_secret_is_not_copied_into_an_overlay(write, base, change):
    files = {"path": write("a.yaml", "name: a\n"), "base": write("base.yaml", base)}
    with pytest.raises(optproto.OptionsError, match="is a base's secret") as caught:
        optproto.edit(change=change, type=Vault, **files)
    assert ("hunter2" in str(caught.value), Path("a.yaml").read_text()) == (False, "name: a\n")
    optproto.edit(change=change, type=Vault, allow=["secret-copied"], **files)
    assert "hunter2" in Path("a.yaml").read_text()


def test_an_overlay_may_be_given_the_same_secret_as_its_base(write):
    file, base = write("a.yaml", ""), write("base.yaml", "tokens: [hunter2, old]")
    optproto.edit(file, {"tokens": ["hunter2"]}, type=Vault, base=base)
    assert optproto.load(file, type=Vault).tokens == ("hunter2",)


@pytest.mark.parametrize("change", ["mirrors[0].retries=1", "wandb.api_key=<secret>"])
def test_an_edit_that_cannot_write_the_mark_of_a_secret_is_refused(write, run, change):
    file, base = write("a.yaml", "name: a\n"), write("base.yaml", "mirrors: [{api_key: <secret>}]")
    done = run("edit", file, "--base", base, "--type=awkward.secret.Vault", "--set", change)
    assert (bool(done.status), Path(file).read_text()) == (True, "name: a\n")
    assert re.search("<secret>, which would be lost|<secret> replaces nothing", done.errors[-1])


def test_an_alias_that_is_written_out_does_not_show_the_old_secret(write):
    write("a.yaml", "wandb:\n  api_key: &k XY\nname: *k\n")
    diff = optproto.edit("a.yaml", {"wandb.api_key": "new"}, type=Vault)
    assert "+name: <secret>" in diff
    assert "name: XY" in Path("a.yaml").read_text()


@pytest.mark.parametrize("format", ["pb", "binpb", "hex"])
def test_bytes_are_shown_as_masked_text(format):
    data = optproto.dumps(Vault(name="a", tokens=["S"]), format)
    revision = revise(Input("a", format, data), ["name=b"], Vault, validate=False)
    assert revision.diff().endswith('-name: "a"\n+name: "b"\n tokens: <secret>\n')
    assert repr(revision) == "<revision of a>"


@pytest.mark.parametrize("format", ["yaml", "text", "toml", "json"])
def test_no_layout_shows_a_secret(format):
    tracker = {"project": "p", "api_key": "QQ\nQQ"}
    values = {
        "wandb": tracker,
        "mirrors": [tracker, {"api_key": "QQ"}],
        "named": {"a": tracker},
        "plugin": {"@type": TRACKER, **tracker},
        "pin": 7777,
        "key": b"A\x04\x10QQ",
        "tokens": ["QQ", "QQ 2"],
        "headers": {"QQ": "QQ", "QQ.b": "QQ"},
        "login": {"user": "QQ", "pins": {"QQ": 7777}},
        "wrapped": "QQ",
        "claims": {"QQ": {"QQa": ["QQ", 7777], "QQb": {"QQ": "QQ"}}},
        "lease": "7777s",
    }
    for seed in range(100):
        random = Random(seed)
        old, new = (dict(random.sample([*values.items()], count)) for count in (6, 2))
        text, _ = laid_out(Vault.from_dict(old | {"name": "a"}), format, random)
        text = re.sub(r"&a\d+|\*a\d+", lambda anchor: anchor[0].replace("7", "x"), text)
        change = new | {random.choice([*old]): None, "name": "b"}
        revision = revise(Input("a", format, text), [change], Vault, warn=lambda _: None)
        shown = "".join(masked(format, each.decode()) for each in (revision.old, revision.new))
        assert not re.search("QQ|7777", shown + revision.diff()), f"{seed}\n{text}\n{shown}"
