apiVersion: apps/v1
kind: Deployment
metadata:
  name: ocrtet-triton
spec:
  # A further pod would wait for ever on a machine whose NPUs are all taken.
  replicas: 1
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels: { app: ocrtet-triton }
  template:
    spec:
      securityContext:
        # The group that owns /dev/davinci0 on your nodes: stat -c %g /dev/davinci0
        supplementalGroups: [1000, 1001]
      containers:
        - name: triton
          image: ocrtet-ascend
          args: [serve, --no-gateway, --triton-host, 0.0.0.0, --log-format, json, --runtime, om, --weights-dir, /models]
          resources:
            # The host cuts out and decodes the lines, and two cores would leave the NPU idle.
            requests: { cpu: "4", memory: 4Gi }
            limits:
              cpu: "8"
              memory: 12Gi
              huawei.com/Ascend310P: "1" # or huawei.com/Ascend910
          securityContext:
            readOnlyRootFilesystem: false # CANN writes its logs under the home folder
          volumeMounts:
            - { name: models, mountPath: /models, readOnly: true }
      volumes:
        - name: models
          persistentVolumeClaim: { claimName: ocrtet-models, readOnly: true }
