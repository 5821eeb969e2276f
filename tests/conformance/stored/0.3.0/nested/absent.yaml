'@type': stored.v3.Client
host: a
