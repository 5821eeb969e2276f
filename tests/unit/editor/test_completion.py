"""What is offered at the `|`, in text that mostly does not parse."""

import pytest
from awkward import Presence, extended_pb2
from awkward.evolved_opt import Train
from awkward.known_opt import Known
from awkward.old_opt import Old
from awkward.secret_opt import Vault
from support.schemas import class_from

import optproto
from optproto._tools.edit.splices import spliced
from optproto._tools.lsp.hints import suggestions
from optproto.tensorflow import ConfigProto

Job = optproto.wrap(
    class_from(
        """name: "job.proto" package: "acme" syntax: "proto3"
        enum_type { name: "Mode" value { name: "MODE_FAST" number: 0 }
                    value { name: "MODE_NULL" number: 1 } }
        message_type { name: "Port" field { name: "number" number: 1 type: TYPE_INT32 }
                       field { name: "is_open" number: 2 type: TYPE_BOOL } }
        message_type { name: "Job" oneof_decl { name: "way" }
          field { name: "job_name" number: 1 type: TYPE_STRING }
          field { name: "mode" number: 2 type_name: ".acme.Mode" type: TYPE_ENUM }
          field { name: "modes" number: 3 type_name: ".acme.Mode" type: TYPE_ENUM
                  label: LABEL_REPEATED }
          field { name: "ports" number: 4 type_name: ".acme.Port" type: TYPE_MESSAGE
                  label: LABEL_REPEATED }
          field { name: "tcp" number: 5 type_name: ".acme.Port" type: TYPE_MESSAGE oneof_index: 0 }
          field { name: "udp" number: 6 type_name: ".acme.Port" type: TYPE_MESSAGE oneof_index: 0 }
          field { name: "wrapped" number: 7 type_name: ".google.protobuf.BoolValue"
                  type: TYPE_MESSAGE } }""",
        "acme.Job",
    )
)
ALL = "job_name mode modes ports tcp udp wrapped"
PORT, BOOLS = "number is_open", "true false"


def offered(cls, text, format):
    return suggestions(cls._schema, text.replace("¦", ""), text.index("¦"), format)


def labels(cls, text, format):
    return " ".join(choice.label for choice in offered(cls, text, format))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("¦", f"{ALL} way"),
        ("---\nmo¦", f"{ALL} way"),
        ("jobName: a\n¦\nmode: FAST\n", "modes ports tcp udp wrapped way"),
        ("mo¦de: FAST\n", f"{ALL} way"),
        ("tcp:\n  number: 1\n¦", "job_name mode modes ports wrapped"),
        ("way: tcp\n¦", "job_name mode modes ports tcp wrapped"),
        ("way: ¦", "tcp udp"),
        ("tcp:\n  ¦", PORT),
        ("tcp: &a # b: c\n\n  # number: 1\n  n¦\nmode: FAST", PORT),
        ("tcp:\n  ¦\n  number: 1\nudp:\n  is_open: true", "is_open"),
        ("ports:\n- number: 1\n  ¦", "is_open"),
        ("ports:\n- number: 1\n- ¦", PORT),
        ("ports:\n  - number: 1\n  -\n    ¦\n  - is_open: true", PORT),
        ("ports:\n- number: 1\n¦", "job_name mode modes tcp udp wrapped way"),
        ("ports: [{number: 1}, {is_open: true, ¦", "number"),
        ("ports: [\n  {number: 1,\n   is_open: ¦}\n]", BOOLS),
        ('{"tcp": {"number":1, "¦"}}', "is_open"),
        ("ports: [{number: 1\nmode: ¦", "FAST NULL"),
        ("job_name: 'it''s: {\nmode: ¦", "FAST NULL"),
        ("job_name: a [b {c\nmode: F¦ # d", "FAST NULL"),
        ("modes: [FAST, ¦]", "FAST NULL"),
        ("modes:\n  - ¦", "FAST NULL"),
        ("wrapped: ¦", BOOLS),
        ("tcp.number: 1\ntcp.¦", "is_open"),
        ("ports[0].is_open: ¦", BOOLS),
        ("ports[number=1].¦", PORT),
        ("ports+:\n  - ¦", PORT),
        ("job_name: |\n  mode: FAST\n\n  tcp:\n¦", "mode modes ports tcp udp wrapped way"),
        ("job_name: |\n  mode: ¦", ""),
        ("job_name: ¦", ""),
        ("job_name: 'a ¦'", ""),
        ("# ¦", ""),
        ("mode: FAST # ¦", ""),
        ("mode:¦", ""),
        ("tcp: ¦", ""),
        ("tpc:\n  ¦", ""),
    ],
)
def test_yaml(text, expected, newline):
    assert labels(Job, text.replace("\n", newline), "yaml") == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("¦", ALL),
        ('job_name: "a { # b"\n¦\nmode: MODE_FAST', "modes ports tcp udp wrapped"),
        ("ports { number: 1 } modes: MODE_FAST ¦", ALL),
        ("tcp {} ¦", "job_name mode modes ports wrapped"),
        ("tcp { ¦", PORT),
        ("tcp: < number: -1; ¦ >", "is_open"),
        ("tcp\n{\n  # number: 1 }\n  n¦\n}", PORT),
        ("ports [ { number: 1 }, { ¦ } ]", PORT),
        ("ports\n[\n  {\n    is_open: ¦\n  }\n]", BOOLS),
        ("ports: [{ number: 1 }]\nmode: ¦", "MODE_FAST MODE_NULL"),
        ("mode:¦\njob_name: 'a'", "MODE_FAST MODE_NULL"),
        ("mode: # a\n  MO¦", "MODE_FAST MODE_NULL"),
        ("modes: [MODE_FAST, ¦", "MODE_FAST MODE_NULL"),
        ("modes: [¦]", "MODE_FAST MODE_NULL"),
        ("modes: [MODE_FAST\ntcp { ¦", PORT),
        ("job_name:\ntcp { ¦", PORT),
        ('job_name: "never closed\ntcp { ¦', PORT),
        ("wrapped { value: ¦ }", BOOLS),
        ("wrapped: ¦", ""),
        ('job_name: "¦"', ""),
        ("# ¦", ""),
        ("} } tpc { ¦", ""),
    ],
)
def test_text_format(text, expected, newline):
    assert labels(Job, text.replace("\n", newline), "text") == expected


@pytest.mark.parametrize(
    ("text", "format", "expected"),
    [
        ("named:\n  ¦", "yaml", ""),
        ("named:\n  a.b:\n    project: x\n    ¦", "yaml", "api_key retries"),
        ("named.a.¦", "yaml", "project api_key retries"),
        ('named { key: "a" value { project: "x" ¦', "text", "api_key retries"),
        ('named { key: "a" ¦', "text", "value"),
        ("plugin:\n  ¦\n  '@type': awkward.secret.Login", "yaml", "user pins"),
        ("plugin:\n  ¦", "yaml", "@type"),
        ("plugin { [type.googleapis.com/awkward.secret.Login] { ¦", "text", "user pins"),
        ("claims:\n  ¦", "yaml", ""),
        ("lease { ¦", "text", "seconds nanos"),
    ],
)
def test_maps_and_what_an_any_holds(text, format, expected):
    assert labels(Vault, text, format) == expected


@pytest.mark.parametrize(
    ("text", "format", "label", "result"),
    [
        ("jo¦", "yaml", "job_name", "job_name: "),
        ("jo¦b: a", "yaml", "job_name", "job_name: a"),
        ('"jo¦": a', "yaml", "job_name", '"job_name": a'),
        ("tcp.n¦", "yaml", "number", "tcp.number: "),
        ("mode: N¦", "yaml", "NULL", 'mode: "NULL"'),
        ("mode: 'N¦'", "yaml", "NULL", "mode: 'NULL'"),
        ("tc¦", "text", "tcp", "tcp "),
        ("tc¦ {}", "text", "tcp", "tcp {}"),
        ("mo¦", "text", "mode", "mode: "),
    ],
)
def test_what_a_choice_types(text, format, label, result):
    (choice,) = (each for each in offered(Job, text, format) if each.label == label)
    assert spliced(text.replace("¦", ""), [choice.splice]) == result


def test_retired_fields_and_values_are_marked_or_left_out():
    keys = {choice.label: choice.is_deprecated for choice in offered(Train, "¦", "yaml")}
    assert [name for name, is_deprecated in keys.items() if is_deprecated] == ["use_amp"]
    assert not keys.keys() & {"batch", "keep_last", "batchSize"}
    values = [(each.label, each.is_deprecated) for each in offered(Train, "optimizer: ¦", "yaml")]
    assert values == [("ADAM", False), ("MOMENTUM", False), ("ADAGRAD", True)]


@pytest.mark.parametrize("format", ["yaml", "text"])
@pytest.mark.parametrize("cls", [Job, Train, Known, Old, Vault])
def test_each_key_that_is_offered_loads_without_a_finding(cls, format):
    found = offered(cls, "¦", format)
    assert len({choice.label for choice in found}) == len(found) > 1
    for choice in found:
        if format == "yaml" or not choice.splice.text.endswith(": "):
            text = choice.splice.text + ("null" if format == "yaml" else "{}")
            optproto.loads(text, format, type=cls, validate=False, allow=["null-default"])


def test_an_extension_is_offered_and_entered():
    name = f"[{extended_pb2.Blur.ext.full_name}]"
    assert name in labels(Old, "[awk¦", "text").split()
    assert labels(Old, name + " { sigma: 1 ¦", "text") == "radius key"
    assert labels(Old, f'"{name}":\n  sigma: 1\n  ¦', "yaml") == "radius key"


@pytest.mark.parametrize(
    ("cls", "text", "label", "completed"),
    [
        (ConfigProto, "graph_options.rewrite_options.remapping: ¦", "OFF", '"OFF"'),
        (Presence, "leaf:\n  ¦", "on", '"on": '),
        (Presence, "leaf.¦", "on", "on: "),
    ],
)
def test_a_word_that_other_readers_take_for_a_bool_is_quoted(cls, text, label, completed):
    (choice,) = (each for each in offered(cls, text, "yaml") if each.label == label)
    assert choice.splice.text == completed
