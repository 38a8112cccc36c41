# SinkerContainer is inert storage for mappings: any value may be kept under its spec.
# syncd runs ResourceSync documents from git, so they need no CRD of their own.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: sinkercontainers.sinker.influxdata.io
spec:
  group: sinker.influxdata.io
  scope: Namespaced
  names:
    kind: SinkerContainer
    plural: sinkercontainers
    singular: sinkercontainer
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              x-kubernetes-preserve-unknown-fields: true
