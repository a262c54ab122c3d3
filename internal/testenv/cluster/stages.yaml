# What KWOK makes of a Pod, by the image of its first container. See controllers.go.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-run
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.phase, operator: In, values: [Pending, Running]}
      # Once when the Pod is new, and once more when an unready one is released.
      - key: >-
          if .status.containerStatuses == null
            or (.metadata.annotations["testenv.typekro.io/release"] != null and (.status.containerStatuses[0].ready | not))
          then "due" else "settled" end
        operator: In
        values: [due]
  next:
    statusTemplate: |
      {{ $now := Now | Quote }}
      {{ $image := (index .spec.containers 0).image }}
      {{ range $key, $_ := .metadata.annotations }}
        {{ if eq $key "testenv.typekro.io/release" }}{{ $image = "" }}{{ end }}
      {{ end }}

      {{ $phase := "Running" }}
      {{ $ready := false }}
      {{ $restarts := 0 }}
      {{ $running := printf "{startedAt: %s}" $now }}
      {{ $succeeded := printf "{exitCode: 0, reason: Completed, startedAt: %s, finishedAt: %s}" $now $now }}
      {{ $state := printf "{running: %s}" $running }}
      {{ if eq $image "testenv/missing" }}
        {{ $phase = "Pending" }}
        {{ $state = "{waiting: {reason: ImagePullBackOff, message: Back-off pulling image testenv/missing}}" }}
      {{ else if and (eq $image "testenv/fails") (eq .spec.restartPolicy "Never") }}
        {{ $phase = "Failed" }}
        {{ $state = printf "{terminated: {exitCode: 1, reason: Error, startedAt: %s, finishedAt: %s}}" $now $now }}
      {{ else if eq $image "testenv/fails" }}
        {{ $restarts = 5 }}
        {{ $state = "{waiting: {reason: CrashLoopBackOff, message: back-off restarting failed container}}" }}
      {{ else if ne $image "testenv/never-ready" }}
        {{ $ready = true }}
        {{ range .metadata.ownerReferences }}
          {{ if eq .kind "Job" }}
            {{ $ready = false }}
            {{ $phase = "Succeeded" }}
            {{ $state = printf "{terminated: %s}" $succeeded }}
          {{ end }}
        {{ end }}
      {{ end }}
      {{ $condition := "False" }}
      {{ if $ready }}{{ $condition = "True" }}{{ end }}

      phase: {{ $phase }}
      startTime: {{ $now }}
      hostIP: {{ index (NodeIPsWith .spec.nodeName) 0 | Quote }}
      {{ if not .status.podIP }}
      podIP: {{ index (PodIPsWith .spec.nodeName false .metadata.uid .metadata.name .metadata.namespace) 0 | Quote }}
      {{ end }}
      conditions:
      - {type: Initialized, status: "True", lastTransitionTime: {{ $now }}}
      - {type: ContainersReady, status: {{ $condition | Quote }}, lastTransitionTime: {{ $now }}}
      - {type: Ready, status: {{ $condition | Quote }}, lastTransitionTime: {{ $now }}}
      containerStatuses:
      {{ range .spec.containers }}
      - {name: {{ .name | Quote }}, image: {{ .image | Quote }}, ready: {{ $ready }}, restartCount: {{ $restarts }}, state: {{ $state }}}
      {{ end }}
      initContainerStatuses:
      {{ range .spec.initContainers }}
      - {name: {{ .name | Quote }}, image: {{ .image | Quote }}, ready: true, restartCount: 0, state: {terminated: {{ $succeeded }}}}
      {{ end }}
