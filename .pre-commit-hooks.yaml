- id: optproto-check
  name: optproto check
  description: Check every config that the project file matches.
  entry: optproto check
  language: python
  # For `protos`. A repository that lists its own additional_dependencies replaces this list.
  additional_dependencies: ["grpcio-tools>=1.76"]
  # A change to a schema or a base can break a file that did not change.
  pass_filenames: false
  always_run: true
