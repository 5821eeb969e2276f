"""An edit writes no default that was not named, and a marked file stays a whole value."""

import pytest
from awkward import Leaf, known_opt
from support.layouts import Job

import optproto
from optproto._files.reading import Input
from optproto._tools.edit import revise

MARK = "# optproto: whole value\n"
URL = '"@type": "type.googleapis.com/edited.Job"'


def edited(format, text, change, cls=Job, **more):
    change = change if callable(change) else [change]
    return revise(Input("file", format, text), change, cls, **more).new.decode()


@pytest.mark.parametrize(
    ("change", "added"),
    [
        ({"tls.ca": "a"}, "tls:\n  ca: a\n"),
        ({"tls.verify": True}, "tls:\n  verify: true\n"),
        ({"tls": None}, ""),
        ({"steps+": {}}, "steps:\n  - {}\n"),
        ({"steps+": Job(replicas=3)}, "steps:\n  - replicas: 3\n"),
        (lambda job: job.with_tls(job.tls.with_ca("a")), "tls:\n  ca: a\n"),
        (lambda job: job.with_steps([Job(), Job(replicas=3)]), "steps:\n  - {}\n  - replicas: 3\n"),
        (
            lambda job: job.with_plugin(Job(replicas=3)),
            'plugin:\n  "@type": type.googleapis.com/edited.Job\n  replicas: 3\n',
        ),
    ],
)
@pytest.mark.parametrize("mark", ["", MARK])
def test_only_what_was_named_is_written(change, added, mark):
    assert edited("yaml", f"{mark}replicas: 5\n", change) == f"{mark}replicas: 5\n{added}"


def test_an_any_gets_no_defaults_in_text_format():
    new = edited("text", "", lambda known: known.with_plugin(Leaf(size=1)), known_opt.Known)
    assert new.split() == "plugin { [type.googleapis.com/awkward.Leaf] { size: 1 } }".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("format", "before", "after"),
    [
        ("yaml", "replicas: 5\ntls: {verify: no, ca: a}\n", "replicas: 2\ntls: {verify: true}\n"),
        (
            "toml",
            "replicas = 5\n[tls]\nverify = false\nca = 'a'\n",
            "replicas = 2\n[tls]\nverify = true\n",
        ),
        ("text", "replicas: 5\ntls { verify: f ca: 'a' }\n", "replicas: 2\ntls { verify: true }\n"),
    ],
)
@pytest.mark.parametrize("change", [{"replicas": None, "tls": None}, lambda job: Job()])
def test_a_reset_in_a_marked_file_writes_the_default(format, before, after, change):
    assert edited(format, MARK + before, change) == MARK + after


def test_a_reset_removes_the_key_unless_the_file_is_marked():
    assert edited("json", '{"replicas": 5}', {"replicas": None}) == "{}"
    new = edited("json", f'{{{URL}, "replicas": 5}}', {"replicas": None})
    assert new == f'{{{URL}, "replicas": 2}}'


@pytest.mark.parametrize(
    ("format", "after"),
    [
        ("yaml", "tls: null\n"),
        ("toml", "[tls]\nverify = true\n"),
        ("text", "tls {\n  verify: true\n}\n"),
    ],
)
def test_a_message_that_is_always_there_is_reset_over_a_base(format, after):
    base = Input("base", "yaml", "tls: {verify: false}")
    assert edited(format, "", {"tls": None}, bases=[base]) == after


def test_an_inherited_item_is_written_with_all_that_the_base_gives_it():
    base = Input("base", "yaml", "steps: [{tls: {ca: a}}]")
    new = edited("yaml", "", {"steps[0].tls.verify": False}, bases=[base])
    assert new == "steps:\n  - tls:\n      verify: false\n      ca: a\n"


def test_a_new_key_goes_below_the_mark():
    before = f"# Ours.\n\n{MARK}[tls]\n"
    assert edited("toml", before, {"replicas": 3}) == f"# Ours.\n\n{MARK}replicas = 3\n\n[tls]\n"


@pytest.mark.parametrize("format", ["yaml", "toml", "text", "json"])
def test_a_saved_file_that_is_edited_is_as_if_saved_so(format):
    saved = optproto.dumps(Job(replicas=5), format)
    assert edited(format, saved, {"replicas": None}) == optproto.dumps(Job(), format)
