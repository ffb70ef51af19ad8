# Everything in one namespace, with one Kafka node and one Redis. It needs no operator and no secret.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: citetide-dev
resources: [../../base, kafka.yaml, redis.yaml, network-policies.yaml]
# With the Prometheus operator installed:
# components: [../../../monitoring]
configMapGenerator:
  - name: citetide
    behavior: merge
    literals:
      - CITETIDE_KAFKA=kafka:19092
      - CITETIDE_REDIS=redis://redis:6379/0
  - name: kafka
    envs: [kafka.env]
patches:
  - target: {kind: Deployment} # so that it all fits a laptop's cluster
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests, value: {cpu: 50m, memory: 256Mi}}
