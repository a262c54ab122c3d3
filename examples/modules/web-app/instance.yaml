apiVersion: example.com/v1alpha1
kind: WebApp
metadata:
  name: shop
  namespace: default
spec:
  image: nginx:1.27
  host: shop.example.com
  env:
    GREETING: hello
