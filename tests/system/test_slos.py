"""Ratios, quorums and templates, and what is said when values stop."""

import csv
import io
import json
import math
import random
import re
import subprocess
import time

import prometheus
import pytest
from daemons import BUILD

T = 1704067200
STEP = 60
RATIO = 'Bad "app/derive-errors"\nTotal "app/derive-requests"\n'
QUIET = "<States>\nEnable false\n</States>\n"


def block(name, options):
    return f'<SLO "{name}">\n{options}\n</SLO>\n'


class Fleet:
    """A daemon that is sent one step at a time. A `derive` is given as the step's events."""

    def __init__(self, collectd, fleetstate, settings):
        self.daemon = collectd("Synchronous true\n" + settings + QUIET, interval=STEP).start()
        self.fleetstate, self.now, self.counters = fleetstate, T, {}

    def run(self, steps, values):
        samples = []
        for _ in range(steps):
            for name, value in values.items():
                if "/derive" in name:
                    value = self.counters[name] = self.counters.get(name, 0) + value
                samples.append((name, self.now, value))
            self.now += STEP
        self.daemon.put(samples)
        end = self.now - 4 * STEP
        self.daemon.wait_for(lambda: ((self.daemon.status() or {}).get("time") or 0) >= end, "the status")

    def ask(self, *arguments, status=0):
        return self.fleetstate(*arguments, "--data-dir", self.daemon.data, status=status).stdout

    def told(self, count):
        self.daemon.wait_for(lambda: len(self.daemon.notifications()) >= count, "the notifications")
        return [(one.severity, one.message) for one in self.daemon.notifications()]


@pytest.fixture
def fleet(collectd, fleetstate):
    return lambda settings: Fleet(collectd, fleetstate, settings)


def traffic(**hosts):
    return {
        f"{host}/app/derive-{name}": count
        for host, counts in hosts.items()
        for name, count in zip(("errors", "requests"), counts, strict=True)
    }


def test_a_ratio_weighs_each_host_by_its_traffic_and_survives_a_reset(fleet):
    shop = fleet(block("errors", RATIO + "Max 0.01"))
    canary = traffic(big1=(6, 6000), big2=(6, 6000), canary=(15, 30))
    shop.run(12, canary)
    shop.counters["big1/app/derive-requests"] = -5990
    shop.run(12, canary)
    assert shop.daemon.status()["slos"][0]["value"] == pytest.approx(27 / 12030, rel=1e-4)
    assert max(shop.daemon.values("fleet-all/fleetstate-slo_errors/gauge-value").values()) < 0.004
    assert not shop.daemon.notifications()
    shop.run(10, traffic(big1=(222, 6000), big2=(0, 6000), canary=(0, 30)))
    assert "missed, the error ratio is 1.85%, above its limit of 1%" in shop.told(1)[-1][1]


def test_a_quorum_fails_when_its_hosts_go_silent(fleet):
    shop = fleet(block("quorum", 'Metric "app/gauge-up"\nStatistic "sum"\nMin 3'))
    shop.run(10, {f"db{i}/app/gauge-up": 1 for i in range(5)})
    shop.run(14, {f"db{i}/app/gauge-up": 1 for i in range(2)})
    shop.daemon.wait_for(lambda: shop.daemon.status()["slos"][0]["condition"] == "FAILURE", "the failure")
    assert "is 2, below its limit of 3, while db2, db3, db4 went silent" in shop.ask("check", status=2)
    assert re.search(r"Problem: 3 hosts have been silent .*: db2, db3, db4\n", shop.ask("status"))


def test_a_lost_host_is_a_warning_unless_it_is_silenced(fleet):
    shop = fleet(block("load", 'Metric "app/gauge-load"\nMax 9\nScope "host"'))
    shop.run(70, {f"db{i}/app/gauge-load": 1 for i in range(3)})
    shop.run(10, {f"db{i}/app/gauge-load": 1 for i in range(2)})
    assert "db2" in shop.ask("check", status=1) and "db2" in shop.ask("check", "--slo", "load", status=1)
    assert shop.ask("hosts").endswith("db2\t-\tUNKNOWN\n")
    shop.ask("silence", "1d", "--host", "/2$/")
    shop.daemon.wait_for(lambda: not list(shop.daemon.data.glob("request-*")), "the request")
    shop.run(6, {f"db{i}/app/gauge-load": 1 for i in range(2)})
    assert "down during maintenance: db2" in shop.ask("check")


def test_a_hundred_slos_fit_a_screen_with_the_worst_first(fleet):
    options = 'Total "/^app-(.*)/derive-requests$/"\nBad "app-$1/derive-errors"\nTarget 99.9'
    shop = fleet(block("errors-$1", options))
    values = {f"web/app-s{i}/derive-requests": 6000 for i in range(100)}
    values |= {f"web/app-s{i}/derive-errors": 0 for i in range(100)}
    shop.run(10, values)
    assert "OK - 100 SLOs are OKAY" in shop.ask("check")
    shop.run(10, values | {"web/app-s77/derive-errors": 600, "web/app-s8/derive-errors": 30})
    lines = shop.ask("status").splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) < 160
    assert [line.split()[1:3] for line in lines if line.startswith("  SLO")] == [
        ["errors-s77:", "FAILURE"],
        ["errors-s8:", "WARNING"],
    ]
    assert any("98 more SLOs are OKAY" in line for line in lines)
    assert any("the budget runs out in about" in line for line in lines)
    assert shop.ask("status", "--all").count("  SLO ") == 100
    check = shop.ask("check", status=2)
    assert check.startswith("FLEETSTATE CRITICAL - errors-s77: missed") and len(check) < 4500


@pytest.mark.parametrize(
    ("options", "later", "why"),
    [
        ('Metric "app/gauge-latency"\nMax 9', {}, "has had no usable value for 1h"),
        ('Metric "app/gauge-latency"\nMax 9', {"web/app/gauge-latency": "inf"}, "no usable value"),
        ('Metric "app/gauge-latensy"\nMax 9', {}, 'matches nothing; nearest: "app/gauge-l'),
        (RATIO + "Target 99", traffic(web=(600, 60)), "Bad is 10 and Total is 1"),
    ],
)
def test_an_slo_without_values_is_never_okay(fleet, options, later, why):
    shop = fleet(block("shop", options))
    shop.run(40, {"web/app/gauge-load": 1, "web/app/gauge-latency": 1} | traffic(web=(0, 60)))
    shop.run(70, {"web/app/gauge-load": 1} | later)
    assert why in shop.ask("check", status=3)
    assert "SLO shop: UNKNOWN" in shop.ask("status") and "OKAY" not in shop.ask("status")
    ((severity, message),) = shop.told(1)
    assert severity == "WARNING" and message.startswith("shop: cannot be judged")


@pytest.mark.slow
def test_the_death_of_the_violating_hosts_is_no_recovery(fleet):
    shop = fleet(block("shop", 'Metric "app/gauge-latency"\nMax 200\nNotify "violations"'))
    well = {f"web{i}/app/gauge-latency": 100 for i in range(3)}
    shop.run(10, well | {f"web{i}/app/gauge-latency": 900 for i in range(3, 6)})
    shop.run(20, well)
    assert "only by the hosts that still report, while web3, web4, web5 went silent" in shop.told(2)[1][1]
    assert "web3, web4, web5" in shop.ask("check", "--slo", "shop", status=1)
    assert shop.ask("retire", "web3", "web4", "web5").count("is retired\n") == 3
    shop.daemon.wait_for(lambda: not list(shop.daemon.data.glob("request-*")), "the request")
    shop.run(10, well)
    assert shop.daemon.status()["slos"][0]["condition"] == "OKAY"


@pytest.mark.slow
@pytest.mark.parametrize("change", [("latency", "latensy"), ("200", "2000")])
def test_a_failure_under_other_settings_is_closed_and_leaves_no_warning(fleet, change):
    shop = fleet(block("shop", 'Metric "app/gauge-latency"\nMax 200'))
    shop.run(10, {"web/app/gauge-latency": 900})
    shop.told(1)
    shop.daemon.stop()
    shop.daemon.settings = shop.daemon.settings.replace(*change)
    shop.daemon.start()
    shop.run(8, {"web/app/gauge-latency": 100})
    shop.daemon.wait_for(lambda: shop.told(1)[-1][0] == "OKAY", "the end")
    assert "WARNING" not in dict(shop.told(1)) and "its settings were changed" in shop.told(1)[-1][1]


@pytest.mark.slow
def test_when_all_values_stop_it_says_so_and_the_budget_pays(collectd, fleetstate):
    options = 'Metric "app/gauge-latency"\nMax 9\nMissing "violation"\nTarget 90\nBudgetPeriod "1d"'
    daemon = collectd(block("probe", options) + QUIET, interval=1).start()
    bare = collectd(QUIET, interval=1).start()
    for each in (bare, daemon):
        each.put([("web/app/gauge-latency", T + i, 1) for i in range(20)])
    daemon.wait_for(lambda: len(daemon.notifications()) == 2, "the alerts")
    assert [(one.severity, one.instance) for one in daemon.notifications()] == [
        ("FAILURE", "health"),
        ("FAILURE", "slo_probe"),
    ]
    assert "not being reported" in fleetstate("check", "--data-dir", daemon.data, status=2).stdout
    assert daemon.status()["slos"][0]["budget_left"] < 100
    bare.wait_for(lambda: "no values have arrived" in bare.log(), "the log's line")
    assert not bare.notifications()
    fleetstate("check", "--data-dir", bare.data, status=3)

    daemon.put([("web/app/gauge-latency", T + 3620 + i, 1) for i in range(20)])
    daemon.wait_for(lambda: len(daemon.notifications()) == 4, "the recoveries")
    text = fleetstate("status", "--data-dir", daemon.data).stdout
    assert re.search(r"No values for (59m|1h)", text) and re.search(r"OKAY for \d+s", text)
    assert daemon.status()["slos"][0]["budget_left"] == pytest.approx(100 - 3600 / 86.4, abs=0.1)


@pytest.mark.slow
def test_a_centre_has_the_exact_ratio_and_tells_of_a_lost_site(fleet):
    centre = fleet('Merge "/^fleet-/"\n' + block("errors", RATIO + "Max 0.01"))

    def site(name, errors, requests):
        return {
            f"fleet-{name}/fleetstate/fleet_metric-app.{metric}": f"{hosts}:{mean}:0"
            for metric, (hosts, mean) in (("derive-errors", errors), ("derive-requests", requests))
        }

    east = site("east", (2, 1), (10, 100))
    centre.run(10, east | site("west", (1, 4), (1, 20)))
    assert centre.daemon.status()["slos"][0]["value"] == pytest.approx(6 / 1020, rel=1e-5)
    centre.run(20, east)
    assert "site fleet-west has been silent" in centre.told(1)[0][1]
    assert "site fleet-west" in centre.ask("check", status=2)
    centre.run(10, east | site("west", (1, 4), (1, 20)))
    assert centre.told(2)[1] == ("OKAY", "fleet all: site fleet-west is back")


def write_csv(path, columns, rows):
    """Each row is a step of one host."""
    lines = [f"{T + STEP * i},web,{','.join(map(str, row))}\n" for i, row in enumerate(rows)]
    path.write_text(f"time,host,{columns}\n" + "".join(lines))
    return path


def replay(fleetstate, path, *flags):
    summary = json.loads(fleetstate("replay", path, *flags, "--json", "--notifications").stdout)
    return summary["slos"][0], summary["notifications"]


BURN = ("--bad", "errors", "--total", "requests", "--target", 99.9)


@pytest.mark.parametrize("unit", [1, 1 / STEP])
def test_lone_errors_at_night_page_nobody_and_cost_little(fleetstate, tmp_path, unit):
    night = [(unit * (i % 50 == 7), unit * (i % 3)) for i in range(350)]
    night = [(bad, max(bad, total)) for bad, total in night]
    path = write_csv(tmp_path / "in.csv", "errors,requests", night + [(0, 6000 * unit)] * 300)
    slo, notices = replay(fleetstate, path, *BURN)
    assert not notices and slo["budget_left"] > 99.9


def test_good_that_runs_ahead_of_total_and_falls_back_neither_spends_nor_hides(fleetstate, tmp_path):
    rows = [(1000 + (-2, 2)[i % 2 == 0] - 300 * (200 < i < 215), 1000) for i in range(300)]
    path = write_csv(tmp_path / "in.csv", "good,total", rows)
    _, notices = replay(fleetstate, path, "--good", "good", "--total", "total", "--target", 99.9)
    assert notices[0]["time"] > T + 200 * STEP
    assert [notice["condition"] for notice in notices][-2:] == ["FAILURE", "WARNING"]


def test_a_held_sample_is_one_hit_and_costs_its_own_interval(fleetstate, tmp_path):
    lines = [f"{T + STEP * i},web,cpu,{i % 3}\n" for i in range(240)]
    lines += [f"{T + STEP * i},web,probe,{100 if i == 120 else 1}\n" for i in range(0, 240, 6)]
    path = tmp_path / "in.csv"
    path.write_text("time,host,metric,value\n" + "".join(sorted(lines)))
    slo, notices = replay(fleetstate, path, "--slo", "probe", "--max", 9, "--target", 99.9, "--step", STEP)
    assert "FAILURE" not in [notice["condition"] for notice in notices]
    assert slo["budget_left"] == pytest.approx(100 - 600 / 43.2, abs=0.1)


def test_the_forecast_warns_before_a_burn_pages(fleetstate, tmp_path):
    noise = random.Random(1)
    shares = [0.0001] * 600 + [0.0001 + 0.0002 * i for i in range(150)]
    rows = [(round(60000 * share * noise.uniform(0.8, 1.2)), 60000) for share in shares]
    _, notices = replay(fleetstate, write_csv(tmp_path / "in.csv", "errors,requests", rows), *BURN)
    assert [notice["condition"] for notice in notices] == ["WARNING", "FAILURE"]
    assert notices[1]["time"] - notices[0]["time"] >= 300


def eventful_week(seed):
    """Requests and errors of each minute: a daily rhythm, and incidents of many sizes."""
    noise = random.Random(seed)
    shares = [0.0002] * (7 * 1440)
    for start in range(500, len(shares) - 900, 800):
        length, share = noise.choice([(3, 0.6), (20, 0.08), (90, 0.02), (400, 0.009), (600, 0.004)])
        shares[start : start + length] = [share] * length
    totals = [round(9000 + 7000 * math.sin(i / 229.2) + noise.gauss(0, 300)) for i in range(len(shares))]
    return [(round(n * p * noise.uniform(0.5, 1.5)), n) for n, p in zip(totals, shares, strict=True)]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_burn_alerts_agree_with_the_workbooks_rules_in_prometheus(fleetstate, tmp_path, seed):
    rows = eventful_week(seed)
    path = write_csv(tmp_path / "in.csv", "errors,requests", rows)
    steps = list(csv.DictReader(io.StringIO(fleetstate("replay", path, *BURN, "--csv", "-").stdout)))

    def counter(name, column):
        total, points = 0, [(T, 0)]
        for i, row in enumerate(rows):
            total += row[column]
            points.append((T + STEP * (i + 1), total))
        return {"__name__": name}, points

    def rule(rate, *windows):
        # Half a step more holds the window's first sample in any version of Prometheus.
        spans = (f"[{window}30s]" for window in windows)
        return " and ".join(f"rate(errors{span}) / rate(requests{span}) > {rate} * 0.001" for span in spans)

    with prometheus.running(prometheus.Prometheus) as server:
        server.write([counter("errors", 0), counter("requests", 1)])

        def firing(*rules):
            query = " or ".join(f"({text})" for text in rules)
            answer = server.get(
                "query_range", query=query, start=T + STEP, end=T + STEP * len(rows), step=STEP
            )
            return {time - STEP for time, _ in answer["result"][0]["values"]}

        pages = firing(rule(14.4, "1h", "5m"), rule(6, "6h", "30m"))
        tickets = firing(rule(3, "1d", "2h"), rule(1, "3d", "6h"))
    ours = {int(step["time"]) for step in steps if step["violated"] == "1"}
    warned = {int(step["time"]) for step in steps if step["warning"] == "1"}
    print("pages", len(pages), "differing", len(pages ^ ours))
    print("tickets", len(tickets), "missed", len(tickets - warned))
    assert len(pages) > 200 and len(pages ^ ours) <= 0.01 * len(pages)
    assert len(tickets) > 1000 and len(tickets - warned) <= 0.01 * len(tickets)


def test_suggestions_can_be_pasted_and_their_patterns_checked(fleetstate, tmp_path):
    noise = random.Random(2)
    rows = [
        (i % 7, round(noise.gauss(100, 5)) * (5 if 200 < i < 203 else 1), i % 2, 2000) for i in range(300)
    ]
    path = write_csv(tmp_path / "in.csv", 'cpu,"a ""b"" Latency (ms)",http_errors,http_requests', rows)
    text = fleetstate("suggest", path).stdout
    assert re.search(r'Metric "a \\"b\\" Latency \(ms\)"\n  Max 1[56]0\n', text) and "1 violation," in text
    assert 'Bad "http_errors"\n  Total "http_requests"\n  Target 99.95\n' in text and "cpu" not in text
    assert len(json.loads(fleetstate("suggest", path, "--json", "--top", 1).stdout)["slos"]) == 1
    assert "no backtest" in fleetstate("suggest", "-", input=path.read_text()).stderr

    settings = tmp_path / "slos.conf"
    settings.write_text(text + block("each-$1", 'Metric "/^http_(.*)/"\nMax 1\nHost "web"'))
    listed = fleetstate("config", settings, "--input", path).stdout
    assert '  SLO each-errors\n    Metric "/^http_(.*)/": http_errors\n    Host "web": web\n' in listed
    settings.write_text(text.replace("http_requests", "http_request"))
    listed = fleetstate("config", settings, "--input", path, status=1).stdout
    assert 'Total "http_request" matches nothing; nearest: "http_requests"' in listed


@pytest.mark.slow
def test_patterns_are_checked_against_the_running_daemon(fleet, fleetstate, tmp_path):
    shop = fleet("")
    shop.run(40, traffic(web=(0, 60)))
    shop.daemon.wait_for(
        lambda: "derive-errors" in (shop.daemon.data / "report.json").read_text(), "the report"
    )
    settings = tmp_path / "new.conf"
    settings.write_text(f'DataDir "{shop.daemon.data}"\n' + block("errors", RATIO + "Target 99"))
    (slo,) = json.loads(fleetstate("config", settings, "--daemon", "--json").stdout)["slos"]
    assert [pattern["names"] for pattern in slo["patterns"]] == [
        ["app/derive-errors"],
        ["app/derive-requests"],
    ]


WRITE_CSV = '<Target "write">\nPlugin "csv"\n</Target>\n'


@pytest.mark.parametrize(
    ("chains", "blocked"),
    [
        (f'<Chain "PostCache">\n{WRITE_CSV}</Chain>', True),
        (f'PostCacheChain "Out"\n<Chain "Out">\n<Rule>\n{WRITE_CSV}</Rule>\n</Chain>', True),
        ('<Chain "PostCache">\n<Target "jump">\nChain "PostCache"\n</Target>\n</Chain>', True),
        (f'<Chain "Unused">\n{WRITE_CSV}</Chain>', False),
        (f'<Chain "PostCache">\n{WRITE_CSV}Target "write"\n</Chain>', False),
        (
            '<Chain "PostCache">\n<Target "jump">\nChain "b"\n</Target>\n</Chain>\n'
            '<Chain "B">\n<Target "write">\nPlugin "csv" "write_fleetstate"\n</Target>\n</Chain>',
            False,
        ),
    ],
)
def test_config_warns_of_a_chain_that_keeps_values_from_us(fleetstate, tmp_path, chains, blocked):
    (tmp_path / "chains.conf").write_text(chains + "\n")
    (tmp_path / "main.conf").write_text(f'LoadPlugin fleetstate\nInclude "{tmp_path}/chains.conf"\n')
    assert (
        "never writes to write_fleetstate" in fleetstate("config", tmp_path / "main.conf").stderr
    ) == blocked


def test_config_reads_strings_of_several_lines_and_hides_secrets(fleetstate, tmp_path):
    path = tmp_path / "collectd.conf"
    other = '<Plugin dbi>\nStatement "SELECT 1 \\  \n  FROM a\n  WHERE b"\n</Plugin>\n'
    ours = 'Alertmanager "http://u:s3cret@am"\n'
    ours += '<Prometheus "http://u:s3cret@p">\nHeader "Key: s3cret"\n</Prometheus>'
    path.write_text(f"{other}<Plugin fleetstate>\n{ours}\n</Plugin>\n")
    shown = fleetstate("config", path).stdout
    assert '<Prometheus "http://u:*@p">' in shown and "s3cret" not in shown
    path.write_text(f'{other}<Plugin fleetstate>\nHost "a"\nHost "b\nHost "c"\n</Plugin>\n')
    assert "line 8: the closing quote is missing" in fleetstate("config", path, status=1).stderr


def test_hosts_whose_metric_stops_are_not_covered_by_one_that_goes_on(collectd, fleetstate):
    shop = Fleet(collectd, fleetstate, block("lat", 'Metric "app/gauge-ms"\nMax 200\nScope "host"'))
    others = {f"web{i}/app/gauge-cpu": 10 for i in range(3)}
    shop.run(80, others | {f"web{i}/app/gauge-ms": 50 for i in range(3)})
    shop.ask("check")
    shop.run(25, others | {"web0/app/gauge-ms": 50, "web1/app/gauge-ms": "inf"})
    assert re.search(r"no usable value on web[12]", shop.ask("check", status=3))


@pytest.mark.parametrize("calm, last", [({"web/app/derive-errors": 0}, "FAILURE"), ({}, "OKAY")])
def test_a_bad_counter_that_stops_is_a_recovery_only_if_it_never_says_zero(collectd, fleetstate, calm, last):
    shop = Fleet(collectd, fleetstate, block("errors", RATIO + "Max 0.1"))
    requests = {"web/app/derive-requests": 600}
    shop.run(10, requests | calm)
    shop.run(10, requests | {"web/app/derive-errors": 300})
    shop.run(30, requests)
    assert shop.daemon.status()["slos"][0]["condition"] == last


def test_a_clock_that_is_corrected_is_no_outage(collectd):
    settings = block("lat", 'Metric "app/gauge-ms"\nMax 200\nMissing "violation"\nTarget 99')
    daemon = collectd(settings + QUIET, interval=0.1).start()

    def send(error):
        time.sleep(0.1)
        daemon.put([("web/app/gauge-ms", time.time() + error, 50)])
        return (daemon.status() or {}).get("time") or 0

    daemon.wait_for(lambda: send(-3 * 86400), "a step three days ago")
    daemon.wait_for(lambda: send(0) > time.time() - 60, "a step of today")
    assert daemon.status()["slos"][0]["budget_left"] > 99
    assert "2d23h" not in "".join(one.message for one in daemon.notifications())


def test_a_regex_counts_an_instance_once_though_another_slo_names_it(collectd, fleetstate):
    every = block("every", 'Metric "/percent_bytes-used$/"\nMax 99')
    shop = Fleet(collectd, fleetstate, every + block("root", 'Metric "df-root/percent_bytes-used"\nMax 99'))
    shop.run(8, {"web/df-root/percent_bytes-used": 10, "web/df-srv/percent_bytes-used": 50})
    assert [slo["value"] for slo in shop.daemon.status()["slos"]] == [50, 10]


def test_a_ratio_of_running_counts_is_warned_of_and_not_suggested(fleetstate, tmp_path):
    rows = "".join(f"{T + STEP * i},web,{i // 10},{1000 * i + 7}\n" for i in range(200))
    (tmp_path / "f.csv").write_text("time,host,errors_total,requests_total\n" + rows)
    ratio = ["--bad", "errors_total", "--total", "requests_total", "--target", "99.9"]
    assert "like a running count" in fleetstate("replay", tmp_path / "f.csv", *ratio).stderr
    suggested = subprocess.run(
        [BUILD / "fleetstate", "suggest", tmp_path / "f.csv"], capture_output=True, text=True
    )
    assert "<SLO" not in suggested.stdout


def test_check_names_a_host_whose_clock_is_wrong(collectd):
    daemon = collectd(QUIET, interval=0.1).start()

    def check():
        time.sleep(0.1)
        errors = {"a": 0, "b": 0, "c": 7200}
        daemon.put([(f"{host}/app/gauge-ms", time.time() + error, 50) for host, error in errors.items()])
        command = [BUILD / "fleetstate", "check", "--data-dir", daemon.data]
        words = subprocess.run(command, capture_output=True, text=True).stdout
        return re.search(r"c is left out, as its clock is (2h|1h59m) ahead", words)

    assert daemon.wait_for(check, "its name", 30)
