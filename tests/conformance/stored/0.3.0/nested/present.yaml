'@type': stored.v3.Client
host: b
tls:
  verify: false
  ca_file: ca.pem
