apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: tenant
spec:
  schema:
    apiVersion: v1alpha1
    kind: Tenant
    spec:
      greeting: string | default=hello
      size: integer | default=1
      note: string
    status:
      greeting: ${config.data.greeting}
  resources:
    - id: space
      template:
        apiVersion: v1
        kind: Namespace
        metadata:
          name: ${schema.metadata.namespace}-${schema.metadata.name}
    - id: config
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: config
          namespace: ${space.metadata.name}
        data:
          greeting: ${schema.spec.greeting}, ${schema.metadata.name}
    - id: part
      forEach:
        - i: ${lists.range(schema.spec.size)}
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: part-${string(i)}
          namespace: ${config.metadata.namespace}
