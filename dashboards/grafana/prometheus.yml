scrape_configs:
  - job_name: collectd
    scrape_interval: 10s
    # Keeps "instance" as collectd's host, such as fleet-all.
    honor_labels: true
    # A state is published every 5 minutes, which is just when Prometheus would
    # call a sample with its own timestamp too old.
    honor_timestamps: false
    static_configs:
      - targets: ["127.0.0.1:9103"]

  # "fleetstate serve": the names of states, the findings, and what the alerting
  # rules need.
  - job_name: fleetstate
    scrape_interval: 10s
    static_configs:
      - targets: ["127.0.0.1:9104"]
