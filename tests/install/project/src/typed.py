"""The checkers must flag each line that ends in `# wrong`, and no other."""

from collections.abc import Mapping
from datetime import timedelta

from acme.common.v1.resources_opt import Resources
from acme.deploy import DeploymentSpec, Fleet
from typing_extensions import assert_type

import optproto
from optproto.tensil import CompilerOptions
from optproto.tensorflow import ConfigProto

spec = optproto.load("base.yaml", "prod.yaml", type=DeploymentSpec)
spec = spec.with_timeout(timedelta(seconds=5)).replace(labels={"team": "speech"}).validate()
assert_type(spec, DeploymentSpec)
assert_type(spec.timeout, timedelta | None)
labels: Mapping[str, str] = spec.labels | {"tier": "web"}
assert_type(spec.labels["team"], str)
assert_type(spec.tensil, CompilerOptions | None)
assert_type(spec.resources.limits, Resources.Limits)
assert_type(spec.with_tier(DeploymentSpec.Tier.TEST).to_proto().replicas, int)

fleet = Fleet(canary=spec).with_added_deployments(spec)
assert_type(fleet.deployments[0].total_cpus(), int)
fleet = fleet.with_canary(
    lambda c: c.with_resources(lambda r: r.with_limits(lambda x: x.with_cpus(c.total_cpus())))
).with_canary(
    lambda c: c.with_tensorflow(lambda t: t.with_gpu_options(lambda g: g.with_allow_growth(True)))
)
assert_type(fleet.canary, DeploymentSpec | None)  # It needs a name, so it may be absent.
assert_type(spec.resources.limits.cpus, int)

DeploymentSpec(replica=2)  # wrong
DeploymentSpec(replicas="2")  # wrong
spec.with_timout(None)  # wrong
spec.with_timeout(30)  # wrong
spec.with_labels({"team": 1})  # wrong
spec.with_tier(Resources())  # wrong
spec.with_tensil(ConfigProto())  # wrong
spec.replicas = 2  # wrong
print(spec.tensil.input_batch_size)  # wrong
print(DeploymentSpec.Tier.PROD)  # wrong
print(spec.resources.limits.cpu)  # wrong
Resources.Limits(cpu=2)  # wrong
spec.resources.limits.with_cpus("2")  # wrong
fleet.with_added_deployments(Resources())  # wrong
fleet.with_canary(lambda c: None)  # wrong
fleet.with_canary(
    lambda c: c.with_resources(lambda r: r.with_limits(lambda x: x.with_cpu(2)))  # wrong
)
fleet.with_canary(
    lambda c: c.with_resources(lambda r: r.with_limits(lambda x: x.with_cpus("2")))  # wrong
)
