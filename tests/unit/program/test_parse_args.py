"""A program's command line."""

import argparse
import contextlib
import math
import shlex
import sys
from datetime import timedelta

import pytest
from awkward import Leaf, Tree, evolved_opt
from awkward.old_opt import Old
from awkward.secret_opt import Vault
from support.schemas import class_from
from support.strategies import EVERY_CLASS, class_id

import optproto
from optproto.tensil import CompilerOptions
from optproto.tensorflow import ConfigProto

Train = optproto.wrap(
    class_from(
        """
        name: "train.proto" package: "acme" syntax: "proto2"
        enum_type {
          name: "Precision" value { name: "FP32" number: 0 } value { name: "BF16" number: 1 }
        }
        message_type {
          name: "Train"
          field { name: "batch_size" number: 1 type: TYPE_INT32
                  options { [optproto.v1.field] { default: "32" min: 1 } } }
          field { name: "shuffle" number: 2 type: TYPE_BOOL
                  options { [optproto.v1.field] { default: "true" } } }
          field { name: "name" number: 3 type: TYPE_STRING }
          field { name: "hosts" number: 4 type: TYPE_STRING label: LABEL_REPEATED }
          field { name: "data" number: 5 type_name: "Data" }
          field { name: "adam" number: 6 type_name: "Adam" oneof_index: 0 }
          field { name: "sgd" number: 7 type_name: "Sgd" oneof_index: 0 }
          field { name: "precision" number: 8 type_name: "Precision" }
          field { name: "timeout" number: 9 type_name: ".google.protobuf.Duration" }
          field { name: "config" number: 10 type: TYPE_STRING }
          field { name: "eval_data" number: 11 type_name: "Data" }
          oneof_decl { name: "optimizer" }
        }
        message_type {
          name: "Data"
          field { name: "path" number: 1 type: TYPE_STRING label: LABEL_REQUIRED }
          field { name: "cache" number: 2 type_name: ".google.protobuf.BoolValue" }
          field { name: "resume" number: 3 type: TYPE_BOOL }
          field { name: "no_resume" number: 4 type: TYPE_BOOL }
        }
        message_type { name: "Adam" field { name: "lr" number: 1 type: TYPE_DOUBLE } }
        message_type { name: "Sgd" }
        """,
        "acme.Train",
    )
)


@pytest.fixture(autouse=True)
def terminal(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["train.py"])
    monkeypatch.setattr(sys.modules["__main__"], "__spec__", None)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("NO_COLOR", "1")


def parse(line, cls=Train, **keywords):
    return optproto.parse_args(cls, shlex.split(line), **keywords)


@pytest.fixture
def ends(capsys):
    """What a command line prints as it exits with `status`."""

    def run(status, line, cls=Train, **keywords):
        with pytest.raises(SystemExit) as stop:
            parse(line, cls, **keywords)
        out, err = capsys.readouterr()
        assert (stop.value.code, out if status else err) == (status, "")
        return err.replace("train.py: error: ", "").splitlines() if status else out

    return run


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("", {}),
        ("--batch-size 8", {"batch_size": 8}),
        ("--batch_size=8", {"batch_size": 8}),
        ("--batch-size 0 --set batch_size=2 --batch_size 3", {"batch_size": 3}),
        ("--batch-size 3 --set batch_size=2", {"batch_size": 2}),
        ("--batch-size 3 --batch-size null", {}),
        ("--no-shuffle", {"shuffle": False}),
        ("--no_shuffle --shuffle", {}),
        ("--no-shuffle --shuffle null", {}),
        ("--shuffle --shuffle=False", {"shuffle": False}),
        ("--shuffle False --name true", {"shuffle": False, "name": "true"}),
        ("--data.path p --data.no-cache", {"data": {"path": "p", "cache": False}}),
        ("--eval-data.path p --no-eval_data.cache", {"eval_data": {"path": "p", "cache": False}}),
        ("--data.path p --data.no-resume", {"data": {"path": "p", "no_resume": True}}),
        ("--data '{path: p}' --data.cache", {"data": {"path": "p", "cache": True}}),
        ("--adam.lr 3e-4", {"adam.lr": 0.0003}),
        ("--adam.lr -1e-3", {"adam.lr": -0.001}),
        ("--adam.lr -.5", {"adam.lr": -0.5}),
        ("--adam.lr -inf", {"adam.lr": -math.inf}),
        ("--timeout -5s", {"timeout": timedelta(seconds=-5)}),
        ("--sgd {}", {"sgd": {}}),
        ("--precision bf16", {"precision": "BF16"}),
        ("--hosts '[a, b]' --hosts+ c --hosts+=d --hosts[0] e", {"hosts": ["e", "b", "c", "d"]}),
        ("--hosts a --hosts [b]", {"hosts": ["b"]}),
        ("--set config=x", {"config": "x"}),
    ],
)
def test_flags(line, values):
    assert parse(line) == Train.from_dict(values)


@pytest.mark.parametrize(
    "text", ["", "a=b", "1.10", "[x]", "a b", "50% %(prog)s", "@file", "--", "--name", "é\n", "-x"]
)
def test_text_stays_text(text):
    assert optproto.parse_args(Train, [f"--name={text}"]).name == text
    if not text.startswith("-"):
        assert optproto.parse_args(Train, ["--name", text]).name == text


def test_keys_items_short_forms_and_recursion():
    config = parse("--device-count.MY-GPU 0 --gpu-options.allow-growth", ConfigProto)
    assert (config.device_count, config.gpu_options.allow_growth) == ({"MY-GPU": 0}, True)
    assert parse("--arch pynqz1 --arch.array-size 16", CompilerOptions).arch.array_size == 16
    line = "--children '[{name: a}, {name: b}]' --children[name=b].weight=2 --left.left.name c"
    assert parse(line, Tree) == Tree(
        children=[Tree(name="a"), Tree(name="b", weight=2)], left=Tree(left=Tree(name="c"))
    )


def test_an_extension():
    line = "--name a --[awkward.old.extra] 1 --parent.name b --parent.[awkward.old.extra]=2"
    assert parse(line, Old).to_dict() == {
        "name": "a",
        "parent": {"name": "b", "[awkward.old.extra]": 2},
        "[awkward.old.extra]": 1,
    }


def test_it_reads_the_process_arguments_and_takes_any_kind_of_type(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["train.py", "--size", "1"])
    for given in (Leaf, type(Leaf().to_proto()), "awkward.Leaf"):
        assert optproto.parse_args(given) == Leaf(size=1)
    assert optproto.parse_args(Leaf, []) == Leaf()


def test_the_order_is_files_configs_variables_flags(write, monkeypatch):
    write("base.yaml", "{name: base, config: base, hosts: base, batch_size: 1, data.path: base}")
    write("a.toml", "name = 'a'\nconfig = 'a'\nhosts = ['a']\nbatch_size = 2")
    write("b.json", '{"name": "b", "config": "b", "hosts": ["b"]}')
    monkeypatch.setenv("TRAIN_NAME", "variable")
    monkeypatch.setenv("TRAIN_CONFIG", "variable")
    line = "--name flag --config a.toml --config=b.json"
    assert parse(line, files=["base.yaml"], env_prefix="TRAIN_").to_dict() == {
        "data": {"path": "base"},
        "batch_size": 2,
        "hosts": ["b"],
        "config": "variable",
        "name": "flag",
        "shuffle": True,
    }


STRAY = "belongs to no flag; a list is one word, as in '[a, b]', and a bool is true or false"


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("--batch_size 0", "--batch_size: 0 is below the minimum, 1"),
        ("--adam.lr fast", "--adam.lr: expected a number, got fast"),
        ("--shuffle=maybe", "--shuffle: expected true or false, got maybe"),
        ("--no-shuffle=true", "--no-shuffle: takes no value"),
        ("--data.cache", "--data.path: required, but not set"),
        ("--data '{pth: p}'", "--data: data.pth: unknown field; did you mean path?"),
        ("--set batch_size=0", "--set: batch_size: 0 is below the minimum, 1"),
        ("--set batch_size", "--set: expected PATH=VALUE, got 'batch_size'"),
        ("--config absent.yaml", "absent.yaml: cannot be read: no such file or directory"),
        ("--config bad.yaml", "bad.yaml:1: batch_size: 0 is below the minimum, 1"),
        ("--hosts a b", f"'b' {STRAY}"),
        ("-- --shuffle", f"'--shuffle' {STRAY}"),
        ("--shuffle no", f"'no' {STRAY}"),
        ("--batch-sise 8", "--batch-sise: unknown flag; did you mean --batch-size?"),
        ("--batch=8", "--batch: unknown flag; did you mean --batch-size?"),
        ("-batch-size 8", "-batch-size: unknown flag; did you mean --batch-size?"),
        ("--print", "--print: unknown flag"),
        ("--confg a.yaml", "--confg: unknown flag; did you mean --config?"),
        ("--lr 1", "--lr: unknown flag; did you mean --adam.lr?"),
        ("--adan.lr 1", "--adan.lr: unknown flag; did you mean --adam.lr?"),
        ("--eval-data.pth p", "--eval-data.pth: unknown flag; did you mean --eval-data.path?"),
        ("--data.shuffle", "--data.shuffle: unknown flag; did you mean --shuffle?"),
        ("--no-shufle", "--no-shufle: unknown flag; did you mean --no-shuffle?"),
        ("--no-name", "--no-name: unknown flag; did you mean --name?"),
        ("--name.x 1", "--name.x: unknown flag; did you mean --name?"),
    ],
)
def test_a_problem_names_its_flag(ends, write, line, problem):
    write("bad.yaml", "batch_size: 0")
    assert ends(2, line) == [problem]


def test_every_problem_is_listed(ends):
    assert ends(2, "--input-batch-size 0 --strategy x", CompilerOptions)[::2] == [
        "--input-batch-size: 0 is below the minimum, 1",
        "--arch: required, but not set",
    ]
    assert ends(2, "--name --shuffle")[-1] == "argument --name: expected one argument"


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("--hosts a,b", "for several write [a, b]"),
        ("--hosts a --hosts b", "write [a, b] for both"),
        ("--optimizer.adam.lr 1", "did you mean --adam.lr?"),
        ("--adam.lr 1 --sgd {}", "--sgd: adam: is dropped with all it holds, since sgd is set"),
        ("--noshuffle", "did you mean --no-shuffle?"),
    ],
)
def test_a_likely_mistake_is_refused(capsys, line, advice):
    with pytest.raises(SystemExit):
        parse(line)
    assert advice in capsys.readouterr().err


def test_an_old_flag_still_works_with_a_warning():
    with pytest.warns(optproto.OptionsWarning) as caught:
        config = parse("--bs 8 --keep-last 5", evolved_opt.Train)
    assert config == type(config).from_dict({"batch_size": 8, "checkpoint": {"keep": 5}})
    doubts = [each.message.args[0] for each in caught]
    assert [(each.file, each.code) for each in doubts] == [
        ("--bs", "old-name"),
        ("--keep-last", "moved"),
    ]


def test_the_printed_config_loads_back(ends, write):
    line = "--name 1.10 --no-shuffle --adam.lr 1e-8"
    assert parse("--config " + write("run.yaml", ends(0, "--print-config " + line))) == parse(line)


@pytest.mark.parametrize("keywords", [{"args": "--shuffle"}, {"files": "a.yaml"}])
def test_one_text_is_no_list(keywords):
    with pytest.raises(TypeError, match="expected a list"):
        optproto.parse_args(Train, **keywords)


# Secrets.


def test_a_secret_is_used_but_not_printed(ends):
    line = "--wandb.api-key hunter2 --wandb.project p --headers.hunter2 x"
    assert parse(line, Vault).wandb.api_key == "hunter2"
    assert ends(0, line + " --print-config", Vault).splitlines()[2:] == [
        "wandb:",
        "  project: p",
        "  api_key: <secret>",
        "headers: <secret>",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "--pin hunter2",
        "--wandb.apy-key hunter2",
        "--wandb.apy-key=hunter2",
        "--wandb.apy-key -xhunter2",
        "--wandb.api-key two hunter2",
        "--tokens '[hunter2'",
        "--wandb hunter2",
        "--set hunter2",
    ],
)
def test_no_problem_quotes_a_secret(ends, line):
    (problem,) = ends(2, line, Vault)
    assert "hunter2" not in problem


def test_the_help_hides_a_secrets_default(ends):
    cls = class_from(
        """
        name: "s.proto"
        message_type {
          name: "Server"
          field { name: "key" number: 1 type: TYPE_STRING default_value: "hunter2"
                  options { debug_redact: true } }
          field { name: "login" number: 2 type_name: "Login" options { debug_redact: true } }
        }
        message_type {
          name: "Login"
          field { name: "word" number: 1 type: TYPE_STRING
                  options { [optproto.v1.field] { default: "hunter2" } } }
        }
        """,
        "Server",
    )
    text = ends(0, "--help", cls)
    assert (text.count("default <secret>"), text.count("hunter2")) == (2, 0)


# With the program's own parser.


@pytest.fixture
def parser():
    parser = argparse.ArgumentParser(
        description="Trains.", epilog="Bye.", fromfile_prefix_chars="@"
    )
    parser.add_argument("output", nargs="?")
    parser.add_argument("--batch-size", help="the program's own")
    parser.add_argument("--dry-run", action="store_true")
    parser.add_argument("--bias", type=float, default=0)
    return parser


def test_own_flags_land_in_the_namespace(parser, write):
    write("flags.txt", "--name\nfrom a file\n")
    before = parser.format_help()
    for _ in range(2):
        line = "--no-shuffle out --batch-size big --set batch_size=2 --bias -1e-3 @flags.txt"
        config = parse(line, parser=parser, namespace=(own := argparse.Namespace()))
        assert config == Train(shuffle=False, batch_size=2, name="from a file")
        assert vars(own) == {"output": "out", "batch_size": "big", "dry_run": False, "bias": -0.001}
    assert parser.format_help() == before


def test_own_flags_have_no_abbreviations_and_no_twin(ends, parser):
    assert ends(2, "--dry-ru --batch_size=2", parser=parser) == [
        "--dry-ru: unknown flag; did you mean --dry-run?",
        "--batch_size: unknown flag; did you mean --batch-size?",
    ]


def test_an_own_flag_cannot_hide_one_of_ours(parser):
    parser.add_argument("--config")
    with pytest.raises(argparse.ArgumentError, match="conflicting option string: --config"):
        parse("", parser=parser)


def test_with_commands_the_fields_come_first(ends):
    parser = argparse.ArgumentParser()
    parser.add_subparsers(dest="command").add_parser("fit").add_argument("--name")
    config = parse("--name a fit --name b", parser=parser, namespace=(own := argparse.Namespace()))
    assert (config.name, vars(own)) == ("a", {"command": "fit", "name": "b"})
    assert ends(2, "fit --shuffle", parser=parser) == ["--shuffle: must come before the command"]


# --help.


def test_the_help_of_a_wrapped_class(ends):
    text = ends(0, "--help", files=["base.yaml"], env_prefix="TRAIN_")
    assert "base.yaml, each --config, variables such as TRAIN_" in " ".join(text.split())
    assert text[text.index("Train options:") :] == HELP


HELP = """\
Train options:
  --batch-size INT32    (default 32, min 1)
  --shuffle, --no-shuffle
                        (default true)
  --name STRING
  --hosts [STRING, ...]
  --optimizer {adam,sgd}
  --sgd {...}           (chosen by --optimizer sgd)
  --precision {FP32,BF16}
  --timeout DURATION
  --set config=STRING

data options:
  --data.path STRING    (required if anything in data is set)
  --data.cache, --no-data.cache
  --data.resume, --no-data.resume
  --data.no-resume, --no-data.no-resume

adam options:
  --adam {...}          '{}' sets it, with its defaults. (chosen by --optimizer adam)
  --adam.lr DOUBLE

eval-data options:
  --eval-data.path STRING
                        (required if anything in eval_data is set)
  --eval-data.cache, --no-eval-data.cache
  --eval-data.resume, --no-eval-data.resume
  --eval-data.no-resume, --no-eval-data.no-resume
"""


def test_the_help_has_comments_and_the_programs_own_parts(ends, parser):
    text = " ".join(ends(0, "-h", Tree, parser=parser).split())
    assert text.startswith("usage: train.py [-h] [--batch-size BATCH_SIZE]")
    assert " Trains. " in text
    assert '--name STRING In C:\\new | """ or "cm" --left {...} Has the same fields as ' in text
    assert "row options: Leaves only in a list." in text
    assert text.endswith(" Bye.")
    assert "--size INT32" in ends(0, "--help", Leaf, parser=argparse.ArgumentParser(add_help=False))


@pytest.mark.parametrize(
    "line",
    [
        "--optimizer {ADAM,MOMENTUM,ADAGRAD} Deprecated: ADAGRAD. (default ADAM)",
        "--use-amp, --no-use-amp (default false, deprecated)",
        "--title STRING (deprecated, replaced by --name)",
        "--checkpoint.tuning.lr DOUBLE (default 0.001, range (0, 1])",
        "--checkpoint.tuning.betas [DOUBLE, ...] (range [0, 1), default [0.9, 0.999])",
    ],
)
def test_the_help_has_ranges_and_marks_what_is_deprecated(ends, line):
    assert line in " ".join(ends(0, "--help", evolved_opt.Train).split())


@pytest.mark.parametrize("cls", EVERY_CLASS, ids=class_id)
def test_each_flag_in_the_help_is_taken(ends, capsys, cls):
    text = ends(0, "--help", cls).partition(f"\n{cls._schema.name} options:")[2]
    flags = [line.split()[0].rstrip(",") for line in text.splitlines() if line.startswith("  --")]
    assert len(flags) >= sum(field.is_scalar for field in cls._fields.values())
    with contextlib.suppress(SystemExit):  # A required field may be missing.
        optproto.parse_args(cls, [f"{flag}=null" for flag in flags if flag != "--set"])
    assert "unknown" not in capsys.readouterr().err


def test_the_programs_parser_says_how_an_error_ends():
    class Raising(argparse.ArgumentParser):
        def error(self, message):
            raise LookupError(message)

    quiet = argparse.ArgumentParser(exit_on_error=False)
    for parser, error in ((quiet, argparse.ArgumentError), (Raising(), LookupError)):
        for line in (["--size", "x"], ["--sise", "1"], ["--size"]):
            with pytest.raises(error, match="--si"):
                optproto.parse_args(Leaf, line, parser=parser)
