'@type': lamp.STenOptions
dtype: UINT8
device: cuda:0
requires_grad: false
