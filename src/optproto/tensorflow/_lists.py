"""Messages that exist only to hold a list, and for which that list may stand."""

from __future__ import annotations

from collections.abc import Iterator

from optproto._base.errors import Problem
from optproto.tensorflow._device_names import spelling_doubts
from optproto.tensorflow.v1 import instantiate_options_opt as generated


class DeviceList(generated.DeviceList):
    """The real devices behind a composite device. A list of names stands for one."""

    __slots__ = ()

    def __optproto_rules__(self) -> Iterator[Problem]:
        for index, name in enumerate(self.devices):
            yield from spelling_doubts(f"devices[{index}]", name)


class IndexList(generated.IndexList):
    """Positions among a function's results. A list of integers stands for one."""

    __slots__ = ()
