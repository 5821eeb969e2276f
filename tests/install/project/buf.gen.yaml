version: v2
inputs:
  - directory: proto
plugins:
  - protoc_builtin: python
    protoc_path: [python, -m, grpc_tools.protoc]
    out: src
  - local: protoc-gen-mypy
    out: src
    opt: quiet
  - local: protoc-gen-optproto
    out: src
    # Otherwise buf runs it once for each folder, and a type from another folder is typed as Any.
    strategy: all
