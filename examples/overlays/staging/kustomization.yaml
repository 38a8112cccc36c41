# Where the next image is tried, with more logging.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shop-staging
resources:
  - namespace.yaml
  - ../../base
labels:
  - pairs:
      environment: staging
images:
  - name: nginx
    newTag: "1.28"
configMapGenerator:
  - name: web-settings
    behavior: merge
    literals:
      - LOG_LEVEL=debug
