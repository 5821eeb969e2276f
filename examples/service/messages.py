"""The classes of worker.proto: as generated, but for PrepareRequest, which gains its rules."""

import worker_opt
from worker_opt import (
    Deployment,
    Keywords,
    PrepareResponse,
    TensilCommand,
    Tls,
    UpdateDeploymentRequest,
)

from optproto import Problem

__all__ = [
    "Deployment",
    "Keywords",
    "PrepareRequest",
    "PrepareResponse",
    "TensilCommand",
    "Tls",
    "UpdateDeploymentRequest",
]


class PrepareRequest(worker_opt.PrepareRequest):
    __slots__ = ()

    def __optproto_rules__(self):
        # Arm NN loads native code from this folder, so the choice is not the caller's.
        if self.armnn is not None and self.armnn.dynamic_backends_path:
            yield Problem("armnn.dynamic_backends_path", "this worker does not accept it")
