# Fill this with the output of `ocrtet convert`.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ocrtet-models
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 2Gi }
