"""From documents to a message: reading one, stacking several, and tracing values to their files."""

from optproto._layers.analysis import Analysis
from optproto._layers.layers import Layers
from optproto._layers.origins import Origins
from optproto._layers.record import Ignored, Layer, NamedFileError
from optproto._layers.shorthand import read_whole
