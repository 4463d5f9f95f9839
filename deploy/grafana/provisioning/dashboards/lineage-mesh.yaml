apiVersion: 1
providers:
  - name: lineage-mesh
    type: file
    options: {path: /dashboards}
