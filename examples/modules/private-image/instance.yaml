apiVersion: example.com/v1alpha1
kind: PrivateApp
metadata:
  name: billing
  namespace: default
