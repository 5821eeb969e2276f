"""Time and memory for large, hostile and long-running work, each in a process of its own."""

import json
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness import command_line, figure, in_fresh_process, print_table, require_same

import optproto
from optproto.tensil import CompilerOptions, TracepointCondition
from optproto.tensorflow.v1.config_pb2 import ConfigProto

MIB = 2**20
# Ten times as many is just under YAML's limit of values.
CONDITIONS = 6_500
MEASURE = """
import json, re, sys, time, warnings, yaml, optproto
{setup}
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024 / 1e6
outcome, refusal, before, start = None, None, peak(), time.process_time()
try:
    {statement}
except optproto.OptionsError as error:
    refusal = error.problems[0].message
print(json.dumps([time.process_time() - start, peak() - before, peak(), outcome, refusal]))
"""
TENSIL = "from optproto.tensil import CompilerOptions"
TENSORFLOW = "from optproto.tensorflow import ConfigProto"
LOAD = "optproto.load(sys.argv[1], type=CompilerOptions)"
# Counts warnings in place of printing them. Python's default filter still remembers each.
COUNT_WARNINGS = """
count = 0
def count_warning(*details):
    global count
    count += 1
warnings.showwarning = count_warning
"""


class Cost(NamedTuple):
    seconds: float
    added_mb: float
    peak_mb: float
    # What the statement left in `outcome`.
    outcome: object
    refusal: str | None


def cost_of(setup, statement, *arguments, is_refused=False):
    code = MEASURE.format(setup=setup, statement=statement)
    cost = Cost(*json.loads(in_fresh_process(code, *arguments)))
    if is_refused != bool(cost.refusal):
        raise SystemExit(f"{statement} {arguments[:1]}: {cost.refusal or 'was not refused'}")
    return cost


def medians(rounds):
    """The machine's speed drifts, so each round takes its own ratios, and these are the medians."""
    return [figure(median(column)) for column in zip(*rounds, strict=True)]


def large_files(folder, rounds):
    rows = []
    for suffix in ("json", "yaml", "toml", "txtpb", "binpb"):
        paths = folder / f"small.{suffix}", folder / f"large.{suffix}"
        for path, count in zip(paths, (CONDITIONS, 10 * CONDITIONS), strict=True):
            items = [TracepointCondition(tag="LOCAL", prefix=f"layer {n}") for n in range(count)]
            optproto.save(CompilerOptions(arch="pynqz1", tracepoint_conditions=items), path)
        pairs = ([cost_of(TENSIL, LOAD, path) for path in paths] for _ in range(rounds))
        figures = medians(
            (one.seconds, one.added_mb, ten.seconds / one.seconds, ten.added_mb / one.added_mb)
            for one, ten in pairs
        )
        rows.append([suffix, figure(paths[0].stat().st_size / 1e6), *figures])
    head = ["Format", "MB", "Seconds", "Memory added, MB", "Time at 10 times", "Memory at 10 times"]
    print_table(head, rows)


def many_messages(folder, rounds):
    """Each two bytes are one empty item of `session_inter_op_thread_pool`."""
    setup = f"""{TENSORFLOW}
from optproto.tensorflow.v1.config_pb2 import ConfigProto as Raw
data = bytes([0x62, 0]) * int(sys.argv[1])
"""
    rows = []
    for count in (3_200_000, 32_000_000):
        figures = []
        # A virtual machine is slow to touch memory for the first time, so neither pays for that.
        cost_of(setup, "message = Raw.FromString(data)", str(count))
        for _ in range(rounds):
            raw = cost_of(setup, "message = Raw.FromString(data)", str(count))
            ours = cost_of(setup, "options = ConfigProto.from_bytes(data)", str(count))
            ratios = ours.seconds / raw.seconds, ours.added_mb / raw.added_mb
            figures.append((raw.seconds, raw.added_mb, *ratios))
        rows.append([f"{count:,}", figure(2 * count / 1e6), *medians(figures)])
    head = ["Sub-messages", "MB", "raw, seconds", "raw, MB added"]
    print_table([*head, "optproto, time", "optproto, memory"], rows)


def filled(head, unit, tail, size=8 * MIB):
    """Nearly `size` bytes, with the trouble at the very end."""
    return head + unit * ((size - len(head + tail)) // len(unit)) + tail


def deep_binary():
    """2 MB of the smallest items that could hold something too deep, and then one that does."""
    config = ConfigProto()
    optimizers = config.graph_options.rewrite_options.custom_optimizers
    for _ in range(1_000_000):
        optimizers.add()
    value = optimizers.add().parameter_map["a"]
    for _ in range(30):  # Past optproto's limit, but short of protobuf's own.
        value = value.func.attr["a"]
    value.i = 1
    return config.SerializeToString()


def files_past_a_limit():
    yield "size.json", " " * 100 * MIB
    yield "size.binpb", " " * 100 * MIB
    yield "deep.json", filled("[", '"",[],', "[" * 99)
    yield "deep.toml", filled("a = [", '"",[],', "[" * 99)
    yield "deep.yaml", filled("", "[", "")
    yield "deep.txtpb", filled("", 'a{b:""}', "a{" * 99)
    yield "angles.txtpb", filled("", 'a<b:"">', "a<" * 99)
    yield "dotted.toml", filled("", "a.", "a = 1")
    # Neither the table's header nor the key under it is too deep alone.
    yield "header.toml", filled("a = [", '"",[],', f"]\n[{'b.' * 40}b]\n{'c.' * 40}c = 1\n")
    yield "values.yaml", filled("", "- {a: {b: {c: []}}}\n", "")
    doubling = "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50))
    yield "aliases.yaml", "- &a0 [x]\n" + doubling
    yield "cycle.yaml", "&a [*a]"


def refusals(folder, rounds):
    rows = []

    def add_row(name, setup, statement, path):
        costs = [cost_of(setup, statement, path, is_refused=True) for _ in range(rounds)]
        figures = medians((cost.seconds, cost.peak_mb) for cost in costs)
        rows.append([name, *figures, costs[0].refusal])

    for name, text in files_past_a_limit():
        (folder / name).write_text(text)
        add_row(f"load {name}", TENSIL, LOAD, folder / name)
    path = folder / "deep.pb"
    path.write_bytes(deep_binary())
    load = "optproto.load(sys.argv[1], type=ConfigProto, format='pb')"
    add_row(f"load {path.name}", TENSORFLOW, load, path)
    setup = """
from optproto.tensorflow import InstantiateOptions
options = InstantiateOptions(lib_def=bytes(10_000_000))
"""
    save = "optproto.save(options, sys.argv[1])"
    add_row("save a 10 MB `lib_def` as YAML", setup, save, folder / "lib_def.yaml")
    print_table(["Job", "Seconds", "Peak memory, MB", "Refusal"], rows)


def many_layers(folder, rounds):
    paths = [folder / f"layer{n}.yaml" for n in range(1000)]
    for n, path in enumerate(paths):
        path.write_text(f"device_count: {{gpu{n}: 1}}")  # TensorFlow ignores lower case.
    # The first load imports and compiles, which would hide growth that is worse than linear.
    setup = f"""{TENSORFLOW}\n{COUNT_WARNINGS}
optproto.loads("device_count: {{gpu: 1}}", "yaml", type=ConfigProto)
count = 0
"""
    load = "optproto.load(*sys.argv[1:], type=ConfigProto); outcome = count"

    def seconds_for(layers):
        cost = cost_of(setup, load, *paths[:layers])
        require_same("warnings", {"one a layer": layers, "optproto": cost.outcome})
        return cost.seconds

    pairs = ((seconds_for(100), seconds_for(1000)) for _ in range(rounds))
    figures = medians((few * 1e3, many * 1e3, many / few) for few, many in pairs)
    print_table(["Files stacked", "100, ms", "1,000, ms", "Ratio"], [["a warning each", *figures]])


def long_runs(folder, rounds):
    """Memory, unlike time, is the same in every round, so this takes one."""
    setters = f"""{TENSIL}
def run(calls, options=CompilerOptions(arch="pynqz1")):
    for n in range(calls):
        options = options.with_target_path(f"{{n:0100}}")
run(10_000)
"""
    peak = cost_of(setters, "run(1_000_000)").added_mb
    rows = [["1,000,000 setter calls", "the process's peak", f"{peak * 1e3:.0f}"]]
    # The process's peak moves in steps that would hide a few thousand texts.
    doubts = f"""{TENSORFLOW}\n{COUNT_WARNINGS}
import gc, tracemalloc
def run(calls):
    for n in range(calls):
        ConfigProto(device_count={{f"gpu{{calls}}_{{n}}": 1}}).validate()
    gc.collect()
    return tracemalloc.get_traced_memory()[0], count
run(1)
count = 0
tracemalloc.start()
"""
    for calls in (2_000, 20_000):
        kept, count = cost_of(doubts, f"outcome = run({calls})").outcome
        require_same("warnings", {"one a call": calls, "optproto": count})
        rows.append([f"{calls:,} different warnings", "Python objects kept", f"{kept / 1e3:.0f}"])
    print_table(["Long run", "Measure", "Growth, kB"], rows)


def main():
    parts = {
        "large": large_files,
        "decode": many_messages,
        "refusals": refusals,
        "layers": many_layers,
        "memory": long_runs,
    }
    arguments = command_line(__doc__, parts, rounds=5)
    with tempfile.TemporaryDirectory() as folder:
        for part in arguments.parts:
            parts[part](Path(folder), arguments.rounds)


if __name__ == "__main__":
    main()
