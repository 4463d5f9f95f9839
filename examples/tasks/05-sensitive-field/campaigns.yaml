# A marketing app, which sends no traces.
application: campaigns
endpoints:
  - name: GET /leads
    owner: team:marketing
    reads:
      - {namespace: "snowflake://fernway-prod", name: analytics.marketing.leads, columns: [email]}
