version: v2
modules:
  - path: proto
  # cp -R "$(optproto proto-path)" third_party/optproto
  - path: third_party/optproto
lint:
  # optproto keeps TensorFlow's enum names, which break buf's naming rules.
  ignore: [third_party/optproto]
