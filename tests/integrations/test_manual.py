import pytest
from support.manual import INTEGRATION_PAGES, run_in_new_process


@pytest.mark.parametrize("page", INTEGRATION_PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    run_in_new_process(page, tmp_path)
