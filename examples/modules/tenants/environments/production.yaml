aspects:
  - labels:
      merge: { environment: production }

  - where: { kinds: [workloads] }
    override:
      spec.replicas: { replace: 2 }
      podSpec.containers[*].resources.requests:
        merge: { cpu: 250m, memory: 256Mi }
      podSpec.containers[*].env:
        merge_by_name:
          - { name: LOG_LEVEL, value: warn }
