apiVersion: v1
kind: ConfigMap
metadata:
  name: delegate-options
data:
  delegate.yaml: |
    "@type": armnn.DelegateOptions
    backends: [CpuAcc, CpuRef]
    logging_severity: WARNING
    optimizer_options:
      reduce_fp32_to_fp16: true
---
apiVersion: v1
kind: Pod
metadata:
  name: inference
spec:
  # Bad options stop the Pod here, with their lines and paths in this container's log.
  initContainers:
    - name: check-options
      image: your-image-with-optproto
      command: [optproto, check, --type, armnn.DelegateOptions, /etc/options/delegate.yaml]
      volumeMounts:
        - {name: options, mountPath: /etc/options, readOnly: true}
  containers:
    - name: inference
      image: your-image-with-optproto
      command: [python, mounted.py, /etc/options/delegate.yaml]
      volumeMounts:
        - {name: options, mountPath: /etc/options, readOnly: true}
  volumes:
    - name: options
      configMap:
        name: delegate-options
