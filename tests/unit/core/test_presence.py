"""A message that holds defaults is there, or is None; and a replaced field on the wire."""

import pickle

import pytest
from awkward import Leaf, evolved_pb2, nesting_pb2
from awkward.evolved_opt import Checkpoint, Train
from awkward.known_opt import Known
from google.protobuf import any_pb2
from support.problems import problems_of
from support.schemas import class_from

import optproto
from optproto.armnn import DelegateOptions, OptimizerOptions
from optproto.tensil import CompilerOptions

RULES = "options {{ [optproto.v1.field] {{ {} }} }}".format
VERIFY = f"""field {{ name: "verify" number: 1 type: TYPE_BOOL {RULES('default: "true"')} }}"""


def job_with(field="", tls="", job=""):
    """In proto2, where every field has presence and a message field is plain."""
    text = f"""name: "j.proto"
        message_type {{ name: "Tls" {VERIFY} {tls} }}
        message_type {{ name: "Job" {job}
            field {{ name: "tls" number: 6 type: TYPE_MESSAGE type_name: ".Tls" {field} }} }}"""
    return optproto.wrap(class_from(text, "Job"))


def test_a_plain_field_is_always_there():
    job = job_with()()
    assert (job.has("tls"), job.to_proto().tls.verify) == (True, True)
    assert (job.to_dict(), repr(job)) == ({"tls": {"verify": True}}, "Job()")
    same, off = job.updated({"tls.verify": True}), job.updated({"tls.verify": False})
    assert (same, same.fingerprint()) == (job, job.fingerprint())
    assert off.with_tls(None) == off.updated({"tls": None}) == job != off


@pytest.mark.parametrize(
    "parts",
    [
        {"field": "oneof_index: 0", "job": 'oneof_decl { name: "one" }'},
        {"field": "options { deprecated: true }"},
        {"tls": f'field {{ name: "ca" number: 2 type: TYPE_STRING {RULES("required: true")} }}'},
        {"tls": 'field { name: "job" number: 2 type: TYPE_MESSAGE type_name: ".Job" }'},
    ],
    ids=["oneof", "deprecated", "invalid when empty", "cycle"],
)
def test_any_other_is_none_when_absent(parts):
    job = job_with(**parts)().validate()
    assert (job.tls, job.to_bytes(), optproto.get(job, "tls.verify")) == (None, b"", None)
    assert job.with_tls(lambda tls: tls).to_proto().tls.verify


def test_a_required_one_is_reported_and_not_made():
    assert problems_of(CompilerOptions().validate) == ["arch: required, but not set"]


@pytest.mark.parametrize(
    ("levels", "names", "limit"), [(18, "ab", "100,000 defaults"), (70, "a", "64 levels")]
)
def test_defaults_past_a_limit_are_refused_with_the_schema(levels, names, limit):
    def level(n):
        field = 'field {{ name: "{}" number: {} type: TYPE_MESSAGE type_name: ".L{}" }}'.format
        return " ".join(field(name, number, n + 1) for number, name in enumerate(names, 1))

    types = [f'message_type {{ name: "L{n}" {level(n)} }}' for n in range(levels)]
    text = f'name: "a.proto" {" ".join(types)} message_type {{ name: "L{levels}" {VERIFY} }}'
    [problem] = problems_of(optproto.wrap, class_from(text, "L0"))
    assert problem.endswith(f"more than {limit}; mark some message fields optional")


def test_decoding_writes_the_defaults_into_an_any():
    sparse = Known().to_proto()
    sparse.plugin.Pack(nesting_pb2.Leaf(size=1))
    for known in (Known.from_bytes(sparse.SerializeToString()), Known.from_proto(sparse)):
        assert nesting_pb2.Leaf.FromString(known.to_proto().plugin.value) == Leaf(size=1).to_proto()
    unknown = any_pb2.Any(type_url="type.googleapis.com/absent.Type", value=b"\x08\x01")
    relayed = Known.from_bytes(Known(plugin=unknown).to_bytes()).plugin
    assert relayed.SerializeToString() == unknown.SerializeToString()


def test_in_a_built_in_type_a_section_at_its_defaults_leaves_the_digest():
    assert DelegateOptions(optimizer_options=OptimizerOptions()) == DelegateOptions()
    assert DelegateOptions._schema.to_canonical(DelegateOptions().to_proto()) == b"{}"


def test_an_unset_new_field_takes_the_old_ones_value():
    sent = evolved_pb2.Train(keep_last=5, title="a", dirs=["x"], tuning={"steps": 2})
    for train in (
        Train.from_bytes(sent.SerializeToString()),
        Train.from_proto(sent),
        Train.from_json('{"keepLast": 5, "title": "a", "dirs": ["x"], "tuning": {"steps": 2}}'),
        Train.from_dict({"keep_last": 5, "title": "a", "dirs": ["x"], "tuning.steps": 2}),
        Train(keep_last=5, title="a", dirs=["x"], tuning=evolved_pb2.Tuning(steps=2)),
        Train().updated({"keep_last": 5, "title": "a", "dirs": ["x"], "tuning.steps": 2}),
    ):
        checkpoint = train.checkpoint
        assert (checkpoint.keep, train.name, checkpoint.folders) == (5, "a", ("x",))
        assert (checkpoint.tuning.steps, checkpoint.tuning.lr) == (2, 0.001)
        assert (train.keep_last, train.title) == (5, "a")


def test_a_new_field_that_is_set_wins_on_the_wire():
    sent = evolved_pb2.Train(keep_last=5, checkpoint={"keep": 3})
    train = Train.from_bytes(sent.SerializeToString())
    assert (train.keep_last, train.checkpoint.keep) == (5, 3)
    assert Train.from_dict(train.to_dict()) == Train.from_json(train.to_json()) == train


OLD = Train(title="a", keep_last=5, dirs=["x"])


@pytest.mark.parametrize(
    ("train", "values"),
    [
        (OLD.with_title("b"), ("b", 5, ("x",))),
        (OLD.with_keep_last(6).with_added_dirs("y"), ("a", 6, ("x", "y"))),
        (OLD.with_name(None), ("", 5, ("x",))),
        (OLD.updated({"name": None, "checkpoint.folders": None}), ("", 5, ())),
        (OLD.replace(checkpoint=Checkpoint()), ("a", 3, ())),
        (Train(keep_last=5, checkpoint=Checkpoint(folders=["z"])), ("", 5, ("z",))),
    ],
)
def test_a_receiver_reads_what_the_setters_left(train, values):
    assert (train.name, train.checkpoint.keep, train.checkpoint.folders) == values
    assert pickle.loads(pickle.dumps(train)) == train
    assert OLD.updated(optproto.make_patch(OLD, train)) == train


def test_a_replaced_field_that_holds_itself_is_moved_and_does_not_double():
    field = 'field {{ name: "{}" number: {} label: LABEL_REPEATED type_name: ".N" {} }}'.format
    replaced = 'options { deprecated: true [optproto.v1.field] { replaced_by: "new" } }'
    fields = field("old", 1, replaced) + field("new", 2, "")
    text = f'name: "n.proto" message_type {{ name: "N" {fields} }}'
    sent = inner = class_from(text.replace("type_name", "type: TYPE_MESSAGE type_name"), "N")()
    for _ in range(12):
        inner = inner.old.add()
    received = optproto.wrap(type(sent)).from_bytes(sent.SerializeToString())
    assert (len(received.to_bytes()), len(received.new), received.old) == (sent.ByteSize(), 1, ())
    assert (
        len(received.with_added_old(received).new) == len(received.updated({"old+": {}}).new) == 2
    )
    assert received.with_old([]).new == ()
