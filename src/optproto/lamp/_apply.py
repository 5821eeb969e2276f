"""Putting options in force on a tensor or a module that exists already."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from optproto._base.errors import Problem
from optproto._classes.handover import check_handover, import_runtime, refuse_unless_ignored
from optproto.lamp import _apply_to_module, _apply_to_tensor
from optproto.lamp._torch import torch_values
from optproto.lamp.v1.sten_options_opt import STenOptions


def apply(options: STenOptions, target: Any, ignore: Iterable[str]) -> Any:
    torch = import_runtime("torch")
    if not isinstance(target, (torch.Tensor, torch.nn.Module)):
        raise TypeError(f"expected a torch.Tensor or torch.nn.Module, got {type(target).__name__}")
    values, lacking = torch_values(torch, options)
    ignored = check_handover(options, lacking, ignore)
    if isinstance(target, torch.Tensor):
        tensor, refusals = _apply_to_tensor.convert(torch, target, values)
        refuse_unless_ignored((Problem(*each) for each in refusals.items()), ignored)
        return tensor
    refusals = _apply_to_module.refusals_of(torch, target, values)
    refuse_unless_ignored((Problem(*each) for each in refusals.items()), ignored)
    possible = {name: value for name, value in values.items() if name not in refusals}
    _apply_to_module.change(torch, target, possible)
    return target
