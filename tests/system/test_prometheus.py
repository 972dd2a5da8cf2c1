"""Prometheus as an input, as history and as a live source."""

import base64
import csv
import gzip
import json
import math
import socket
import ssl
import subprocess
import time
from urllib.error import HTTPError

import pytest
from daemons import free_port, wait_for
from prometheus import Prometheus, fetch, process, running, stack, web_server

__all__ = ["stack"]

START = int(time.time()) // 3600 * 3600 - 6 * 3600
EMPTY = b'{"status":"success","data":{"resultType":"matrix","result":[]}}'


@pytest.fixture(scope="module")
def prometheus():
    with running(Prometheus) as server:
        yield server


def series(name, host, values, every=60, start=START, **labels):
    points = [(start + every * i, value) for i, value in enumerate(values)]
    return {"__name__": name, "instance": host, **labels}, points


def table(done):
    """{metric: {seconds after START: (hosts, mean)}} of `aggregate`."""
    found = {}
    for row in csv.DictReader(done.stdout.splitlines()):
        if row["mean"]:
            at = int(row["time"]) - START
            found.setdefault(row["metric"], {})[at] = (int(row["hosts"]), float(row["mean"]))
    return found


def aggregate(fleetstate, source, *flags, span=3600, step=60, **options):
    return fleetstate(
        "aggregate", source, "--from", START, "--to", START + span, "--step", step, *flags, **options
    )


def relay(prometheus):
    def answer(post):
        try:
            return 200, fetch(prometheus.url + post.path.removeprefix("/prefix"), post.body)
        except HTTPError as refusal:
            return refusal.code, refusal.read()

    return answer


def test_more_points_than_one_query_gives_are_read_once_each(prometheus, fleetstate):
    prometheus.write([series("ramp", "a", range(12000), every=1)])
    read = table(aggregate(fleetstate, prometheus.input, "--query", "r=ramp", span=11998, step=1))
    assert [read["r"][at] for at in range(11998)] == [(1, at) for at in range(11998)]


@pytest.fixture(scope="module")
def beats(prometheus):
    prometheus.write([series("beat", "alive", range(400), 15), series("beat", "dead", range(41), 15)])


@pytest.mark.usefixtures("beats")
@pytest.mark.parametrize(
    "query",
    [
        "beat",
        'avg by (instance) (beat{job!="}"}) # not_this',
        "sum(rate(beat[20m])) without (job) * 1e3 > bool -1",
        "max_over_time(beat[30m:1m]) + on (instance) group_left (x) 0 * max_over_time(beat[1h])",
    ],
)
def test_a_dead_host_is_silent_though_prometheus_repeats_it(prometheus, fleetstate, query):
    assert len(prometheus.get("query", query=query, time=START + 840)["result"]) == 2
    done = aggregate(fleetstate, prometheus.input, "--query", f"q={query}")
    read = table(done)["q"]
    assert read[600][0] == 2 and {read[at][0] for at in range(840, 3600, 60)} == {1}
    assert not done.stderr


def test_scrapes_that_are_rarer_than_steps_leave_no_gaps(prometheus, fleetstate):
    prometheus.write([series("rare", host, [5] * 70, start=START - 300 + i) for i, host in enumerate("ab")])
    read = table(aggregate(fleetstate, prometheus.input, "--query", "q=rare", step=10))["q"]
    assert {read[at] for at in range(70, 3500, 10)} == {(2, 5)}


def test_labels_name_hosts_instances_and_metrics(prometheus, fleetstate):
    rows = [("a", "x", 1), ("a", "y", 3), ("b", "x", math.nan), ("b", "y", math.inf)]
    prometheus.write([series("q", "i", [value] * 9, node=node, app=app) for node, app, value in rows])
    queries = ["--query", "all=q", "--query", "of-{{app}}=q", "--query", "none=nothing"]
    done = aggregate(fleetstate, prometheus.input, "--host-label", "node", *queries)
    assert {name: steps[120] for name, steps in table(done).items()} == {
        "all": (1, 2),
        "of-x": (1, 1),
        "of-y": (1, 3),
    }
    assert 'query "none": no series matches' in done.stderr
    done = aggregate(fleetstate, prometheus.input, "--host-label", "nod", "--query", "q=q")
    assert "none has the label nod" in done.stderr


def test_a_server_that_limits_samples_is_asked_for_less(stack, fleetstate):
    strict = stack(running(Prometheus, flags=["--query.max-samples=60"]))
    strict.write([series("q", host, range(61)) for host in "abc"])
    read = table(aggregate(fleetstate, strict.input, "--query", "q=q"))["q"]
    assert [read[60 * i] for i in range(60)] == [(3, i) for i in range(60)]


def test_failures_name_their_cause(prometheus, stack, fleetstate):
    def complaint(source, query="q=up"):
        return aggregate(fleetstate, source, "--query", query, status=1).stderr

    def of_answer(status, body):
        return complaint(f"prometheus://{stack(web_server(lambda _: (status, body))).address}")

    assert (
        'query "q": HTTP 400: ' in (text := complaint(prometheus.input, "q=sum(")) and "parse error" in text
    )
    assert "no series matches" in complaint(prometheus.input, "q=nothing")
    assert "NAME=PROMQL" in complaint(prometheus.input, 'up{job="node"}')
    assert "no query API at this path" in complaint(prometheus.input + "/graph")
    assert "connect" in complaint(f"prometheus://127.0.0.1:{free_port()}")
    assert "HTTP 503: not ready" in of_answer(503, b'{"status":"error","error":"not ready"}')
    assert "not an answer of Prometheus" in of_answer(200, b"<html>Please log in</html>")
    assert "cut short" in of_answer(200, EMPTY[:-2])
    assert "warns: a store is down" in of_answer(200, EMPTY[:-1] + b',"warnings":["a store is down"]}')


def test_credentials_tls_prefix_and_headers(prometheus, stack, fleetstate, tmp_path):
    prometheus.write([series("guarded", "a", [7] * 9)])
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", "key", "-out", "cert"], cwd=tmp_path, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    front = stack(web_server(relay(prometheus), tls))
    (tmp_path / "secret").write_text("s3cret\r\n")
    source = f"prometheus+{front.url}/prefix"

    def read(lines, source=source, **options):
        block = f'<Prometheus "{front.url}/prefix/">\nQuery "q" "guarded"\n{lines}\n</Prometheus>\n'
        (tmp_path / "conf").write_text(block + block.replace('"q"', '"second"'))
        return aggregate(fleetstate, source, "--config", "conf", cwd=tmp_path, **options)

    assert "certificate" in read("", status=1).stderr
    token = 'CACert "cert"\nTokenFile "secret"\nHeader "X-Scope-OrgID: t3nant"'
    assert {name: steps[60] for name, steps in table(read(token)).items()} == {"q": (1, 7), "second": (1, 7)}
    headers = front.posts[-1].headers
    assert (headers["Authorization"], headers["X-Scope-OrgID"]) == ("Bearer s3cret", "t3nant")
    read('VerifyPeer false\nUser "me"\nPasswordFile "secret"')
    assert front.posts[-1].headers["Authorization"] == "Basic " + base64.b64encode(b"me:s3cret").decode()

    other = stack(web_server(lambda _: (200, EMPTY)))
    read(token, f"prometheus://{other.address}", status=1)
    assert other.posts and not any(post.headers["Authorization"] for post in other.posts)
    front.answer = lambda post: (502, str(post.headers.values()).encode())
    complaint = read(token, status=1).stderr
    assert "HTTP 502" in complaint and "s3cret" not in complaint and "t3nant" not in complaint
    refusal = fleetstate("report", source.replace("//", "//me:s3cret@"), "-o", "-", status=1)
    assert "PasswordFile" in refusal.stderr and "s3cret" not in refusal.stdout + refusal.stderr


def test_saved_answers(prometheus, fleetstate, tmp_path):
    prometheus.write([series("saved", "a", [1, 2, 3]), series("saved", "b", [3, math.nan, 5])])
    text = fetch(f"{prometheus.url}/api/v1/query_range?query=saved&start={START}&end={START + 120}&step=60")
    answer = json.loads(text)
    for one in answer["data"]["result"]:
        one["metric"] = one.pop("metric")
    forms = {"a.json": text, "b": json.dumps(answer, indent=2).encode("utf-16"), "c.gz": gzip.compress(text)}
    for name, content in forms.items():
        (tmp_path / name).write_bytes(content)
        assert table(fleetstate("aggregate", tmp_path / name)) == {
            "saved": {0: (2, 2), 60: (1, 2), 120: (2, 4)}
        }
    instant = fetch(f"{prometheus.url}/api/v1/query?query=2*saved&time={START}").decode()
    assert table(fleetstate("aggregate", "-", input=instant)) == {"value": {0: (2, 4)}}
    for content, cause in [
        (EMPTY.decode(), "matched no series"),
        ('{"status":"error","error":"bad step"}', "bad step"),
        (text.decode()[:-9], "cut short"),
        (text.decode().replace('"1"', '"one"'), "a point is not like"),
        ('{"a":' + "[" * 100000, "nested too deeply"),
        ('{"name":"x"}', "not an answer of Prometheus"),
    ]:
        assert cause in fleetstate("aggregate", "-", input=content, status=1).stderr


def test_a_filling_file_system_is_found_among_others(prometheus, fleetstate):
    for mount, step in (("/", 0), ("/var/log", 2e8)):
        free = [8e10 - step * i for i in range(330)]
        for name, values in (("avail", free), ("free", free), ("size", [1e11] * 330)):
            prometheus.write([series(f"node_filesystem_{name}_bytes", "db1", values, mountpoint=mount)])
    findings = json.loads(fleetstate("findings", prometheus.input, "--to", START + 19000, "--json").stdout)
    assert {(one["host"], one["instance"]) for one in findings["findings"] if one["kind"] == "filling"} == {
        ("db1", "var-log")
    }


@pytest.mark.slow
def test_the_built_in_set_on_a_real_node_exporter(stack, fleetstate):
    address = f"127.0.0.1:{free_port()}"
    job = {"job_name": "node", "scrape_interval": "1s", "static_configs": [{"targets": [address]}]}
    server = stack(running(Prometheus, json.dumps({"scrape_configs": [job]})))
    exporter = ["prometheus-node-exporter", f"--web.listen-address={address}", "--no-collector.systemd"]
    stack(process(exporter))
    wait_for(lambda: server.get("query", query="count_over_time(node_load1[1m]) > 5")["result"], "scrapes")
    done = fleetstate("aggregate", server.input, "--from", "-1m")
    last = {name: steps[max(steps)][1] for name, steps in table(done).items()}
    assert 30 <= len(last) <= 50 and not done.stderr
    assert 0 <= last["cpu/percent-idle"] <= 110
    with open("/proc/meminfo") as memory:
        total = 1024 * int(memory.readline().split()[1])
    assert last["memory/memory-used"] + last["memory/memory-available"] == pytest.approx(total, rel=1e-5)
    assert {"df/df_complex-free", "disk/disk_time:write", "load/load:shortterm"} <= set(last)


@pytest.mark.slow
def test_the_daemon_learns_from_the_past_polls_and_fills_in_a_failed_poll(prometheus, stack, collectd):
    now = int(time.time())
    begin = now - 400
    prometheus.write([series("live", host, range(500), 1, begin) for host in "ab"])
    front = stack(web_server(lambda _: (503, b"starting")))
    url = front.url.replace("//", "//me:s3cret@")
    block = f'<Prometheus "{url}">\nQuery "bad" "sum("\n</Prometheus>\n'
    block += block.replace('"bad" "sum("', '"q" "live"')
    daemon = collectd(block + "<States>\nStep 1\nWindow 600\n</States>", interval=1).start()
    name = "fleet-all/fleetstate/fleet_metric-q"
    daemon.wait_for(lambda: "no values from Prometheus" in daemon.log(), "a first failure")
    front.answer = relay(prometheus)
    daemon.wait_for(lambda: daemon.rows(name), "a first step")
    daemon.wait_for(lambda: "History: states learned" in daemon.log(), "the past")
    front.answer = lambda _: (503, b"starting")
    front.posts.clear()
    daemon.wait_for(lambda: len(front.posts) >= 8, "failed polls")
    front.answer = relay(prometheus)
    daemon.wait_until(time.time())
    rows = daemon.rows(name)
    assert [row[1:3] for row in rows] == [(2, rows[0][0] - 1 - begin + i) for i in range(len(rows))]
    log = daemon.log()
    assert log.count("no values from Prometheus") == log.count("gives values again") == 2
    assert 'query "bad": left out' in log
    assert "s3cret" not in log + (daemon.data / "status.json").read_text()


def test_the_daemon_polls(prometheus, collectd):
    begin = int(time.time()) - 10
    prometheus.write([series("polled", "a", range(200), 1, begin)])
    block = f'<Prometheus "{prometheus.url}">\nQuery "q" "polled"\nBackfill false\n</Prometheus>'
    daemon = collectd(block, interval=1).start()
    daemon.put([("local/app/gauge-x", time.time(), 1)])
    end, hosts, mean, _ = daemon.wait_for(
        lambda: daemon.rows("fleet-all/fleetstate/fleet_metric-q"), "a step"
    )[0]
    assert (hosts, mean) == (1, end - 1 - begin)
    assert daemon.rows("fleet-all/fleetstate/fleet_hosts")[0][1] == 1


def test_a_server_that_hangs_does_not_hold_up_the_exit(stack, collectd):
    silent = stack(socket.create_server(("127.0.0.1", 0)))
    url = f"http://127.0.0.1:{silent.getsockname()[1]}"
    daemon = collectd(f'<Prometheus "{url}">\nTimeout "1h"\n</Prometheus>', interval=1).start()
    stack(silent.accept()[0])
    daemon.stop()
    assert "no values from Prometheus" not in daemon.log()
