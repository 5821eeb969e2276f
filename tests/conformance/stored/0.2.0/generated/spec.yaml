'@type': stored.Spec
from: a
tier: PAID
ports:
  - {}
labels:
  a.b: c
timeout: 90s
extra:
  a:
    - 1
    - 'no'
plugin:
  '@type': type.googleapis.com/stored.Spec.Port
  number: 1
tensors:
  device: cuda:1
