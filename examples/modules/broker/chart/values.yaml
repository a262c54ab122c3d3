replicas: 1
image: example.com/broker:1.4
license: ""
