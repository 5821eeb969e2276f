"""Loose spellings of a backend's id, and the hint for a delegate key given as a field."""

from optproto._model import EnumForm, TextForm
from optproto.armnn._backends import BuiltInBackend, key_hint, normalise_id

_BACKEND = TextForm(normalise_id, enum="optproto.armnn.v1.Compute")
FORMS = {
    "BackendOptions.backend_id": _BACKEND,
    "Compute": EnumForm(base=BuiltInBackend),
    "DelegateOptions.backends": _BACKEND._replace(split=lambda text: text.split(",")),
    "DelegateOptions.*": key_hint,
    "OptimizerOptions.*": key_hint,
    "ProfilingOptions.*": key_hint,
}
