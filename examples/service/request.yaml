armnn:
  backends: [CpuAcc]
  profiling_options: {enable_profiling: true, capture_period: 5000}
