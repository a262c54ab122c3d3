apiVersion: kro.run/v1alpha1
kind: Web
metadata:
  name: shop
spec:
  image: nginx:1.27
