apiVersion: example.com/v1alpha1
kind: Broker
metadata:
  name: orders
  namespace: default
spec:
  replicas: 2
