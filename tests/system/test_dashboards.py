"""The dashboards' files in collection3 and in Prometheus."""

import html
import io
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
from daemons import SOURCE, free_port, wait_for
from published import RRDTOOL, SETTINGS, STATE_COLOURS, VIOLATION, WARNING, painted, story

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


class Prometheus:
    """Asks what Grafana would ask, with the dashboard's variables filled in."""

    def __init__(self, port):
        self.port = port
        self.variables = {"__interval": "1s", "__rate_interval": "20s"}

    def get(self, path, **parameters):
        for name, value in self.variables.items():
            parameters = {key: str(text).replace(f"${name}", value) for key, text in parameters.items()}
        address = f"http://127.0.0.1:{self.port}/api/v1/{path}?{urlencode(parameters)}"
        with build_opener(ProxyHandler({})).open(address) as reply:
            return json.load(reply)["data"]

    def choices(self, variable):
        (query,) = [one["query"] for one in GRAFANA["templating"]["list"] if one["name"] == variable]
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", query).groups()
        return self.get(f"label/{label}/values", **{"match[]": series})

    def now(self, expression):
        with suppress(OSError):
            return [float(one["value"][1]) for one in self.get("query", query=expression)["result"]]

    def panel(self, title):
        (panel,) = [panel for panel in GRAFANA["panels"] if panel["title"].startswith(title)]
        return [value for target in panel["targets"] for value in self.now(target["expr"]) or []]


@pytest.fixture
def scraped(collectd, tmp_path):
    """A collectd with an SLO of the fleet and one of hosts, and a Prometheus that scrapes it."""
    exporter, port = free_port(), free_port()
    of_hosts = '<SLO "disk">\nMetric "app/gauge-writes"\nMax 200\nTarget 99\nScope "host"\n</SLO>\n'
    writer = (DASHBOARDS / "grafana/collectd.conf").read_text().replace("9103", str(exporter))
    daemon = collectd(SETTINGS + of_hosts, writer).start()
    settings = (DASHBOARDS / "grafana/prometheus.yml").read_text()
    (tmp_path / "yml").write_text(settings.replace("9103", str(exporter)).replace("10s", "200ms"))
    flags = [f"--config.file={tmp_path}/yml", f"--storage.tsdb.path={tmp_path}/data"]
    with subprocess.Popen(["prometheus", *flags, f"--web.listen-address=127.0.0.1:{port}"]) as server:
        try:
            yield daemon, Prometheus(port)
        finally:
            server.terminate()


@pytest.mark.slow
def test_every_query_of_the_grafana_dashboard_in_prometheus(scraped):
    daemon, prometheus = scraped
    start = int(time.time()) // 10 * 10 - 3060
    samples = list(story(start, 306, [range(60, 72), range(150, 162), range(300, 306)]))
    daemon.put(samples[: 291 * 12])
    daemon.wait_until(start + 2900)
    began = time.time()
    wait_for(lambda: prometheus.now("count_over_time(collectd_fleetstate_bool[5s]) > 5"), "scrapes")
    assert prometheus.choices("fleet") == ["fleet-all"]
    prometheus.variables["fleet"] = "fleet-all"
    assert prometheus.choices("slo") == ["slo_checkout", "slo_disk"]
    assert "app.gauge-cpu" in prometheus.choices("metric")
    prometheus.variables |= {"slo": "slo_checkout", "metric": "app.gauge-cpu"}
    assert prometheus.panel("SLO now") == prometheus.panel("Warnings") == [0]

    daemon.put(samples[291 * 12 :])
    daemon.wait_until(start + 3050)
    published = daemon.values("fleet-all/fleetstate-slo_checkout/percent-risk")[start + 3050]
    wait_for(lambda: prometheus.panel("Risk") == pytest.approx([published], abs=1e-5), "the last step")
    _, _, mean, deviation = daemon.rows("fleet-all/fleetstate/fleet_metric-app.gauge-cpu")[-1]
    assert prometheus.panel("$metric") == pytest.approx([mean, mean + deviation, mean - deviation])
    assert prometheus.panel("State now") == [daemon.rows("fleet-all/fleetstate-states/gauge-state")[-1][1]]
    assert prometheus.panel("Hosts") == [3, 0]
    for slo, subjects in (("slo_checkout", 1), ("slo_disk", 3)):
        prometheus.variables["slo"] = slo
        assert prometheus.panel("SLO now") == prometheus.panel("Warnings") == [2]
        assert len(prometheus.panel("Highest risks")) == subjects
        for panel in GRAFANA["panels"]:
            for target in panel["targets"]:
                span = {"start": began, "end": time.time(), "step": 0.2}
                lines = prometheus.get("query_range", query=target["expr"], **span)["result"]
                assert len(lines) == 1 or (lines and "{{" in target["legendFormat"]), target["expr"]
