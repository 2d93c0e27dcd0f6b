apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - gateway.yaml
  - triton.yaml
  - network-policy.yaml
images:
  - name: ocrtet # set newName to where you pushed the image
    newTag: 0.1.0
