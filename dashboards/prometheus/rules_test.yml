# promtool test rules rules_test.yml
rule_files: [rules.yml]
tests:
  - name: two daemons and three fleets with one SLO name give the sick fleet's alert, once
    interval: 1m
    input_series:
      - {series: 'fleetstate_slo_condition{instance="a",fleet="eu",slo="checkout"}', values: 0 1 2 0}
      - {series: 'fleetstate_slo_condition{instance="b",fleet="eu",slo="checkout"}', values: 0 1 1 0}
      - {series: 'fleetstate_slo_condition{instance="a",fleet="us",slo="checkout"}', values: 0 0 0 0}
      - {series: 'fleetstate_slo_condition{instance="a",fleet="lab",slo="checkout"}', values: 2 2 2 2}
      - {series: 'fleetstate_maintenance{instance="a",fleet="lab"}', values: 1 1 1 1}
      - {series: 'fleetstate_slo_condition{instance="a",fleet="us",slo="disk",host="db1"}', values: 0 0 0 2}
    alert_rule_test:
      - {eval_time: 0m, alertname: FleetstateSLO}
      - eval_time: 1m
        alertname: FleetstateSLO
        exp_alerts:
          - exp_labels: {fleet: eu, slo: checkout, severity: warning}
            exp_annotations: {summary: checkout is at risk}
      - eval_time: 2m
        alertname: FleetstateSLO
        exp_alerts:
          - exp_labels: {fleet: eu, slo: checkout, severity: critical}
            exp_annotations: {summary: checkout is missed}
      - eval_time: 3m
        alertname: FleetstateSLO
        exp_alerts:
          - exp_labels: {fleet: us, slo: disk, host: db1, severity: critical}
            exp_annotations: {summary: disk is missed on db1}

  - name: a restart and a reboot are quiet, and lasting faults are not
    interval: 1m
    input_series:
      - {series: 'up{job="fleetstate"}', values: 1x40}
      - {series: 'fleetstate_up', values: 0x2 1x15 0x20}
      - {series: 'fleetstate_hosts_lost{fleet="eu"}', values: 1x5 0x5 3x30}
      - {series: 'fleetstate_fleet_fresh{fleet="eu"}', values: 1x20 0x20}
      - {series: 'fleetstate_slo_judged{fleet="eu",slo="checkout"}', values: 1x10 0x30}
      - {series: 'fleetstate_sink_ok{sink="NotifyCommand"}', values: 1x10 0x30}
      - {series: 'fleetstate_slo_budget_left_ratio{fleet="eu",slo="checkout"}', values: 0.2-0.01x40}
      - series: 'fleetstate_finding_time_left_seconds{fleet="eu",host="db1",metric="df/df_complex-free",device="var"}'
        values: 200000x10 7200x30
    promql_expr_test:
      - {eval_time: 2m, expr: 'ALERTS{alertstate="firing"}'}
      - {eval_time: 5m, expr: 'ALERTS{alertstate="firing"}'}
      - {eval_time: 15m, expr: 'ALERTS{alertstate="firing"}'}
      - eval_time: 30m
        expr: count(group by (alertname) (ALERTS{alertstate="firing"}))
        exp_samples: [{value: 7}]
    alert_rule_test:
      - eval_time: 30m
        alertname: FleetstateFilling
        exp_alerts:
          - exp_labels: {fleet: eu, host: db1, metric: df/df_complex-free, device: var, severity: warning}
            exp_annotations: {summary: "db1: var df/df_complex-free runs out in 2h 0m 0s"}

  - name: a missing scrape job is an alert too
    interval: 1m
    alert_rule_test:
      - eval_time: 6m
        alertname: FleetstateDown
        exp_alerts:
          - exp_labels: {job: fleetstate, severity: critical}
            exp_annotations: {summary: "fleetstate gives no answers, so nothing is being judged"}
