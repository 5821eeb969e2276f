"""Times optproto against its peers, and prints Markdown tables of ratios to raw protobuf."""

import compileall
import os
import platform
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from importlib.metadata import version
from pathlib import Path

from contenders import HELPERS, contenders
from workload import MESSAGES, STATEMENTS

import optproto
from optproto.tensil import CompilerOptions

ROUNDS = 60
SECONDS_A_SAMPLE = 0.003
IMPORT_ROUNDS = 30
IMPORT_BASELINE = "google.protobuf.json_format"
FAMILIES = ("tensil", "lamp", "armnn", "tensorflow")


def timers_for(contender, message, workload, field, value):
    """A timer for each operation, and what the whole job reads."""
    build, read = workload(contender.types)
    idioms = {
        name: idiom.format(field=field, value=value)
        for name, idiom in contender._asdict().items()
        if name != "types"
    }
    scope = HELPERS | {"build": build, "read": read, "cls": getattr(contender.types, message)}
    setup = f"options = build(); data = {idioms['encode']}; text = {idioms['to_json']}"
    statements = {name: text.format(field=field, **idioms) for name, text in STATEMENTS.items()}
    if hasattr(scope["cls"], "with_" + field):
        statements["validate"] = "options.validate()"
    *steps, last = statements["whole job"].split("; ")
    trial = dict(scope)
    exec(
        "; ".join([setup, f"parsed = read({idioms['from_json']})", *steps, f"job = {last}"]), trial
    )
    timers = {
        name: timeit.Timer(statement, setup, time.process_time, scope)
        for name, statement in statements.items()
    }
    return timers, (trial["job"], trial["parsed"])


def best_times(timers):
    """Seconds a call: the minimum over shuffled rounds, so that all meet the same noise."""
    counts = {
        key: int(SECONDS_A_SAMPLE * 50 / timer.timeit(50)) + 1 for key, timer in timers.items()
    }
    best = dict.fromkeys(timers, float("inf"))
    shuffler = random.Random(0)
    for _ in range(ROUNDS):
        for key in shuffler.sample(list(timers), len(timers)):
            best[key] = min(best[key], timers[key].timeit(counts[key]) / counts[key])
    return best


def compare(entrants, message, *work):
    timers, results = {}, {}
    for name, contender in entrants.items():
        its_timers, results[name] = timers_for(contender, message, *work)
        timers |= {(name, operation): timer for operation, timer in its_timers.items()}
        if results[name] != results["raw"]:
            raise SystemExit(f"{name} read other values than raw protobuf: {results[name]}")
    best = best_times(timers)
    peers = list(entrants)[1:]
    print_row(f"`{message}`", "raw, ns", *peers)
    print_row(*["---"] * (len(peers) + 2))
    for operation in STATEMENTS:
        raw = best["raw", operation]
        print_row(operation, f"{raw * 1e9:.0f}", *(ratio(best[p, operation], raw) for p in peers))
    cost = ratio(best["optproto", "validate"], best["raw", "construct"])
    print(f"\n`validate()` takes {cost} times a raw construction.\n")


def import_seconds(module):
    code = f"import time; t = time.process_time(); import {module}; print(time.process_time() - t)"
    return float(subprocess.check_output([sys.executable, "-c", code]))


def compare_imports():
    compileall.compile_dir(Path(optproto.__file__).parent, quiet=1)  # As pip does.
    modules = [IMPORT_BASELINE, *(f"optproto.{family}" for family in FAMILIES)]
    rounds = [[import_seconds(module) for module in modules] for _ in range(IMPORT_ROUNDS)]
    baseline = statistics.median(times[0] for times in rounds)
    # The machine's speed drifts between rounds, so each round is its own comparison.
    ratios = [[seconds / times[0] for seconds in times[1:]] for times in rounds]
    medians = map(statistics.median, zip(*ratios, strict=True))
    print_row("Import", f"`{IMPORT_BASELINE}`, ms", *FAMILIES)
    print_row(*["---"] * (len(FAMILIES) + 2))
    print_row("one family", f"{baseline * 1e3:.0f}", *(f"{each:.2f}" for each in medians))


def setter_growth():
    """KiB by which the peak memory grows. It must run first, while the peak is still low."""
    options, peaks = CompilerOptions(arch="pynqz1"), []
    for calls in (10_000, 1_000_000):
        for index in range(calls):
            options = options.with_target_path(f"{index:0100}")
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return peaks[1] - peaks[0]


def ratio(seconds, baseline):
    value = seconds / baseline
    return f"{value:.0f}" if value >= 10 else f"{value:.2f}"


def print_row(*cells):
    print("|", " | ".join(cells), "|")


def main():
    growth = setter_growth()
    packages = ("protobuf", "proto-plus", "betterproto2", "protobuf-py", "pydantic")
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores;")
    print(", ".join(f"{package} {version(package)}" for package in packages) + ".\n")
    with tempfile.TemporaryDirectory() as folder:
        entrants = contenders(Path(folder))
        for work in MESSAGES:
            compare(entrants, *work)
    compare_imports()
    print(f"\nA million setter calls raise the peak memory by {growth} KiB.")


if __name__ == "__main__":
    main()
