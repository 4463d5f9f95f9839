apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: lineage-config
    files: [lineage.toml, catalog.yaml]
