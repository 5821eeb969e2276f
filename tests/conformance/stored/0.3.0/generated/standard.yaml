name: api
sampleRate: 0.5
timeout: 90s
zones:
  - a
  - b
limits:
  connections: 64
password: hunter2
retry:
  attempts: 3
mode: MODE_SAFE
labels:
  app.io/name: api
