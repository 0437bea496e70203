apiVersion: 1
providers:
  - {name: thresh, type: file, options: {path: /etc/grafana/dashboards}}
