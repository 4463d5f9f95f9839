since: 2025-03-01
assets:
  - {name: dw.shipments, region: eu, deprecated: {successor: dw.shipments_v2}}
