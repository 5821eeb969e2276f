name: api
sampleRate: 0.5
timeout: 30s
zones:
  - a
  - b
mode: 99
labels:
  home: ${HOME}
key: "password"
host: ${HOST}
owner: "None"
motto: “fast”
folder: "C:\temp\new"
tags:
  - a, b
