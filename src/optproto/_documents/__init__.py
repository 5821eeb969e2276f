"""From documents to a message: reading one, stacking several, and tracing values to their files."""

from optproto._documents.layers import Layers, read_alone
from optproto._documents.settings import Setting
