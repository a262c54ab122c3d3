# An ordinary KRO ResourceGraphDefinition.
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: scheduled-report
spec:
  schema:
    group: example.com
    apiVersion: v1alpha1
    kind: ScheduledReport
    spec:
      image: string | required=true
      query: string | required=true
      schedule: string | default="0 6 * * 1"
    status:
      lastRun: ${job.status.lastScheduleTime}
  resources:
    - id: settings
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: ${schema.metadata.name}
        data:
          QUERY: ${schema.spec.query}
    - id: job
      template:
        apiVersion: batch/v1
        kind: CronJob
        metadata:
          name: ${schema.metadata.name}
        spec:
          schedule: ${schema.spec.schedule}
          jobTemplate:
            spec:
              template:
                spec:
                  restartPolicy: OnFailure
                  containers:
                    - name: report
                      image: ${schema.spec.image}
                      envFrom:
                        - configMapRef:
                            name: ${settings.metadata.name}
