'@type': tensil.CompilerOptions
arch:
  data_type: FP16BP8
  array_size: 8
  dram0_depth: 9223372036854775807
  dram1_depth: 9007199254740993
  local_depth: 8192
  accumulator_depth: 2048
  simd_registers_depth: 0
  stride0_depth: 8
  stride1_depth: 8
input_batch_size: 2147483647
print_progress: false
print_graph_file_name: ''
tracepoint_conditions:
  - tag: DRAM1
    prefix: conv
target_path: größe/模型/🙂
