# A region that is listed here and never heard from is reported, and fires the alerts.
# docs/identity.md and docs/catalogs.md say what else belongs in this file.
regions: [eu, us]
