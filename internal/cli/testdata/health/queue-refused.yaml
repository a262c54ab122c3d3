apiVersion: sqs.services.k8s.aws/v1alpha1
kind: Queue
metadata: {name: orders, namespace: web, generation: 1}
spec: {queueName: "orders!"}
status:
  conditions:
    - {type: ACK.Terminal, status: "True", message: the name is not allowed}
