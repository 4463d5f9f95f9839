# promtool test rules deploy/prometheus/rules.test.yml
# Beside each fault is a healthy neighbour, or a near miss, that must not fire.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a region is cut off for eight minutes
    interval: 1m
    input_series:
      - {series: 'lineage_replication_lag_seconds{job="lineage-mesh", instance="hub", region="eu"}', values: 0+60x8 1x5}
      - {series: 'lineage_replication_lag_seconds{job="lineage-mesh", instance="hub", region="us"}', values: 299x15}
      - {series: 'lineage_replication_lag_seconds{job="lineage-mesh", instance="eu", region="eu"}', values: 0x15}
      - {series: 'lineage_heartbeat_age_seconds{job="lineage-mesh", instance="hub", region="eu"}', values: 0+60x8 1x5}
    alert_rule_test:
      - {alertname: LineageReplicationLag, eval_time: 5m, exp_alerts: []}
      - alertname: LineageReplicationLag
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, region: eu}
            exp_annotations:
              summary: Global answers lack over five minutes of eu.
              runbook: docs/runbook.md#lineagereplicationlag
      - {alertname: LineageReplicationLag, eval_time: 11m, exp_alerts: []}

  - name: the aggregator is down for three minutes while one region is cut off, and just after another has healed
    interval: 1m
    input_series:
      - {series: 'lineage_replication_lag_seconds{region="eu"}', values: 400+60x3 stale _ _ 0 60 120 1x3}
      - {series: 'lineage_heartbeat_age_seconds{region="eu"}', values: 400+60x3 stale _ _ Inf Inf Inf 1x3}
      - {series: 'lineage_replication_lag_seconds{region="us"}', values: 400 1 1 1 stale _ _ 0 1x5}
      - {series: 'lineage_heartbeat_age_seconds{region="us"}', values: 400 1 1 1 stale _ _ Inf 1x5}
    alert_rule_test:
      - alertname: LineageReplicationLag
        eval_time: 6m
        exp_alerts: &still_cut_off
          - exp_labels: {severity: critical, region: eu}
            exp_annotations:
              summary: Global answers lack over five minutes of eu.
              runbook: docs/runbook.md#lineagereplicationlag
      - {alertname: LineageReplicationLag, eval_time: 7m, exp_alerts: *still_cut_off}
      - {alertname: LineageReplicationLag, eval_time: 9m, exp_alerts: *still_cut_off}
      - {alertname: LineageReplicationLag, eval_time: 10m, exp_alerts: []}

  - name: one region falls silent, and one was never heard
    interval: 1m
    input_series:
      - {series: 'lineage_heartbeat_age_seconds{region="eu"}', values: 1 61 121 1}
      - {series: 'lineage_heartbeat_age_seconds{region="us"}', values: Inf 1 1 1}
      - {series: 'lineage_heartbeat_age_seconds{region="apac"}', values: Inf Inf Inf Inf}
    alert_rule_test:
      - {alertname: LineageRegionSilent, eval_time: 0m, exp_alerts: []}
      - alertname: LineageRegionSilent
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, region: eu}
            exp_annotations:
              summary: No heartbeat comes from eu.
              runbook: docs/runbook.md#lineageregionsilent
          - exp_labels: {severity: warning, region: apac}
            exp_annotations:
              summary: No heartbeat comes from apac.
              runbook: docs/runbook.md#lineageregionsilent
      - alertname: LineageRegionSilent
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, region: apac}
            exp_annotations:
              summary: No heartbeat comes from apac.
              runbook: docs/runbook.md#lineageregionsilent

  - name: producers stop, while the other region gets only spans
    interval: 1m
    input_series:
      - {series: 'lineage_server_info{job="lineage-mesh", instance="eu", role="node", region="eu"}', values: 1x500}
      - {series: 'lineage_server_info{job="lineage-mesh", instance="us", role="node", region="us"}', values: 1x500}
      - {series: 'lineage_ingested_items_total{job="lineage-mesh", instance="eu", outcome="stored"}', values: 0+1x30 30x400}
      - {series: 'lineage_sql_statements_total{job="lineage-mesh", instance="eu", cause="request"}', values: 0x430}
      - {series: 'lineage_spans_total{job="lineage-mesh", instance="eu", outcome="accepted"}', values: 0x430}
      - {series: 'lineage_ingested_items_total{job="lineage-mesh", instance="us", outcome="stored"}', values: 0x430}
      - {series: 'lineage_sql_statements_total{job="lineage-mesh", instance="us", cause="request"}', values: 0x430}
      - {series: 'lineage_spans_total{job="lineage-mesh", instance="us", outcome="accepted"}', values: 0+1x430}
    alert_rule_test:
      - {alertname: LineageRegionIdle, eval_time: 6h, exp_alerts: []}
      - alertname: LineageRegionIdle
        eval_time: 7h
        exp_alerts:
          - exp_labels: {severity: warning, region: eu}
            exp_annotations:
              summary: The node of eu is up, and has stored nothing new for six hours.
              runbook: docs/runbook.md#lineageregionidle

  - name: one divergence lasts, one heals, and a log is damaged
    interval: 1m
    input_series:
      - {series: 'lineage_diverged_logs{region="eu"}', values: 0 1x9}
      - {series: 'lineage_damaged_logs{region="eu"}', values: 0x10}
      - {series: 'lineage_diverged_logs{region="us"}', values: 0 1 0x8}
      - {series: 'lineage_damaged_logs{region="us"}', values: 0x10}
      - {series: 'lineage_diverged_logs{region="apac"}', values: 0x10}
      - {series: 'lineage_damaged_logs{region="apac"}', values: 0 1x9}
      - {series: 'lineage_replaced_logs_total{region="us"}', values: 0 0 1x80}
      - {series: 'lineage_replaced_logs_total{region="eu"}', values: 3x80}
    alert_rule_test:
      - {alertname: LineageDivergence, eval_time: 5m, exp_alerts: []}
      - alertname: LineageDivergence
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, region: eu}
            exp_annotations:
              summary: A log of eu differs between node and aggregator, and is not healing.
              runbook: docs/runbook.md#lineagedivergence
          - exp_labels: {severity: critical, region: apac}
            exp_annotations:
              summary: A log of apac differs between node and aggregator, and is not healing.
              runbook: docs/runbook.md#lineagedivergence
      - alertname: LineageLogReplaced
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, region: us}
            exp_annotations:
              summary: The aggregator's copy of a log of us was wrong, and has been replaced.
              runbook: docs/runbook.md#lineagelogreplaced
      - {alertname: LineageLogReplaced, eval_time: 70m, exp_alerts: []}

  - name: coverage falls; beside it, one is low but steady and one has few runs
    interval: 1m
    input_series:
      - {series: 'lineage_coverage_ratio{region="eu", engine="spark"}', values: 1x10 0.75x30 1x5}
      - {series: 'lineage_coverage_due_runs{region="eu", engine="spark"}', values: 500x50}
      - {series: 'lineage_coverage_ratio{region="eu", engine="dbt"}', values: 0.5x50}
      - {series: 'lineage_coverage_due_runs{region="eu", engine="dbt"}', values: 500x50}
      - {series: 'lineage_coverage_ratio{region="eu", engine="flink"}', values: 1x10 0.5x40}
      - {series: 'lineage_coverage_due_runs{region="eu", engine="flink"}', values: 2x50}
    alert_rule_test:
      - {alertname: LineageCoverageFalling, eval_time: 20m, exp_alerts: []}
      - alertname: LineageCoverageFalling
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, region: eu, engine: spark}
            exp_annotations:
              summary: Coverage of spark in eu has fallen by 25%.
              runbook: docs/runbook.md#lineagecoveragefalling
      - {alertname: LineageCoverageFalling, eval_time: 45m, exp_alerts: []}

  - name: an engine loses its listener; beside it, one has a few runs less and one had hardly any
    interval: 1m
    input_series:
      - {series: 'lineage_coverage_due_runs{region="eu", engine="spark"}', values: 1000x10 750x70}
      - {series: 'lineage_coverage_due_runs{region="eu", engine="dbt"}', values: 1000x10 850x70}
      - {series: 'lineage_coverage_due_runs{region="eu", engine="flink"}', values: 10x10 1x70}
    alert_rule_test:
      - {alertname: LineageRunsFalling, eval_time: 60m, exp_alerts: []}
      - alertname: LineageRunsFalling
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning, region: eu, engine: spark}
            exp_annotations:
              summary: The runs that spark reports in eu have fallen by 25%.
              runbook: docs/runbook.md#lineagerunsfalling

  - name: one server's surveys fail, while another's first one only takes long
    interval: 1m
    input_series:
      - {series: 'lineage_quality_age_seconds{job="lineage-mesh", instance="hub"}', values: 1500+60x40}
      - {series: 'lineage_quality_age_seconds{job="lineage-mesh", instance="eu"}', values: Inf Inf Inf 600x37}
    alert_rule_test:
      - {alertname: LineageQualityStale, eval_time: 30m, exp_alerts: []}
      - alertname: LineageQualityStale
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, job: lineage-mesh, instance: hub}
            exp_annotations:
              summary: The coverage that hub reports is old or missing.
              runbook: docs/runbook.md#lineagequalitystale

  - name: two more jobs fall silent, as node and aggregator both say
    interval: 1m
    input_series:
      - {series: 'lineage_quality_jobs{job="lineage-mesh", instance="eu", region="eu", engine="spark", expected="true", state="silent"}', values: 51x10 53x70}
      - {series: 'lineage_quality_jobs{job="lineage-mesh", instance="hub", region="eu", engine="spark", expected="true", state="silent"}', values: 51x10 53x70}
      - {series: 'lineage_quality_jobs{job="lineage-mesh", instance="hub", region="us", engine="spark", expected="true", state="silent"}', values: 51x80}
    alert_rule_test:
      - {alertname: LineageJobsSilent, eval_time: 60m, exp_alerts: []}
      - alertname: LineageJobsSilent
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning, region: eu}
            exp_annotations:
              summary: 2 more of the expected jobs in eu send no lineage.
              runbook: docs/runbook.md#lineagejobssilent

  - name: catalogs stop answering, and one is read only daily
    interval: 1m
    input_series:
      - {series: 'lineage_catalog_age_seconds{catalog="hive", region="eu"}', values: 0+60x60}
      - {series: 'lineage_catalog_refresh_seconds{catalog="hive", region="eu"}', values: 300x60}
      - {series: 'lineage_catalog_age_seconds{catalog="unscraped", region="eu"}', values: 0+60x60}
      - {series: 'lineage_catalog_age_seconds{catalog="daily", region="eu"}', values: 0+60x60}
      - {series: 'lineage_catalog_refresh_seconds{catalog="daily", region="eu"}', values: 86400x60}
      - {series: 'lineage_catalog_age_seconds{catalog="starting", region="eu"}', values: Inf Inf Inf 100x57}
    alert_rule_test:
      - {alertname: LineageCatalogStale, eval_time: 2m, exp_alerts: []}
      - {alertname: LineageCatalogStale, eval_time: 40m, exp_alerts: []}
      - alertname: LineageCatalogStale
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, region: eu, catalog: hive}
            exp_annotations:
              summary: The catalog hive of eu is not being read.
              runbook: docs/runbook.md#lineagecatalogstale
          - exp_labels: {severity: warning, region: eu, catalog: unscraped}
            exp_annotations:
              summary: The catalog unscraped of eu is not being read.
              runbook: docs/runbook.md#lineagecatalogstale

  - name: the catalog file is saved with a fault
    interval: 1m
    input_series:
      - {series: 'lineage_catalog_file_refused{job="lineage-mesh", instance="hub"}', values: 0 1x20}
      - {series: 'lineage_catalog_file_refused{job="lineage-mesh", instance="eu"}', values: 0 1 0x20}
    alert_rule_test:
      - {alertname: LineageCatalogFileRefused, eval_time: 10m, exp_alerts: []}
      - alertname: LineageCatalogFileRefused
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: lineage-mesh, instance: hub}
            exp_annotations:
              summary: The catalog file of hub is wrong, and an earlier one is in force.
              runbook: docs/runbook.md#lineagecatalogfilerefused

  - name: one outbox grows, one is stuck, one drains and one is empty
    interval: 1m
    input_series:
      - {series: 'lineage_server_info{job="lineage-mesh", instance="eu", role="node", region="eu"}', values: 1x500}
      - {series: 'lineage_server_info{job="lineage-mesh", instance="us", role="node", region="us"}', values: 1x500}
      - {series: 'lineage_server_info{job="lineage-mesh", instance="apac", role="node", region="apac"}', values: 1x500}
      - {series: 'lineage_server_info{job="lineage-mesh", instance="sa", role="node", region="sa"}', values: 1x500}
      - {series: 'lineage_outbox_facts{job="lineage-mesh", instance="eu"}', values: 0+100x20}
      - {series: 'lineage_outbox_facts{job="lineage-mesh", instance="us"}', values: 7x20}
      - {series: 'lineage_outbox_facts{job="lineage-mesh", instance="apac"}', values: 9000-100x20}
      - {series: 'lineage_outbox_facts{job="lineage-mesh", instance="sa"}', values: 0x20}
    alert_rule_test:
      - {alertname: LineageOutboxGrowing, eval_time: 9m, exp_alerts: []}
      - alertname: LineageOutboxGrowing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, region: eu, job: lineage-mesh, instance: eu}
            exp_annotations:
              summary: 1500 facts of eu wait for NATS, and are not getting fewer.
              runbook: docs/runbook.md#lineageoutboxgrowing
          - exp_labels: {severity: warning, region: us, job: lineage-mesh, instance: us}
            exp_annotations:
              summary: 7 facts of us wait for NATS, and are not getting fewer.
              runbook: docs/runbook.md#lineageoutboxgrowing

  - name: assets run away; beside them, a small region triples and a large one grows a little
    interval: 1m
    input_series:
      - {series: 'lineage_graph_assets{region="eu"}', values: 2000+100x60}
      - {series: 'lineage_graph_assets{region="us"}', values: 100+5x60}
      - {series: 'lineage_graph_assets{region="apac"}', values: 100000+100x60}
    alert_rule_test:
      - {alertname: LineageAssetsRunaway, eval_time: 30m, exp_alerts: []}
      - alertname: LineageAssetsRunaway
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, region: eu}
            exp_annotations:
              summary: eu has gained 5000 assets within a day.
              runbook: docs/runbook.md#lineageassetsrunaway

  - name: jobs run away; beside them, a small region triples and a large one grows a little
    interval: 1m
    input_series:
      - {series: 'lineage_graph_jobs{region="eu"}', values: 2000+100x60}
      - {series: 'lineage_graph_jobs{region="us"}', values: 100+5x60}
      - {series: 'lineage_graph_jobs{region="apac"}', values: 100000+100x60}
    alert_rule_test:
      - {alertname: LineageJobsRunaway, eval_time: 30m, exp_alerts: []}
      - alertname: LineageJobsRunaway
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, region: eu}
            exp_annotations:
              summary: eu has gained 5000 jobs within a day.
              runbook: docs/runbook.md#lineagejobsrunaway

  - name: one node falls behind Kafka, one loses it, one catches up, and one has only transaction markers left
    interval: 1m
    input_series:
      - {series: 'lineage_server_info{job="lineage-mesh", instance="eu", role="node", region="eu"}', values: 1x500}
      - {series: 'lineage_server_info{job="lineage-mesh", instance="us", role="node", region="us"}', values: 1x500}
      - {series: 'lineage_server_info{job="lineage-mesh", instance="apac", role="node", region="apac"}', values: 1x500}
      - {series: 'lineage_server_info{job="lineage-mesh", instance="sa", role="node", region="sa"}', values: 1x20}
      - {series: 'lineage_kafka_up{job="lineage-mesh", instance="sa"}', values: 1x20}
      - {series: 'lineage_kafka_lag_records{job="lineage-mesh", instance="sa", topic="t", partition="0"}', values: 1x20}
      - {series: 'lineage_kafka_lag_records{job="lineage-mesh", instance="sa", topic="t", partition="1"}', values: 1x20}
      - {series: 'lineage_kafka_up{job="lineage-mesh", instance="eu"}', values: 1x20}
      - {series: 'lineage_kafka_lag_records{job="lineage-mesh", instance="eu", topic="t", partition="0"}', values: 10+100x20}
      - {series: 'lineage_kafka_up{job="lineage-mesh", instance="us"}', values: 0x20}
      - {series: 'lineage_kafka_lag_records{job="lineage-mesh", instance="us", topic="t", partition="0"}', values: 0x20}
      - {series: 'lineage_kafka_up{job="lineage-mesh", instance="apac"}', values: 1x20}
      - {series: 'lineage_kafka_lag_records{job="lineage-mesh", instance="apac", topic="t", partition="0"}', values: 9000-100x20}
    alert_rule_test:
      - {alertname: LineageKafkaBehind, eval_time: 9m, exp_alerts: []}
      - alertname: LineageKafkaBehind
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, region: eu, job: lineage-mesh, instance: eu}
            exp_annotations:
              summary: The node of eu cannot read Kafka, or does not keep up.
              runbook: docs/runbook.md#lineagekafkabehind
          - exp_labels: {severity: warning, region: us, job: lineage-mesh, instance: us}
            exp_annotations:
              summary: The node of us cannot read Kafka, or does not keep up.
              runbook: docs/runbook.md#lineagekafkabehind

  - name: a server fails requests, while another only refuses its callers' mistakes
    interval: 1m
    input_series:
      - {series: 'lineage_requests_total{job="lineage-mesh", instance="eu", kind="ingest", outcome="ok"}', values: 0+75x20}
      - {series: 'lineage_requests_total{job="lineage-mesh", instance="eu", kind="ingest", outcome="unavailable"}', values: 0+25x20}
      - {series: 'lineage_requests_total{job="lineage-mesh", instance="us", kind="ingest", outcome="unavailable"}', values: 0x20}
      - {series: 'lineage_requests_total{job="lineage-mesh", instance="us", kind="ingest", outcome="invalid_input"}', values: 0+99x20}
    alert_rule_test:
      - {alertname: LineageRequestsFailing, eval_time: 9m, exp_alerts: []}
      - alertname: LineageRequestsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: lineage-mesh, instance: eu, kind: ingest}
            exp_annotations:
              summary: eu fails 25% of its ingest requests.
              runbook: docs/runbook.md#lineagerequestsfailing

  - name: a graph store fails, and a disk is full
    interval: 1m
    input_series:
      - {series: 'lineage_store_up{job="lineage-mesh", instance="eu"}', values: 1 0x10}
      - {series: 'lineage_store_up{job="lineage-mesh", instance="us"}', values: 1x11}
      - {series: 'lineage_store_up{job="lineage-mesh", instance="hub"}', values: 1x11}
      - {series: 'lineage_journal_writable{job="lineage-mesh", instance="hub", region="us"}', values: 1 0x10}
    alert_rule_test:
      - {alertname: LineageStoreFailing, eval_time: 4m, exp_alerts: []}
      - alertname: LineageStoreFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, job: lineage-mesh, instance: eu}
            exp_annotations:
              summary: eu cannot write its journal or its graph.
              runbook: docs/runbook.md#lineagestorefailing
          - exp_labels: {severity: critical, job: lineage-mesh, instance: hub}
            exp_annotations:
              summary: hub cannot write its journal or its graph.
              runbook: docs/runbook.md#lineagestorefailing

  - name: one archive stays away, and one comes back
    interval: 1m
    input_series:
      - {series: 'lineage_archive_up{job="lineage-mesh", instance="eu"}', values: 0x80}
      - {series: 'lineage_archive_up{job="lineage-mesh", instance="us"}', values: 0x20 1x59}
    alert_rule_test:
      - {alertname: LineageArchiveFailing, eval_time: 50m, exp_alerts: []}
      - alertname: LineageArchiveFailing
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, job: lineage-mesh, instance: eu}
            exp_annotations:
              summary: eu cannot use its archive.
              runbook: docs/runbook.md#lineagearchivefailing

  - name: a node is upgraded before the aggregator
    interval: 1m
    input_series:
      - {series: 'lineage_quarantined_facts{job="lineage-mesh", instance="hub"}', values: 0 3x20}
      - {series: 'lineage_quarantined_facts{job="lineage-mesh", instance="eu"}', values: 0x21}
    alert_rule_test:
      - {alertname: LineageFactsQuarantined, eval_time: 10m, exp_alerts: []}
      - alertname: LineageFactsQuarantined
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: lineage-mesh, instance: hub}
            exp_annotations:
              summary: hub leaves 3 facts out of its answers.
              runbook: docs/runbook.md#lineagefactsquarantined

  - name: one certificate comes within two weeks of its end, and one has a month
    interval: 1m
    input_series:
      - {series: 'lineage_certificate_expiry_timestamp_seconds{job="lineage-mesh", instance="eu"}', values: 1209660x3}
      - {series: 'lineage_certificate_expiry_timestamp_seconds{job="lineage-mesh", instance="us"}', values: 2592000x3}
    alert_rule_test:
      - {alertname: LineageCertificateExpiring, eval_time: 0m, exp_alerts: []}
      - alertname: LineageCertificateExpiring
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, job: lineage-mesh, instance: eu}
            exp_annotations:
              summary: The certificate of eu ends in 14 days.
              runbook: docs/runbook.md#lineagecertificateexpiring

  - name: the aggregator goes
    interval: 1m
    input_series:
      - {series: 'up{job="lineage-mesh", instance="hub"}', values: 1 1 0x10}
      - {series: 'up{job="lineage-mesh", instance="eu"}', values: 1 0 1x10}
      - {series: 'up{job="other"}', values: 0x12}
      - {series: 'lineage_server_info{job="lineage-mesh", instance="hub", role="aggregator"}', values: 1 1 stale}
      - {series: 'lineage_server_info{job="lineage-mesh", instance="eu", role="node", region="eu"}', values: 1x500}
    alert_rule_test:
      - {alertname: LineageServerDown, eval_time: 3m, exp_alerts: []}
      - alertname: LineageServerDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: lineage-mesh, instance: hub}
            exp_annotations:
              summary: hub cannot be scraped.
              runbook: docs/runbook.md#lineageserverdown
      - {alertname: LineageNoAggregator, eval_time: 6m, exp_alerts: []}
      - alertname: LineageNoAggregator
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No aggregator is being scraped, so nothing watches the regions' lag.
              runbook: docs/runbook.md#lineagenoaggregator
