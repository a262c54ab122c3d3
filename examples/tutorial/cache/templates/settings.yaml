apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
data:
  maxmemory: {{ .Values.memory | quote }}
