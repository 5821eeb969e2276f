"""Messages that exist only to hold a list, and for which that list may stand."""

from __future__ import annotations

from collections.abc import Iterator

from optproto._core import Problem, ShortForm, public
from optproto.tensorflow._device_names import DEVICE_NAME, spelling_doubts
from optproto.tensorflow.v1 import instantiate_options as generated

_DEVICES = ShortForm(
    '["GPU:0", "GPU:1"]',
    from_list=lambda devices: DeviceList(devices=devices),
    item_type=str,
    write=lambda value: list(value.devices),
)
_INDICES = ShortForm(
    "[0, 2]",
    from_list=lambda indices: IndexList(indices=indices),
    write=lambda value: list(value.indices),
)


@public(_DEVICES, text_forms={"devices": DEVICE_NAME})
class DeviceList(generated.DeviceList):
    """The real devices behind a composite device. A list of names stands for one."""

    __slots__ = ()

    def _cross_check(self) -> Iterator[Problem]:
        for index, name in enumerate(self.devices):
            yield from spelling_doubts(f"devices[{index}]", name)


@public(_INDICES)
class IndexList(generated.IndexList):
    """Positions among a function's results. A list of integers stands for one."""

    __slots__ = ()
