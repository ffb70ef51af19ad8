# For a cluster with the Prometheus operator, and a Grafana whose sidecar loads labelled ConfigMaps.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [pod-monitor.yaml, alerts.yaml]
configMapGenerator:
  - name: citetide-dashboards
    files: [dashboards/pipeline.json, dashboards/quality.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
