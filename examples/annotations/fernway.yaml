# For the example company: lineage-mesh annotate examples/annotations/fernway.yaml
group: governance
reason: Quarterly review

assets:
  - name: shop.customers
    owners: [crm-team]
    tags: {sensitivity: confidential}
    columns:
      email: {tags: [pii]}
  - name: daily_revenue
    owners: [finance-data, finance-oncall]
    sla: {deadline: 05:00, timezone: America/New_York, days: [mon, tue, wed, thu, fri]}
  - name: treasury.public.fx_rates
    sla: 26h
  - name: "cdc.*"
    owners: [streaming]

jobs:
  - name: forecast.train
    waiver: {expires: 2030-01-01, reason: It reads amounts only}
  - name: streams/refunds.sql
    retired: true
    reason: Refunds moved to the payments lake

add_edges:
  - {source: treasury.public.fx_rates, target: demand-forecast, reason: Copied by hand each month}

remove_edges:
  - {source: dw.customers, target: marketing.audience, reason: Read only in a test branch}

masking:
  - {function: sha2, tag: pii}

policies:
  - {tag: pii, allowed_regions: [eu]}
