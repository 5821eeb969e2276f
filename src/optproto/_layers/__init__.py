"""From documents to a message: reading one, stacking several, and tracing values to their files."""

from optproto._layers.containers import read_whole
from optproto._layers.layers import Analysis, Layers
from optproto._layers.origins import Origins
from optproto._layers.record import OVERRIDES, Ignored, Layer, NamedFileError
