"""ConfigProto, and its conversion to and from TensorFlow's own class."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from optproto._errors import Doubt, Problem
from optproto._handover import import_runtime
from optproto._paths import path_step
from optproto.tensorflow.v1 import config_opt as generated

if TYPE_CHECKING:
    from typing_extensions import Self

_BUILT_IN_EXECUTORS = ("DEFAULT", "SINGLE_THREADED_EXECUTOR")


def executor_doubts(path: str, name: str) -> Iterator[Doubt]:
    """Doubts a built-in executor in the wrong case. Any other name may be a plug-in's."""
    if name != name.upper() and name.upper() in _BUILT_IN_EXECUTORS:
        yield Doubt(path, f"case matters; did you mean {name.upper()}?")


class ConfigProto(generated.ConfigProto):
    """The settings of a TensorFlow session. Its bytes and text are those of TensorFlow's class."""

    __slots__ = ()

    def to_tensorflow(self) -> Any:
        """Validate, and give a `tf.compat.v1.ConfigProto`. What is unknown here is passed on."""
        data = self.validate().to_bytes()
        return import_runtime("tensorflow").compat.v1.ConfigProto.FromString(data)

    @classmethod
    def from_tensorflow(cls, config: Any) -> Self:
        """Copy a `tf.compat.v1.ConfigProto`, keeping fields that are unknown here."""
        # Bytes alone would not do: those of RunOptions, for one, parse as a ConfigProto.
        if not isinstance(config, import_runtime("tensorflow").compat.v1.ConfigProto):
            raise TypeError(f"expected a tf.compat.v1.ConfigProto, got {type(config).__name__}")
        return cls.from_bytes(config.SerializeToString())

    def __optproto_rules__(self) -> Iterator[Problem]:
        for device_type, count in self.device_count.items():
            path = f"device_count.{path_step(device_type)}"
            if device_type != device_type.upper():
                yield Doubt(path, "TensorFlow's device types are in upper case; it ignores others")
            elif device_type == "CPU" and count < 1:
                yield Doubt(path, "a session cannot start without a CPU")
        yield from executor_doubts("experimental.executor_type", self.experimental.executor_type)
