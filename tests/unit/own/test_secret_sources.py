"""How a secret gets in: from a mounted file, and never from the `<secret>` that stands for it."""

import pytest
from awkward.secret_opt import Login, Tracker, Vault
from support.problems import problems_of
from support.schemas import wrapped

import optproto
from optproto._files.assignments import secret_files

PEM = "-----BEGIN KEY-----\nQUJD\n-----END KEY-----\n"
NOT_GIVEN = "is <secret>, and no layer gives the value that it stands for"


def load(cls=Vault):
    return optproto.load(type=cls, env_prefix="V_")


@pytest.mark.parametrize(
    ("variable", "content", "expected"),
    [
        *(
            ("WANDB__API_KEY", content, Vault(wandb=Tracker(api_key=text)))
            for content, text in [
                ("hunter2\n", "hunter2"),
                ("\ufeffhunter2\r\n", "hunter2"),
                ("hunter2\n\n  \n", "hunter2"),
                (PEM, PEM),
                *((text, text) for text in ("null", "'a'", "${A}", " a ", "[a]", "@a", "<secret>")),
            ]
        ),
        ("KEY", b"\xff\x00\n", Vault(key=b"\xff\x00\n")),
        ("PIN", "1234\n", Vault(pin=1234)),
        ("WRAPPED", "a\n", Vault(wrapped="a")),
        ("TOKENS", "[a, b]\n", Vault(tokens=["a", "b"])),
        ("LOGIN__USER", "a\n", Vault(login=Login(user="a"))),
        ("LOGIN", '{"user": "a"}\n', Vault(login=Login(user="a"))),
        ("NAMED__eu__API_KEY", "a\n", Vault(named={"eu": Tracker(api_key="a")})),
    ],
)
def test_a_variable_names_a_secrets_file(write, monkeypatch, variable, content, expected):
    monkeypatch.setenv(f"V_{variable}_FILE", write("mounted", content))
    assert load() == expected


def test_a_field_or_a_key_with_that_very_name_wins(monkeypatch):
    cls = wrapped(
        'field { name: "key" number: 1 type: TYPE_STRING options { debug_redact: true } }'
        'field { name: "key_file" number: 2 type: TYPE_STRING }'
    )
    monkeypatch.setenv("V_KEY_FILE", "a")
    assert load(cls) == cls(key_file="a")
    monkeypatch.delenv("V_KEY_FILE")
    monkeypatch.setenv("V_HEADERS__AUTH_FILE", "a")
    assert load() == Vault(headers={"AUTH_FILE": "a"})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read: no such file or directory"),
        ("", "is empty"),
        ("\n", "is empty"),
        (b"hunter\xe9", "is not UTF-8 text"),
    ],
)
def test_a_bad_file_is_named_with_its_variable(write, monkeypatch, content, cause):
    monkeypatch.setenv("V_API_KEY_FILE", "db" if content is None else write("db", content))
    assert problems_of(load, Tracker) == [f"V_API_KEY_FILE: the file 'db' {cause}"]


def test_a_file_for_a_field_that_is_no_secret_is_refused(write, monkeypatch):
    monkeypatch.setenv("V_WANDB__PROJECT_FILE", write("mounted", "a"))
    [problem] = problems_of(load)
    assert problem.startswith("V_WANDB__PROJECT_FILE: names a file, but only a secret is read")


@pytest.mark.parametrize("name", ["V_WANDB_API_KEY_FILE", "V_WANDB__API_KYE_FILE"])
def test_a_variable_that_nearly_names_a_secrets_file_is_refused(write, monkeypatch, name):
    monkeypatch.setenv(name, write("mounted", "a"))
    [problem] = problems_of(load)
    assert problem.startswith(f"{name}: names no field; did you mean V_WANDB__API_KEY_FILE?")


def test_both_variables_are_refused(write, monkeypatch):
    monkeypatch.setenv("V_API_KEY_FILE", write("db", "a"))
    monkeypatch.setenv("V_API_KEY", "b")
    assert problems_of(load, Tracker) == ["V_API_KEY_FILE: is set, and so is V_API_KEY; unset one"]


def test_only_a_command_reads_a_secret_from_a_file_named_with_an_at_sign(write, run, monkeypatch):
    write("pw", "hunter2\n")
    done = run("convert", "--type=awkward.secret.Tracker", "--set=api_key=@pw", "--reveal")
    assert "api_key: hunter2\n" in done.out
    [problem] = problems_of(optproto.load, type=Tracker, assignments=["api_key=@pw"])
    assert problem.startswith("--set: api_key: starts with @, but here that reads no file")
    assert optproto.load(type=Tracker, assignments=["api_key='@pw'"]).api_key == "@pw"
    monkeypatch.setenv("V_API_KEY", "@pw")
    assert "starts with @" in problems_of(load, Tracker)[0]
    monkeypatch.setenv("V_API_KEY", "@generated")
    assert load(Tracker).api_key == "@generated"


def test_a_redacted_value_replaces_nothing_and_some_layer_must_give_it(write):
    vault = Vault(name="n", wandb=Tracker(api_key="k"), pin=99, headers={"a": "b"})
    report = vault.to_dict(redact=True)
    assert vault.updated(report) == vault
    paths = ("wandb.api_key", "pin", "headers")
    assert problems_of(Vault.from_dict, report) == [f"{path}: {NOT_GIVEN}" for path in paths]
    optproto.save(vault, "run.yaml", redact=True)
    given = ["wandb.api_key=k", "pin=99", "headers.a=b"]
    assert optproto.load("run.yaml", assignments=given) == vault
    assert problems_of(optproto.load, "run.yaml", assignments=given[1:]) == [
        f"run.yaml:5: wandb.api_key: {NOT_GIVEN}"
    ]
    layers = write("a.yaml", "pin: 99"), write("b.yaml", "pin: <secret>")
    assert [each[:3] for each in optproto.explain(*layers, type=Vault)] == [("pin", 99, "a.yaml")]


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"mirrors": [{"api_key": "<secret>"}]}, "mirrors[0].api_key"),
        ({"tokens": ["<secret>"]}, "tokens[0]"),
        ({"login": {"user": "<secret>"}}, "login.user"),
    ],
)
def test_it_never_becomes_the_value(change, path):
    vault = Vault(mirrors=[Tracker(api_key="k")], tokens=["t"], login=Login(user="u"))
    assert problems_of(vault.updated, change) == [f"{path}: {NOT_GIVEN}"]


def test_load_asks_for_a_required_secret():
    rules = "options { debug_redact: true [optproto.v1.field] { required: true } }"
    cls = wrapped(f'field {{ name: "key" number: 1 type: TYPE_STRING {rules} }}')
    assert [(each.path, each.code) for each in optproto.check(type=cls)] == [
        ("key", "missing-secret")
    ]


@pytest.mark.parametrize(
    ("text", "variable", "path"),
    [
        ("plugin: {'@type': awkward.secret.Tracker}", "PLUGIN__API_KEY", "plugin.api_key"),
        ("named: {eu-west: {}}", "NAMED__EU_WEST__API_KEY", "named.eu-west.api_key"),
    ],
)
def test_a_secrets_file_goes_where_its_variable_would(write, monkeypatch, text, variable, path):
    monkeypatch.setenv(f"V_{variable}_FILE", write("mounted", "hunter2\n"))
    vault = optproto.load(write("a.yaml", text), type=Vault, env_prefix="V_")
    assert optproto.get(vault, path) == "hunter2"
    assert secret_files(vault, "V_") == ["mounted"]  # Which `watch` follows.


@pytest.mark.parametrize("variable", ["V_HEADERS__X_TOKEN", "V_NAMED__EU__API_KEY"])
def test_an_empty_variable_is_refused_over_a_key_that_is_spelt_otherwise(
    write, monkeypatch, variable
):
    file = write("a.yaml", "headers: {x-token: a}\nnamed: {eu: {api_key: b}}")
    monkeypatch.setenv(variable, "")
    [problem] = problems_of(optproto.load, file, type=Vault, env_prefix="V_")
    assert problem.startswith(f"{variable}: is empty, which would replace a value")
