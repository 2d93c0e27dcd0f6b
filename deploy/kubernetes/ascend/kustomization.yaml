# Triton on NPUs, through Ascend's device plugin and container runtime. Not yet run on a cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - models.yaml
patches:
  - path: triton.yaml
  # The number of NPUs sets the number of replicas, and not the load on the CPU.
  - patch: |
      $patch: delete
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: { name: ocrtet-triton }
images:
  - name: ocrtet-ascend # built from deploy/ascend/Dockerfile
    newTag: 0.1.0
