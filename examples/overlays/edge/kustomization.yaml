# A shop floor: a pinned image, tight limits, and a volume for orders taken while offline.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop
resources:
  - namespace.yaml
  - orders.yaml
  - ../../base
images:
  - name: nginx
    newTag: "1.27"
replicas:
  - name: web
    count: 2
patches:
  - path: limits.yaml
