"""Users' names, in Python and in files."""

import copy
import pickle

import pytest
from awkward import Leaf, names_opt, other_names_opt
from awkward.names_opt import Cache, Names, Size
from awkward.secret_opt import Resolution, Vault
from google.protobuf import source_context_pb2
from no_package_opt import Bare
from support.problems import problems_of

import optproto
from optproto._model.names import OPTIONS_MEMBERS, member_names
from optproto.tensil import CompilerOptions

Other = other_names_opt.Options


def read(text, cls=Names):
    return optproto.loads(text, "yaml", type=cls)


def test_a_taken_name_gets_an_underscore_in_python_alone():
    names = Names(from_="a", async_=True, self_=1, replace_="b", validate_=True, diff_=["c"])
    names = names.with_from("z").with_added_diff("d").replace(list=[1], maxRetries=2).validate()
    assert (names.from_, names.diff_, names.list) == ("z", ("c", "d"), (1,))
    assert [*names.to_dict()] == [
        "from",
        "async",
        "self",
        "replace",
        "validate",
        "diff",
        "list",
        "maxRetries",
    ]
    assert names.has("from") is names.has("from_") is True
    assert repr(Names(from_="a")) == "Names(from_='a')"
    assert Names().diff(Names(from_="a")) == [("from", "", "a")]


def test_the_list_of_taken_names_is_that_of_options():
    assert {name for name in dir(optproto.Options) if name[0] != "_"} | {
        "replace"
    } == OPTIONS_MEMBERS


def test_an_exact_key_wins_and_a_loose_one_must_fit_only_one_field():
    assert read("username: a\nuserName: b\nmax_retries: 1") == Names(
        username="a", user_name="b", maxRetries=1
    )
    assert problems_of(optproto.loads, "USER-NAME: a", "yaml", type=Names, ignore_unknown=True) == [
        "line 1: USER-NAME: could be user_name or username"
    ]


def test_enum_members():
    assert {name: int(member) for name, member in Size.__members__.items()} == {
        "UNSPECIFIED": 0,
        "SIZE_2X": 1,
        "LARGE": 2,
        "BIG": 2,
        "None_": 3,
        "SIZE_name": 4,
    }
    assert [member.name for member in Cache] == ["NO_STORE", "NO_CACHE"]
    assert Names().size is Size.UNSPECIFIED
    assert Names(size=Size.None_).to_dict() == {"size": "None"}


@pytest.mark.parametrize(
    ("text", "member"),
    [("SIZE_BIG", Size.LARGE), ("big", Size.LARGE), ("2", Size.LARGE), ("None", Size.None_)],
)
def test_a_file_or_a_call_names_an_enum_value(text, member):
    assert read(f"size: {text}").size is Size(text) is member


@pytest.mark.parametrize(
    "values", [["KIND_GPU", "GPU"], ["GPU", "KIND_GPU"], ["KIND_A_B", "KIND_C"]]
)
def test_a_new_enum_value_renames_no_other(values):
    before, after = member_names("Kind", values[:1], None), member_names("Kind", values, None)
    assert before.items() < after.items()
    assert len({*after.values()}) == 2


def test_types_from_other_files():
    context = source_context_pb2.SourceContext(file_name="a")
    other = Other(
        context=context, syntax="PROTO3", tensil=CompilerOptions(arch="pynqz1").to_proto()
    )
    context.file_name = "changed"
    assert (type(other.theirs), type(other.leaf)) == (names_opt.Options, Leaf)
    assert (type(other.context), other.context.file_name) == (optproto.wrap(type(context)), "a")
    assert (other.syntax.name, other.tensil.arch.instruction_bytes) == ("PROTO3", 8)
    assert pickle.loads(pickle.dumps(other.context)) == copy.copy(other.context)
    with pytest.raises(TypeError, match=r"^theirs: expected Options"):
        Other(theirs=Other())


def test_a_bound_holds_for_zero_too():
    assert problems_of(read, "\nreplicas: 0", Other) == [
        "line 2: replicas: 0 is below the minimum, 1"
    ]
    assert problems_of(Other().validate) == ["replicas: 0 is below the minimum, 1"]
    assert read("copies: 2", Other).replicas == 2


def test_a_built_in_types_short_form_and_rules_hold_inside_a_users():
    text = "replicas: 1\ntensil:\n  arch: pynqz1\n  arch.number_of_threads: 3"
    assert problems_of(read, text, Other) == [
        "line 4: tensil.arch.number_of_threads: the compiler takes 1 or 2 threads, not 3"
    ]


@pytest.mark.parametrize(
    "options", [names_opt.Options(level=1), Other(replicas=1), Bare(mode="ON")]
)
def test_a_file_carries_the_full_name_and_finds_its_class(options):
    text = optproto.dumps(options, "yaml")
    assert text.splitlines()[1] == f"'@type': {options.to_proto().DESCRIPTOR.full_name}"
    assert optproto.loads(text, "yaml") == options


def test_comments_before_or_after_a_field_are_its_docstring():
    assert names_opt.Options.level.__doc__ == "A trailing comment."
    assert (
        optproto.json_schema(Bare)["properties"]["mode"]["description"]
        == "(Bare.Mode, default OFF)"
    )


def test_an_enums_value_may_start_with_an_underscore_and_a_digit():
    vault = Vault(resolution=Resolution._1080P)
    for spelling in ("_1080P", "1080P", vault.to_dict()["resolution"]):
        assert Vault.from_dict({"resolution": spelling}) == vault
