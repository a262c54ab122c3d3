namePrefix: prod-
resources: [base]
