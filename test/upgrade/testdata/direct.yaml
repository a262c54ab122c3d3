# What only the direct target can run. It is laid over app.yaml.
resources:
  data:
    lifecycle: {deletion: retain}
    template:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: "${schema.metadata.name}"}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  team:
    lifecycle: {shared_scope: team}
    template: {apiVersion: v1, kind: ConfigMap, metadata: {name: team}, data: {name: web}}
