apiVersion: apps/v1
kind: Deployment
metadata:
  name: ocrtet-gateway
spec:
  selector:
    matchLabels: { app: ocrtet-gateway }
  template:
    metadata:
      labels: { app: ocrtet-gateway }
    spec:
      automountServiceAccountToken: false
      # Kubernetes would set OCRTET_TRITON_* and OCRTET_GATEWAY_* for our Services, and we read those.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 75
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: gateway
          image: ocrtet
          args: [gateway, --host, 0.0.0.0, --triton, "ocrtet-triton:8001", --log-format, json]
          env:
            # Each replica would have jobs of its own, and lose them. ../jobs adds shared ones.
            - { name: OCRTET_NO_JOBS, value: "true" }
            - name: OCRTET_API_KEY
              valueFrom:
                secretKeyRef: { name: ocrtet, key: api-key }
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /health/live, port: http }
            initialDelaySeconds: 10
            timeoutSeconds: 5
          lifecycle:
            preStop: # lets callers learn that this pod is going before it stops listening
              exec: { command: [sleep, "8"] }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { cpu: "2", memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: ocrtet
spec:
  selector: { app: ocrtet-gateway }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: ocrtet-gateway
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: ocrtet-gateway }
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
