apiVersion: apps/v1
kind: Deployment
metadata:
  name: ocrtet-triton
spec:
  selector:
    matchLabels: { app: ocrtet-triton }
  template:
    spec:
      containers:
        - name: triton
          image: ocrtet-ascend
          args: [serve, --no-gateway, --triton-host, 0.0.0.0, --log-format, json, --runtime, om, --weights-dir, /models]
          resources:
            limits:
              huawei.com/Ascend310P: "1" # or huawei.com/Ascend910
          securityContext:
            readOnlyRootFilesystem: false # CANN writes its logs under the home folder
          volumeMounts:
            - { name: models, mountPath: /models, readOnly: true }
      volumes:
        - name: models
          persistentVolumeClaim: { claimName: ocrtet-models, readOnly: true }
