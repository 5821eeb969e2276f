max_batch_size: 32
warm_up: true
resources:
  accelerator: ACCELERATOR_GPU
  accelerator_count: 1
  memory_mb: 16384
autoscaling:
  min_replicas: 2
  max_replicas: 20
  target_utilization: 0.7
labels:
  tier: prod
