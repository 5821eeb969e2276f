"""Times everyday work on a config as users write them, each job against its best peer."""

import json
import tempfile
import time
import timeit
from pathlib import Path
from typing import Literal

import generated
import yaml
from files import merged, read_yaml
from google.protobuf import json_format
from harness import best_times, command_line, figure, print_table, require_same
from pydantic import BaseModel, ConfigDict, Field

import optproto

VALUES = {
    "name": "baseline",
    "epochs": 30,
    "clip": 0.5,
    "precision": "PRECISION_BF16",
    "optimizer": {"lr": 0.0003, "warmup_steps": 500},
    "data": {"path": "/data/train", "batch_size": 128},
    "layers": [
        {"name": "embed", "width": 512},
        {"name": "block", "width": 1024, "dropout": 0.2},
        {"name": "head"},
    ],
    "labels": {"team": "vision", "stage": "dev", "owner": "ci"},
}
OVERLAY = {"epochs": 90, "optimizer": {"lr": 0.0001}, "labels": {"stage": "prod"}}
# For each job: its statement, what it is compared with, and that one's statement.
JOBS = {
    "A setter with a `range`": (
        "job.with_clip(0.25)",
        "The same with none",
        "job.with_gain(0.25)",
    ),
    "A nested read, `job.optimizer.lr`": ("job.optimizer.lr", "Raw protobuf", "raw.optimizer.lr"),
    "One key of a small map": ("job.labels['team']", "Raw protobuf", "raw.labels['team']"),
    "`from_dict`": (
        "Training.from_dict(VALUES)",
        "pydantic's `model_validate`",
        "Model.model_validate(VALUES)",
    ),
    "`from_json`": (
        "Training.from_json(text)",
        "`model_validate_json`",
        "Model.model_validate_json(text)",
    ),
    "`to_json`": ("job.to_json()", "`model_dump_json`", "model.model_dump_json()"),
    "Writing YAML": (
        "optproto.dumps(job, 'yaml')",
        "PyYAML's C dumper",
        "yaml.dump(plain, Dumper=yaml.CSafeDumper, sort_keys=False)",
    ),
    "Loading two YAML layers": (
        "optproto.load(base, overlay, type=Training)",
        "The C loader and `ParseDict`",
        "json_format.ParseDict(merged(read_yaml(base), read_yaml(overlay)), type(raw)())",
    ),
}


class Checked(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Optimizer(Checked):
    lr: float = Field(0.001, gt=0, le=1)
    weight_decay: float = Field(0.01, ge=0, lt=1)
    warmup_steps: int = Field(100, ge=0)


class Data(Checked):
    path: str = ""
    batch_size: int = Field(32, ge=1)
    shuffle: bool = True


class Layer(Checked):
    name: str = ""
    width: int = Field(256, ge=1)
    dropout: float = Field(0.1, ge=0, lt=1)


class Model(Checked):
    name: str = ""
    epochs: int = Field(10, ge=1)
    clip: float = Field(1, gt=0, le=100)
    gain: float = 1
    precision: Literal["PRECISION_FP32", "PRECISION_BF16"] = "PRECISION_FP32"
    optimizer: Optimizer = Optimizer()
    data: Data = Data()
    layers: list[Layer] = []
    labels: dict[str, str] = {}


def scope_in(folder):
    """The names that the statements use. Both sides of each job must hold the same values."""
    cls, text = generated.wrappers("training").Training, json.dumps(VALUES)
    job, model = cls.from_dict(VALUES), Model.model_validate(VALUES)
    base, overlay = Path(folder, "base.yaml"), Path(folder, "overlay.yaml")
    base.write_text(yaml.safe_dump(VALUES))
    overlay.write_text(yaml.safe_dump(OVERLAY))
    raw = job.to_proto()
    from_pydantic = json_format.Parse(model.model_dump_json(), type(raw)())
    require_same(
        "one config",
        {"from_dict": raw, "from_json": cls.from_json(text).to_proto(), "pydantic": from_pydantic},
    )
    by_hand = json_format.ParseDict(merged(read_yaml(base), read_yaml(overlay)), type(raw)())
    loaded = optproto.load(base, overlay, type=cls)
    require_same("two layers", {"by hand": cls.from_proto(by_hand), "optproto": loaded})
    own = {"Training": cls, "job": job, "model": model, "raw": raw, "plain": job.to_dict()}
    return globals() | own | {"text": text, "base": str(base), "overlay": str(overlay)}


def main():
    rounds = command_line(__doc__, (), rounds=100).rounds
    with tempfile.TemporaryDirectory() as folder:
        scope = scope_in(folder)
        statements = [each for ours, _, theirs in JOBS.values() for each in (ours, theirs)]
        timers = {
            each: timeit.Timer(each, timer=time.process_time, globals=scope) for each in statements
        }
        best = best_times(timers, rounds)
    rows = [
        (job, peer, f"{best[theirs] * 1e9:,.0f}", figure(best[ours] / best[theirs]))
        for job, (ours, peer, theirs) in JOBS.items()
    ]
    print_table(["Job", "Against", "Its time, ns", "optproto"], rows)


if __name__ == "__main__":
    main()
