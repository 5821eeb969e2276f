import os
from pathlib import Path

import pytest

CORPUS = os.environ.get("OPTPROTO_CORPUS")


@pytest.fixture(scope="session")
def corpus():
    """A folder of real inputs. They are public files, which stay out of this repository."""
    return Path(CORPUS)


def pytest_collection_modifyitems(config, items):
    if not CORPUS:
        config.hook.pytest_deselected(items=[i for i in items if "corpus" in i.fixturenames])
        items[:] = [item for item in items if "corpus" not in item.fixturenames]


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter.stats.get("skipped") and not session.exitstatus:
        reporter.write_line("\nA skipped test counts as a failure.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
