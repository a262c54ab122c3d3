apiVersion: example.com/v1alpha1
kind: ChartRelease
metadata:
  name: cache
  namespace: default
spec:
  chart: valkey
  version: 1.2.0
  values:
    replicaCount: 3
