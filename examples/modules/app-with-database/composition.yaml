# The arguments of typekro_composition, as YAML. Expressions are KRO's CEL.
name: app-with-database
api_version: example.com/v1alpha1
kind: AppWithDatabase

schema:
  image: string | required=true
  storage: string | default="10Gi" immutable=true

resources:
  database:
    spec:
      storage: ${schema.spec.storage}
    # A composition of its own. Its defaults and its inputs come along.
    composition:
      name: postgres
      kind: Postgres
      schema:
        version: string | default="17"
        storage: string | required=true
      inputs:
        password: { sensitive: true }
      resources:
        credentials:
          template:
            apiVersion: v1
            kind: Secret
            metadata:
              name: ${schema.metadata.name}
            stringData:
              password: ${inputs.password}
              url: postgres://postgres:${inputs.password}@${service.metadata.name}/postgres
        service:
          template:
            apiVersion: v1
            kind: Service
            metadata:
              name: ${schema.metadata.name}
            spec:
              clusterIP: None
              selector:
                app.kubernetes.io/name: ${schema.metadata.name}
              ports:
                - { name: postgres, port: 5432 }
        server:
          template:
            apiVersion: apps/v1
            kind: StatefulSet
            metadata:
              name: ${schema.metadata.name}
            spec:
              serviceName: ${service.metadata.name}
              selector:
                matchLabels: ${service.spec.selector}
              template:
                metadata:
                  labels: ${service.spec.selector}
                spec:
                  containers:
                    - name: postgres
                      image: postgres:${schema.spec.version}
                      env:
                        - { name: PGDATA, value: /data/postgres }
                        - name: POSTGRES_PASSWORD
                          valueFrom:
                            secretKeyRef: { name: "${credentials.metadata.name}", key: password }
                      readinessProbe:
                        exec: { command: [pg_isready, --host=localhost] }
                      volumeMounts:
                        - { name: data, mountPath: /data }
              # Kubernetes keeps the PVC when the StatefulSet goes, so a destroy leaves the data.
              volumeClaimTemplates:
                - metadata: { name: data }
                  spec:
                    accessModes: [ReadWriteOnce]
                    resources:
                      requests:
                        storage: ${schema.spec.storage}
      status:
        secretName: ${credentials.metadata.name}

  migration:
    after_ready: [database]
    template:
      apiVersion: batch/v1
      kind: Job
      metadata:
        # A new image gives a new name, so the migration runs again and the old Job is pruned.
        name: ${schema.metadata.name}-migrate-${random.seededString(8, schema.spec.image)}
      spec:
        backoffLimit: 0
        template:
          spec:
            restartPolicy: Never
            containers:
              - name: migrate
                image: ${schema.spec.image}
                args: [migrate]
                env: &env
                  - name: DATABASE_URL
                    valueFrom:
                      secretKeyRef: { name: "${database.status.secretName}", key: url }

  app:
    after_ready: [migration]
    template:
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: ${schema.metadata.name}
      spec:
        selector:
          matchLabels: &labels
            app.kubernetes.io/name: ${schema.metadata.name}
        template:
          metadata:
            labels: *labels
          spec:
            containers:
              - name: app
                image: ${schema.spec.image}
                env: *env

status:
  available: ${app.status.availableReplicas}
  secretName: ${database.status.secretName}
