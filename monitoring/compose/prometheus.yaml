global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [/prometheus/alerts.yaml]
scrape_configs:
  # The labels job, namespace and service are those that the PodMonitor gives on Kubernetes.
  - job_name: citetide
    static_configs:
      - labels: {namespace: citetide}
        targets:
          - history:8080
          - classifier:8080
          - predictor-mm:8080
          - predictor-gcn:8080
          - predictor-blend:8080
          - trainer:8080
          - api:8080
    relabel_configs:
      - {source_labels: [__address__], regex: "(.*):.*", target_label: service}
