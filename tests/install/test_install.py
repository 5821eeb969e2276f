"""Installed outside the checkout, with no protoc, optproto does its main job."""

import json
import subprocess
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_the_schema_and_the_types(dist):
    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel:
        names = set(wheel.namelist())
    protos = [path.relative_to(ROOT / "proto").as_posix() for path in ROOT.glob("proto/**/*.proto")]
    assert len(protos) > 10
    for proto in protos:
        stem = proto.removesuffix(".proto")
        assert {f"optproto/proto/{proto}", f"{stem}_pb2.py", f"{stem}_pb2.pyi"} <= names
    assert "optproto/py.typed" in names


@pytest.mark.parametrize("source", ["*.whl", "*.tar.gz", "git"])
def test_the_main_job_runs(dist, install, tmp_path, source):
    requirement = f"git+{ROOT.as_uri()}" if source == "git" else next(dist.glob(source))
    programs = install(tmp_path / "env", requirement)

    def optproto(arguments):
        command = ["optproto", *arguments.split()]
        return subprocess.check_output(
            command, cwd=tmp_path, env={"PATH": str(programs)}, text=True
        )

    optproto("convert --type tensil.CompilerOptions --set arch=pynqz1 -o a.yaml")
    (tmp_path / "board.toml").write_text(
        optproto("convert a.yaml --to toml").partition("[arch]")[2]
    )
    optproto("convert board.toml --type tensil.Architecture -o pynqz1.tarch")
    optproto(
        "convert --type tensil.CompilerOptions --set arch=@pynqz1.tarch --set input_batch_size=4 "
        "-o job.binpb"
    )
    assert optproto(
        "tensil-command job.binpb --model resnet.onnx --arch-file out/pynqz1.tarch"
    ) == ("tensil compile -m resnet.onnx -a out/pynqz1.tarch -i '[4]' -v true\n")
    assert json.loads((tmp_path / "out/pynqz1.tarch").read_text())["local_depth"] == 8192
    protos = Path(optproto("proto-path").strip())
    assert protos.is_relative_to(tmp_path.resolve())
    assert (protos / "optproto/v1/annotations.proto").is_file()
