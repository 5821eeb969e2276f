tier: production
replicas: 3
labels: {stage: prod}
tensil:
  input_batch_size: 4
