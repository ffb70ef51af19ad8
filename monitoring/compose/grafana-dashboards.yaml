apiVersion: 1
providers:
  - name: citetide
    type: file
    options: {path: /etc/citetide/dashboards}
