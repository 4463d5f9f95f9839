# Needs the secrets nats and lineage-node: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lineage-eu
resources: [../region]
images:
  - {name: lineage-mesh, newName: registry.example.com/lineage-mesh}
configMapGenerator:
  - name: lineage-site
    literals: [region=eu, "hub=hub.example.com:7422"]
