from support.manual import ROOT, run_in_new_process


def test_the_tutorial(tmp_path):
    run_in_new_process(ROOT / "docs/tutorial.md", tmp_path)
