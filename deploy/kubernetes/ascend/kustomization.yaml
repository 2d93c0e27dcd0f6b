# Triton on NPUs, through Ascend's device plugin and container runtime. Not yet run on a cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - models.yaml
patches:
  - path: triton.yaml
images:
  - name: ocrtet-ascend # built from deploy/ascend/Dockerfile
    newTag: 0.1.0
