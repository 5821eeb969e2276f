"""The manual's recipe for publishing a schema as a wheel."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
MANUAL = HERE.parents[1] / "docs/other-languages.md"
SCHEMA = """syntax = "proto3";
package acme.v1;
import "acme/common/v1/resources.proto";
message Deploy { acme.common.v1.Resources resources = 1; }
"""


def test_the_wheel_works_outside_its_checkout(dist, install, tmp_path):
    section = MANUAL.read_text(encoding="utf-8").partition("### A Python wheel")[2]
    metadata, recipe = (re.search(rf"(?s)```{x}\n(.*?)```", section)[1] for x in ("toml", "sh"))
    checkout = tmp_path / "checkout"
    shutil.copytree(HERE / "project/proto", checkout / "proto")
    (checkout / "proto/acme/v1").mkdir()
    (checkout / "proto/acme/v1/deploy.proto").write_text(SCHEMA)
    (checkout / "pyproject.toml").write_text(metadata)
    tools = install(tmp_path / "tools", f"{next(dist.glob('*.whl'))}[generate]")
    path = os.pathsep.join(map(str, (tools, Path(sys.executable).parent, os.environ["PATH"])))
    subprocess.run(
        ["bash", "-ec", recipe], cwd=checkout, env=os.environ | {"PATH": path}, check=True
    )

    wheel = shutil.move(next(checkout.glob("dist/*.whl")), tmp_path)
    shutil.rmtree(checkout)
    programs = install(tmp_path / "user", wheel, *dist.glob("*.whl"))
    code = "from acme.v1.deploy_opt import Deploy; print(type(Deploy().resources).__module__)"
    imports = "import acme.common.v1.resources_opt"
    printed = subprocess.check_output([programs / "python", "-c", f"{imports}; {code}"], cwd="/")
    assert printed == b"acme.common.v1.resources_opt\n"
