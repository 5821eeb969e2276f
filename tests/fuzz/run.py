"""Fuzzes every target with atheris: `run.py SECONDS [TARGET...]`. Findings go to build/fuzz."""

import subprocess
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["optproto"]):
    from targets import TARGETS, run_target


def fuzz(name, seconds):
    folder = Path("build/fuzz", name)
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(TARGETS[name][1]):
        (folder / f"seed-{index}").write_bytes(seed.encode(errors="surrogateescape"))
    flags = [
        f"-max_total_time={seconds}",
        f"-artifact_prefix={folder}-",
        "-timeout=5",
        "-verbosity=0",
        "-print_final_stats=1",
    ]
    atheris.Setup([name, str(folder), *flags], lambda data: run_target(name, data))
    atheris.Fuzz()


if __name__ == "__main__":
    seconds, *names = sys.argv[1:]
    if len(names) == 1:
        fuzz(names[0], seconds)
    # libFuzzer ends its process, so each target needs its own.
    failed = [
        n for n in names or TARGETS if subprocess.call([sys.executable, __file__, seconds, n])
    ]
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
