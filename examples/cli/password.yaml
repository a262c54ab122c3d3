inputs:
  password:
    sensitive: true

resources:
  login:
    template:
      apiVersion: v1
      kind: Secret
      metadata:
        name: ${schema.metadata.name}-login
      stringData:
        password: ${inputs.password}
