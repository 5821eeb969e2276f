"""Only for pickles of release 0.1.0, whose errors and changes name modules of this package."""

import sys

from optproto import _compare, _errors

sys.modules.update({f"{__name__}.errors": _errors, f"{__name__}.comparison": _compare})
