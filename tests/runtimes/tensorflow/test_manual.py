from support.manual import ROOT, run_examples


def test_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(ROOT / "docs/tensorflow.md")
