"""What an edit costs, as a ratio to loading that file, and how that grows."""

import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

from harness import best_times, command_line, figure, print_table, require_same

import optproto
from optproto.tensil import Architecture, CompilerOptions, TracepointCondition

SUFFIXES = ("yaml", "pbtxt", "toml", "json")
SMALL, LARGE = 30, 3000


def options_with(count):
    conditions = [TracepointCondition(tag="TEMP", prefix=f"layer{n}/") for n in range(count)]
    return CompilerOptions(arch=Architecture.board("pynqz1"), tracepoint_conditions=conditions)


def as_layer(count, changes):
    indices = range(count // changes // 2, count, count // changes)
    return {f"tracepoint_conditions[{index}].prefix": f"new{index}" for index in indices}


def as_function(count, changes):
    """The result is ready, so that only the edit is timed."""
    wanted = options_with(count).updated(as_layer(count, changes))
    return lambda options: wanted


def timer(function):
    return timeit.Timer(function, timer=time.process_time)


def file_with(folder, count, suffix):
    optproto.save(options_with(count), path := Path(folder, f"{count}.{suffix}"))
    return path


def edit_timer(path, count, change):
    """The edit is checked once for real. The timed ones are dry runs, so each does the same."""
    old = path.read_bytes()
    optproto.edit(path, change)
    wanted = change(None) if callable(change) else options_with(count).updated(change)
    require_same(path.name, {"the change": wanted, "the edited file": optproto.load(path)})
    path.write_bytes(old)
    return timer(partial(optproto.edit, path, change, dry_run=True))


def cost(folder, rounds):
    rows = []
    for suffix in SUFFIXES:
        for count in (SMALL, LARGE):
            path = file_with(folder, count, suffix)
            timers = {"load": timer(partial(optproto.load, path))}
            for way in (as_layer, as_function):
                timers[way] = edit_timer(path, count, way(count, 1))
            load, *edits = best_times(timers, rounds).values()
            size = f"{path.stat().st_size / 1000:.0f} kB"
            rows.append([suffix, size, figure(load * 1000), *(figure(e / load) for e in edits)])
    print_table(["One edit", "Size", "Load, ms", "By a layer, in loads", "By a function"], rows)


def growth(folder, rounds):
    rows = []
    for suffix in SUFFIXES:
        ratios = []
        for way in (as_layer, as_function):
            timers = {
                count: edit_timer(file_with(folder, count, suffix), count, way(count, count // 10))
                for count in (LARGE // 10, LARGE)
            }
            small, large = best_times(timers, rounds).values()
            ratios.append(figure(large / small))
        rows.append([suffix, *ratios])
    print_table(["10 times the file and the changes", "By a layer", "By a function"], rows)


if __name__ == "__main__":
    parts = {"cost": cost, "growth": growth}
    arguments = command_line(__doc__, parts, rounds=7)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.parts:
            parts[name](folder, arguments.rounds)
