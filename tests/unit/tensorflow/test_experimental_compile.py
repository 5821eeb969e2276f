"""ExperimentalCompile, and the FunctionSpec that carries it."""

import pytest

from optproto import OptionsError
from optproto.tensorflow import ExperimentalCompile, FunctionSpec

DEFAULT, ON, OFF = ExperimentalCompile.DEFAULT, ExperimentalCompile.ON, ExperimentalCompile.OFF


def test_members_have_upstreams_names_and_numbers():
    assert FunctionSpec.ExperimentalCompile is ExperimentalCompile
    assert {member.name: member.value for member in ExperimentalCompile} == {
        "DEFAULT": 0,
        "ON": 1,
        "OFF": 2,
    }
    assert FunctionSpec().experimental_compile is DEFAULT


@pytest.mark.parametrize(("member", "flag"), [(DEFAULT, None), (ON, True), (OFF, False)])
def test_members_correspond_to_what_tf_function_takes(member, flag):
    assert member.to_bool() is flag
    assert ExperimentalCompile.from_bool(flag) is member
    assert FunctionSpec(experimental_compile=flag).experimental_compile is member


@pytest.mark.parametrize("value", [0, 2, "OFF", OFF])
def test_from_bool_does_not_go_by_truthiness(value):
    with pytest.raises(TypeError):
        ExperimentalCompile.from_bool(value)


@pytest.mark.parametrize("default", [False, True])
def test_resolve_fills_in_only_the_default(default):
    assert [member.resolve(default) for member in (DEFAULT, ON, OFF)] == [default, True, False]


@pytest.mark.parametrize("member", [DEFAULT, ON, OFF])
def test_a_member_has_no_truth_value(member):
    with pytest.raises(TypeError, match="to_bool"):
        bool(member)


def test_an_unknown_number_is_kept_but_has_no_meaning():
    spec = FunctionSpec.from_bytes(b"\x30\x07")
    choice = spec.experimental_compile
    assert (int(choice), choice.name, choice.is_recognized) == (7, "UNRECOGNIZED", False)
    assert spec.to_bytes() == b"\x30\x07"
    with pytest.raises(OptionsError, match="7"):
        choice.to_bool()
    with pytest.raises(OptionsError, match="7"):
        choice.resolve(False)


@pytest.mark.parametrize(
    ("member", "data"), [(DEFAULT, b""), (ON, b"\x30\x01"), (OFF, b"\x30\x02")]
)
def test_every_form_of_a_spec_keeps_the_choice(member, data):
    spec = FunctionSpec(experimental_compile=member).validate()
    assert spec.to_bytes() == data
    assert FunctionSpec.from_bytes(data) == spec
    assert FunctionSpec.from_json(spec.to_json()) == spec
    assert FunctionSpec.from_dict(spec.to_dict()) == spec
    assert (member.name in repr(spec)) == (member is not DEFAULT)


@pytest.mark.parametrize(
    "text",
    [
        '{"experimentalCompile": "OFF"}',
        '{"jitCompile": "OFF"}',
        '{"jit_compile": 2}',
        '{"jitCompile": false}',
    ],
)
def test_either_name_is_read_and_false_means_off(text):
    assert FunctionSpec.from_json(text).experimental_compile is OFF


def test_a_real_spec_keeps_its_bytes_and_can_be_switched_off(corpus):
    data = (corpus / "tensorflow/function_spec_on.pb").read_bytes()
    spec = FunctionSpec.from_bytes(data).validate()
    assert spec.experimental_compile is ON
    assert b"FullArgSpec" in spec.fullargspec
    assert FunctionSpec.from_json(spec.to_json()).to_bytes() == data
    assert spec.with_experimental_compile(False).to_bytes() == data[:-1] + b"\x02"
