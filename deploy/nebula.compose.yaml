# One NebulaGraph 3.8 of each service, for development and tests. Log in as root with the password nebula.
# This file has been validated but not run.
#
#   docker compose -f deploy/nebula.compose.yaml up -d
name: lineage-mesh-nebula

services:
  metad:
    image: vesoft/nebula-metad:v3.8.0
    command:
      - --meta_server_addrs=metad:9559
      - --local_ip=metad
      - --port=9559
      - --data_path=/data/meta
      - --heartbeat_interval_secs=2
      - --logtostderr=true
      - --redirect_stdout=false
    volumes: [meta:/data/meta]
    restart: unless-stopped

  # Its port asks for no login, so it is not published.
  storaged:
    image: vesoft/nebula-storaged:v3.8.0
    command:
      - --meta_server_addrs=metad:9559
      - --local_ip=storaged
      - --port=9779
      - --data_path=/data/storage
      - --heartbeat_interval_secs=2
      - --logtostderr=true
      - --redirect_stdout=false
    volumes: [storage:/data/storage]
    depends_on: [metad]
    restart: unless-stopped

  graphd:
    image: vesoft/nebula-graphd:v3.8.0
    command:
      - --meta_server_addrs=metad:9559
      - --local_ip=graphd
      - --port=9669
      - --enable_authorize=true
      - --heartbeat_interval_secs=2
      - --logtostderr=true
      - --redirect_stdout=false
    ports: ["127.0.0.1:9669:9669"]
    depends_on: [metad]
    restart: unless-stopped

  # A new cluster has no storage until a host is registered.
  add-hosts:
    image: vesoft/nebula-console:v3.8.0
    entrypoint: [sh, -c]
    command:
      - |
        ask() { nebula-console -addr graphd -port 9669 -u root -p nebula -e "$$1"; }
        for attempt in $$(seq 60); do
          ask 'SHOW HOSTS' | grep -q ONLINE && exit 0
          ask 'ADD HOSTS "storaged":9779'
          sleep 2
        done
        exit 1
    depends_on: [graphd, storaged]

volumes:
  meta:
  storage:
