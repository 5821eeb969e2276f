'@type': tensorflow.InstantiateOptions
input_tensor_shapes:
  2: []
  10: [1, 224]
lib_def: ""
config_proto:
  device_count:
    CPU: 2
    GPU: 0
  gpu_options:
    per_process_gpu_memory_fraction: 0.1
  operation_timeout_in_ms: -9223372036854775808
default_device_to_target: false
