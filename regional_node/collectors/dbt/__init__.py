"""dbt's manifest, catalog and run results, as facts."""
