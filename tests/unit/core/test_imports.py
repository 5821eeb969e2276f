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


def test_a_check_of_one_yaml_file_loads_only_what_it_uses(tmp_path):
    (file := tmp_path / "job.yaml").write_text("'@type': tensil.CompilerOptions\narch: pynqz1\n")
    code = "import sys; from optproto._tools.cli import main; print(main(), *sys.modules)"
    command = [sys.executable, "-c", code, "check", file]
    status, *loaded = subprocess.check_output(command, text=True, cwd=tmp_path).split()
    unused = {"json", "tomllib", "subprocess", "difflib", "optproto._tools.edit", "optproto.lamp"}
    assert (status, unused & set(loaded)) == ("0", set())
