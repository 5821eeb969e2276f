"@type": armnn.DelegateOptions
backends: [CpuAcc, CpuRef]
logging_severity: WARNING
optimizer_options:
  reduce_fp32_to_fp16: true
