'@type': stored.v3.Server
name: api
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
