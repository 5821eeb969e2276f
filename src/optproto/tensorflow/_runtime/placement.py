"""Puts a function, its arguments and its results on the devices that the options name."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from optproto._base.errors import OptionsError, Problem
from optproto.tensorflow._device_names import canonical_device
from optproto.tensorflow.v1.instantiate_options_opt import InstantiateOptions

# What TensorFlow leaves out when it lists a device of this process.
_LOCAL_TASK = "/job:localhost/replica:0/task:0"


class Placement:
    """The devices of one instantiation. Where a name is "", TensorFlow chooses."""

    def __init__(self, options: InstantiateOptions, soft: bool) -> None:
        """Refuses absent devices, for which TensorFlow would silently use another, unless soft."""
        self._soft = soft
        present = [device.name for device in tf.config.list_logical_devices()]
        problems: list[Problem] = []

        def resolve(path: str, name: str) -> str:
            wanted = canonical_device(name)
            if any(_matches(device, wanted) for device in present):
                return wanted
            advice = f"this process has {', '.join(present)}; allow_soft_placement accepts another"
            problems.append(Problem(path, f"there is no device {wanted}; {advice}"))
            return ""

        def resolve_all(field: str, names: Sequence[str]) -> list[str]:
            return [resolve(f"{field}[{index}]", name) for index, name in enumerate(names)]

        self._target = resolve("target", options.target)
        self._inputs = resolve_all("input_devices", options.input_devices)
        self._outputs = resolve_all("output_devices", options.output_devices)
        if problems and not soft:
            raise OptionsError(problems)

    def target_scope(self) -> Any:
        """Returns a context in which functions run on the target."""
        # tf.device("") would mean CPU:0, not any device.
        return tf.device(self._target) if self._target else contextlib.nullcontext()

    def place_arguments(self, tensors: list[Any]) -> list[Any]:
        """Returns the flattened arguments on their devices."""
        return self._place_all("input_devices", self._inputs, tensors)

    def place_results(self, results: Any) -> Any:
        """Returns the results, in the same structure, on their devices."""
        if not self._outputs:
            return results
        leaves = tf.nest.flatten(results, expand_composites=True)
        tensors = [leaf for leaf in leaves if leaf is not None]
        placed = iter(self._place_all("output_devices", self._outputs, tensors))
        leaves = [None if leaf is None else next(placed) for leaf in leaves]
        return tf.nest.pack_sequence_as(results, leaves, expand_composites=True)

    def _place_all(self, field: str, devices: list[str], tensors: list[Any]) -> list[Any]:
        placed = list(tensors)
        for index, device in enumerate(devices):
            tensor = placed[index]
            if _matches(tensor.device, device):
                continue
            # Copying a resource's handle would not move its data.
            if tensor.dtype != tf.resource:
                with tf.device(device):
                    tensor = placed[index] = tf.identity(tensor)
            if not self._soft and not _matches(tensor.device, device):
                message = f"a {tensor.dtype.name} on {tensor.device} cannot be moved to {device}"
                raise OptionsError(message).under(f"{field}[{index}]")
        return placed


def _matches(device: str, wanted: str) -> bool:
    """Tells whether a real device agrees with every part that `wanted` names."""
    parse = tf.DeviceSpec.from_string
    full = parse(_LOCAL_TASK).make_merged_spec(parse(device))
    return bool(full.make_merged_spec(parse(wanted)) == full)
