- id: optproto-check
  name: optproto check
  description: Check every config that the project file matches.
  entry: optproto check
  language: python
  # For `protos` and buf.validate. A repository that lists its own replaces this list.
  additional_dependencies:
    - grpcio-tools>=1.76
    - protovalidate>=2.1; python_version >= '3.11'
  # A change to a schema or a base can break a file that did not change.
  pass_filenames: false
  always_run: true
