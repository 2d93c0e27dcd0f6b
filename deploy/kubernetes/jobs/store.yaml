apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ocrtet-store
spec:
  serviceName: ocrtet-store
  selector:
    matchLabels: { app: ocrtet-store }
  template:
    metadata:
      labels: { app: ocrtet-store }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: store
          image: chrislusf/seaweedfs:4.18
          # Only its S3 port checks a key, so the others stay on loopback.
          args: [server, -s3, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -s3.ip.bind=0.0.0.0, -s3.port.iceberg=0]
          env:
            - { name: AWS_ACCESS_KEY_ID, value: ocrtet }
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom:
                secretKeyRef: { name: ocrtet, key: jobs-password }
          readinessProbe:
            tcpSocket: { port: 8333 }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 100Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: ocrtet-store
spec:
  selector: { app: ocrtet-store }
  ports:
    - port: 8333
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ocrtet-store
spec:
  podSelector:
    matchLabels: { app: ocrtet-store }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: ocrtet-gateway }
      ports:
        - port: 8333
