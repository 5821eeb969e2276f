"""The python_module of deploy.proto."""

from collections.abc import Iterator

from acme.deploy.v1 import deploy_opt
from acme.deploy.v1.deploy_opt import Fleet
from optproto import Doubt, Problem

__all__ = ["DeploymentSpec", "Fleet"]


class DeploymentSpec(deploy_opt.DeploymentSpec):
    __slots__ = ()

    def total_cpus(self) -> int:
        return self.replicas * self.resources.limits.cpus

    def __optproto_rules__(self) -> Iterator[Problem]:
        if self.tier is self.Tier.PRODUCTION and self.replicas < 2:
            yield Problem("replicas", "production needs at least 2")
        if self.timeout is None:
            yield Doubt("timeout", "without one, a call may wait for ever")
