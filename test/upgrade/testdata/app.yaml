# What both targets can run. The test replaces the words between underscores.
name: app_SUFFIX_
kind: App_SUFFIX_
revision: "1"

schema:
  image: string | default="nginx:1.27"
  greeting: string | default=hello
  pages: '[]string | default=["home","about"]'
  note: string

inputs:
  password: {sensitive: true}

prerequisites:
  - _WIDGET_CRD_
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: licence, namespace: _NAMESPACE_}, data: {holder: us}}

resources:
  cache:
    singleton: main
    spec: {size: small}
    composition:
      name: cache_SUFFIX_
      kind: Cache_SUFFIX_
      revision: "1"
      schema: {size: string}
      prerequisites:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: cache-defaults, namespace: _NAMESPACE_}}
      resources:
        server:
          template:
            apiVersion: apps/v1
            kind: Deployment
            metadata: {name: cache, namespace: _NAMESPACE_}
            spec:
              selector: {matchLabels: {app: cache}}
              template:
                metadata: {labels: {app: cache}}
                spec: {containers: [{name: cache, image: redis, args: ["${schema.spec.size}"]}]}
      status: {uid: "${server.metadata.uid}"}
  login:
    template:
      apiVersion: v1
      kind: Secret
      metadata: {name: "${schema.metadata.name}"}
      stringData: {password: "${inputs.password}"}
  settings:
    template:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "${schema.metadata.name}"}
      data: {greeting: "${schema.spec.greeting}", note: "${schema.spec.?note}", cache: "${cache.status.uid}"}
  pages:
    for_each: [{page: "${schema.spec.pages}"}]
    template:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "${schema.metadata.name}-${page}"}
      data: {title: "${page}"}
  widget:
    template:
      apiVersion: testenv.typekro.io/v1
      kind: _WIDGET_
      metadata: {name: "${schema.metadata.name}"}
      spec: {settings: "${settings.metadata.name}"}
  service:
    template:
      apiVersion: v1
      kind: Service
      metadata: {name: "${schema.metadata.name}"}
      spec: {selector: {app: "${schema.metadata.name}"}, ports: [{port: 80}]}
  server:
    template:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: "${schema.metadata.name}"}
      spec:
        selector: {matchLabels: {app: "${schema.metadata.name}"}}
        template:
          metadata:
            labels: {app: "${schema.metadata.name}"}
            # Any write to the Secret restarts the Pods, even one that only changes its annotations.
            annotations: {login: "${login.metadata.resourceVersion}"}
          spec:
            containers:
              - name: web
                image: ${schema.spec.image}
                env: [{name: ADDRESS, value: "${service.spec.clusterIP}"}]
                envFrom: [{secretRef: {name: "${login.metadata.name}"}}]

status:
  greeting: ${settings.data.greeting}
  address: ${service.spec.clusterIP}
