apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop, namespace: web, generation: 3}
spec: {parentRefs: [{name: public}], rules: [{backendRefs: [{name: shop, port: 80}]}]}
status:
  parents:
    - parentRef: {name: public}
      controllerName: example.test/gateway
      conditions:
        - {type: Accepted, status: "True", reason: Accepted, observedGeneration: 3}
        - {type: ResolvedRefs, status: "False", reason: BackendNotFound, observedGeneration: 3}
