# docs/runbook.md has an entry for each alert, and rules.test.yml a test.
# A node and an aggregator both report a region's figures, so they are joined with max, never with sum.
groups:
  - name: lineage-mesh
    rules:
      - record: region:lineage_input:rate5m
        expr: |
          sum by (region) (
            (
              sum by (job, instance) (rate(lineage_ingested_items_total{outcome="stored"}[5m]))
              + sum by (job, instance) (rate(lineage_sql_statements_total{cause="request"}[5m]))
              + sum by (job, instance) (rate(lineage_spans_total{outcome="accepted"}[5m]))
            )
            * on (job, instance) group_left (region) lineage_server_info
          )
      # Of a few runs, one would move the ratio far.
      - record: region_engine:lineage_coverage_ratio:max
        expr: max by (region, engine) (lineage_coverage_ratio and lineage_coverage_due_runs >= 20)
      - record: region_engine:lineage_coverage_due_runs:max
        expr: max by (region, engine) (lineage_coverage_due_runs)
      - record: region:lineage_silent_jobs:max
        expr: sum by (region) (max by (region, engine) (lineage_quality_jobs{expected="true", state="silent"}))
      - record: region:lineage_graph_assets:max
        expr: max by (region) (lineage_graph_assets)
      - record: region:lineage_graph_jobs:max
        expr: max by (region) (lineage_graph_jobs)
      # Only the server that asks a catalog knows how often. If that is not scraped, the default stands in.
      - record: catalog:lineage_catalog_refresh_seconds:max
        expr: |
          max by (catalog, region) (lineage_catalog_refresh_seconds)
          or 300 * group by (catalog, region) (lineage_catalog_age_seconds)

      # Lag is a duration already, so there is no `for`. The window bridges a missed scrape.
      # An alert that fires is held until the region is heard, so that it does not clear when the aggregator stops.
      - alert: LineageReplicationLag
        expr: |
          max by (region) (max_over_time(lineage_replication_lag_seconds[1m])) > 300
          or (
            max by (region) (max_over_time(lineage_replication_lag_seconds[30m])) > 300
            and on (region) ALERTS{alertname="LineageReplicationLag"}
            unless on (region) lineage_heartbeat_age_seconds < Inf
          )
        labels: {severity: critical}
        annotations:
          summary: Global answers lack over five minutes of {{ $labels.region }}.
          runbook: docs/runbook.md#lineagereplicationlag

      - alert: LineageRegionSilent
        expr: max by (region) (lineage_heartbeat_age_seconds) > 60
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: No heartbeat comes from {{ $labels.region }}.
          runbook: docs/runbook.md#lineageregionsilent

      - alert: LineageRegionIdle
        expr: region:lineage_input:rate5m == 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: The node of {{ $labels.region }} is up, and has stored nothing new for six hours.
          runbook: docs/runbook.md#lineageregionidle

      - alert: LineageDivergence
        expr: max by (region) (lineage_diverged_logs + lineage_damaged_logs) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A log of {{ $labels.region }} differs between node and aggregator, and is not healing.
          runbook: docs/runbook.md#lineagedivergence

      - alert: LineageLogReplaced
        expr: max by (region) (increase(lineage_replaced_logs_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: The aggregator's copy of a log of {{ $labels.region }} was wrong, and has been replaced.
          runbook: docs/runbook.md#lineagelogreplaced

      - alert: LineageCoverageFalling
        expr: max_over_time(region_engine:lineage_coverage_ratio:max[2d]) - region_engine:lineage_coverage_ratio:max > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Coverage of {{ $labels.engine }} in {{ $labels.region }} has fallen by {{ $value | humanizePercentage }}.
          runbook: docs/runbook.md#lineagecoveragefalling

      # Without a job list, runs that send nothing are not due either, and coverage stays as it was.
      # The runs are a week's, so a weekend does not lower them.
      - alert: LineageRunsFalling
        expr: |
          1 - region_engine:lineage_coverage_due_runs:max / max_over_time(region_engine:lineage_coverage_due_runs:max[3d]) > 0.2
          and max_over_time(region_engine:lineage_coverage_due_runs:max[3d]) >= 20
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The runs that {{ $labels.engine }} reports in {{ $labels.region }} have fallen by {{ $value | humanizePercentage }}.
          runbook: docs/runbook.md#lineagerunsfalling

      # A silent job counts as one run, which hardly moves the coverage of a busy engine.
      - alert: LineageJobsSilent
        expr: region:lineage_silent_jobs:max - min_over_time(region:lineage_silent_jobs:max[1d]) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} more of the expected jobs in {{ $labels.region }} send no lineage."
          runbook: docs/runbook.md#lineagejobssilent

      - alert: LineageQualityStale
        expr: lineage_quality_age_seconds > 1800
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The coverage that {{ $labels.instance }} reports is old or missing.
          runbook: docs/runbook.md#lineagequalitystale

      # The age is infinite until the first reading ends, which `for` leaves time for.
      - alert: LineageCatalogStale
        expr: |
          min by (catalog, region) (lineage_catalog_age_seconds) > 1800
          and min by (catalog, region) (lineage_catalog_age_seconds) / catalog:lineage_catalog_refresh_seconds:max > 3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The catalog {{ $labels.catalog }} of {{ $labels.region }} is not being read.
          runbook: docs/runbook.md#lineagecatalogstale

      - alert: LineageCatalogFileRefused
        expr: lineage_catalog_file_refused == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The catalog file of {{ $labels.instance }} is wrong, and an earlier one is in force.
          runbook: docs/runbook.md#lineagecatalogfilerefused

      # A busy node always has a few facts waiting, but then the outbox is empty or shrinks now and then.
      - alert: LineageOutboxGrowing
        expr: |
          (lineage_outbox_facts > 0 and delta(lineage_outbox_facts[5m]) >= 0)
          * on (job, instance) group_left (region) lineage_server_info
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} facts of {{ $labels.region }} wait for NATS, and are not getting fewer."
          runbook: docs/runbook.md#lineageoutboxgrowing

      - alert: LineageAssetsRunaway
        expr: |
          region:lineage_graph_assets:max - min_over_time(region:lineage_graph_assets:max[1d]) > 1000
          and region:lineage_graph_assets:max / min_over_time(region:lineage_graph_assets:max[1d]) > 1.2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.region }} has gained {{ $value }} assets within a day."
          runbook: docs/runbook.md#lineageassetsrunaway

      - alert: LineageJobsRunaway
        expr: |
          region:lineage_graph_jobs:max - min_over_time(region:lineage_graph_jobs:max[1d]) > 1000
          and region:lineage_graph_jobs:max / min_over_time(region:lineage_graph_jobs:max[1d]) > 1.2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.region }} has gained {{ $value }} jobs within a day."
          runbook: docs/runbook.md#lineagejobsrunaway

      # A transaction ends with a marker that is never read, which leaves an idle partition a lag of 1.
      - alert: LineageKafkaBehind
        expr: |
          (
            min by (job, instance) (lineage_kafka_up) == 0
            or max by (job, instance) (min_over_time(lineage_kafka_lag_records[5m])) > 1
            and sum by (job, instance) (delta(lineage_kafka_lag_records[5m])) >= 0
          )
          * on (job, instance) group_left (region) lineage_server_info
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The node of {{ $labels.region }} cannot read Kafka, or does not keep up.
          runbook: docs/runbook.md#lineagekafkabehind

      - alert: LineageRequestsFailing
        expr: |
          sum by (job, instance, kind) (rate(lineage_requests_total{outcome=~"internal|unavailable"}[5m]))
          / sum by (job, instance, kind) (rate(lineage_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} fails {{ $value | humanizePercentage }} of its {{ $labels.kind }} requests."
          runbook: docs/runbook.md#lineagerequestsfailing

      - alert: LineageStoreFailing
        expr: min by (job, instance) (lineage_store_up or lineage_journal_writable) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its journal or its graph."
          runbook: docs/runbook.md#lineagestorefailing

      - alert: LineageArchiveFailing
        expr: lineage_archive_up == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot use its archive."
          runbook: docs/runbook.md#lineagearchivefailing

      - alert: LineageFactsQuarantined
        expr: lineage_quarantined_facts > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} leaves {{ $value }} facts out of its answers."
          runbook: docs/runbook.md#lineagefactsquarantined

      - alert: LineageCertificateExpiring
        expr: (lineage_certificate_expiry_timestamp_seconds - time()) / 86400 < 14
        labels: {severity: warning}
        annotations:
          summary: The certificate of {{ $labels.instance }} ends in {{ $value | printf "%.0f" }} days.
          runbook: docs/runbook.md#lineagecertificateexpiring

      - alert: LineageServerDown
        expr: up{job=~"lineage.*"} == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          runbook: docs/runbook.md#lineageserverdown

      - alert: LineageNoAggregator
        expr: (count(lineage_server_info{role="aggregator"}) or vector(0)) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No aggregator is being scraped, so nothing watches the regions' lag.
          runbook: docs/runbook.md#lineagenoaggregator
