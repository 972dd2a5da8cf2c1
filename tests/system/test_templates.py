"""One SLO for each service, SLOs of one name in two fleets, and silences of one host or SLO."""

import shop

STEP = shop.STEP
TEMPLATE = '<SLO "slow-$1">\nMetric "/^curl-(.*)/response_time$/"\nMax 1\n</SLO>\n'
EACH = '<SLO "each">\nMetric "csv/gauge-latency_ms"\nMax 200\nScope "host"\n</SLO>\n'


def send(daemon, start, steps, values, fleet="all"):
    daemon.put([(name, start + STEP * i, value) for i in range(steps) for name, value in values.items()])
    daemon.wait_until(start + STEP * (steps - 1), fleet)
    return start + STEP * steps


def probes(**seconds):
    return {f"probe/curl-{name}/response_time": value for name, value in seconds.items()}


def names(daemon):
    return [slo["name"] for slo in daemon.status()["slos"]]


def failures(daemon):
    return [(one.host, one.instance) for one in daemon.notifications() if one.severity == "FAILURE"]


def test_each_service_gets_an_slo_as_it_comes_and_loses_it_a_day_after_it_went(collectd):
    daemon = collectd("Synchronous true\n" + TEMPLATE, interval=STEP).start()
    now = send(daemon, shop.END, 10, probes(shop=0.1))
    now = send(daemon, now, 10, probes(shop=0.1, shop2=5))
    assert daemon.wait_for(lambda: failures(daemon), "the alert") == [("fleet-all", "slo_slow-shop2")]
    assert set(daemon.values("fleet-all/fleetstate-slo_slow-shop/gauge-value").values()) == {0.1}

    daemon.stop()
    now = send(daemon.start(), now, 100, probes(shop=0.1))
    daemon.stop()
    assert names(daemon) == ["slow-shop", "slow-shop2"]
    assert daemon.status()["templates"] == [{"name": "slow-$1", "slos": 2}]
    send(daemon.start(), now, 250, probes(shop=0.1))
    daemon.stop()
    assert names(daemon) == ["slow-shop"]
    assert daemon.status()["slos"][0]["metric"] == "curl-shop/response_time"
    told = [one.severity for one in daemon.notifications() if one.instance == "slo_slow-shop2"]
    assert told[-1] == "OKAY" and told.count("OKAY") == len(told) / 2


def test_a_ratio_takes_the_group_also_where_it_needs_quoting(collectd):
    ratio = '<SLO "e-$1">\nBad "/^app-(.*)/gauge-bad$/"\nTotal "/^app-$1/gauge-all$/"\nMax 0.5\n</SLO>'
    daemon = collectd("Synchronous true\n" + ratio, interval=STEP).start()
    values = {"a.b": (1, 10), "axb": (8, 10), "c+": (3, 10)}
    samples = {
        f"web/app-{name}/gauge-{kind}": counts[i]
        for name, counts in values.items()
        for i, kind in enumerate(["bad", "all"])
    }
    send(daemon, shop.END, 6, samples)
    daemon.stop()
    assert {slo["name"]: slo["value"] for slo in daemon.status()["slos"]} == {
        "e-a.b": 0.1,
        "e-axb": 0.8,
        "e-c+": 0.3,
    }


def test_past_the_limit_services_are_counted_and_the_absent_make_way(collectd):
    daemon = collectd("Synchronous true\nMaxSLOs 2\n" + TEMPLATE, interval=STEP).start()
    now = send(daemon, shop.END, 5, probes(a=0.1, b=0.1, c=0.1))
    daemon.wait_for(lambda: daemon.status()["refused_slos"] == 1, "the count")
    send(daemon, now, 30, probes(b=0.1, c=0.1))
    daemon.stop()
    assert names(daemon) == ["slow-b", "slow-c"] and daemon.status()["refused_slos"] == 0
    assert daemon.log().count("MaxSLOs is 2") == 1


def test_history_warms_the_slos_of_a_template(collectd, tmp_path):
    rows = "".join(f"{shop.END - STEP * i},probe,0.{i % 7}1\n" for i in range(300, 0, -1))
    (tmp_path / "past.csv").write_text("time,host,curl-shop/response_time\n" + rows)
    daemon = collectd(f'Synchronous true\nHistory "{tmp_path}/past.csv"\n{TEMPLATE}', interval=STEP).start()
    send(daemon, shop.END, 8, probes(shop=0.1))
    daemon.stop()
    assert daemon.status()["slos"][0]["model"]["examples"] > 200
    daemon.start().stop()
    assert daemon.log().count("SLOs learned from") == 1


def test_two_fleets_may_judge_one_host_by_slos_of_one_name(collectd):
    fleets = f'<Fleet "a">\n{EACH}</Fleet>\n<Fleet "b">\n{EACH.replace("200", "50")}</Fleet>'
    daemon = collectd("Synchronous true\n" + fleets, interval=STEP).start()
    send(daemon, shop.END, 8, {"web/csv/gauge-latency_ms": 100}, "b")
    assert daemon.wait_for(lambda: failures(daemon), "the alert") == [("web", "slo_each@b")]
    assert set(daemon.values("web/fleetstate-slo_each/gauge-limit").values()) == {200}
    assert set(daemon.values("web/fleetstate-slo_each@b/gauge-limit").values()) == {50}


def test_a_silence_of_one_host_or_slo_leaves_the_others_alone(collectd, fleetstate):
    daemon = collectd("Synchronous true\n" + EACH + TEMPLATE, interval=STEP).start()

    def silence(*words):
        return fleetstate("silence", *words, "--data-dir", daemon.data).stdout

    def values(latency, seconds):
        hosts = {f"{host}/csv/gauge-latency_ms": latency for host in ("db1", "db2", "web")}
        return hosts | probes(shop=seconds, blog=seconds)

    now = send(daemon, shop.END, 5, values(100, 0.1))
    daemon.wait_for(lambda: "slow-blog" in names(daemon), "the SLOs")
    silence("1d", "--host", "/^db/", "--reason", "new <kernel>")
    silence("1d", "--slo", "slow-blog")
    now = send(daemon, now, 8, values(300, 5))
    daemon.wait_for(lambda: len(failures(daemon)) >= 2, "the alerts")
    assert sorted(failures(daemon)) == [("fleet-all", "slo_slow-shop"), ("web", "slo_each")]
    listed = silence("--list").splitlines()
    assert len(listed) == 2 and "host /^db/: until" in listed[0] and listed[0].endswith(": new <kernel>")

    daemon.stop()
    daemon.start()
    silence("0", "--host", "/^db/")
    send(daemon, now, 8, values(300, 5))
    daemon.wait_for(lambda: len(failures(daemon)) >= 4, "those that outlasted it")
    assert sorted(failures(daemon)[2:]) == [("db1", "slo_each"), ("db2", "slo_each")]
    assert (
        "no SLO" in fleetstate("silence", "1h", "--slo", "ecah", "--data-dir", daemon.data, status=1).stderr
    )


def test_a_weekend_without_the_daemon_ends_no_slo(collectd):
    daemon = collectd("Synchronous true\n" + TEMPLATE, interval=STEP).start()
    now = send(daemon, shop.END, 10, probes(shop=0.1, blog=0.1))
    daemon.stop()
    send(daemon.start(), now + 3 * 86400, 20, probes(shop=0.1))
    daemon.stop()
    assert names(daemon) == ["slow-blog", "slow-shop"]
