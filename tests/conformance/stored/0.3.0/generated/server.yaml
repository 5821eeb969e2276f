'@type': stored.v3.Server
name: api
timeout: 90s
limits:
  connections: 64
password: hunter2
retry: {}
mode: SAFE
labels:
  app.io/name: api
