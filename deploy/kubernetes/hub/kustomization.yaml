# Needs the secrets nats and lineage-aggregator: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lineage-hub
resources: [../../config, ../../nats, nats.yaml, aggregator.yaml]
images:
  - {name: lineage-mesh, newName: registry.example.com/lineage-mesh}
configMapGenerator:
  - name: lineage-site
    literals: ["hub=hub.example.com:7422"]
