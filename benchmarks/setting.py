"""Prints the machine and the versions that the figures are taken with."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from google.protobuf.internal import api_implementation
from harness import print_table

PACKAGES = (
    "protobuf",
    "proto-plus",
    "betterproto2",
    "protobuf-py",
    "pydantic",
    "pydantic-settings",
    "OmegaConf",
    "hydra-core",
    "tyro",
    "msgspec",
    "PyYAML",
    "ryaml",
    "tritonclient",
    "xds-protos",
)


def main():
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    rows = [
        ("Processor", f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores"),
        ("System", platform.freedesktop_os_release()["PRETTY_NAME"]),
        ("Python", f"{platform.python_version()}, protobuf's {api_implementation.Type()} backend"),
        ("Packages", ", ".join(f"{package} {version(package)}" for package in PACKAGES)),
    ]
    print_table(("Setting", "Value"), rows)


if __name__ == "__main__":
    main()
