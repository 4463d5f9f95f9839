reason: privacy review
assets:
  - name: shop.customers
    columns:
      email: {tags: [pii]}
  - name: dw.newsletter
    owners: ["team:crm"]
    tags: {sensitivity: confidential}
masking:
  - {function: sha256, tag: pii}
policies:
  - {tag: pii, allowed_regions: [eu]}
