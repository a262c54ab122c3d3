apiVersion: v1
kind: ConfigMap
metadata:
  name: agent
data:
  interval: 30s
  start.sh: exec agent --home "${HOME}"
