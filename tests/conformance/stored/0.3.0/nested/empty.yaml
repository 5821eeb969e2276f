'@type': stored.v3.Client
host: c
tls: {}
