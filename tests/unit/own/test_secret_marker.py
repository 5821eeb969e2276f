"""A marker in every secret, through every command and public function, on good and bad input.

It may come out only with --reveal, or where the value is being transported.
"""

import logging
import time
import traceback
import warnings
from pathlib import Path

import pytest
from awkward import secret_pb2
from awkward.secret_opt import Login, Tracker, Vault
from support.schemas import descriptor_set

import optproto
from optproto._tools.cli.arguments import build_parser

MARK = "77319442"
TRACKER = Tracker(project="p", api_key=MARK)
VAULT = Vault(
    name="n",
    wandb=TRACKER,
    mirrors=[TRACKER],
    named={"eu": TRACKER},
    plugin=TRACKER,
    pin=int(MARK),
    tokens=[MARK],
    headers={MARK: MARK},
    login=Login(user=MARK, pins={MARK: int(MARK)}),
    wrapped=MARK,
    claims={MARK: [MARK]},
    lease=f"{MARK}s",
)
TYPE = "--import awkward.secret_opt --type awkward.secret.Vault"
# Those that read no values.
OTHER_COMMANDS = {"describe", "schema", "generate", "export", "lsp", "proto-path"}
COMMANDS = [
    "check {file}",
    "check {file} --report json",
    "check {file} --report github",
    "convert {file}",
    "convert {file} --redact",
    "convert {file} --set wandb.api_key= {mark}",
    "convert {file} --set pin={mark}0000",
    "convert {file} --set mirrors[api_key={mark}x].retries=1",
    "convert {file} --env-prefix V_",
    "explain {file}",
    "fingerprint {file}",
    "get wandb {file}",
    "get login {file} empty.yaml",
    "get name {file} --where tokens.*={mark}x",
    "diff {file} empty.yaml",
    "diff empty.yaml {file} --report json",
    "edit {file} --set name=m --dry-run",
    "edit {file} --set wandb.api_key={mark}x --set tokens-={mark}x --dry-run",
    "migrate {file} --dry-run",
    "breaking --against old.binpb {file}",
    "tensil-command {file}",
    "jit {file}",
]


@pytest.fixture
def files(write, monkeypatch):
    """The vault in each format; then with a value out of bounds, a broken line or a bad key."""
    monkeypatch.setenv("V_PIN_FILE", write("mounted", f"{MARK}x"))
    write("empty.yaml", "{}")
    write("old.binpb", descriptor_set(secret_pb2.DESCRIPTOR).SerializeToString())
    names = []
    for suffix, format in (("yaml", "yaml"), ("json", "json"), ("toml", "toml"), ("txtpb", "text")):
        good = optproto.dumps(VAULT, format)
        texts = {
            "good": good,
            "bounds": good.replace(MARK, f"{MARK}0000"),
            "syntax": good.replace(MARK, f'"{MARK}\\{{', 1),
            "key": good.replace("api_key", "api_kee").replace("apiKey", "apiKee"),
        }
        names += (write(f"{kind}.{suffix}", text) for kind, text in texts.items())
    return names


def test_no_command_prints_it(run, files):
    known = build_parser()._subparsers._group_actions[0].choices
    assert {line.split()[0] for line in COMMANDS} == known.keys() - OTHER_COMMANDS
    statuses = set()
    for line in COMMANDS:
        flags = [] if line.startswith(("jit", "tensil")) else TYPE.split()
        for file in files:
            done = run(*line.format(file=file, mark=MARK).split(), *flags)
            assert MARK not in f"{done.out} {done.errors}", (line, file)
            statuses.add(done.status)
    assert statuses == {0, 1, 2}


@pytest.mark.parametrize(
    "line", ["convert", "explain", "get wandb", "diff empty.yaml", "edit --set name=m --dry-run"]
)
def test_reveal_does(run, files, line):
    assert MARK in run(*line.split(), "good.yaml", "--reveal", *TYPE.split()).out


def watched(file):
    with optproto.watch("live.yaml", type=Vault, format=None, interval=0.001) as watcher:
        Path("live.yaml").write_bytes(Path(file).read_bytes())
        time.sleep(0.05)
    Path("live.yaml").write_text("{}")
    return watcher.current


def read(file):
    return optproto.load(file, type=Vault, validate=False)


def format_of(file):
    return file.rpartition(".")[2].replace("txtpb", "text")


# These give the value itself, to the program or for transport.
TRANSPORTS = {"get", "make_patch"}
NO_VALUES = {"json_schema", "proto_path", "wrap"}
FUNCTIONS = {
    "load": lambda file: optproto.load(file, type=Vault, env_prefix="V_"),
    "loads": lambda file: optproto.loads(Path(file).read_text(), format_of(file)),
    "check": lambda file: optproto.check(file, type=Vault, assignments=[f"pin={MARK}x"]),
    "explain": lambda file: optproto.explain(file, type=Vault),
    "edit": lambda file: optproto.edit(file, {"name": "m"}, type=Vault, dry_run=True),
    "dumps": lambda file: optproto.dumps(read(file), "yaml", redact=True),
    "save": lambda file: optproto.save(read(file), "copy.yaml", format="json"),
    "parse_args": lambda file: [
        optproto.parse_args(Vault, [*words], files=[file])
        for words in ([], ["--wandb.api-key=", MARK])
    ],
    "watch": watched,
    "from_any": lambda file: optproto.from_any(read(file).to_any()),
    "field_mask": lambda file: optproto.field_mask(Vault(), read(file)),
    "apply_mask": lambda file: optproto.apply_mask(Vault(), read(file), [f"login.pins.{MARK}.x"]),
    "--print-config": lambda file: optproto.parse_args(Vault, ["--print-config", "--config", file]),
    "--": lambda file: optproto.parse_args(Vault, ["--config", file, "--", f"--{MARK}", MARK]),
    "diff": lambda file: Vault().diff(read(file)),
    "to_dict": lambda file: [read(file).to_dict(flat=True), read(file).to_dict(defaults=True)],
    "updated": lambda file: read(file).updated({f"login.pins.{MARK}": MARK + "x"}),
    "from_json": lambda file: Vault.from_json(Path(file).read_text()),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_function_prints_raises_or_shows_it(files, write, capsys, caplog, name):
    public = {each for each in optproto.__all__ if each.islower()}
    assert public - FUNCTIONS.keys() == TRANSPORTS | NO_VALUES
    caplog.set_level(logging.DEBUG)
    write("live.yaml", "{}")
    for file in files:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                shown = repr(FUNCTIONS[name](file))
            except (optproto.OptionsError, SystemExit) as error:
                shown = repr(error) + "".join(traceback.format_exception(error))
        shown += f"{[str(each.message) for each in caught]} {capsys.readouterr()} {caplog.text}"
        assert MARK not in shown, file
