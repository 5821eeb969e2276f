# The public API.
title: api  # Its old key.
sample_rate: 1.0
zones: [c, d]
timeout: 120s
retry:
  attempts: 5
mode: MODE_SAFE
labels:
  app.io/name: "no"
