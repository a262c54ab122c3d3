# The objects of one app, by node id.
account:
  apiVersion: v1
  kind: ServiceAccount
  metadata:
    name: ${schema.metadata.name}
    labels:
      bench: ${schema.metadata.name}
config:
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: ${schema.metadata.name}
    labels:
      bench: ${schema.metadata.name}
  data:
    GREETING: hello
    IMAGE: ${schema.spec.image}
deployment:
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: ${schema.metadata.name}
    labels:
      bench: ${schema.metadata.name}
  spec:
    replicas: 0
    selector:
      matchLabels:
        bench: ${schema.metadata.name}
    template:
      metadata:
        labels:
          bench: ${schema.metadata.name}
      spec:
        serviceAccountName: ${account.metadata.name}
        containers:
          - name: web
            image: ${schema.spec.image}
            ports:
              - containerPort: 8080
            envFrom:
              - configMapRef:
                  name: ${config.metadata.name}
service:
  apiVersion: v1
  kind: Service
  metadata:
    name: ${schema.metadata.name}
    labels:
      bench: ${schema.metadata.name}
  spec:
    selector:
      bench: ${schema.metadata.name}
    ports:
      - port: 80
        targetPort: 8080
