"""MediaPipe's graphs and Google Fonts' files, each under a project file of a few lines."""

import importlib.util
import json
import pkgutil
import shutil
import sys
from pathlib import Path

import pytest
from gfmetadata.axes_pb2 import AxisProto
from gfmetadata.fonts_public_pb2 import FamilyProto
from google.protobuf import json_format, text_format

import optproto
from optproto._tools.cli import main

PROJECT = f"""
imports = [
  "mediapipe.framework.calculator_pb2",
  "gfmetadata.fonts_public_pb2",
  "gfmetadata.axes_pb2",
]

[[files]]
match = "mediapipe/*.pbtxt"
type = "mediapipe.CalculatorGraphConfig"

[[files]]
match = "fonts/*METADATA.pb"
type = "{FamilyProto.DESCRIPTOR.full_name}"
format = "text"

[[files]]
match = "fonts/*.textproto"
type = "{AxisProto.DESCRIPTOR.full_name}"
"""
SUPPRESSION = "options.[mediapipe.NonMaxSuppressionCalculatorOptions.ext]"
# For each file: an assignment, and the one line that it changes, before and after.
EDITS = {
    "mediapipe/face_detection_desktop_live.pbtxt": (
        f"node[calculator=NonMaxSuppressionCalculator].{SUPPRESSION}.min_suppression_threshold=0.5",
        "      min_suppression_threshold: 0.3",
        "      min_suppression_threshold: 0.5",
    ),
    "mediapipe/hand_landmark_tracking_cpu.pbtxt": (
        "node[0].options.[mediapipe.ConstantSidePacketCalculatorOptions.ext]"
        ".packet[0].bool_value=false",
        "      packet { bool_value: true }",
        "      packet { bool_value: false }",
    ),
    "mediapipe/holistic_landmark_cpu.pbtxt": (
        "type=Holistic",
        'type: "HolisticLandmarkCpu"',
        'type: "Holistic"',
    ),
    "mediapipe/box_tracking_cpu.pbtxt": (
        "node[0].node_options[0].output_width=640",
        "      output_width: 320",
        "      output_width: 640",
    ),
    "fonts/mavenpro-METADATA.pb": (
        "axes[tag=wght].max_value=800",
        "  max_value: 900.0",
        "  max_value: 800.0",
    ),
    "fonts/extrusion_depth.textproto": (
        "default_value=50",
        "default_value: 100 # Taken from Nabla, but expected to be per-family",
        "default_value: 50 # Taken from Nabla, but expected to be per-family",
    ),
    "fonts/y_transparent_figures.textproto": ("max_value=900", "max_value: 2000", "max_value: 900"),
}


@pytest.fixture(scope="module")
def graph_class():
    """Imports MediaPipe's schemas without its __init__.py, which needs its whole runtime."""
    package = importlib.util.module_from_spec(importlib.util.find_spec("mediapipe"))
    sys.modules["mediapipe"] = package
    for part in ("framework", "calculators"):
        for module in pkgutil.walk_packages(
            [f"{package.__path__[0]}/{part}"], f"mediapipe.{part}."
        ):
            if module.name.endswith("_pb2"):
                importlib.import_module(module.name)
    return sys.modules["mediapipe.framework.calculator_pb2"].CalculatorGraphConfig


@pytest.fixture
def run(corpus, graph_class, tmp_path, monkeypatch, capsys):
    """Runs a command in a copy of the files, and gives its status and output. It must not warn."""
    for folder in ("mediapipe", "fonts"):
        shutil.copytree(corpus / folder, tmp_path / folder, copy_function=shutil.copyfile)
        (tmp_path / folder).chmod(0o755)
    (tmp_path / "optproto.toml").write_text(PROJECT)
    monkeypatch.chdir(tmp_path)

    def run_command(*argv):
        status, (out, errors) = main(argv), capsys.readouterr()
        assert errors == ""
        return status, out

    return run_command


def as_protobuf_reads(file, graph_class):
    cls = {".pbtxt": graph_class, ".pb": FamilyProto, ".textproto": AxisProto}[Path(file).suffix]
    return text_format.Parse(Path(file).read_text(encoding="utf-8"), cls())


def test_a_bare_check_finds_every_file_sound(run):
    assert {str(path) for path in Path().glob("*/*") if path.suffix != ".tsv"} == {*EDITS}
    assert run("check", "--strict") == (0, "")
    for file in EDITS:
        Path(file).write_text("no_such_field: 1")
    assert {found["file"] for found in json.loads(run("check", "--report", "json")[1])} == {*EDITS}


@pytest.mark.parametrize("file", EDITS)
def test_each_loads_and_converts_to_what_protobuf_reads(run, graph_class, file):
    expected = as_protobuf_reads(file, graph_class)
    wanted, stock = json_format.MessageToDict(expected), type(expected)
    options = optproto.load(file, type=stock, format="text")
    assert json_format.MessageToDict(options.to_proto()) == wanted
    for suffix in ("yaml", "json", "toml", "txtpb", "binpb"):
        assert run("convert", file, "-o", f"out.{suffix}") == (0, "")
        assert run("diff", file, f"out.{suffix}") == (0, "")
    text = Path("out.txtpb").read_text(encoding="utf-8")
    assert json_format.MessageToDict(text_format.Parse(text, stock())) == wanted
    standard = run("convert", file, "--to", "json", "--standard")[1]
    assert json_format.MessageToDict(json_format.Parse(standard, stock())) == wanted


@pytest.mark.parametrize("file", EDITS)
def test_an_edit_changes_one_line_and_diff_shows_one_field(run, graph_class, file):
    assignment, before, after = EDITS[file]
    old = Path(file).read_text(encoding="utf-8")
    assert run("convert", file, "-o", "old.binpb") == (0, "")
    assert run("edit", file, "--set", assignment)[0] == 0
    lines = zip(old.split("\n"), Path(file).read_text(encoding="utf-8").split("\n"), strict=True)
    assert [pair for pair in lines if pair[0] != pair[1]] == [(before, after)]
    as_protobuf_reads(file, graph_class)
    status, out = run("diff", "old.binpb", file)
    [change] = out.splitlines()
    assert status == 1
    assert change.partition(": ")[0].endswith(assignment.rpartition("=")[0].rpartition(".")[2])
