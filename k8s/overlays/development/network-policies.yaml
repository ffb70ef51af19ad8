apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-kafka-and-redis}
spec:
  podSelector:
    matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [citetide, kafka]}]
  policyTypes: [Egress]
  egress:
    - to: [{podSelector: {}}]
      ports: [{port: 19092}, {port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: from-services}
spec:
  podSelector:
    matchExpressions: [{key: app.kubernetes.io/name, operator: In, values: [kafka, redis]}]
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {}}]
      ports: [{port: 19092}, {port: 6379}]
