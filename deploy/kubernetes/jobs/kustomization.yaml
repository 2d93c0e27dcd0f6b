# The base, with jobs that all gateways share. Not yet run on a cluster.
# The secret `ocrtet` also needs a `jobs-password` of letters and digits.
# If you have a database and a bucket already, drop their two files and change the variables below.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - postgres.yaml
  - store.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: ocrtet-gateway }
      spec:
        template:
          spec:
            containers:
              - name: gateway
                env:
                  - { name: OCRTET_NO_JOBS, value: "false" }
                  - { name: OCRTET_JOBS_DATABASE, value: "postgresql://ocrtet@ocrtet-postgres/ocrtet" }
                  - { name: OCRTET_JOBS_STORE, value: "s3://ocrtet/jobs" }
                  - { name: AWS_ENDPOINT_URL, value: "http://ocrtet-store:8333" }
                  - { name: AWS_REGION, value: us-east-1 }
                  - { name: AWS_ACCESS_KEY_ID, value: ocrtet }
                  - name: AWS_SECRET_ACCESS_KEY
                    valueFrom:
                      secretKeyRef: { name: ocrtet, key: jobs-password }
                  - name: PGPASSWORD
                    valueFrom:
                      secretKeyRef: { name: ocrtet, key: jobs-password }
