resources:
  announce:
    after_ready: [deployment]
    hook:
      command: [printenv, TYPEKRO_NAME]
