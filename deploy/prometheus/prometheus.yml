global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

# The rules need a job whose name starts with "lineage". Add no `region` label: the metrics have their own.
scrape_configs:
  - job_name: lineage-mesh
    scheme: https
    tls_config:
      ca_file: /secrets/ca.pem
    static_configs:
      - targets: ["aggregator:5000", "eu-node:5000", "us-node:5000"]
