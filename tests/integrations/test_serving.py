"""Options in FastAPI, pydantic and pandas."""

import json
import re
import subprocess
import sys

import jsonschema
import pandas
import pydantic
import pytest
from awkward import Tree
from awkward.known_opt import Known
from awkward.secret_opt import Tracker
from fastapi import FastAPI
from fastapi.testclient import TestClient

from optproto.armnn import DelegateOptions
from optproto.lamp import Device, DType
from optproto.tensil import CompilerOptions, Strategy
from optproto.tensorflow import ConfigProto


class Job(pydantic.BaseModel):
    options: CompilerOptions
    dtype: DType = DType.FLOAT32
    # These two families each have an OptimizerOptions.
    delegate: DelegateOptions | None = None
    config: ConfigProto | None = None
    trees: list[Tree] = []
    known: Known = Known()


@pytest.fixture(scope="module")
def client():
    app = FastAPI()

    @app.post("/jobs")
    def echo(job: Job) -> Job:
        assert type(job.options) is CompilerOptions
        return job

    return TestClient(app)


def test_a_body_is_read_as_a_file_is_and_answered_by_name(client):
    options = {"arch": "pynqz1", "strategy": "local-vars", "inputBatchSize": 4}
    body = {"options": options, "dtype": "bf16", "trees": [{"weight": "Infinity"}]}
    answer = client.post("/jobs", json=body).json()
    assert (answer["dtype"], answer["options"]["strategy"]) == ("BFLOAT16", "LOCAL_VARS")
    assert Job(**answer) == Job(**body)
    assert Job(**body).options == CompilerOptions.from_dict(options)


@pytest.mark.parametrize(
    ("body", "places"),
    [
        ("[3]", [[]]),
        ('{"options": [3]}', [["options"]]),
        ('{"options": null, "dtype": [3]}', [["options"], ["dtype"]]),
        ('{"options": {}, "dtype": 0}', [["options", "arch"], ["dtype"]]),
        (
            '{"options": {"arch": "pynqz1", "input_batch_size": NaN, "input_shapes": [[0]]}}',
            [["options", "input_batch_size"], ["options", "input_shapes", 0, "dims", 0]],
        ),
        (
            '{"options": {"arch": "pynqz1", "\\ud800": 1}, "known": {"limits": {"a.b": 1}}}',
            [["options", "'\\ud800'"], ["known", "limits", "a.b"]],
        ),
        ('{"options": {"@type": "lamp.Device"}}', [["options", "@type"]]),
    ],
)
def test_a_bad_body_is_a_422_with_one_place_for_each_problem(client, body, places):
    answer = client.post("/jobs", content=body, headers={"content-type": "application/json"})
    assert answer.status_code == 422
    assert [error["loc"][1:] for error in answer.json()["detail"]] == places


def test_openapi_has_no_dangling_reference_and_describes_the_options(client):
    document = client.get("/openapi.json").json()
    references = re.findall(r'"\$ref": "([^"]*)"', json.dumps(document))
    assert {*references} == {
        f"#/components/schemas/{name}" for name in document["components"]["schemas"]
    }
    body = document["paths"]["/jobs"]["post"]["requestBody"]["content"]["application/json"][
        "schema"
    ]
    is_valid = jsonschema.Draft202012Validator(document | body).is_valid
    good = {"options": {}, "delegate": {"optimizer_options": {"debug": True}}}
    good["config"] = {"graph_options": {"optimizer_options": {"opt_level": "L0"}}}
    assert is_valid(good)
    assert not is_valid(good | {"delegate": {"optimizer_options": {"opt_level": "L0"}}})


def test_an_options_object_is_taken_and_validated():
    options = CompilerOptions(arch="pynqz1")
    assert Job(options=options).model_dump()["options"] == options
    with pytest.raises(pydantic.ValidationError, match=r"options\.arch"):
        Job(options=CompilerOptions())


def test_importing_optproto_does_not_import_pydantic():
    code = "import sys, optproto.tensil; print([*{'pydantic', 'pydantic_core'} & {*sys.modules}])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_sweep_has_no_gaps_where_a_default_is_in_force():
    base = CompilerOptions(arch="pynqz1")
    designs = [base, base.with_input_batch_size(4), base.updated({"arch.number_of_threads": 2})]
    frame = pandas.DataFrame(design.to_dict(defaults=True, flat=True) for design in designs)
    assert not frame.isna().any().any()
    assert frame.groupby("input_batch_size")["arch.number_of_threads"].sum().to_dict() == {
        1: 3,
        4: 1,
    }


@pytest.mark.parametrize("as_any", [False, True])
@pytest.mark.parametrize(
    ("union", "value", "dumped"),
    [
        (DType | Strategy, Strategy.LOCAL_VARS, "LOCAL_VARS"),
        (Strategy | DType, DType.INT8, "INT8"),
        (DType | bool, True, True),
        (DType | float, 2.5, 2.5),
        (Tree | Known, Known(count=1), {"count": 1, "grace": "30s"}),
        (Tree | str, "a", "a"),
    ],
)
def test_each_member_of_a_union_is_dumped_as_itself(union, value, dumped, as_any):
    model = pydantic.create_model("Model", field=(union, ...))(field=value)
    assert json.loads(model.model_dump_json(serialize_as_any=as_any)) == {"field": dumped}


class Run(pydantic.BaseModel):
    tracker: Tracker
    device: Device = Device()


@pytest.mark.parametrize("as_any", [False, True])
def test_a_field_that_is_excluded_is_left_out(as_any):
    run = Run(tracker={"project": "p", "api_key": "k"})
    ways = [
        {"exclude": {"tracker": {"api_key"}, "device": True}},
        {"include": {"tracker": {"project"}}},
    ]
    for way in ways:
        assert run.model_dump(**way, serialize_as_any=as_any) == {"tracker": {"project": "p"}}
        assert run.model_dump_json(**way, serialize_as_any=as_any) == '{"tracker":{"project":"p"}}'


def test_fastapi_leaves_out_an_excluded_field_and_takes_a_short_form():
    app = FastAPI()

    @app.post("/runs", response_model_exclude={"tracker": {"api_key"}})
    def echo(run: Run) -> Run:
        return run

    body = {"tracker": {"project": "p", "api_key": "k"}, "device": "cuda:1"}
    assert TestClient(app).post("/runs", json=body).json() == {
        "tracker": {"project": "p"},
        "device": {"type": "CUDA", "index": 1},
    }
    assert TestClient(app).post("/runs", json=body | {"device": "cuda:x"}).status_code == 422
