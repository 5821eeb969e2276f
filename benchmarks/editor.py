"""What the language server does on a key press, as a ratio to loading that file."""

import contextlib
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

from harness import best_times, command_line, figure, print_table, require_same

import optproto
from optproto._tools.lsp.hints import suggestions
from optproto._tools.lsp.workspace import Workspace
from optproto._tools.project.settings import TypeSources
from optproto.tensil import CompilerOptions, TracepointCondition

LINES = 2000
# Each suffix, and how many lines an item of the list takes there.
ITEM_LINES = {"yaml": 2, "pbtxt": 4, "toml": 1, "json": 4}


def write_file(folder, suffix):
    count = LINES // ITEM_LINES[suffix]
    conditions = [TracepointCondition(tag="TEMP", prefix=f"layer{n}/") for n in range(count)]
    options = CompilerOptions(arch="pynqz1", tracepoint_conditions=conditions)
    optproto.save(options, path := Path(folder, f"job.{suffix}").resolve())
    return path


def diagnose(files, path, text):
    files.change(str(path), text)
    files.catch_up()
    return [problem.message for each in files.problems().values() for problem in each]


def complete(files, path, offset):
    report = files.reports[str(path)]
    return [c.label for c in suggestions(report.schema(), report.text, offset, report.format)]


def refuse(path):
    with contextlib.suppress(optproto.OptionsError):
        optproto.load(path)


def new_workspace():
    return Workspace(lambda root: None, TypeSources())


def row(path, rounds):
    text = path.read_text()
    before, _, after = text.rpartition("prefix")
    (misspelt := path.with_stem("misspelt")).write_text(f"{before}prefx{after}")
    jobs = {
        "load": partial(optproto.load, path),
        "sound": partial(diagnose, new_workspace(), path, text),
        "misspelt": partial(diagnose, new_workspace(), path, misspelt.read_text()),
        "refusal": partial(refuse, misspelt),
    }
    wanted = {"sound": [], "misspelt": ["unknown field; did you mean prefix?"]}
    if path.suffix in (".yaml", ".pbtxt"):
        half_typed = before + "pre" + after[after.index("\n") :]
        diagnose(files := new_workspace(), path, half_typed)
        jobs["completion"] = partial(complete, files, path, len(before) + len("pre"))
        wanted["completion"] = ["prefix"]
    for name, result in wanted.items():
        require_same(f"{path.name}, {name}", {"the case": result, "the server": jobs[name]()})
    timers = {name: timeit.Timer(job, timer=time.process_time) for name, job in jobs.items()}
    best = best_times(timers, rounds)
    pairs = ("sound", "load"), ("completion", "load"), ("misspelt", "refusal"), ("misspelt", "load")
    ratios = [figure(best[job] / best[unit]) if job in best else "-" for job, unit in pairs]
    return [path.suffix[1:], text.count("\n"), figure(best["load"] * 1000), *ratios]


if __name__ == "__main__":
    arguments = command_line(__doc__, ITEM_LINES, rounds=15)
    with tempfile.TemporaryDirectory() as folder:
        rows = [row(write_file(folder, suffix), arguments.rounds) for suffix in arguments.parts]
    head = ["Format", "Lines", "Load, ms", "Diagnostics, in loads", "Completion"]
    print_table([*head, "Diagnostics with a misspelt key", "In loads of the sound file"], rows)
