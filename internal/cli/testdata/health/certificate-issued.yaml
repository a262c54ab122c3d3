apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: shop, namespace: web, generation: 1}
spec: {secretName: shop-tls, dnsNames: [shop.example.test], issuerRef: {name: internal}}
status:
  conditions:
    - {type: Ready, status: "True", reason: Ready, observedGeneration: 1}
