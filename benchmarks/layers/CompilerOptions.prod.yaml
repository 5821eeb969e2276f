arch:
  array_size: 32
  local_depth: 49152
input_batch_size: 4
strategy: STRATEGY_LOCAL_VARS
print_progress: false
