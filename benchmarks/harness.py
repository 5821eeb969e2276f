"""What the scripts share: their command line, their clocks and their Markdown tables."""

import argparse
import random
import resource
import subprocess
import sys

SECONDS_A_SAMPLE = 0.003
WARM_UP_CALLS, SECONDS_TO_WARM_UP = 50, 0.5


def cpu_seconds():
    """Of all the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def command_line(description, parts, rounds, has_peers=False):
    """The arguments of a script. `parts` names what it can run alone."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"only: {', '.join(parts)}")
    parser.add_argument("--rounds", type=int, default=rounds, help=f"default: {rounds}")
    if has_peers:
        parser.add_argument("--no-peers", action="store_true", help="only optproto and protobuf")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    arguments.parts = arguments.parts or list(parts)
    return arguments


def best_times(timers, rounds):
    """Seconds a call: the minimum over shuffled rounds, so that all meet the same noise."""
    counts = {key: _calls_a_sample(timer) for key, timer in timers.items()}
    best = dict.fromkeys(timers, float("inf"))
    shuffler = random.Random(0)
    for _ in range(rounds):
        for key in shuffler.sample(list(timers), len(timers)):
            best[key] = min(best[key], timers[key].timeit(counts[key]) / counts[key])
    return best


def _calls_a_sample(timer):
    # The first call may import, and a type's reader is compiled once it has been used often.
    timer.timeit(1)
    timer.timeit(min(WARM_UP_CALLS, int(SECONDS_TO_WARM_UP / max(timer.timeit(1), 1e-6))))
    calls = 1
    while (seconds := timer.timeit(calls)) < SECONDS_A_SAMPLE / 4:
        calls *= 4
    return int(SECONDS_A_SAMPLE * calls / seconds) + 1


def require_same(job, results):
    """Stops the benchmark unless each contender's result equals the first one."""
    (baseline, expected), *others = results.items()
    for name, result in others:
        if result != expected:
            raise SystemExit(f"{job}: {name} read\n{result}\nbut {baseline} read\n{expected}")


def in_fresh_process(code, *arguments):
    """What `code` prints."""
    return subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).strip()


def figure(value):
    return f"{value:.0f}" if value >= 10 else f"{value:.2f}"


def print_table(head, rows):
    for cells in (head, ["---"] * len(head), *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)
