apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: store-deployer
rules:
  # The inventory is a ConfigMap, and is the only object that needs update.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, create, update, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims, serviceaccounts]
    verbs: [get, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, create, patch, delete]
