global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: thresh # the alerts and the dashboard look for this name
    scheme: https
    tls_config: {ca_file: /run/secrets/ca.pem, server_name: thresh}
    authorization: {credentials_file: /run/secrets/prometheus.token}
    static_configs:
      - targets: ["gateway:7421", "worker-0:7421", "worker-1:7421", "shard-0:7421", "shard-1:7421"]
