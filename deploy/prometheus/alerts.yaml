groups:
  - name: errand
    rules:
      - alert: ErrandDown
        expr: absent(errand_ready == 1)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No replica is ready. Check Postgres, then the replicas and their scrapes.

      # Longer than a replica takes to drain.
      - alert: ErrandReplicaNotReady
        expr: errand_ready == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is not ready. Check its connection to Postgres."

      - alert: ErrandAuditBacklog
        expr: errand_audit_queued_bytes > 16 * 1024 * 1024
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is behind with the audit log, and refuses runs at 64 MiB. Check Postgres. A restart loses the queue."

      # A caller over its own rate is no fault of the service.
      - alert: ErrandOverloaded
        expr: sum by (reason) (rate(errand_refusals_total{reason=~"memory|cpu|runs"}[2m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Runs are refused at the {{ $labels.reason }} bound. Add replicas, or lower a tenant's limits."

      - alert: ErrandMemoryHigh
        expr: errand_memory_resident_bytes / errand_memory_limit_bytes > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} holds over 80% of its memory, and refuses runs at 87.5%. Give it more."

      - alert: ErrandSourcesFailing
        expr: |
          sum(rate(errand_call_duration_seconds_count{outcome=~"upstream|timeout"}[5m]))
            / sum(rate(errand_call_duration_seconds_count[5m])) > 0.1
          and sum(rate(errand_call_duration_seconds_count[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 10% of calls fail at their source or time out. The console's runs show which.

      # A series begins at its first call, which `increase` alone would miss.
      - alert: ErrandWriteOutcomeUnknown
        expr: |
          sum(
            increase(errand_call_duration_seconds_count{outcome="outcome_unknown"}[15m]) > 0
            or (
              errand_call_duration_seconds_count{outcome="outcome_unknown"}
              unless last_over_time(errand_call_duration_seconds_count{outcome="outcome_unknown"}[1h] offset 15m)
            )
          )
        labels: { severity: warning }
        annotations:
          summary: A write may or may not have been applied. Find its receipt, and ask the source.
