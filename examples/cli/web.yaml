name: web
kind: Web
revision: "1"

schema:
  image: string | required=true description="The container image"
  replicas: integer | default=2 minimum=0
  expose: boolean | default=true

resources:
  deployment:
    template:
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: ${schema.metadata.name}
      spec:
        replicas: ${schema.spec.replicas}
        selector:
          matchLabels:
            app: ${schema.metadata.name}
        template:
          metadata:
            labels:
              app: ${schema.metadata.name}
          spec:
            containers:
              - name: web
                image: ${schema.spec.image}
  service:
    include_when:
      - ${schema.spec.expose}
    template:
      apiVersion: v1
      kind: Service
      metadata:
        name: ${deployment.metadata.name}
      spec:
        selector: ${deployment.spec.selector.matchLabels}
        ports:
          - port: 80

status:
  available: ${deployment.status.availableReplicas}
  address: ${service.spec.clusterIP}
