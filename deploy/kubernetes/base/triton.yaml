apiVersion: apps/v1
kind: Deployment
metadata:
  name: ocrtet-triton
spec:
  selector:
    matchLabels: { app: ocrtet-triton }
  template:
    metadata:
      labels: { app: ocrtet-triton }
    spec:
      automountServiceAccountToken: false
      # Kubernetes would set OCRTET_TRITON_* and OCRTET_GATEWAY_* for our Services, and we read those.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 50
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: triton
          image: ocrtet
          args: [serve, --no-gateway, --triton-host, 0.0.0.0, --log-format, json]
          env:
            - name: OCRTET_API_KEY
              valueFrom:
                secretKeyRef: { name: ocrtet, key: api-key }
          ports:
            - { name: http, containerPort: 8000 }
            - { name: grpc, containerPort: 8001 }
            - { name: metrics, containerPort: 8002 }
          startupProbe: # the first start downloads the weights
            httpGet: { path: /v2/models/ocr/ready, port: http }
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: { path: /v2/models/ocr/ready, port: http }
            periodSeconds: 2
          livenessProbe: # lenient, since the launcher restarts Triton sooner than a new pod starts
            httpGet: { path: /v2/health/live, port: http }
            failureThreshold: 12
          lifecycle:
            preStop: # lets callers learn that this pod is going before it stops listening
              exec: { command: [sleep, "8"] }
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { cpu: "2", memory: 6Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: cache, mountPath: /cache }
            - { name: shm, mountPath: /dev/shm }
      volumes:
        - { name: tmp, emptyDir: {} }
        - { name: cache, emptyDir: {} }
        - { name: shm, emptyDir: { medium: Memory, sizeLimit: 2Gi } }
---
# Headless, so that its name gives the gateway every pod's address.
apiVersion: v1
kind: Service
metadata:
  name: ocrtet-triton
spec:
  clusterIP: None
  selector: { app: ocrtet-triton }
  ports:
    - { name: grpc, port: 8001 }
    - { name: metrics, port: 8002 }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ocrtet-triton
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: ocrtet-triton }
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
