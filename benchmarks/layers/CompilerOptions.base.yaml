arch:
  data_type: DATA_TYPE_FP16BP8
  array_size: 8
  dram0_depth: 1048576
  dram1_depth: 1048576
  local_depth: 8192
  accumulator_depth: 2048
  simd_registers_depth: 1
  stride0_depth: 8
  stride1_depth: 8
  number_of_threads: 1
  thread_queue_depth: 8
input_batch_size: 1
strategy: STRATEGY_LOCAL_ISOLATED
print_summary: true
print_progress: true
tracepoint_conditions:
  - tag: MEMORY_TAG_DRAM0
    prefix: conv1
target_path: out/resnet
