"""`optproto lsp` as a process, driven by pytest-lsp with the capabilities of VS Code."""

import asyncio
import json
import re
import shutil
import subprocess
import sys

import pytest
import pytest_lsp
from lsprotocol import types as lsp

pytestmark = pytest.mark.asyncio
COMMAND = [sys.executable, "-m", "optproto"]


class Editor:
    def __init__(self, client, root):
        self.client, self.root = client, root

    def id(self, name):
        return lsp.TextDocumentIdentifier((self.root / name).as_uri())

    async def start(self):
        capabilities = pytest_lsp.client_capabilities("visual-studio-code")
        start = lsp.InitializeParams(capabilities, root_uri=self.root.as_uri())
        await self.client.initialize_session(start)

    def open(self, name, text):
        item = lsp.TextDocumentItem(self.id(name).uri, "", 1, text)
        self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))

    def type(self, name, text):
        document = lsp.VersionedTextDocumentIdentifier(2, self.id(name).uri)
        change = lsp.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))

    def close(self, name):
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(self.id(name)))

    async def save(self, name, text):
        await self.diagnostics(name)
        (self.root / name).write_text(text, encoding="utf-8")
        self.client.text_document_did_save(lsp.DidSaveTextDocumentParams(self.id(name)))

    async def diagnostics(self, name):
        """The server works in order, so once it answers, it has published all that there is."""
        await self.hover("none", 0, 0)
        return self.client.diagnostics.get(self.id(name).uri)

    async def messages(self, name):
        return [each.message for each in await self.diagnostics(name)]

    async def hover(self, name, *position):
        params = lsp.HoverParams(self.id(name), lsp.Position(*position))
        return await self.client.text_document_hover_async(params)

    async def complete(self, name, *position):
        params = lsp.CompletionParams(self.id(name), lsp.Position(*position))
        return await self.client.text_document_completion_async(params)


SERVER = [*COMMAND, "lsp", "--stdio", "--allow=deprecated"]
TRUSTING = pytest_lsp.ClientServerConfig([*SERVER, "--allow-imports"])


@pytest_lsp.fixture(config=TRUSTING)
async def client(lsp_client: pytest_lsp.LanguageClient):
    yield
    await shut_down(lsp_client)


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(SERVER))
async def wary_client(lsp_client: pytest_lsp.LanguageClient):
    yield
    await shut_down(lsp_client)


async def shut_down(client):
    if client.capabilities is None:  # The test failed early, and pytest-lsp would wait for ever.
        client.exit(None)
    await client.shutdown_session()


@pytest.fixture
def editor(client, project):
    return Editor(client, project)


def ends(range):
    return range.start.line, range.start.character, range.end.line, range.end.character


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("jobs/a.yaml", "title: x\r\nreplicas: 80\r\nmode: SAVE\r\nnmae: y\r\n"),
        ("jobs/a.json", '{"title": "x",\n "replicas": 80, "mode": "SAVE"}'),
        ("jobs/a.toml", 'title = "x"\nreplicas = 80\n[nmae]\n'),
        ("jobs/a.txtpb", 'title: "x"\nreplicas: 80\nmode: SAFE\ntoken: hunter3'),
        ("jobs/a.yaml", "name: null"),
        ("jobs/a.yaml", "name: [x\nmode: SAFE"),
    ],
)
async def test_diagnostics_are_those_of_check(editor, project, name, text):
    await editor.start()
    editor.open(name, text)
    shown = await editor.diagnostics(name)
    (project / name).write_bytes(text.encode())
    done = subprocess.run([*COMMAND, "check", "--report=json"], cwd=project, capture_output=True)
    assert shown
    assert [
        (d.range.start.line + 1, d.range.start.character + 1, d.message, d.severity, d.code)
        for d in shown
    ] == [
        (
            found["line"],
            found["column"],
            ": ".join(filter(None, (found["path"], found["message"]))),
            lsp.DiagnosticSeverity[found["severity"].title()],
            found["code"],
        )
        for found in json.loads(done.stdout)
    ]


async def test_positions_are_in_utf_16_both_ways(editor):
    await editor.start()
    editor.open(name := "jobs/a.txtpb", '# a\x0cb\u2028c\nname: "😀😀" mode: MODE_SAVE')
    (found,) = await editor.diagnostics(name)
    assert ends(found.range) == (1, 19, 1, 28)
    assert ends((await editor.hover(name, 1, 13)).range) == (1, 13, 1, 17)
    assert [ends(i.text_edit.range) for i in await editor.complete(name, 1, 20)] == [
        (1, 19, 1, 28)
    ] * 2
    params = lsp.CodeActionParams(editor.id(name), found.range, lsp.CodeActionContext([found]))
    (fix,) = await editor.client.text_document_code_action_async(params)
    assert [*fix.diagnostics] == [found]
    assert [*fix.edit.changes[editor.id(name).uri]] == [lsp.TextEdit(found.range, "MODE_SAFE")]


async def test_editing_a_base_updates_the_files_over_it(editor):
    await editor.start()
    editor.open(name := "jobs/a.yaml", "replicas: 3")
    assert await editor.messages(name) == []
    editor.open("base.yaml", "replicas: 7")
    assert await editor.messages(name) == ["name: required, but not set"]
    assert "Overrides replicas = 7 (base.yaml:1)" in (await editor.hover(name, 0, 0)).contents.value
    editor.type("base.yaml", "name: x\nreplicas: [")
    assert len(await editor.messages("base.yaml")) == 1
    assert (await editor.messages(name))[0].startswith("not checked, because of ")
    editor.close("base.yaml")  # Without saving.
    assert await editor.messages(name) == await editor.messages("base.yaml") == []


@pytest.mark.parametrize("how", ["written", "renamed over", "linked"])
async def test_a_base_that_changes_on_disk_is_noticed_unasked(editor, project, how):
    await editor.start()
    editor.open(name := "jobs/a.yaml", "replicas: 3")
    assert await editor.messages(name) == []
    (project / ("base.yaml" if how == "written" else "other.yaml")).write_text("replicas: 7")
    if how == "linked":
        (project / "link").symlink_to("other.yaml")
    if how != "written":
        (project / ("link" if how == "linked" else "other.yaml")).replace(project / "base.yaml")
    async with asyncio.timeout(30):  # No request is sent, since that would make it look.
        while not (shown := editor.client.diagnostics[editor.id(name).uri]):
            await asyncio.sleep(0.05)
    assert [each.message for each in shown] == ["name: required, but not set"]


async def test_each_document_has_the_project_above_it(editor, project):
    for name in ("one", "two", "broken"):
        shutil.copytree(project, project.parent / "all" / name)
    editor.root = root = project.parent / "all"
    schema = (root / "two/proto/job.proto").read_text(encoding="utf-8")
    schema = schema.replace("max: 50", "max: 60").replace("Copies", "Pods")
    (root / "two/proto/job.proto").write_text(schema, encoding="utf-8")
    (root / "broken/optproto.toml").write_text("protos = [")
    await editor.start()
    for change in (editor.open, editor.type):
        for name in ("one", "two", "broken"):
            change(f"{name}/jobs/a.yaml", "replicas: 80")
        for name, limit, comment in (("one", 50, "Copies"), ("two", 60, "Pods")):
            file = f"{name}/jobs/a.yaml"
            assert await editor.messages(file) == [f"replicas: 80 is above the maximum, {limit}"]
            assert f"{comment} that run" in (await editor.hover(file, 0, 0)).contents.value
    assert ["broken/optproto.toml" in each.message for each in editor.client.messages] == [True]


async def test_a_project_file_that_appears_nearer_takes_over(editor, project):
    await editor.start()
    editor.open(name := "team/sten.yaml", "dtype: flaot")
    assert await editor.diagnostics(name) is None
    (project / "team").mkdir()
    entry = '[[files]]\nmatch = "*.yaml"\ntype = "lamp.STenOptions"'
    (project / "team/optproto.toml").write_text(entry)
    assert len(await editor.messages(name)) == 1


async def test_closing_a_file_takes_back_what_was_found_in_it_and_its_base(editor, project):
    (project / "base.yaml").write_text("name: x\nmdoe: SAFE")
    await editor.start()
    editor.open(name := "jobs/a.yaml", "nmae: x")
    assert len(await editor.messages(name)) == len(await editor.messages("base.yaml")) == 1
    editor.close(name)
    assert await editor.messages(name) == await editor.messages("base.yaml") == []


async def test_what_the_flag_allows_is_not_shown(editor):
    await editor.start()
    editor.open(name := "jobs/a.yaml", "old: true")
    assert await editor.messages(name) == []


async def test_a_file_with_no_type_gets_nothing(editor):
    await editor.start()
    editor.open("ci.yaml", "jobs: [")
    assert not await editor.complete("ci.yaml", 0, 0)
    editor.client.text_document_did_open(
        lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem("untitled:1", "yaml", 1, "a: ["))
    )
    await editor.diagnostics("ci.yaml")
    assert (editor.client.diagnostics, editor.client.messages) == ({}, [])


async def test_hover_is_plain_text_and_hides_a_secret(editor):
    await editor.start()
    editor.open(name := "jobs/a.toml", 'replicas = 3\ntoken = "hunter3"')
    replicas, token = [(await editor.hover(name, line, 1)).contents for line in (0, 1)]
    assert replicas.kind == lsp.MarkupKind.PlainText
    assert replicas.value.split("\n\n") == [
        "replicas: int32, default 1, max 50",
        "Copies that run at once, 2*n*m <at most>.",
        "Overrides replicas = 2 (base.yaml:2)",
    ]
    assert token.value == "token: string, secret\n\nOverrides token = <secret> (base.yaml:3)"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("jobs/a.yaml", "name: [\ntoken: x\n"),
        ("a.yaml", "'@type': acme.Job\nname: [\ntoken: x\n"),
        ("a.txtpb", "# proto-message: acme.Job\nname: 'x\ntoken: 'x'\n"),
        ("a.txtpb", "# proto-file: job.proto\n# proto-message: Job\nname: 'x\ntoken: 'x'\n"),
    ],
)
async def test_completion_in_a_file_that_has_never_parsed(editor, name, text):
    await editor.start()
    editor.open(name, text)
    items = await editor.complete(name, text.count("\n"), 0)
    assert [item.text_edit.new_text for item in items] == ["replicas: ", "mode: ", "old: "]
    assert items[0].detail == "int32, default 1, max 50"


async def test_a_key_leads_to_its_definition(editor):
    await editor.start()
    editor.open(name := "jobs/a.json", '{"replicas": 3}')
    params = lsp.DefinitionParams(editor.id(name), lsp.Position(0, 4))
    found = await editor.client.text_document_definition_async(params)
    assert (found.uri, ends(found.range)) == (editor.id("proto/job.proto").uri, (7, 26, 7, 34))


async def test_a_saved_schema_takes_effect_and_a_broken_one_is_outlived(editor, project):
    await editor.start()
    schema = (project / (proto := "proto/job.proto")).read_text(encoding="utf-8")
    editor.open(name := "jobs/a.yaml", "replicas: 80")
    assert await editor.messages(name) == ["replicas: 80 is above the maximum, 50"]
    await editor.save(proto, schema.replace("Mode mode", "Mood mode"))
    (found,) = await editor.diagnostics(proto)
    assert (found.message, ends(found.range)) == ('"Mood" is not defined.', (9, 2, 9, 6))
    assert ["job.proto:10" in each.message for each in editor.client.messages] == [True]
    await editor.save(proto, schema.replace("50", "70"))
    assert await editor.messages(proto) == []
    assert await editor.messages(name) == ["replicas: 80 is above the maximum, 70"]
    (project / proto).write_text(schema.replace("50", "500"), encoding="utf-8")  # As git would.
    editor.type(name, "replicas: 81")
    assert await editor.messages(name) == []


@pytest.mark.parametrize(
    ("first_line", "cause"),
    [
        ("protos = [", "not valid TOML"),
        ("improts = []", "did you mean imports?"),
        ('imports = ["absent"]', "cannot import absent"),
        ('imports = ["leaves"]', "leaves.py:1 raised SystemExit(3)"),
    ],
)
async def test_a_broken_project_file_gives_a_message_until_it_is_fixed(
    editor, project, first_line, cause
):
    (project / "leaves.py").write_text("raise SystemExit(3)")
    good = (project / "optproto.toml").read_text()
    (project / "optproto.toml").write_text(f"{first_line}\n{good}")
    await editor.start()
    editor.open(name := "jobs/a.yaml", "title: x\nreplicas: 80")
    assert await editor.diagnostics(name) is None
    assert [cause in each.message for each in editor.client.messages] == [True]
    await editor.save("optproto.toml", f'allow = ["old-name"]\n{good}')
    assert await editor.messages(name) == ["replicas: 80 is above the maximum, 50"]
    assert not await editor.diagnostics("optproto.toml")


RULED_PROTO = """\
syntax = "proto3";
package acme;
import "optproto/v1/annotations.proto";
option (optproto.v1.file).python_module = "rules";
message Job { int32 replicas = 1; }
"""
RULES = """\
import os, sys
import ruled_opt

class Job(ruled_opt.Job):
    def __optproto_rules__(self):
        print("Content-Length: 9", flush=True)
        os.write(1, b"from below Python" + sys.stdin.buffer.read())
        return [] if 1 / self.replicas else []
"""


async def test_a_rule_that_prints_reads_or_raises_is_outlived(editor, project):
    (project / "ruled.proto").write_text(RULED_PROTO)
    (project / "rules.py").write_text(RULES)
    (project / "optproto.toml").write_text('imports = ["rules"]')
    generate = [*COMMAND, "generate", "ruled.proto", "-o", "."]
    subprocess.run(generate, cwd=project, check=True)
    await editor.start()
    editor.open("a.yaml", "'@type': acme.Job\nreplicas: 0")
    (message,) = await editor.messages("a.yaml")
    assert message.endswith("rules.py:8 raised ZeroDivisionError('division by zero')")
    editor.type("a.yaml", "'@type': acme.Job\nreplicas: 1")
    assert await editor.messages("a.yaml") == []


async def test_without_the_flag_no_module_runs_and_it_says_so_once(wary_client, project):
    (project / "rules.py").write_text("open(__file__ + '.ran', 'w')")
    (project / "proto/ruled.proto").write_text(RULED_PROTO.replace("Job", "Ruled"))
    entry = '\n[[files]]\nmatch = "own.yaml"\ntype = "acme.FromTheModule"'
    settings = 'imports = ["rules"]\n' + (project / "optproto.toml").read_text() + entry
    (project / "optproto.toml").write_text(settings)
    await (editor := Editor(wary_client, project)).start()
    editor.open(name := "jobs/a.yaml", "replicas: 80")
    editor.open("own.yaml", "a: 1")
    editor.open("ruled.yaml", "'@type': acme.Ruled\nreplicas: 1")
    await editor.save("optproto.toml", settings + "\n")
    assert await editor.messages(name) == ["replicas: 80 is above the maximum, 50"]
    assert "acme.FromTheModule" in (await editor.messages("own.yaml"))[0]
    (notice,) = wary_client.messages
    assert (notice.type, "--allow-imports" in notice.message) == (lsp.MessageType.Warning, True)
    assert not (project / "rules.py.ran").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [("#" * 2**23 + "\n", "larger than the limit of 8 MiB"), ("[" * 5000, "64 levels deep")],
    ids=["large", "deep"],
)
async def test_a_file_past_the_limits_gives_a_message(editor, text, cause):
    await editor.start()
    editor.open(name := "jobs/a.yaml", text)
    (message,) = await editor.messages(name)
    assert cause in message
    assert not await editor.complete(name, 0, 1)
    editor.type(name, "")
    assert await editor.messages(name) == []


async def test_no_other_command_waits_for_pygls_to_be_imported():
    code = "import sys; from optproto._tools.cli import arguments as a; a.build_parser()"
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; print(*sys.modules)"])
    assert b"optproto._tools.cli.lsp" in loaded
    assert not re.search(rb"pygls|lsprotocol", loaded)
