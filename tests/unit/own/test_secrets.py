"""Fields marked `debug_redact` are used, but never printed."""

import json
import os
import pickle
import random
import traceback
from pathlib import Path
from unittest import mock

import awkward
import awkward.extended_pb2
import pytest
from awkward import secret_opt
from awkward.known_opt import Known
from awkward.old_opt import Old
from awkward.secret_opt import Login, Tracker, Vault
from google.protobuf import descriptor_pb2, text_format
from support.problems import problems_of
from support.schemas import class_from, wrapped

import optproto
from optproto import OptionsError

# Damage to one character leaves one half of it whole.
HALVES = ("zq7731", "xj9442")
MARK, PIN = "".join(HALVES), 77319442


def leaks(text):
    return any(half in text.lower() for half in (*HALVES, "7731", "9442"))


def random_vault(rng):
    def tracker():
        return Tracker(
            project="p", api_key=rng.choice(["{}", "sk-{}", "a {}/="]).format(MARK), retries=2
        )

    fields = {
        "name": "n",
        "wandb": tracker(),
        "mirrors": [tracker(), tracker()],
        "named": {"eu": tracker()},
        "plugin": rng.choice([tracker(), Known(plugin=tracker())]),
        "pin": PIN,
        "key": MARK.encode(),
        "tokens": [MARK, f"t-{MARK}"],
        "headers": {"auth": f"Bearer {MARK}"},
        "login": Login(user=MARK, pins={"door": PIN}),
        "wrapped": MARK,
        "claims": {"sub": [MARK, {"n": PIN}]},
        "lease": f"{PIN}s",
    }
    return Vault(**{name: value for name, value in fields.items() if rng.random() < 0.4})


def damaged(rng, text):
    """A typo: a character is lost, added or mistyped, most often at a mark or a space."""
    marks = [index for index, character in enumerate(text) if not character.isalnum()]
    place = rng.choice(marks) if rng.random() < 0.8 else rng.randrange(len(text))
    added = rng.choice(["", "", "", *" \n:=,\"'{}[]#-\\*&!x"])
    return text[:place] + added + text[place + (not added or rng.random() < 0.5) :]


def test_a_secret_is_in_no_repr_of_options_changes_or_settings(write):
    rng = random.Random(1)
    for _ in range(100):
        one, other = random_vault(rng), random_vault(rng)
        other = other.with_headers({MARK: MARK}).with_login(Login(user="u", pins={MARK: 1}))
        optproto.save(other, "a.yaml")
        results = [one, one.diff(other), other.diff(one), optproto.explain("a.yaml")]
        assert not leaks(f"{one} {results} {pickle.loads(pickle.dumps(results))}")
        for flat in (False, True):
            assert not leaks(json.dumps(one.to_dict(redact=True, flat=flat, defaults=flat)))


@pytest.mark.parametrize("format", ["yaml", "json", "toml", "text"])
def test_a_secret_is_in_no_finding_about_a_damaged_file(write, format):
    rng, count = random.Random(format), 0
    for _ in range(40):
        text = optproto.dumps(random_vault(rng), format)
        for _ in range(25 * int(os.environ.get("OPTPROTO_THOROUGHNESS", "1"))):
            broken = damaged(rng, text)
            found = optproto.check(
                write("a", broken), type=rng.choice([Vault, None]), format=format
            )
            assert not leaks(f"{found} {[vars(each) for each in found]}"), broken
            count += bool(found)
    assert count > 400


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"wandb:\n  api_key:{MARK}", "line 2: wandb: expected Tracker, got <secret>"),
        (
            f"wandb:\n  retries: 2\n   api_key {MARK}",
            "line 2: wandb.retries: expected an integer, got <secret>",
        ),
        (f"api_key={MARK}: 1", "line 1: api_key<secret>: unknown field"),
        (f"pin: {PIN}00", "line 1: pin: <secret> is above the maximum, 999999999"),
        (f"key: {MARK}.", "line 1: key: expected bytes (base64 in a file), got <secret>"),
        (
            f"login: {{user: a, pins: {{{MARK}: x}}}}",
            "line 1: login.pins.<secret>: expected an integer, got <secret>",
        ),
        ("login: {}", "line 1: login.user: required, but not set"),
        (f"tensors: {{device: '{MARK}:1'}}", "line 1: tensors.device: <secret> is not valid"),
        (f"tensors: {{dtype: float16{MARK}}}", "line 1: tensors.dtype: unknown DType <secret>"),
        (
            "tensors: {dtype: long, requires_grad: on}",
            "line 1: tensors.requires_grad: <secret> is not valid",
        ),
        # What is plainly another field's value is quoted as usual.
        ("wandb: {retries: many}", "line 1: wandb.retries: expected an integer, got many"),
        ("mirrors[project=eu].retries: 1", "line 1: mirrors: no item has the project 'eu'"),
        ("wandb: {api_kei: a}", "line 1: wandb.api_kei: unknown field; did you mean api_key?"),
    ],
)
def test_what_an_error_says(text, expected):
    assert problems_of(optproto.loads, text, "yaml", type=Vault) == [expected]


@pytest.mark.parametrize(
    "fail",
    [
        lambda: Vault(pin=PIN * 100),
        lambda: Vault().with_lease(MARK),
        lambda: Vault().with_added_tokens(MARK + "\ud800"),
        lambda: Vault(headers={MARK: "\ud800"}),
        lambda: Vault.from_proto(type(Vault().to_proto())(pin=PIN * 100)).validate(),
        lambda: Vault.from_json(f'{{"claims": {{"{MARK}": 1, "{MARK}": 2}}}}'),
        lambda: Vault().updated({"tokens": [[MARK]], "lease": MARK}),
        lambda: Vault(mirrors=[Tracker()]).updated({f"mirrors[api_key={MARK}]": None}),
        lambda: Vault(wandb=Tracker(api_key=MARK)).wandb.resolve_hook("api_key", {MARK + "x": 1}),
        lambda: optproto.load(type=Vault, assignments=[f"wandb.api_key:{MARK}"]),
        lambda: optproto.load(type=Vault, assignments=[f"wandb={{api_key: {MARK}"]),
        lambda: optproto.load(type=Vault, env_prefix="V_"),
        lambda: optproto.loads(f"'@type': awkward.secret.Vault\n wrapped:a/{MARK}", "yaml"),
        lambda: optproto.loads(f"plugin:\n  '@type': a.B\n   key:{MARK}", "yaml", type=Vault),
        lambda: optproto.loads(f'{{"wandb": {PIN}}}', "json", type=Vault),
        lambda: optproto.loads(f"'[awkward.extended.Blur.ext]':\n  key:{MARK}", "yaml", type=Old),
        lambda: optproto.get(Vault(mirrors=[Tracker(api_key=MARK)]), f"mirrors[api_key={MARK}].x"),
        lambda: optproto.loads(f"12 {MARK}", "hex", type=Vault),
    ],
)
def test_a_secret_is_in_no_traceback(fail):
    with mock.patch.dict(os.environ, V_PIN=MARK), pytest.raises(optproto.OptionsError) as caught:
        fail()
    assert not leaks("".join(traceback.format_exception(caught.value)) + repr(caught.value))


@pytest.mark.parametrize("word", [f"--wandb.api-key {MARK}", f"--wandb.api-key:{MARK}"])
def test_a_flag_and_its_secret_given_as_one_word(word, capsys):
    with pytest.raises(SystemExit):
        optproto.parse_args(Vault, [word])
    assert "--wandb.api-key <secret>: unknown flag" in capsys.readouterr().err


def test_the_value_stays_where_it_is_used():
    vault = Vault(wandb=Tracker(api_key=MARK))
    (change,) = Vault().diff(vault)
    assert repr(change) == "Change(path='wandb.api_key', old=<secret>, new=<secret>)"
    assert repr(vault) == "Vault(wandb=Tracker(api_key=<secret>))"
    assert Vault().updated({change.path: change.new}) == vault
    assert vault.wandb.api_key == vault.to_dict()["wandb"]["api_key"] == MARK
    assert MARK in vault.to_json()
    assert MARK.encode() in vault.to_bytes()


@pytest.mark.parametrize(
    ("format", "standard"), [("json", False), ("json", True), ("yaml", True), ("toml", False)]
)
def test_dumps_can_hide_secrets(format, standard):
    tracker = secret_opt.Tracker(api_key="sk-123", project="ours")
    text = optproto.dumps(tracker, format, standard=standard, redact=True)
    assert ("sk-123" in text, "<secret>" in text, "ours" in text) == (False, True, True)
    assert "sk-123" in optproto.dumps(tracker, format, standard=standard)


@pytest.mark.parametrize("format", ["text", "pb", "binpb", "hex"])
def test_other_formats_refuse_to_hide_secrets(format):
    with pytest.raises(OptionsError, match=f"can hold <secret>, not {format}"):
        optproto.dumps(secret_opt.Tracker(), format, redact=True)


@pytest.mark.parametrize("text", ["{api_key:sk-123}", "api_key: !sk-123\n"])
def test_yaml_errors_quote_no_value_where_it_may_be_a_secret(text):
    for cls, is_quoted in ((secret_opt.Tracker, False), (awkward.Leaf, True)):
        with pytest.raises(OptionsError) as caught:
            optproto.loads(text, "yaml", type=cls)
        assert ("sk-123" in str(caught.value)) == is_quoted


@pytest.mark.parametrize("format", ["json", "yaml"])
@pytest.mark.parametrize("standard", [False, True])
def test_a_secret_is_redacted_where_its_json_name_is_another_fields_name(format, standard):
    cls = wrapped("""
        field { name: "a" json_name: "b" number: 1 type: TYPE_STRING
                options { debug_redact: true } }
        field { name: "b" json_name: "c" number: 2 type: TYPE_STRING }""")
    text = optproto.dumps(cls(a=MARK, b="public"), format, standard=standard, redact=True)
    assert not leaks(text)
    assert "public" in text


def test_a_report_is_redacted_unless_told_otherwise():
    tracker = Tracker(api_key=MARK)
    for report in ({"flat": True}, {"defaults": True}):
        assert tracker.to_dict(**report)["api_key"] == "<secret>"
        assert tracker.to_dict(**report, redact=False)["api_key"] == MARK


def test_a_new_file_that_holds_a_secret_is_private(write):
    optproto.save(Vault(mirrors=[Tracker(api_key=MARK)]), "secret.yaml")
    optproto.save(Vault(mirrors=[Tracker(api_key=MARK)]), "redacted.yaml", redact=True)
    modes = [os.stat(name).st_mode & 0o777 for name in ("secret.yaml", "redacted.yaml")]
    assert modes == [0o600, os.stat(write("plain", "")).st_mode & 0o777]
    assert not leaks(Path("redacted.yaml").read_text())


MARKED = """
    name: "marked.proto" dependency: "google/protobuf/descriptor.proto"
    enum_type {
      name: "Privacy" value { name: "PUBLIC" number: 0 }
      value { name: "PRIVATE" number: 1 options { debug_redact: true } }
    }
    message_type {
      name: "Policy" field { name: "all" number: 1 type_name: ".Privacy" label: LABEL_REPEATED }
    }
    extension { name: "privacy" number: 7001 type_name: ".Privacy"
                extendee: ".google.protobuf.FieldOptions" }
    extension { name: "policy" number: 7002 type_name: ".Policy"
                extendee: ".google.protobuf.FieldOptions" }
    message_type {
      name: "Marked"
      field { name: "direct" number: 1 type: TYPE_STRING }
      field { name: "inside" number: 2 type: TYPE_STRING }
      field { name: "public" number: 3 type: TYPE_STRING }
      field { name: "old" number: 4 type: TYPE_STRING
              options { deprecated: true [optproto.v1.field] { replaced_by: "direct" } } }
    }"""


def test_a_marked_enum_value_in_an_option_or_a_secret_replacement_makes_a_secret():
    file = text_format.Parse(MARKED, descriptor_pb2.FileDescriptorProto())
    # privacy = PRIVATE; policy = {all: [PUBLIC, PRIVATE]}; privacy = PUBLIC
    options = ["c8b50301", "d2b5030408000801", "c8b50300"]
    for field, data in zip(file.message_type[1].field, options, strict=False):
        field.options.ParseFromString(bytes.fromhex(data))
    cls = optproto.wrap(class_from(file, "Marked"))
    assert repr(cls(inside=MARK, public="p", old=MARK)) == (
        "Marked(direct=<secret>, inside=<secret>, public='p', old=<secret>)"
    )
