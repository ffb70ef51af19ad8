# Pods, not a Service: a worker that is not ready is the one whose metrics matter.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: citetide
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {app.kubernetes.io/name: citetide}
  podMetricsEndpoints:
    - port: http
      path: /metrics
      interval: 15s
      relabelings:
        - sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: service
