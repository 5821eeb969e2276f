"""Applies a ConfigProto's settings to this process, through TensorFlow's public calls."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

import tensorflow as tf

from optproto._base.errors import OptionsError, Problem
from optproto._base.paths import is_within
from optproto._classes.handover import outside
from optproto.tensorflow._config_support import GRAPPLER, JIT_LEVEL, THREADS
from optproto.tensorflow._runtime.device_setup import Step, device_steps
from optproto.tensorflow._toggles import Toggle

_TOO_LATE = "TensorFlow has already started; apply this before the first tensor or model is made"


def configure(settings: Mapping[str, Any], ignore: Collection[str]) -> None:
    """Applies all of `settings`, which are keyed by path, or raises and changes nothing."""
    # These go first. Before TensorFlow starts none of them fails, and after that none has effect.
    late = []
    for path, change in [*_thread_steps(settings), *device_steps(settings, ignore)]:
        try:
            change()
        except RuntimeError:
            late.append(Problem(path, _TOO_LATE))
    if problems := outside(dict.fromkeys(late), ignore):
        raise OptionsError(problems)
    _set_switches(settings)


def _thread_steps(settings: Mapping[str, Any]) -> Iterator[Step]:
    for path in THREADS:
        if path in settings:
            yield path, partial(getattr(tf.config.threading, f"set_{path}"), settings[path])


def _set_switches(settings: Mapping[str, Any]) -> None:
    """Sets what TensorFlow lets change at any time."""
    plain = {path: _plain(value) for path, value in settings.items()}
    if "allow_soft_placement" in plain:
        tf.config.set_soft_device_placement(True)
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
