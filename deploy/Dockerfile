# One image serves as node, aggregator and command line. From the top of a clone:
#
#   docker build -f deploy/Dockerfile -t lineage-mesh:0.1.0 .
ARG BASE=python:3.11-slim-bookworm
ARG NODE=node:22-bookworm-slim

FROM ${NODE} AS page
WORKDIR /source/web
COPY web/package.json web/package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY web .
RUN npm run build

FROM ${BASE} AS build
ARG EXTRAS=archive,glue,hive,kafka,nkeys
WORKDIR /source
COPY . .
COPY --from=page /source/lineage_mesh/web/static lineage_mesh/web/static
RUN rm -r web \
    && python3 -m venv /opt/lineage-mesh \
    && /opt/lineage-mesh/bin/pip install --no-cache-dir --constraint requirements.lock ".[${EXTRAS}]"

FROM ${BASE}
RUN groupadd --gid 10001 lineage \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /data --shell /usr/sbin/nologin lineage \
    && install -d -m 0700 -o 10001 -g 10001 /data
COPY --from=build /opt/lineage-mesh /opt/lineage-mesh
# The client commands find the server of their own container at their default address.
ENV PATH=/opt/lineage-mesh/bin:$PATH \
    LINEAGE_MESH_DATA_DIR=/data \
    LINEAGE_MESH_GRPC=0.0.0.0:50051 \
    LINEAGE_MESH_HTTP=0.0.0.0:5000
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 5000 50051
ENTRYPOINT ["lineage-mesh"]
CMD ["--help"]
