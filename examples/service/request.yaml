armnn:
  backends: [CpuRef, CpuAcc]
  logging_severity: WARNING
