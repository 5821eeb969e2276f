"""Times what a program pays once: imports, and wrapping a large schema. Each in a fresh process."""

import compileall
import subprocess
import sys
from pathlib import Path
from statistics import median

import generated
from harness import command_line, cpu_seconds, figure, in_fresh_process, print_table, require_same

import optproto

BASELINE = "google.protobuf.json_format"
MODULES = ("optproto", *(f"optproto.{x}" for x in ("tensil", "lamp", "armnn", "tensorflow")))

# Each step, and its code. They run in this order in one process.
WRAPPING = {
    "import `bootstrap_pb2`": "from envoy.config.bootstrap.v3 import bootstrap_pb2",
    "import `optproto`": "import optproto",
    "`wrap`": "Bootstrap = optproto.wrap(bootstrap_pb2.Bootstrap)",
    "first use": """
data = Bootstrap().with_node(lambda node: node.with_id("edge")).validate().to_bytes()
if Bootstrap.from_bytes(data).node.id != "edge": raise SystemExit("read another value")
""",
    "first YAML after that": """
text = "static_resources: {clusters: [{name: web, connect_timeout: 5s, type: STRICT_DNS}]}"
cluster = optproto.loads(text, "yaml", type=Bootstrap).static_resources.clusters[0]
if cluster.connect_timeout.seconds != 5: raise SystemExit("read another value")
""",
}

# The same small program in each library, and the arguments that set its learning rate.
_DATACLASSES = """
from dataclasses import dataclass, field
@dataclass
class Optimizer:
    lr: float = 0.001
@dataclass
class Training:
    epochs: int = 10
    optimizer: Optimizer = field(default_factory=Optimizer)
"""
_WITH_HYDRA = """
import hydra
from hydra.core.config_store import ConfigStore
ConfigStore.instance().store(name="training", node=Training)
hydra.main(version_base=None, config_name="training")(lambda job: print(job.optimizer.lr))()
"""
PROGRAMS = {
    "argparse": (
        "import argparse\nparser = argparse.ArgumentParser()\n"
        "parser.add_argument('--lr', type=float)\nprint(parser.parse_args().lr)",
        "--lr 0.5",
    ),
    "`optproto.parse_args`": (
        "import optproto, training_opt\n"
        "print(optproto.parse_args(training_opt.Training).optimizer.lr)",
        "--optimizer.lr 0.5",
    ),
    "tyro": (
        _DATACLASSES + "import tyro\nprint(tyro.cli(Training).optimizer.lr)",
        "--optimizer.lr 0.5",
    ),
    "Hydra": (_DATACLASSES + _WITH_HYDRA, "optimizer.lr=0.5 hydra.output_subdir=null"),
}


def seconds_for(*steps):
    timed = (f"t = time.process_time()\n{step}\nprint(time.process_time() - t)" for step in steps)
    return [float(line) for line in in_fresh_process("\n".join(["import time", *timed])).split()]


def print_ratios(title, names, rounds):
    """The machine's speed drifts, so each round is compared with its own first time."""
    rows = [
        (
            name,
            f"{median(times[index] for times in rounds) * 1e3:.0f}",
            figure(median(times[index] / times[0] for times in rounds)),
        )
        for index, name in enumerate(names)
    ]
    print_table([title, "ms", "Ratio to the first row"], rows)


def compare_imports(rounds):
    modules = [BASELINE, *MODULES]
    times = [[seconds_for(f"import {module}")[0] for module in modules] for _ in range(rounds)]
    print_ratios("Import", [f"`{module}`" for module in modules], times)


def compare_wrapping(rounds):
    times = []
    for _ in range(rounds):
        steps = dict(zip(WRAPPING, seconds_for(*WRAPPING.values()), strict=True))
        times.append([*steps.values(), steps["`wrap`"] + steps["first use"]])
    print_ratios("Envoy's `Bootstrap`", [*WRAPPING, "`wrap` and first use together"], times)


def compare_commands(rounds):
    """Whole processes, since a hook that runs on every commit pays for all of one."""
    layer = Path(__file__).resolve().parent / "layers/CompilerOptions.base.yaml"
    check = [Path(sys.executable).with_name("optproto"), "check", "--no-project"]
    commands = {
        '`python -c "import yaml, google.protobuf.json_format"`': [
            sys.executable,
            "-c",
            f"import yaml, {BASELINE}",
        ],
        "`optproto check` of one YAML file": [*check, layer, "--type", "tensil.CompilerOptions"],
    }

    times = [[run(command)[0] for command in commands.values()] for _ in range(rounds)]
    print_ratios("Command", commands, times)


def compare_programs(rounds):
    generated.wrappers("training")
    commands = {}
    for number, (name, (code, arguments)) in enumerate(PROGRAMS.items()):
        (script := Path(generated.FOLDER, f"program{number}.py")).write_text(code)
        commands[name] = [sys.executable, script, *arguments.split()]
    compileall.compile_dir(generated.FOLDER, quiet=1)
    require_same("a flag", {name: run(command)[1] for name, command in commands.items()})
    times = [[run(command)[0] for command in commands.values()] for _ in range(rounds)]
    print_ratios("A program that reads one flag", commands, times)


def run(command):
    """The CPU seconds of a whole process, and what it prints."""
    start = cpu_seconds()
    printed = subprocess.check_output(command, cwd=generated.FOLDER)
    return cpu_seconds() - start, printed


def main():
    parts = {"modules": compare_imports, "wrap": compare_wrapping, "command": compare_commands}
    parts["programs"] = compare_programs
    arguments = command_line(__doc__, parts, rounds=20)
    compileall.compile_dir(Path(optproto.__file__).parent, quiet=1)  # As pip does.
    for part in arguments.parts:
        parts[part](arguments.rounds)


if __name__ == "__main__":
    main()
