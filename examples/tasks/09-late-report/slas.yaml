since: 2025-03-01
assets:
  - {name: analytics.finance.daily_revenue, sla: {deadline: "05:00"}}
  - {name: demand-forecast, sla: {deadline: "02:00", timezone: America/New_York}}
  - {name: dw.orders, region: apac, sla: {max_age: 24h}}
  - {name: revenue-overview, sla: {deadline: "08:00"}}
