apiVersion: example.com/v1alpha1
kind: Tenant
metadata:
  name: acme
spec:
  image: nginx:1.27
  pods: 20
