# Alerting rules on the /metrics of "fleetstate serve".
groups:
  # Always load these: a monitor cannot report its own death.
  - name: fleetstate-health
    rules:
      - alert: FleetstateDown
        expr: fleetstate_up == 0 or up{job="fleetstate"} == 0 or absent(up{job="fleetstate"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: fleetstate gives no answers, so nothing is being judged
      - alert: FleetstateSinkFailing
        expr: fleetstate_sink_ok == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "fleetstate cannot deliver to {{ $labels.sink }}"
      - alert: FleetstateBudgetSpent
        expr: min by (fleet, slo, host) (fleetstate_slo_budget_left_ratio) < 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.slo }} has spent its error budget"

  # Leave this group out if the daemon has an Alertmanager line: it sends the
  # same by itself, with causes. Two daemons on one fleet give one alert.
  - name: fleetstate-alerts
    rules:
      - alert: FleetstateSLO
        expr: max by (fleet, slo, host) (fleetstate_slo_condition) == 2 unless on (fleet) fleetstate_maintenance == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.slo }} is missed{{ with $labels.host }} on {{ . }}{{ end }}"
      - alert: FleetstateSLO
        expr: max by (fleet, slo, host) (fleetstate_slo_condition) == 1 unless on (fleet) fleetstate_maintenance == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.slo }} is at risk{{ with $labels.host }} on {{ . }}{{ end }}"
      - alert: FleetstateNoData
        expr: max by (fleet) (fleetstate_fleet_fresh) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No values arrive for fleet {{ $labels.fleet }}"
      - alert: FleetstateNoMetric
        expr: max by (fleet, slo) (fleetstate_slo_judged) == 0 unless on (fleet) fleetstate_maintenance == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.slo }} is not judged: it has no value, or no limit yet"
      - alert: FleetstateHostsLost
        expr: min by (fleet) (fleetstate_hosts_lost) > 0 unless on (fleet) fleetstate_maintenance == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Hosts of fleet {{ $labels.fleet }} have stopped sending: {{ $value }}"
      - alert: FleetstateFilling
        expr: >-
          min by (fleet, host, metric, device) (fleetstate_finding_time_left_seconds) < 86400
          unless on (fleet) fleetstate_maintenance == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.host }}: {{ with $labels.device }}{{ . }} {{ end }}{{ $labels.metric }}
            runs out in {{ humanizeDuration $value }}
