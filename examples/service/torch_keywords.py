"""The keywords of torch.empty as Python source. With torch at hand, call `to_torch()` instead."""

import optproto
from optproto.lamp import Device, DeviceType, STenOptions

# Where torch's name is not ours in lower case.
TORCH_NAMES = {
    "pinned_memory": "pin_memory",
    "MKLDNN": "_mkldnn",
    "CONTIGUOUS": "contiguous_format",
}
BEYOND_TORCH_EMPTY = ("JAGGED", "PRESERVE", "SPARSE_BSC", "SPARSE_BSR")


def torch_keywords(options: STenOptions) -> dict[str, str]:
    keywords, problems = {}, []
    # to_dict lists what is set, and refuses a newer schema's fields, which would be lost here.
    for field in options.to_dict():
        value = getattr(options, field)
        if source := to_source(value):
            keywords[TORCH_NAMES.get(field, field)] = source
        else:
            problems.append(optproto.Problem(field, f"cannot pass {value} to torch.empty"))
    if problems:
        raise optproto.UnsupportedOptionError(problems)
    return keywords


def to_source(value) -> str | None:
    """None for a value that torch.empty does not take, or that only a newer schema knows."""
    if isinstance(value, bool):
        return repr(value)
    if isinstance(value, Device):
        is_usable = value.type.is_recognized and value.type is not DeviceType.METAL
        return repr(str(value)) if is_usable else None
    if not value.is_recognized or value.name in BEYOND_TORCH_EMPTY:
        return None
    return "torch." + TORCH_NAMES.get(value.name, value.name.lower())
