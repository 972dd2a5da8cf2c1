"""fleetstate graph, on RRD files of known content and on those of a real collectd."""

import fcntl
import json
import os
import shutil
import subprocess
import tempfile
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from daemons import SOURCE, wait_for
from published import RRDTOOL, SETTINGS, STATE_COLOURS, VIOLATION, WARNING, painted, story

START = 1_700_006_400  # Wed 2023-11-15 00:00 UTC
STATES_PLOT, SLO_STRIPS = slice(30, 130), slice(25, 58)  # rows of pixels


def record(path, rows, sources=("value",), first=0):
    """Rows at a 10s step, from step `first` on. 1200 are kept as they are, and the rest by the 30."""
    path = path.with_name(path.name + ".rrd")
    path.parent.mkdir(parents=True, exist_ok=True)
    layout = [f"DS:{source}:GAUGE:20:U:U" for source in sources]
    layout += [f"RRA:{kind}:0.1:{steps}:1200" for steps in (1, 30) for kind in ("AVERAGE", "MIN", "MAX")]
    begin = START + 10 * first
    subprocess.run(["rrdtool", "create", path, f"--start={begin}", "--step=10", *layout], check=True)
    updates = [f"{begin + 10 * (i + 1)}:{row}" for i, row in enumerate(rows)]
    subprocess.run(["rrdtool", "update", path, *updates], check=True)


def record_states(tree, sequence, fleet="all"):
    for state in set(sequence):
        path = tree / f"fleet-{fleet}/fleetstate-states/bool-state_{state}"
        record(path, [int(now == state) for now in sequence])


def record_slo(folder, values, warned=()):
    record(folder / "gauge-value", values)
    record(folder / "gauge-limit", [200] * len(values))
    record(folder / "bool-violated", [int(value > 200) for value in values])
    record(folder / "bool-warning", [int(i in warned) for i in range(len(values))])
    record(folder / "percent-risk", [90 if i in warned else 1 for i in range(len(values))])


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.words, self.tags = {}, set()
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            self.words[unquote(dict(attributes)["src"])] = " ".join(dict(attributes)["alt"].split())


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.delenv("TZ", raising=False)
    monkeypatch.delenv("RRDCACHED_ADDRESS", raising=False)
    known = SOURCE / "tests/system/librrd.supp"
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions={known}:print_suppressions=0")
    # Some are made in the C library, whose callers only the slow unwinder finds.
    monkeypatch.setenv("ASAN_OPTIONS", "fast_unwind_on_malloc=0")


@pytest.fixture
def tree(tmp_path):
    return tmp_path / "rrd"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def graph(fleetstate, tree, out):
    """Runs the command, and returns the words of each picture by its path."""

    def run(*flags, source=tree, environment=(), **options):
        shutil.rmtree(out, ignore_errors=True)
        done = fleetstate("graph", source, "-o", out, *flags, env=os.environ | dict(environment), **options)
        words = Page(out / "index.html").words
        assert done.stdout.splitlines() == [f"{out}/{name}" for name in [*words, "index.html"]]
        run.stderr = done.stderr
        return words

    return run


@pytest.mark.parametrize("steps", [8, 400, 9000])
def test_states_get_their_share_of_the_picture_at_every_zoom(graph, tree, out, steps):
    # An average of the numbers would be state 2, which the fleet was in only at the very start.
    record_states(tree, [2] * 30 + [1, 1, 1, 5] * 2250)
    words = graph("--from", START + 10 * (9030 - steps))["fleet-all/states.png"]
    area = {n: painted(out / "fleet-all/states.png", STATE_COLOURS[n])[STATES_PLOT].sum() for n in (1, 2, 5)}
    assert area[2] == 0
    assert area[1] + area[5] > 0.9 * 900 * 80
    assert area[5] / (area[1] + area[5]) == pytest.approx(0.25, abs=0.06)
    assert "state 1 75%" in words and "state 5 25%" in words and "state 2" not in words
    assert words.index("state 5") < words.index("latest")


def test_a_state_that_came_late_or_was_retired_leaves_the_others_whole(graph, tree, out):
    folder = tree / "fleet-all/fleetstate-states"
    record(folder / "bool-state_0", [0] * 900)
    record(folder / "bool-state_2", [1] * 300)
    record(folder / "bool-state_12", [1] * 300, first=600)
    words = graph()["fleet-all/states.png"]
    assert "2 50% 50m; state 12 50% 50m ◀ latest; no model yet, or no data 50m" in words
    early, late = (painted(out / "fleet-all/states.png", STATE_COLOURS[n])[60].nonzero()[0] for n in (2, 12))
    assert (early.max() - early.min(), late.min() - early.max()) == pytest.approx((300, 300), abs=3)


@pytest.mark.parametrize("days", [0, 3, 300])
def test_the_first_and_the_last_step_show_in_a_long_range(graph, tree, out, days):
    values = [100] * 9000
    values[0] = 5000
    record_slo(tree / "fleet-all/fleetstate-slo_checkout", values, warned=[8999])
    words = graph("--from", START - days * 86400)["fleet-all/slo-checkout.png"]
    assert "SLO checkout: WARNING as of Thu 01:00" in words
    assert "latest 100, from 100 to 5000" in words and "violation (upper strip) for 10s" in words
    for colour in (WARNING, VIOLATION):
        assert 0 < painted(out / "fleet-all/slo-checkout.png", colour)[SLO_STRIPS].any(axis=0).sum() < 8


def test_an_slo_of_hosts_shows_them_together_and_the_worst_first(graph, tree):
    record(tree / "fleet-all/fleetstate-slo_disk/bool-ready", [1] * 60)
    for host, warned in enumerate([(), (), (), (), range(9), range(30), [59]]):
        record_slo(tree / f"db{host}/fleetstate-slo_disk", [100] * 60, warned)
    words = graph()
    assert "1 of 7 hosts in warning" in words["fleet-all/slo-disk.png"]
    assert list(words)[1:] == [f"fleet-all/slo-disk@db{host}.png" for host in (6, 5, 4, 0, 1)]
    assert list(graph("--host", "db3"))[1:] == ["fleet-all/slo-disk@db3.png"]


def test_the_host_that_missed_most_is_drawn_and_a_failure_is_not_called_a_warning(graph, tree, out):
    record(tree / "fleet-all/fleetstate-slo_disk/bool-ready", [1] * 60)
    for host in range(5):
        record_slo(tree / f"db{host}/fleetstate-slo_disk", [100] * 60, range(60))
    record_slo(tree / "failing/fleetstate-slo_disk", [100] * 55 + [300] * 4 + [100], range(55, 60))
    record_slo(tree / "worst/fleetstate-slo_disk", [900] * 30 + [100] * 30, range(30))
    words = graph()
    assert "MISSED on 1 of 7 hosts, 5 more in warning" in words["fleet-all/slo-disk.png"]
    assert "on failing: MISSED" in list(words.values())[1]
    assert "on worst: met" in words["fleet-all/slo-disk@worst.png"]
    assert "meta" in Page(out / "index.html").tags and "viewport" in (out / "index.html").read_text()


def test_a_loss_and_a_forecast_are_in_the_legend(graph, tree):
    rows = ["30:5:1"] * 50 + ["6:5:1"] * 10
    record(tree / "fleet-all/fleetstate/fleet_metric-load", rows, ("hosts", "mean", "deviation"))
    record_slo(tree / "fleet-all/fleetstate-slo_gone", [100] * 20)
    folder = tree / "fleet-all/fleetstate-slo_disk"
    record_slo(folder, range(100, 160))
    ahead = {"gauge-worst_low": 170, "gauge-worst_high": 230, "duration-eta": 400, "duration-eta_low": 300}
    for name, value in ahead.items():
        record(folder / name, [value] * 60, ["seconds" if name.startswith("duration") else "value"])
    words = graph()
    assert "mean of 6 to 30 hosts (latest 6)" in words["fleet-all/metric-load.png"]
    assert "not judged since" in words["fleet-all/slo-gone.png"]
    assert "latest 170 to 230" in words["fleet-all/slo-disk.png"]
    assert "in about 6m40s (5m or more)" in words["fleet-all/slo-disk.png"]


def test_a_file_that_collectd_has_locked_is_read(graph, tree):
    record_states(tree, [1] * 30)
    with open(tree / "fleet-all/fleetstate-states/bool-state_1.rrd", "r+b") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        assert "fleet-all/states.png" in graph()


@pytest.mark.parametrize("kind", ["png", "svg"])
def test_names_stay_text(graph, tmp_path, out, kind):
    name = "a:b=c%s\\l <script>&\"é'[*]"
    tree = tmp_path / "odd:[tree]*"
    record_states(tree, [1] * 30, fleet=name)
    record_slo(tree / f"fleet-{name}/fleetstate-slo_{name}", [100] * 30)
    states = {"states": [{"id": 1, "name": name * 30}]}
    fleet = {"name": name, "states": states, "slos": [{"name": name, "metric": name}]}
    (tmp_path / "status.json").write_text(json.dumps({"version": 1, "fleets": [fleet]}))
    words = graph("--data-dir", tmp_path, "--format", kind, source=tree)
    assert f"; 1 {name}" in words[f"fleet-{name}/states.{kind}"]
    assert f"; {name} 100 throughout" in words[f"fleet-{name}/slo-{name}.{kind}"]
    assert "script" not in Page(out / "index.html").tags
    assert "Pango" not in graph.stderr
    if kind == "svg":
        assert all(ElementTree.parse(out / path).getroot().tag.endswith("svg") for path in words)


@pytest.mark.parametrize("value", [0, -3, 1e-30, 1e300])
def test_any_size_of_value_is_drawn(graph, tree, value):
    rows = [f"2:{value}:{abs(value)}", "U:U:U", f"2:{value / 2}:0"] * 5
    record(tree / "fleet-all/fleetstate/fleet_metric-a.b.c", rows, ("hosts", "mean", "deviation"))
    assert graph()["fleet-all/metric-a.b.c.png"].startswith("a/b:c; mean of 2 hosts")


def test_times_are_utc_unless_a_zone_is_set(graph, tree):
    record_states(tree, [1] * 360)
    assert "00:00 UTC to Wed 2023-11-15 01:00 UTC" in graph()["fleet-all/states.png"]
    assert "the graphs end with the latest value, which is" in graph.stderr
    assert "09:00 JST to" in graph(environment={"TZ": "JST-9"})["fleet-all/states.png"]


def test_a_damaged_file_is_named_and_the_rest_is_drawn(graph, tree):
    record_states(tree, [1, 2] * 30)
    damaged = tree / "fleet-all/fleetstate-states/bool-state_2.rrd"
    damaged.write_bytes(damaged.read_bytes()[:3000])
    assert "state 1" in graph(status=1)["fleet-all/states.png"]
    assert f"cannot read {damaged}" in graph.stderr


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--format", "gif"], 2, "not png or svg"),
        (["--from", "-1h"], 1, "the latest value is of Wed 2023-11-15 00:05 UTC, before --from"),
        (["--from", "2023-01-02", "--to", "2023-01-01"], 2, "--from must be before --to"),
        (["--to", "2022-01-01"], 1, "there are no values from"),
        (["--to", "1975-01-01"], 1, "before 1981"),
        (["--from", "1970-01-01", "--to", "2200-01-01", "--width", "600"], 0, ""),
        (["--fleet", "shop"], 1, 'no fleet "shop", only: all'),
        (["--data-dir", "nowhere"], 1, "nowhere/status.json"),
        (["--metric", "/(/"], 2, "/(/"),
        (["--metric", "cpu"], 0, "--metric matches no"),
        (["--host", "web1"], 0, "--host matches no"),
        (["-o", "/dev/null/out"], 1, "/dev/null"),
    ],
)
def test_mistakes_are_explained(fleetstate, tree, out, flags, status, message):
    record_states(tree, [1] * 30)
    done = fleetstate("graph", tree, "-o", out, *flags, status=status)
    assert message in done.stderr


def test_the_wrong_folder_is_explained(fleetstate, tmp_path, out):
    assert "give the DataDir of the rrdtool" in fleetstate("graph", tmp_path, "-o", out, status=1).stderr


def test_rrdcached_is_flushed(graph, tree):
    record_states(tree, [1] * 30)
    with tempfile.TemporaryDirectory() as folder:
        address = f"unix:{folder}/socket"
        with subprocess.Popen(["rrdcached", "-g", "-l", address, "-p", f"{folder}/pid"]) as cache:
            try:
                wait_for(Path(folder, "socket").exists, "rrdcached")
                path = tree / "fleet-all/fleetstate-states/bool-state_1.rrd"
                updates = [f"{START + 10 * step}:1" for step in range(31, 61)]
                subprocess.run(["rrdtool", "update", "--daemon", address, path, *updates], check=True)
                assert "100% 5m" in graph()["fleet-all/states.png"]
                words = graph(environment={"RRDCACHED_ADDRESS": address})
                assert "100% 10m" in words["fleet-all/states.png"]
            finally:
                cache.terminate()
    graph(environment={"RRDCACHED_ADDRESS": address})
    assert graph.stderr.count("rrdcached did not flush") == 1


def test_what_collectd_wrote(graph, collectd):
    daemon = collectd(SETTINGS, RRDTOOL).start()
    daemon.put(story(START, 201, [range(100, 112)]))
    daemon.wait_until(START + 2000)
    daemon.stop()
    words = graph("--data-dir", daemon.data, "--metric", "/cpu/", source=daemon.folder / "rrd")
    health = [f"health-{name}" for name in ("hosts", "drops", "age", "training", "accuracy")]
    names = ["states", "slo-checkout", "budget-checkout", "metric-app.gauge-cpu", *health]
    assert {f"fleet-all/{name}.png" for name in names} <= set(words)
    assert f"{daemon.status()['states']['name']} " in words["fleet-all/states.png"]
    assert "violation (upper strip) for 2m," in words["fleet-all/slo-checkout.png"]
    assert "app/gauge-latency latest" in words["fleet-all/slo-checkout.png"]
    assert "reporting 3 throughout" in words["fleet-all/health-hosts.png"]
