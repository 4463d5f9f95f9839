since: 2025-03-01
assets:
  - {name: dw.orders, region: eu, sla: {deadline: "03:00"}}
  - {name: bronze.orders, sla: {max_age: 1h}}
  - {name: dw.customers, sla: {max_age: 1h}}
