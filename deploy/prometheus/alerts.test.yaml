# promtool test rules deploy/prometheus/alerts.test.yaml
rule_files: [alerts.yaml]

tests:
  - name: one replica away is a warning after a drain's time, and all away is an outage
    interval: 1m
    input_series:
      - { series: 'errand_ready{instance="a"}', values: 0x30 }
      - { series: 'errand_ready{instance="b"}', values: 1x19 0x10 }
    alert_rule_test:
      - { alertname: ErrandReplicaNotReady, eval_time: 6m }
      - alertname: ErrandReplicaNotReady
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations: { summary: a is not ready. Check its connection to Postgres. }
      - { alertname: ErrandDown, eval_time: 19m }
      - alertname: ErrandDown
        eval_time: 22m
        exp_alerts: &down
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "No replica is ready. Check Postgres, then the replicas and their scrapes." }

  - name: no replica at all is an outage
    interval: 1m
    alert_rule_test:
      - { alertname: ErrandDown, eval_time: 2m, exp_alerts: *down }

  - name: a backlog counts when it lasts
    interval: 1m
    input_series:
      - { series: 'errand_audit_queued_bytes{instance="a"}', values: 0 20000000 0 0 20000000x5 }
    alert_rule_test:
      - { alertname: ErrandAuditBacklog, eval_time: 1m }
      - alertname: ErrandAuditBacklog
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: a is behind with the audit log, and refuses runs at 64 MiB. Check Postgres. A restart loses the queue.

  - name: lasting overload counts, but not a burst or a caller's own rate
    interval: 1m
    input_series:
      - { series: 'errand_refusals_total{reason="memory"}', values: 0+10x20 }
      - { series: 'errand_refusals_total{reason="cpu"}', values: 0x9 500x10 }
      - { series: 'errand_refusals_total{reason="user_rate"}', values: 0+1000x20 }
    alert_rule_test:
      - alertname: ErrandOverloaded
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, reason: memory }
            exp_annotations: { summary: "Runs are refused at the memory bound. Add replicas, or lower a tenant's limits." }

  - name: memory is judged against each replica's own limit
    interval: 1m
    input_series:
      - { series: 'errand_memory_resident_bytes{instance="a"}', values: 85x10 }
      - { series: 'errand_memory_limit_bytes{instance="a"}', values: 100x10 }
      - { series: 'errand_memory_resident_bytes{instance="b"}', values: 85x10 }
      - { series: 'errand_memory_limit_bytes{instance="b"}', values: 200x10 }
    alert_rule_test:
      - alertname: ErrandMemoryHigh
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations: { summary: "a holds over 80% of its memory, and refuses runs at 87.5%. Give it more." }

  - name: failures at a source count, but not denials
    interval: 1m
    input_series:
      - { series: 'errand_call_duration_seconds_count{outcome="denied"}', values: 0+100x40 }
      - { series: 'errand_call_duration_seconds_count{outcome="upstream"}', values: 0x19 0+50x20 }
    alert_rule_test:
      - { alertname: ErrandSourcesFailing, eval_time: 19m }
      - alertname: ErrandSourcesFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Over 10% of calls fail at their source or time out. The console's runs show which. }

  - name: a few failures on an idle service do not count
    interval: 1m
    input_series:
      - { series: 'errand_call_duration_seconds_count{outcome="upstream"}', values: 0+1x20 }
    alert_rule_test:
      - { alertname: ErrandSourcesFailing, eval_time: 20m }

  - name: every unknown outcome is seen, the first too
    interval: 1m
    input_series:
      - { series: 'errand_call_duration_seconds_count{outcome="outcome_unknown"}', values: _x5 1x34 2x10 }
    alert_rule_test:
      - { alertname: ErrandWriteOutcomeUnknown, eval_time: 4m }
      - alertname: ErrandWriteOutcomeUnknown
        eval_time: 6m
        exp_alerts: &unknown
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "A write may or may not have been applied. Find its receipt, and ask the source." }
      - { alertname: ErrandWriteOutcomeUnknown, eval_time: 30m }
      - { alertname: ErrandWriteOutcomeUnknown, eval_time: 42m, exp_alerts: *unknown }
