"""Flags, patches, masks and reports, with other projects' code as the oracle."""

import copy
import itertools
import json
import os
import subprocess
import sys

import json_merge_patch
import pytest
from awkward import Index, Leaf, Presence, Row, Tree
from awkward.old_opt import Old
from envoy.config.bootstrap.v3.bootstrap_pb2 import Bootstrap
from google.protobuf.field_mask_pb2 import FieldMask
from hypothesis import assume, given
from hypothesis import strategies as st
from support.pairs import pairs
from support.strategies import class_id, seeded
from tritonclient.grpc.model_config_pb2 import ModelConfig

import optproto
from optproto.armnn import DelegateOptions
from optproto.tensorflow import ConfigProto

# These hold neither plain data nor a short form.
ORDINARY = [ConfigProto, DelegateOptions, Leaf, Row, Index, Presence, Tree, Old]


def as_json(options):
    """As `to_dict`, with ProtoJSON's text for the numbers that JSON or JavaScript lacks."""

    def exact(digits):
        return int(digits) if abs(int(digits)) <= 2**53 else digits

    return json.loads(json.dumps(options.to_dict()), parse_constant=str, parse_int=exact)


@pytest.mark.parametrize("cls", ORDINARY, ids=class_id)
@seeded(40)
@given(data=st.data())
def test_a_patch_is_a_json_merge_patch(cls, data):
    old, new = data.draw(pairs(cls))
    ours = optproto.make_patch(old, new)
    assert json_merge_patch.merge(as_json(old), copy.deepcopy(ours)) == as_json(new)
    theirs = json_merge_patch.create_patch(as_json(old), as_json(new))
    assert old.updated(theirs) == new


def protobuf_merges_alike(update, path):
    """Python's MergeMessage skips a path whose message the update lacks; AIP-134 resets it."""
    for name in path.split(".")[:-1]:
        if not update.HasField(name):
            return False
        update = getattr(update, name)
    return True


@pytest.mark.parametrize("cls", ORDINARY, ids=class_id)
@seeded(40)
@given(data=st.data())
def test_a_mask_means_what_it_does_to_protobuf(cls, data):
    old, new = data.draw(pairs(cls))
    paths = [*optproto.field_mask(old, new), *optproto.field_mask(cls(), old)]
    usable = [path for path in paths if protobuf_merges_alike(new.to_proto(), path)]
    assume(usable)
    mask = FieldMask(paths=data.draw(st.lists(st.sampled_from(usable), min_size=1)))
    merged = old.to_proto()
    mask.MergeMessage(
        new.to_proto(), merged, replace_message_field=True, replace_repeated_field=True
    )
    assert optproto.apply_mask(old, new, mask) == cls.from_proto(merged)


def test_from_each_real_triton_file_to_each_other(corpus):
    files = corpus.glob("triton/*.pbtxt")  # One is a template.
    configs = [optproto.load(file, type=ModelConfig, allow=["placeholder"]) for file in files]
    assert len(configs) == 8
    for old, new in itertools.permutations(configs, 2):
        patch = optproto.make_patch(old, new)
        assert patch == json_merge_patch.create_patch(as_json(old), as_json(new))
        assert old.updated(patch) == new
        assert optproto.apply_mask(old, new, optproto.field_mask(old, new)) == new


def test_envoys_bootstrap_has_flags_and_a_help_that_ends(capsys):
    line = "--admin.address.socket-address.port-value 9901 --stats-flush-interval 5s --node.id a"
    assert optproto.parse_args(Bootstrap, line.split()).to_dict() == {
        "node": {"id": "a"},
        "stats_flush_interval": "5s",
        "admin": {"address": {"socket_address": {"port_value": 9901}}},
    }
    for flag in ("--help", "--admin.address.socket-address.port-valeu"):
        with pytest.raises(SystemExit):
            optproto.parse_args(Bootstrap, [flag])
    help, error = capsys.readouterr()
    assert "  --stats-flush-interval DURATION" in help
    assert 300 < len(help.splitlines()) < 3000
    assert error.endswith("did you mean --admin.address.socket-address.port-value?\n")


TRAIN_PROTO = """
syntax = "proto3";
package tracked;
import "optproto/v1/annotations.proto";

// Keeps 100% of %(prog)s.
message Train {
  // The share of steps, in %, as %(default)s.
  optional int32 warmup = 1 [(optproto.v1.field) = {default: "5", max: 100}];
  Store store = 2;
}

// Holds 50% of %(prog)s, or %s.
message Store {
  string bucket = 1;
  string token = 2 [debug_redact = true];
}
"""
TRAIN = """
import mlflow, optproto
from tracked_opt import Train

config = optproto.parse_args(Train, env_prefix="TRAIN_")
assert config.store.token == "hunter2"
with mlflow.start_run() as run:
    mlflow.log_params(config.to_dict(defaults=True, flat=True, redact=True))
print(sorted(mlflow.get_run(run.info.run_id).data.params.items()))
"""


@pytest.fixture
def train(generate, tmp_path):
    assert generate("tracked.proto", TRAIN_PROTO).returncode == 0
    (tmp_path / "out/train.py").write_text(TRAIN)
    environment = os.environ | {
        "MLFLOW_TRACKING_URI": (tmp_path / "runs").as_uri(),
        "MLFLOW_ALLOW_FILE_STORE": "true",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "DO_NOT_TRACK": "true",
        "TRAIN_STORE__TOKEN": "hunter2",
    }

    def run(*args):
        command = [sys.executable, "out/train.py", *args]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_tracker_gets_every_value_but_the_secret(train, tmp_path):
    logged = [("store.bucket", "models"), ("store.token", "<secret>"), ("warmup", "5")]
    assert train("--store.bucket", "models") == f"{logged}\n"
    stored = [file.read_bytes() for file in (tmp_path / "runs").rglob("*") if file.is_file()]
    assert b"<secret>" in stored
    assert not any(b"hunter2" in data for data in stored)


def test_a_percent_sign_in_a_comment_is_text(train):
    help = " ".join(train("--help").split())
    assert "Keeps 100% of %(prog)s." in help
    assert "--warmup INT32 The share of steps, in %, as %(default)s. (default 5, max 100)" in help
    assert "store options: Holds 50% of %(prog)s, or %s." in help
