# A kind with the types of field that no built-in kind has.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gauges.parity.example.com
spec:
  group: parity.example.com
  scope: Namespaced
  names: {kind: Gauge, plural: gauges}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                ratio: {type: number}
                whole: {type: number}
                due: {type: string, format: date-time}
                note: {type: string}
                defaulted: {type: string, default: fallback}
                words: {type: array, items: {type: string}}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
