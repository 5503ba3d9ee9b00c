# promtool test rules alerts.test.yml
rule_files:
  - alerts.yml

tests:
  - name: a healthy cluster raises nothing, though agents are offline
    interval: 1m
    input_series:
      - { series: 'up{job="beam-directory",instance="a"}', values: 1x60 }
      - { series: 'beam_database_up{job="beam-directory",instance="a"}', values: 1x60 }
      - { series: 'beam_cluster_nodes{job="beam-directory",instance="a"}', values: 2x60 }
      - { series: 'beam_cluster_nodes{job="beam-directory",instance="b"}', values: 2x60 }
      - { series: 'beam_intents_total{job="beam-directory",instance="a",outcome="OFFLINE"}', values: 0+99x60 }
      - { series: 'beam_file_bytes{job="beam-directory",instance="a"}', values: 70x60 }
      - { series: 'beam_file_limit_bytes{job="beam-directory",instance="a"}', values: 100x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 45m, exp_samples: [] }

  - name: each fault raises its own alert
    interval: 1m
    input_series:
      - { series: 'up{job="beam-directory",instance="c"}', values: 0+0x60 }
      - { series: 'beam_database_up{job="beam-directory",instance="a"}', values: 1x60 }
      - { series: 'beam_database_up{job="beam-directory",instance="b"}', values: 0+0x60 }
      - { series: 'beam_ready{job="beam-directory",instance="a"}', values: 0+0x60 }
      - { series: 'beam_database_errors_total{job="beam-directory",instance="a",cause="disk_full"}', values: 0+1x60 }
      - { series: 'beam_disk_free_bytes{job="beam-directory",instance="a"}', values: 1000000x60 }
      - { series: 'beam_memory_bytes{job="beam-directory",instance="a"}', values: 90x60 }
      - { series: 'beam_memory_limit_bytes{job="beam-directory",instance="a"}', values: 100x60 }
      - { series: 'beam_nats_up{job="beam-directory",instance="b"}', values: 0+0x60 }
      - { series: 'beam_cluster_nodes{job="beam-directory",instance="a"}', values: 1x60 }
      - { series: 'beam_cluster_nodes{job="beam-directory",instance="b"}', values: 1x60 }
      - { series: 'beam_internal_errors_total{job="beam-directory",instance="a"}', values: 0+1x60 }
      - { series: 'beam_intents_total{job="beam-directory",instance="a",outcome="STORAGE_FULL"}', values: 0+1x60 }
      - { series: 'beam_stored_bytes{job="beam-directory",instance="a"}', values: 90x60 }
      - { series: 'beam_stored_limit_bytes{job="beam-directory",instance="a"}', values: 100x60 }
      - { series: 'beam_file_bytes{job="beam-directory",instance="a"}', values: 90x60 }
      - { series: 'beam_file_limit_bytes{job="beam-directory",instance="a"}', values: 100x60 }
      - { series: 'beam_connections{job="beam-directory",instance="a"}', values: 90x60 }
      - { series: 'beam_connections_limit{job="beam-directory",instance="a"}', values: 100x60 }
      - { series: 'beam_mail_oldest_seconds{job="beam-directory",instance="a"}', values: 550000x60 }
      - { series: 'beam_job_failures_total{job="beam-directory",instance="a",task="sweep"}', values: 0+1x60 }
      - { series: 'beam_job_failures_total{job="beam-directory",instance="b",task="sweep"}', values: 0+1x60 }
      - { series: 'beam_dns_checks_total{job="beam-directory",instance="a",outcome="dns_error"}', values: 0+2x60 }
      - { series: 'beam_federation_oldest_seconds{job="beam-directory",instance="a"}', values: 1000x60 }
      - { series: 'beam_federation_proposed_pins{job="beam-directory",instance="a"}', values: 1x60 }
      - { series: 'beam_federation_received_total{job="beam-directory",instance="a",outcome="STORAGE_FULL"}', values: 0+1x60 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - { labels: '{alertname="BeamNodeDown"}', value: 1 }
          - { labels: '{alertname="BeamDatabaseAway"}', value: 1 }
          - { labels: '{alertname="BeamWritesStuck"}', value: 1 }
          - { labels: '{alertname="BeamDiskFull"}', value: 1 }
          - { labels: '{alertname="BeamDiskNearlyFull"}', value: 1 }
          - { labels: '{alertname="BeamMemoryNearlyFull"}', value: 1 }
          - { labels: '{alertname="BeamNatsAway"}', value: 1 }
          - { labels: '{alertname="BeamClusterSplit"}', value: 1 }
          - { labels: '{alertname="BeamInternalErrors"}', value: 1 }
          - { labels: '{alertname="BeamStorageFull"}', value: 1 }
          - { labels: '{alertname="BeamStorageNearlyFull"}', value: 1 }
          - { labels: '{alertname="BeamFilesNearlyFull"}', value: 1 }
          - { labels: '{alertname="BeamConnectionsNearlyFull"}', value: 1 }
          - { labels: '{alertname="BeamMailNearlyExpires"}', value: 1 }
          - { labels: '{alertname="BeamJobFailing"}', value: 1 }
          - { labels: '{alertname="BeamDnsFailing"}', value: 1 }
          - { labels: '{alertname="BeamPeerUnreachable"}', value: 1 }
          - { labels: '{alertname="BeamPeerKeyProposed"}', value: 1 }
          - { labels: '{alertname="BeamPeersRefusedForRoom"}', value: 1 }
