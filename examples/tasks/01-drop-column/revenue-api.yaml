# A US service that serves the daily figures.
application: revenue-api
endpoints:
  - name: GET /revenue
    owner: team:finance-apps
    reads:
      - {namespace: "snowflake://fernway-prod", name: analytics.finance.daily_revenue, columns: [revenue_usd]}
