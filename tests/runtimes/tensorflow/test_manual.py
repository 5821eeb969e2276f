import os

from support.manual import ROOT, run_examples


def examples(folder):
    os.chdir(folder)
    run_examples(ROOT / "docs/tensorflow.md")


def test_examples(fresh, tmp_path):
    fresh(examples, tmp_path)  # The first example must come before TensorFlow starts.
