# Two regions and a hub on one machine, with Prometheus and Grafana. docs/deploy.md has the ports.
#
#   deploy/make-secrets
#   docker compose -f deploy/compose.yaml up -d --build
name: lineage-mesh

include: [nebula.compose.yaml]

x-server: &server
  image: lineage-mesh:0.1.0
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 60s
  healthcheck:
    test:
      - CMD
      - python3
      - -c
      - import ssl, http.client as h; c = h.HTTPSConnection("localhost:5000", context=ssl.create_default_context(cafile="/secrets/ca.pem")); c.request("GET", "/readyz"); assert c.getresponse().status == 200
    interval: 15s
    start_period: 10m

x-nats: &nats
  image: nats:2.11.9-alpine
  restart: unless-stopped

# nats-server reads a variable as configuration text, hence the quotes within quotes.
x-nats-environment: &nats-environment
  CLIENT_LISTEN: '"0.0.0.0:4222"'
  TLS_CA: '"/secrets/ca.pem"'
  TLS_CERT: '"/secrets/cert.pem"'
  TLS_KEY: '"/secrets/key.pem"'

services:
  hub-nats:
    <<: *nats
    command: [--config, /config/hub.conf]
    environment:
      <<: *nats-environment
      LEAF_LISTEN: '"0.0.0.0:7422"'
      LEAF_ADVERTISE: '"hub-nats:7422"'
      EU_PASSWORD: '"${EU_PASSWORD:?run deploy/make-secrets}"'
      US_PASSWORD: '"${US_PASSWORD:?run deploy/make-secrets}"'
      AGGREGATOR_PASSWORD: '"${AGGREGATOR_PASSWORD:?run deploy/make-secrets}"'
    volumes: [./nats:/config:ro, ./secrets/hub/nats:/secrets:ro]
    networks: [default, wan]

  aggregator:
    <<: *server
    build: {context: .., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [aggregator, --config, /config/lineage.toml]
    environment:
      LINEAGE_MESH_NATS: tls://hub-nats:4222
      LINEAGE_MESH_STORE: nebula://root@graphd:9669/lineage_global
      # The one that NebulaGraph is born with.
      LINEAGE_MESH_NEBULA__PASSWORD: nebula
    volumes: [./config:/config:ro, ./secrets/hub/aggregator:/secrets:ro, aggregator:/data]
    ports: ["127.0.0.1:5000:5000", "127.0.0.1:50051:50051"]
    depends_on: [hub-nats, add-hosts]

  eu-nats:
    <<: *nats
    command: [--config, /config/region.conf]
    environment:
      <<: *nats-environment
      REGION: '"eu"'
      STORE_DIR: '"/data"'
      HUB_URL: '"tls://eu:${EU_PASSWORD}@hub-nats:7422"'
      NODE_PASSWORD: '"${EU_NODE_PASSWORD:?run deploy/make-secrets}"'
      ADMIN_PASSWORD: '"${EU_ADMIN_PASSWORD:?run deploy/make-secrets}"'
    volumes: [./nats:/config:ro, ./secrets/eu/nats:/secrets:ro, eu-nats:/data]
    networks: [eu, wan]

  eu-node:
    <<: *server
    command: [node, --config, /config/lineage.toml]
    environment:
      LINEAGE_MESH_REGION: eu
      LINEAGE_MESH_NATS: tls://eu-nats:4222
    volumes: [./config:/config:ro, ./secrets/eu/node:/secrets:ro, eu-node:/data]
    ports: ["127.0.0.1:5001:5000", "127.0.0.1:50061:50051"]
    networks: [eu]
    depends_on: [eu-nats]

  us-nats:
    <<: *nats
    command: [--config, /config/region.conf]
    environment:
      <<: *nats-environment
      REGION: '"us"'
      STORE_DIR: '"/data"'
      HUB_URL: '"tls://us:${US_PASSWORD}@hub-nats:7422"'
      NODE_PASSWORD: '"${US_NODE_PASSWORD:?run deploy/make-secrets}"'
      ADMIN_PASSWORD: '"${US_ADMIN_PASSWORD:?run deploy/make-secrets}"'
    volumes: [./nats:/config:ro, ./secrets/us/nats:/secrets:ro, us-nats:/data]
    networks: [us, wan]

  us-node:
    <<: *server
    command: [node, --config, /config/lineage.toml]
    environment:
      LINEAGE_MESH_REGION: us
      LINEAGE_MESH_NATS: tls://us-nats:4222
    volumes: [./config:/config:ro, ./secrets/us/node:/secrets:ro, us-node:/data]
    ports: ["127.0.0.1:5002:5000", "127.0.0.1:50062:50051"]
    networks: [us]
    depends_on: [us-nats]

  prometheus:
    image: prom/prometheus:v2.53.4
    command: [--config.file=/config/prometheus.yml, --storage.tsdb.path=/prometheus]
    volumes: [./prometheus:/config:ro, ./secrets/authority:/secrets:ro, prometheus:/prometheus]
    ports: ["127.0.0.1:9090:9090"]
    networks: [default, eu, us]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:11.6.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/make-secrets}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/lineage-mesh.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]
    restart: unless-stopped

# Lineage leaves a region only over wan.
networks:
  eu:
  us:
  wan:

volumes:
  aggregator:
  eu-nats:
  eu-node:
  us-nats:
  us-node:
  prometheus:
  grafana:
