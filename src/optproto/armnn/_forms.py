"""Where a backend's id may be spelt loosely, or given as a member of Compute."""

from optproto._model import EnumForm, TextForm
from optproto.armnn._backend_ids import BuiltInBackend, normalise_id

_BACKEND = TextForm(normalise_id, enum="optproto.armnn.v1.Compute")
FORMS = {
    "BackendOptions.backend_id": _BACKEND,
    "Compute": EnumForm(base=BuiltInBackend),
    "DelegateOptions.backends": _BACKEND._replace(split=lambda text: text.split(",")),
}
