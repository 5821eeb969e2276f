import warnings

import pytest


@pytest.fixture(autouse=True)
def quiet_torch():
    """torch calls several dtypes and layouts experimental, in beta or deprecated."""
    pattern = "(?s).*(experimental|beta state|deprecated|no longer used|prototype|new feature)"
    warnings.filterwarnings("ignore", pattern, UserWarning)
    warnings.filterwarnings("ignore", category=UserWarning, module="torch")
    warnings.filterwarnings("ignore", "Sparse invariant checks", UserWarning)
