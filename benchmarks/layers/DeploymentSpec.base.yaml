name: ranker
image: acme/ranker:1.14.2
model_uri: s3://models/ranker/14
max_batch_size: 8
warm_up: false
resources:
  accelerator: ACCELERATOR_CPU
  cpus: 3.5
  memory_mb: 4096
ports:
  - number: 8000
    protocol: PROTOCOL_HTTP
  - number: 8001
    protocol: PROTOCOL_GRPC
args: [--log-format=json, --strict-readiness]
labels:
  team: search
