apiVersion: example.com/v1alpha1
kind: AppWithDatabase
metadata:
  name: orders
  namespace: default
spec:
  image: registry.example.com/orders:1.0
