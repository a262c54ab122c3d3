{{- $ca := genCA "broker-ca" 3650 }}
{{- $server := genSignedCert .Release.Name nil (list .Release.Name) 3650 $ca }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  password: {{ randAlphaNum 24 | b64enc }}
  license: {{ .Values.license | b64enc | quote }}
  ca.crt: {{ $ca.Cert | b64enc }}
  tls.crt: {{ $server.Cert | b64enc }}
  tls.key: {{ $server.Key | b64enc }}
