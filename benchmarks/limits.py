"""Time and memory for large files and for files past a limit, each read in a process of its own."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import optproto
from optproto.tensil import CompilerOptions, TracepointCondition

MIB = 2**20
ROUNDS = 9
# Ten times as many is just under YAML's limit of values.
CONDITIONS = 6_500
READ = """
import re, sys, time, optproto, optproto.tensil, yaml
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
before, start = peak(), time.process_time()
try:
    outcome = optproto.load(sys.argv[1], type="tensil.CompilerOptions") and "read"
except optproto.OptionsError as error:
    outcome = error.problems[0].message
print(time.process_time() - start, before, peak(), outcome)
"""


def filled(head, unit, tail):
    """Nearly 8 MiB, with the trouble at the very end."""
    return head + unit * ((8 * MIB - len(head + tail)) // len(unit)) + tail


PAST_A_LIMIT = {
    "size.json": " " * 100 * MIB,
    "size.binpb": " " * 100 * MIB,
    "deep.json": filled("[", '"",[],', "[" * 99),
    "deep.toml": filled("a = [", '"",[],', "[" * 99),
    "deep.yaml": filled("", "[", ""),
    "deep.txtpb": filled("", 'a{b:""}', "a{" * 99),
    "angles.txtpb": filled("", 'a<b:"">', "a<" * 99),
    "dotted.toml": filled("", "a.", "a = 1"),
    "values.yaml": filled("", "- {a: {b: {c: []}}}\n", ""),
    "aliases.yaml": "- &a0 [x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50)),
    "cycle.yaml": "&a [*a]",
}


def read(path):
    output = subprocess.check_output([sys.executable, "-c", READ, path], text=True)
    *figures, outcome = output.strip().split(" ", 3)
    return *map(float, figures), outcome


def growth(folder, suffix):
    """The cost of one file, and how many times that a file of ten times the size costs."""
    small, large = folder / f"small.{suffix}", folder / f"large.{suffix}"
    for path, count in ((small, CONDITIONS), (large, 10 * CONDITIONS)):
        conditions = [TracepointCondition(tag="LOCAL", prefix=f"layer {n}") for n in range(count)]
        optproto.save(CompilerOptions(arch="pynqz1", tracepoint_conditions=conditions), path)
    # The machine's speed drifts, so the two are read in turn and compared pair by pair.
    rounds = []
    for _ in range(ROUNDS):
        (seconds, memory), (seconds_10, memory_10) = map(cost, (small, large))
        rounds.append((seconds, memory, seconds_10 / seconds, memory_10 / memory))
    return small.stat().st_size / 1e6, *map(statistics.median, zip(*rounds, strict=True))


def cost(path):
    seconds, before, after, outcome = read(path)
    if outcome != "read":
        raise SystemExit(f"{path.name}: {outcome}")
    return seconds, after - before


def main(folder):
    print("| Format | MB | Seconds | Memory added, MB | Time at 10 times | Memory at 10 times |")
    print("| --- | --- | --- | --- | --- | --- |")
    for suffix in ("json", "yaml", "toml", "txtpb", "binpb"):
        print(
            "| {} | {:.2f} | {:.2f} | {:.1f} | {:.1f} | {:.1f} |".format(
                suffix, *growth(folder, suffix)
            )
        )
    print("\n| File | Seconds | Peak memory, MB | Refusal |\n| --- | --- | --- | --- |")
    for name, text in PAST_A_LIMIT.items():
        (folder / name).write_text(text)
        seconds, _, peak, outcome = read(folder / name)
        print(f"| {name} | {seconds:.2f} | {peak:.0f} | {outcome} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
