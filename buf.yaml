version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENT_ENUM
    - COMMENT_FIELD
    - COMMENT_MESSAGE
    - COMMENT_ONEOF
  # The enums in these files keep TensorFlow's value names (DT_FLOAT, ON, L1), because text and
  # JSON spell values by name. They are exempt by file: a buf:lint:ignore comment on each enum
  # would end up in the generated documentation.
  ignore_only:
    ENUM_VALUE_PREFIX:
      - proto/optproto/tensorflow/v1/data_type.proto
      - proto/optproto/tensorflow/v1/function_spec.proto
      - proto/optproto/tensorflow/v1/graph_options.proto
      - proto/optproto/tensorflow/v1/rewriter_config.proto
    ENUM_ZERO_VALUE_SUFFIX:
      - proto/optproto/tensorflow/v1/data_type.proto
      - proto/optproto/tensorflow/v1/function_spec.proto
      - proto/optproto/tensorflow/v1/graph_options.proto
      - proto/optproto/tensorflow/v1/rewriter_config.proto
breaking:
  use:
    - FILE
  ignore:
    # Not part of the public schema.
    - proto/optproto/tensorflow/internal
  ignore_only:
    # allow_soft_placement has presence, so that false can switch it off. Readers get the same
    # values from the bytes.
    FIELD_SAME_CARDINALITY:
      - proto/optproto/tensorflow/v1/config.proto
