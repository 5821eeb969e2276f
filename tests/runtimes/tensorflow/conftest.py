"""This process's TensorFlow, and fresh processes for what can be done only once in each."""

import multiprocessing
from typing import NamedTuple

import pytest
import tensorflow as tf

# Two logical CPUs, which is possible only before TensorFlow's first use.
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)

_CHILD = """
import os, resource, runpy, warnings, optproto
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
log = open(log, "w")
os.dup2(log.fileno(), 1), os.dup2(log.fileno(), 2)
warnings.filterwarnings("error", category=optproto.OptionsWarning)
runpy.run_path(file)[name](*arguments)
"""


class Outcome(NamedTuple):
    status: int
    output: str


@pytest.fixture
def fresh(tmp_path):
    """Runs a function of a test module where TensorFlow is imported, but has not started."""
    # Importing takes seconds, so one server does it and forks a process for each call.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tensorflow", "pytest", "optproto.tensorflow"])

    def run(function, *arguments, check=True):
        log = tmp_path / "output"
        file, name = function.__code__.co_filename, function.__name__
        scope = {"log": log, "file": file, "name": name, "arguments": arguments}
        process = context.Process(target=exec, args=(_CHILD, scope), daemon=True)
        process.start()
        process.join()
        outcome = Outcome(process.exitcode, log.read_text())
        assert outcome.status == 0 or not check, outcome.output
        return outcome

    return run
