"""The dashboards' files in collection3 and in Prometheus."""

import html
import io
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from daemons import BUILD, SOURCE, free_port, wait_for
from prometheus import Prometheus, process, running, stack
from published import RRDTOOL, SETTINGS, STATE_COLOURS, VIOLATION, WARNING, painted, story

__all__ = ["stack"]

DASHBOARDS = SOURCE / "dashboards"
COLLECTION3 = Path("/usr/share/doc/collectd-core/examples/collection3")
GRAFANA = json.loads((DASHBOARDS / "grafana/fleetstate.json").read_text())


def test_every_dashboard_has_the_palette():
    module = (DASHBOARDS / "collection3/Fleetstate.pm").read_text().split("@GRAPHS")[0]
    in_perl = [f"#{colour}" for colour in re.findall(r"\b[0-9a-f]{6}\b", module)]
    assert in_perl == [*STATE_COLOURS, WARNING, VIOLATION]
    expected = {
        "state": STATE_COLOURS + STATE_COLOURS[1:],
        "WARNING": ["#4499e0", WARNING, VIOLATION],
    }
    mappings = [
        m for panel in GRAFANA["panels"] for m in panel["fieldConfig"]["defaults"].get("mappings", [])
    ]
    assert len(mappings) == 4
    for mapping in mappings:
        kind = mapping["options"]["1"]["text"].split()[0]
        assert [option["color"] for option in mapping["options"].values()] == expected[kind]


def install_collection3(folder, tree, data):
    """As docs/dashboards.md says."""
    shutil.copytree(COLLECTION3, folder)
    shutil.copy(DASHBOARDS / "collection3/Fleetstate.pm", folder / "lib/Collectd/Graph/Type")
    ours = (DASHBOARDS / "collection3/fleetstate.conf").read_text()
    (folder / "etc/fleetstate.conf").write_text(ours.replace("/var/lib/collectd/fleetstate", str(data)))
    with open(folder / "etc/collection.conf", "a") as settings:
        settings.write(f'DataDir "{tree}"\nInclude "{folder}/etc/fleetstate.conf"\n')


def run_cgi(folder, address):
    script, query = address.split("?")
    path = folder / "bin" / script
    request = {"REQUEST_METHOD": "GET", "QUERY_STRING": query, "SCRIPT_FILENAME": str(path)}
    done = subprocess.run(["perl", path], env=os.environ | request, capture_output=True, check=False)
    assert done.returncode == 0 and b"Fleetstate" not in done.stderr, done.stderr
    return re.split(rb"\r?\n\r?\n", done.stdout, maxsplit=1)[1]


@pytest.mark.skipif(not COLLECTION3.exists(), reason="this system leaves out /usr/share/doc")
@pytest.mark.skipif(Path("/var/run/rrdcached.sock").exists(), reason="collection3 would use that daemon")
def test_collection3(collectd, tmp_path):
    start = int(time.time()) // 10 * 10 - 3010
    daemon = collectd(SETTINGS, RRDTOOL).start()
    daemon.put([("web1/df/percent-used", start, 50)])
    daemon.put(story(start, 301, [range(100, 112), range(200, 212)]))
    daemon.wait_until(start + 3000)
    daemon.stop()
    site = tmp_path / "site"
    install_collection3(site, daemon.folder / "rrd", daemon.data)
    page = run_cgi(site, "index.cgi?action=show_selection;hostname=fleet-all;timespan=3600").decode()
    addresses = map(html.unescape, re.findall(r'src="(graph.cgi[^"]*)"', page))
    graphs = {re.search("type_instance=([^;]*)|$", address)[1]: address for address in addresses}
    assert not {"state", "state_1", "share_1", "limit", "risk"} & set(graphs)

    def area(name, colour):
        return painted(io.BytesIO(run_cgi(site, graphs[name])), colour).sum()

    state = max(daemon.status()["states"]["states"], key=lambda state: state["probability"])
    assert area("state_0", STATE_COLOURS[state["id"]]) > 3000
    assert state["name"].encode() in run_cgi(site, graphs["state_0"] + ";debug=1")
    assert area("warning", WARNING) > 100 and area("violated", VIOLATION) > 100
    assert area("app.gauge-cpu", "#222222") > 100 and area(None, "#0066bb") > 100
    other = run_cgi(site, "graph.cgi?hostname=web1;plugin=df;type=percent;type_instance=used;debug=1")
    assert b"Percent (used)" in other


def test_the_alerting_rules():
    subprocess.run(["promtool", "test", "rules", "rules_test.yml"], cwd=DASHBOARDS / "prometheus", check=True)
    rules = (DASHBOARDS / "prometheus/rules.yml").read_text()
    served = re.findall(r'\{"(\w+)",', (SOURCE / "cli/serve/metrics.c").read_text())
    assert set(re.findall(r"fleetstate_(\w+)", rules)) <= {*served, "up", "sink_ok"}


class Grafana:
    """Asks what Grafana would ask, with the dashboard's variables filled in."""

    def __init__(self, prometheus):
        self.prometheus, self.moment = prometheus, ""
        self.variables = {"__interval": "1s", "__rate_interval": "20s"}

    def get(self, path, **parameters):
        for name, value in self.variables.items():
            parameters = {key: str(text).replace(f"${name}", value) for key, text in parameters.items()}
        return self.prometheus.get(path, time=self.moment, **parameters)

    def choices(self, variable):
        (query,) = [one["query"] for one in GRAFANA["templating"]["list"] if one["name"] == variable]
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", query).groups()
        return self.get(f"label/{label}/values", **{"match[]": series})

    def lines(self, title):
        (panel,) = [panel for panel in GRAFANA["panels"] if panel["title"].startswith(title)]
        return [line for one in panel["targets"] for line in self.get("query", query=one["expr"])["result"]]

    def panel(self, title):
        return [float(line["value"][1]) for line in self.lines(title)]


def fleet(name, hosts, limit):
    slo = '<SLO "{}">\nMetric "app/gauge-{}"\nMax {}\nTarget 99\nScope "{}"\n</SLO>\n'
    slos = slo.format("checkout", "latency", limit, "fleet") + slo.format("disk", "writes", limit, "host")
    return f'<Fleet "{name}">\nHost "/{hosts}/"\n{slos}<States>\nStep 10\n</States>\n</Fleet>\n'


@pytest.mark.slow
def test_every_query_of_the_grafana_dashboard_in_prometheus(collectd, stack):
    """Two fleets have the same SLOs and share two hosts. Only "sick" has limits that are passed."""
    ports = {"9103": str(free_port()), "9104": str(free_port())}

    def shipped(name):
        return re.sub("910[34]", lambda port: ports[port[0]], (DASHBOARDS / "grafana" / name).read_text())

    settings = "Synchronous true\n" + fleet("sick", "web", 200) + fleet("well", "web[12]", 900)
    daemon = collectd(settings, shipped("collectd.conf")).start()
    serve = [
        BUILD / "fleetstate",
        "serve",
        "--data-dir",
        daemon.data,
        "--listen",
        f"127.0.0.1:{ports['9104']}",
    ]
    stack(process(serve))
    grafana = Grafana(stack(running(Prometheus, shipped("prometheus.yml").replace("10s", "200ms"))))
    wait_for(lambda: grafana.get("query", query="sum(up) == 2")["result"], "scrapes")

    began = time.time()
    start = int(began) // 10 * 10 - 3050
    incidents = [range(60, 72), range(150, 162), range(300, 306)]
    filling = [
        (f"web3/df-var/df_complex-{part}", when, 5e9 + sign * 4e5 * (when - start))
        for when in range(start - 3 * 3600, start + 3060, 10)
        for part, sign in (("used", 1), ("free", -1))
    ]
    daemon.put(sorted([*story(start, 306, incidents), *filling], key=lambda sample: sample[1]))
    for name in ("sick", "well"):
        daemon.wait_until(start + 3050, name)
    grafana.variables |= {"fleet": "fleet-sick", "slo": "slo_checkout", "metric": "app.gauge-cpu"}
    ended = f"count(fleetstate_step_timestamp_seconds >= {start + 3050}) == 2"
    wait_for(lambda: grafana.get("query", query=ended)["result"], "the last step")
    scraped = f'timestamp(up{{job="collectd"}}) > {time.time()}'
    wait_for(lambda: grafana.get("query", query=scraped)["result"], "one more scrape")
    grafana.moment = time.time()  # soon the values are stale
    assert grafana.choices("fleet") == ["fleet-sick", "fleet-well"]
    assert grafana.choices("slo") == ["slo_checkout", "slo_disk"]
    assert "app.gauge-cpu" in grafana.choices("metric")
    assert [line["metric"]["device"] for line in grafana.lines("Findings: time")] == ["var"]

    for name, hosts, limit in (("well", 2, 900), ("sick", 3, 200)):
        grafana.variables["fleet"] = f"fleet-{name}"
        _, _, mean, deviation = daemon.rows(f"fleet-{name}/fleetstate/fleet_metric-app.gauge-cpu")[-1]
        assert grafana.panel("$metric") == pytest.approx([mean, mean + deviation, mean - deviation])
        assert grafana.panel("Hosts") == [hosts, 0]
        state = daemon.rows(f"fleet-{name}/fleetstate-states/gauge-state")[-1][1]
        assert grafana.panel("State now") == [state]
        (named,) = grafana.lines("Name of the state")
        assert named["metric"]["state"] == str(int(state)) and named["metric"]["name"]
        assert bool(grafana.panel("Findings: time")) == (name == "sick")
        for slo, subjects in (("slo_checkout", 1), ("slo_disk", hosts)):
            grafana.variables["slo"] = slo
            assert (grafana.panel("SLO now") == grafana.panel("Warnings") == [2]) == (name == "sick")
            assert grafana.panel("The SLO's metric")[1] == limit
            assert len(grafana.panel("Highest risks")) == subjects
            assert (grafana.panel("Error budget left") == [100]) == (name == "well")

    for slo in ("slo_checkout", "slo_disk"):
        grafana.variables["slo"] = slo
        for target in (target for panel in GRAFANA["panels"] for target in panel["targets"]):
            span = {"start": began, "end": grafana.moment, "step": 0.2}
            lines = grafana.get("query_range", query=target["expr"], **span)["result"]
            assert len(lines) == 1 or (lines and "{{" in target["legendFormat"]), target["expr"]
