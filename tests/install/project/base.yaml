name: resnet
timeout: 1m30s
labels: {team: vision, stage: test}
resources:
  limits: {cpus: 4}
tensil:
  arch: pynqz1
