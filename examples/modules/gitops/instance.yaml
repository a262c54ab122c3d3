apiVersion: example.com/v1alpha1
kind: ScheduledReport
metadata:
  name: sales
  namespace: default
spec:
  image: registry.example.com/reporter:1.0
  query: SELECT sum(total) FROM orders
