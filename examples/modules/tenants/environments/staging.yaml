aspects:
  - labels:
      merge: { environment: staging }

  - where: { id: portal }
    override:
      podSpec.containers[name=portal].env:
        merge_by_name:
          - { name: LOG_LEVEL, value: debug }
