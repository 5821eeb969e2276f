"""Applies a ConfigProto's settings to this process, through TensorFlow's public calls."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from functools import partial
from itertools import zip_longest
from typing import Any

import tensorflow as tf

from optproto._base.errors import OptionsError, Problem
from optproto._base.paths import is_within, print_key
from optproto._classes.handover import outside, refuse_unless_ignored
from optproto.tensorflow._config_checks import (
    GRAPPLER,
    GROWTH,
    JIT_LEVEL,
    THREADS,
    VIRTUAL_GPUS,
    VISIBLE_GPUS,
    gpu_indices,
)
from optproto.tensorflow._toggles import Toggle

_TOO_LATE = "TensorFlow has already started; apply this before the first tensor or model is made"
# The path of a setting, and a call that makes the change.
Step = tuple[str, Callable[[], None]]

_CPU_COUNT, _GPU_COUNT = "device_count.CPU", "device_count.GPU"
_NO_GROWTH = "tf.config drops memory growth once a CPU or a GPU is divided into logical devices"
_WOULD_DROP_GROWTH = f"memory growth is on, and {_NO_GROWTH}"


def configure(settings: Mapping[str, Any], ignore: Collection[str]) -> None:
    """Applies all of `settings`, which are keyed by path, or raises and changes nothing."""
    plan = _Plan(settings)
    refuse_unless_ignored(plan.problems, ignore)
    # These go first. Before TensorFlow starts none of them fails, and after that none has effect.
    late = []
    for path, change in plan.steps:
        try:
            change()
        except RuntimeError:
            late.append(Problem(path, _TOO_LATE))
    if problems := outside(dict.fromkeys(late), ignore):
        raise OptionsError(problems)
    _set_switches(settings)


def _set_switches(settings: Mapping[str, Any]) -> None:
    """Sets what TensorFlow lets change at any time."""
    plain = {path: _plain(value) for path, value in settings.items()}
    if "allow_soft_placement" in plain:
        tf.config.set_soft_device_placement(plain["allow_soft_placement"])
    if "log_device_placement" in plain:
        tf.debugging.set_log_device_placement(True)
    if JIT_LEVEL in plain:
        tf.config.optimizer.set_jit("autoclustering" if plain[JIT_LEVEL] else False)
    tf.config.optimizer.set_experimental_options(
        {path.rpartition(".")[2]: plain[path] for path in plain if is_within(path, GRAPPLER)}
    )
    rollout = plain.get("experimental.mlir_bridge_rollout")
    if rollout or "experimental.enable_mlir_bridge" in plain:
        tf.config.experimental.enable_mlir_bridge()
    elif rollout is False:
        tf.config.experimental.disable_mlir_bridge()


def _plain(value: Any) -> Any:
    return value.to_bool() if isinstance(value, Toggle) else value


class _Plan:
    """The calls that choose threads and devices. A setting gives steps or a problem, never both."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self.steps: list[Step] = [
            (path, partial(getattr(tf.config.threading, f"set_{path}"), settings[path]))
            for path in THREADS
            if path in settings
        ]
        self.problems: list[Problem] = []
        self._physical = tf.config.list_physical_devices()
        self._is_divided = any(map(tf.config.get_logical_device_configuration, self._physical))

        for device_type in {device.device_type for device in self._physical} - {"CPU", "GPU"}:
            path = f"device_count.{print_key(device_type)}"
            visible = tf.config.get_visible_devices(device_type)
            self._show(path, device_type, visible[: settings.get(path)])
        self._gpus_before = tf.config.get_visible_devices("GPU")
        self._gpus, self._gpus_path = self._choose_gpus()
        self._show(self._gpus_path, "GPU", self._gpus)
        self._divide(_CPU_COUNT, self._cpu_parts())
        self._divide(VIRTUAL_GPUS, self._gpu_parts())
        self._set_growth()

    def _show(self, path: str, device_type: str, devices: list[Any]) -> None:
        if devices != tf.config.get_visible_devices(device_type):
            self.steps.append((path, partial(tf.config.set_visible_devices, devices, device_type)))

    def _choose_gpus(self) -> tuple[list[Any], str]:
        """The GPUs to be visible, and the setting that says so."""
        present = tf.config.list_physical_devices("GPU")
        count = self._settings.get(_GPU_COUNT)
        # A session does not read the list when it is to use no GPU.
        indices = [] if count == 0 else gpu_indices(self._settings.get(VISIBLE_GPUS, ""))
        if indices and max(indices) >= len(present):
            message = f"there is no GPU {max(indices)}; TensorFlow finds {len(present)} GPU(s)"
            self.problems.append(Problem(VISIBLE_GPUS, message))
            indices = []
        gpus = ([present[i] for i in indices] or self._gpus_before)[:count]
        if self._is_divided and not self._gpus_before and _growth_for(gpus):
            self.problems.append(Problem(VISIBLE_GPUS, _WOULD_DROP_GROWTH))
            gpus = []
        return gpus, VISIBLE_GPUS if indices else _GPU_COUNT

    def _cpu_parts(self) -> dict[Any, list[Any]]:
        cpu = tf.config.list_physical_devices("CPU")[0]
        now = len(tf.config.get_logical_device_configuration(cpu) or [cpu])
        count = self._settings.get(_CPU_COUNT, now)
        return {} if count == now else {cpu: [tf.config.LogicalDeviceConfiguration()] * count}

    def _gpu_parts(self) -> dict[Any, list[Any]]:
        entries = self._settings.get(VIRTUAL_GPUS)
        if entries is None:
            return {}
        if len(entries) != len(self._gpus):
            message = f"needs one entry for each visible GPU: {len(self._gpus)}, not {len(entries)}"
            self.problems.append(Problem(VIRTUAL_GPUS, message))
            return {}
        changes = {}
        for gpu, entry in zip(self._gpus, entries, strict=True):
            columns = zip_longest(entry.memory_limit_mb, entry.priority, entry.device_ordinal)
            parts = [tf.config.LogicalDeviceConfiguration(*part) for part in columns]
            if parts != (tf.config.get_logical_device_configuration(gpu) or []):
                changes[gpu] = parts
        return changes

    def _divide(self, path: str, changes: dict[Any, list[Any]]) -> None:
        if not changes:
            return
        if not all(changes.values()):
            self.problems.append(Problem(path, "tf.config cannot make a divided GPU whole again"))
        elif _growth_for(self._gpus):
            self.problems.append(Problem(path, _WOULD_DROP_GROWTH))
        else:
            self._is_divided = True
            divide = tf.config.set_logical_device_configuration
            self.steps += [(path, partial(divide, *change)) for change in changes.items()]

    def _set_growth(self) -> None:
        is_asked, earlier = GROWTH in self._settings, _growth_for(self._gpus)
        if self._is_divided:
            if is_asked and self._gpus:
                advice = "set TF_FORCE_GPU_ALLOW_GROWTH=true"
                self.problems.append(Problem(GROWTH, f"{_NO_GROWTH}; {advice}"))
            return
        grow = tf.config.experimental.set_memory_growth
        if self._gpus != self._gpus_before and earlier is not None:
            self.steps += [(self._gpus_path, partial(grow, gpu, earlier)) for gpu in self._gpus]
        if is_asked:
            self.steps += [(GROWTH, partial(grow, gpu, True)) for gpu in self._gpus]


def _growth_for(gpus: list[Any]) -> bool | None:
    """The memory growth that was set earlier: for these GPUs, or else for any other.

    A ConfigProto has one switch. tf.config has one for each GPU, and TensorFlow cannot start if
    those of the visible GPUs differ.
    """
    for group in (gpus, tf.config.list_physical_devices("GPU")) if gpus else ():
        if stated := set(map(tf.config.experimental.get_memory_growth, group)) - {None}:
            return any(stated)
    return None
