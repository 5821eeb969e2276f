model: resnet50
replicas: 9
labels: {team: vision, stage: canary}
session:
  intra_op_parallelism_threads: 4
  log_device_placement: true
