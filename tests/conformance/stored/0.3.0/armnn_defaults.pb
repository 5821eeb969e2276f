
CpuRef" HR0N:binary