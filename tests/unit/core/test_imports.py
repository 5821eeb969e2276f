import subprocess
import sys

import pytest

FAMILIES = {"optproto.tensil", "optproto.lamp", "optproto.armnn", "optproto.tensorflow"}
LAZY = {
    "yaml",
    "tomllib",
    "tomli",
    "tomli_w",
    "torch",
    "tensorflow",
    "numpy",
    "optproto._tools.cli",
}


@pytest.mark.parametrize("module", ["optproto", *sorted(FAMILIES)])
def test_an_import_loads_no_other_family_and_no_parser(module):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-W", "error", "-c", code], text=True).split()
    assert (FAMILIES | LAZY) & set(loaded) == {module} - {"optproto"}
