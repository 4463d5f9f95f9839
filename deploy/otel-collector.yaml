# An OpenTelemetry Collector that passes a region's traces to its node. To use one that you already run,
# add the exporter to its traces pipeline. Sample whole traces if you sample: a call needs both of its spans.
#
#   export LINEAGE_NODE=localhost:50061 LINEAGE_CA_FILE=deploy/secrets/authority/ca.pem
#   LINEAGE_TOKEN="$(cat deploy/secrets/tokens/eu-ingest)" otelcol --config deploy/otel-collector.yaml
receivers:
  otlp:
    protocols:
      # They ask for no credentials. In a container, set LISTEN_HOST to its address.
      grpc:
        endpoint: ${env:LISTEN_HOST:-127.0.0.1}:4317
      http:
        endpoint: ${env:LISTEN_HOST:-127.0.0.1}:4318

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 512
  # Well within the node's pairing_seconds, so that a call's two spans meet.
  batch:
    timeout: 1s
    send_batch_max_size: 8192

exporters:
  otlp/lineage:
    endpoint: ${env:LINEAGE_NODE}
    headers:
      authorization: Bearer ${env:LINEAGE_TOKEN}
    tls:
      ca_file: ${env:LINEAGE_CA_FILE}
    timeout: 30s

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, batch]
      exporters: [otlp/lineage]
