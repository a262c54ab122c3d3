apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: use-web
  namespace: platform
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [typekro.published.web]
    verbs: [get]
