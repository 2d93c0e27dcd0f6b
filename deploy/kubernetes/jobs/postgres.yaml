apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ocrtet-postgres
spec:
  serviceName: ocrtet-postgres
  selector:
    matchLabels: { app: ocrtet-postgres }
  template:
    metadata:
      labels: { app: ocrtet-postgres }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: postgres
          image: postgres:18
          env:
            - { name: POSTGRES_USER, value: ocrtet }
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: { name: ocrtet, key: jobs-password }
          readinessProbe:
            tcpSocket: { port: 5432 }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: ocrtet-postgres
spec:
  selector: { app: ocrtet-postgres }
  ports:
    - port: 5432
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ocrtet-postgres
spec:
  podSelector:
    matchLabels: { app: ocrtet-postgres }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: ocrtet-gateway }
      ports:
        - port: 5432
