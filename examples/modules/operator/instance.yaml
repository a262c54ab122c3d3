apiVersion: example.com/v1alpha1
kind: BackupOperator
metadata:
  name: nightly
  namespace: default
spec:
  image: registry.example.com/backup-operator:1.0
