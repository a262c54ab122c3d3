configMapGenerator:
  - name: settings
    literals: [interval=30s]
