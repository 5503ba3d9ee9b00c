groups:
  - name: beam-directory
    rules:
      - alert: BeamNodeDown
        expr: up{job="beam-directory"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
          description: Run `beam-directory health` there. If it passes, check Prometheus's token.

      - alert: BeamDatabaseAway
        expr: beam_database_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has lost Postgres and refuses every request"
          description: Run `beam-directory doctor` there. The node resumes by itself.

      - alert: BeamWritesStuck
        expr: beam_ready == 0 and beam_database_up == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} reaches Postgres, but its writes do not get through"
          description: Its log has the cause. Look in pg_locks for a lock that is held for long.

      - alert: BeamDiskFull
        expr: increase(beam_database_errors_total{cause="disk_full"}[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: The disk of Postgres is full
          description: Free some space. `beam-directory admin storage` shows who stores most, also with `--files`.

      - alert: BeamDiskNearlyFull
        expr: beam_disk_free_bytes < 2 ^ 30
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanize1024 }}B free for its data"
          description: Enlarge the disk, or lower BEAM_MAX_STORED_BYTES, BEAM_MAX_STORED_FILE_BYTES and BEAM_MAX_LOG_BYTES.

      - alert: BeamMemoryNearlyFull
        expr: beam_memory_bytes / beam_memory_limit_bytes > 0.7
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Callers hold {{ $value | humanizePercentage }} of their memory on {{ $labels.instance }}"
          description: Every caller's share is small by now. Raise BEAM_MAX_MEMORY, or add a node.

      - alert: BeamNatsAway
        expr: beam_nats_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has lost NATS"
          description: Mail is still accepted, but live intents to other nodes fail.

      - alert: BeamClusterSplit
        expr: min by (job) (beam_cluster_nodes) < count by (job) (beam_cluster_nodes)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Some nodes do not hear each other
          description: Check that every NATS_URL leads to one NATS cluster.

      - alert: BeamInternalErrors
        # Not every 5xx: an intent for an agent that is offline ends in one too.
        expr: rate(beam_internal_errors_total[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps failing through a fault of its own"
          description: Its log has the cause, at the level error.

      - alert: BeamStorageFull
        expr: rate(beam_intents_total{outcome="STORAGE_FULL"}[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Mail is refused for lack of storage
          description: A sender is at BEAM_MAX_SENDER_BYTES, or the directory at BEAM_MAX_STORED_BYTES.

      - alert: BeamStorageNearlyFull
        expr: max by (job) (beam_stored_bytes / beam_stored_limit_bytes) > 0.8
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Mail and results take {{ $value | humanizePercentage }} of their limit"
          description: See `beam-directory admin storage`, or raise BEAM_MAX_STORED_BYTES.

      - alert: BeamFilesNearlyFull
        expr: max by (job) (beam_file_bytes / beam_file_limit_bytes) > 0.8
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Files take {{ $value | humanizePercentage }} of their limit"
          description: See `beam-directory admin storage --files`, or raise BEAM_MAX_STORED_FILE_BYTES.

      - alert: BeamConnectionsNearlyFull
        expr: beam_connections / beam_connections_limit > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its connections"
          description: Raise BEAM_MAX_CONNECTIONS and the limit on open files, or add a node.

      - alert: BeamMailNearlyExpires
        # Six of the seven days of BEAM_MAIL_LIFETIME.
        expr: max by (job) (beam_mail_oldest_seconds) > 6 * 86400
        for: 15m
        labels: { severity: info }
        annotations:
          summary: "Mail has waited for {{ $value | humanizeDuration }}"
          description: Its recipient has not come for it, and it will soon expire.

      - alert: BeamJobFailing
        expr: rate(beam_job_failures_total[10m]) > 0 and on (job, instance) beam_database_up == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The background job {{ $labels.task }} keeps failing on {{ $labels.instance }}"
          description: The node's log has the cause with BEAM_LOG=debug.

      - alert: BeamDnsFailing
        expr: >-
          sum by (instance) (increase(beam_dns_checks_total{outcome="dns_error"}[30m]))
          > 5 + sum by (instance) (increase(beam_dns_checks_total[30m])) / 2
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Most domain checks on {{ $labels.instance }} get no answer from DNS"
          description: Run `beam-directory doctor` there.

      - alert: BeamPeerUnreachable
        expr: max by (job) (beam_federation_oldest_seconds) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Mail or its result has waited {{ $value | humanizeDuration }} for another directory"
          description: "`beam-directory admin peers` names it, with its last error."

      - alert: BeamPeerKeyProposed
        # It is accepted after 72 hours, so someone must look before that.
        expr: max by (job) (beam_federation_proposed_pins) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: DNS shows a URL or key for a peer that its pinned key has not signed for
          description: Ask that domain's owner whether it is right, and then accept or deny it with `beam-directory admin peers`.

      - alert: BeamPeersRefusedForRoom
        expr: sum by (job) (rate(beam_federation_received_total{outcome="STORAGE_FULL"}[10m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Mail from other directories is refused for lack of room
          description: See who holds it with `beam-directory admin storage`, or raise BEAM_MAX_PEER_BYTES and BEAM_MAX_FEDERATED_BYTES.
