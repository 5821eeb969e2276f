import pytest

FILES = {
    ".git/HEAD": "",
    "optproto.toml": """\
protos = ["proto/*.proto"]
include = ["proto"]

[[files]]
match = "jobs/*"
type = "acme.Job"
base = ["base.yaml"]
""",
    "proto/job.proto": """\
syntax = "proto3";
package acme;
import "optproto/v1/annotations.proto";

enum Mode { MODE_FAST = 0; MODE_SAFE = 1; }
message Job {
  // Copies that run at once, 2*n*m <at most>.
\toptional /* é😀 */ int32 replicas = 1 [(optproto.v1.field) = {default: "1", max: 50}];
  string name = 2 [(optproto.v1.field) = {required: true, formerly: "title"}];
  Mode mode = 3;
  string token = 4 [debug_redact = true];
  bool old = 5 [deprecated = true];
}
""",
    "base.yaml": "name: base\nreplicas: 2\ntoken: hunter2\n",
}


@pytest.fixture
def project(tmp_path):
    """A repository with a schema and a base, in a folder whose name a URI must escape."""
    root = tmp_path.resolve() / "my répo"
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    (root / "jobs").mkdir()
    return root
