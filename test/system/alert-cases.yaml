# For `promtool test rules`. A value is a minute.
rule_files: [../../deploy/alerts.yaml]
tests:
  - name: the last worker dies with an assignment in hand, and a successor comes late
    interval: 1m
    input_series:
      - series: reeve_queue_depth{team="desk", role="clerk", state="running"}
        values: 1x4 0x14 1x4
      - series: reeve_queue_depth{team="desk", role="clerk", state="queued"}
        values: 0x4 1x14 0x4
    alert_rule_test:
      - { alertname: ReeveRoleUnserved, eval_time: 14m, exp_alerts: [] }
      - alertname: ReeveRoleUnserved
        eval_time: 15m
        exp_alerts:
          - exp_labels: { team: desk, role: clerk, severity: critical }
            exp_annotations:
              summary: Work waits for desk.clerk, and no worker holds any.
      - { alertname: ReeveRoleUnserved, eval_time: 20m, exp_alerts: [] }

  - name: a busy worker answers the roll call of only one supervisor
    interval: 1m
    input_series:
      - series: reeve_queue_depth{instance="a", team="desk", role="clerk", state="running"}
        values: 0x20
      - series: reeve_queue_depth{instance="a", team="desk", role="clerk", state="queued"}
        values: 9x20
      - series: reeve_queue_depth{instance="b", team="desk", role="clerk", state="running"}
        values: 8x20
      - series: reeve_queue_depth{instance="b", team="desk", role="clerk", state="queued"}
        values: 1x20
    alert_rule_test:
      - { alertname: ReeveRoleUnserved, eval_time: 20m, exp_alerts: [] }
