"""Runs the command lines of the manual and of --help as they are printed, on a small simulated site.

Only what names the reader's own site is replaced: folders, addresses and the numbers of incidents."""

import csv
import math
import os
import re
import subprocess
import time

import ganglia
import pytest
from daemons import BUILD, free_port
from prometheus import Prometheus, fetch, running
from test_manual import PAGES, code_blocks, commands

STEP, STEPS = 300, 300
SETTINGS = """Synchronous true
    <Fleet "shop">
      <SLO "checkout">\nMetric "curl-shop/response_time"\nMax 0.2\nClassifier "nb"\n</SLO>
      <SLO "jobs">\nMetric "load/load:shortterm"\nMax 8\nScope "host"\nClassifier "nb"\n</SLO>
    </Fleet>"""
RRD = 'LoadPlugin rrdtool\n<Plugin rrdtool>\nDataDir "$FOLDER/rrd"\nCacheTimeout 1000000\n</Plugin>\n'
ASKS_THE_DAEMON = (
    r"fleetstate (?:(?:status|check|hosts|incidents?|serve|silence|retire|relearn|graph)\b"
    r"|(?:findings|report)(?= -|$)|config(?=.* --daemon))"
)
CHANGES_THE_DAEMON = r"fleetstate (silence|retire|relearn|feed .*--socket)"
NEEDS_A_FILE_OR_SERVER = r"\.csv|://|prom:|/ganglia/|fleetstate (compare|stability|graph)"


def examples(fleetstate):
    """The lines of code blocks, quoted commands with arguments and no placeholder, and those of --help."""
    lines = [fleetstate(command, "--help").stdout.splitlines()[-1] for command in commands(fleetstate)]
    for page in (path.read_text() for path in PAGES):
        lines += "".join(code_blocks(page)).replace("\\\n", "").splitlines()
        quoted = re.findall(r"`(fleetstate \w+ [^`]+)`", page.replace("\n", " ").replace("\\|", "|"))
        lines += [line for line in quoted if not re.search(r" [A-Z]+\b", line)]
    lines = [re.sub(r"^\$ | +#.*", "", line.strip()) for line in lines]
    command = rf"(^|\| |\$\()fleetstate ({'|'.join(commands(fleetstate))})( |$)"
    found = dict.fromkeys(line for line in lines if re.search(command, line))
    return sorted(found, key=lambda line: bool(re.search(CHANGES_THE_DAEMON, line)))


def load(step):
    return 2 + math.sin(step / 8) + step * 7 % 5 / 10


@pytest.fixture
def daemon(collectd):
    """A day of four hosts, until now and with one incident, in a daemon and in its RRD files."""
    daemon = collectd(SETTINGS, RRD, interval=STEP, csv=False).start()
    now, samples = int(time.time()) // STEP * STEP, []
    for step in range(STEPS + 1):
        when, trouble = now - (STEPS - step) * STEP, 200 <= step < 210
        for host in "web1", "web7", "db3", "db4":
            samples.append((f"{host}/load/load", when, f"{load(step) + 4 * trouble}:1:1"))
        samples.append(("web1/curl-shop/response_time", when, load(step) / 40 + 0.3 * trouble))
        samples.append(("web1/ping/ping-gateway", when, load(step)))
    daemon.put(samples)

    def succeeds(*arguments):
        command = [BUILD / "fleetstate", *arguments, "--data-dir", daemon.data]
        return subprocess.run(command, capture_output=True).returncode == 0

    daemon.wait_for(lambda: succeeds("check") and succeeds("config", daemon.config, "--daemon"), "answers")
    daemon.command("FLUSH")
    reading = ["rrdtool", "last", daemon.folder / "rrd/web1/ping/ping-gateway.rrd"]
    daemon.wait_for(lambda: subprocess.run(reading, capture_output=True).stdout == b"%d\n" % now, "the flush")
    return daemon


def localised(line, daemon, places):
    line = re.sub(r"incident \d+", "incident 1", line)
    line = line.replace("/var/lib/collectd/rrd", f"{daemon.folder}/rrd")
    line = line.replace("/etc/collectd/collectd.conf", str(daemon.config))
    line = line.replace("/run/collectd-unixsock", str(daemon.socket))
    for theirs, ours in places.items():
        line = re.sub(theirs, ours, line)
    assert not re.search(r" /(var|etc|run)/|://(?!127\.0\.0\.1:)|[a-z]\d*:\d{4}", line), line
    return re.sub(ASKS_THE_DAEMON, rf"\g<0> --data-dir {daemon.data}", line)


def serves(line, **options):
    listen = f"127.0.0.1:{free_port()}"
    line = f"exec {re.sub(r' --listen .*', '', line)} --listen {listen}"
    with subprocess.Popen(["bash", "-c", line], stdout=subprocess.PIPE, **options) as server:
        try:
            return b"fleetstate_up 1" in fetch(server.stdout.readline().strip() + "metrics")
        finally:
            server.terminate()


def run_all(lines, daemon, folder, places=None):
    options = {"cwd": folder, "text": True, "env": os.environ | {"no_proxy": "127.0.0.1"}}
    options["env"]["PATH"] = f"{BUILD}:{os.environ['PATH']}"
    failures = []
    for shown in lines:
        line = localised(shown, daemon, places or {})
        if line.startswith("fleetstate serve"):
            assert serves(line, **options), shown
            continue
        done = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, **options)
        cut_short = done.returncode == 141 and "| head" in line
        if done.returncode and not cut_short:
            failures.append(f"{shown}\n  exit {done.returncode}: {done.stderr or done.stdout}")
    assert not failures, "\n".join(failures)


def test_the_examples_on_a_daemon_and_its_files(fleetstate, daemon, tmp_path):
    lines = [line for line in examples(fleetstate) if not re.search(NEEDS_A_FILE_OR_SERVER, line)]
    assert len(lines) > 20
    run_all(lines, daemon, tmp_path)


def write_files(folder):
    def simulated(*flags):
        return subprocess.check_output([BUILD / "simulate", "--hosts", "5", *map(str, flags)], text=True)

    (folder / "known").mkdir()
    (folder / "week.csv").write_text(simulated("--days", 7, "--end", 1704672000))
    for name in "history.csv", "fleet.csv", "perseus-a.csv":
        (folder / name).write_text(simulated("--days", 1))
    header, *rows = simulated("--end", 1705881600).splitlines()
    counted = [f"{row},{number % 97 // 96},1000\n" for number, row in enumerate(rows)]
    (folder / "shop.csv").write_text(f"{header},errors,requests\n" + "".join(counted))
    with open(folder / "requests.csv", "w") as file:
        requests = [(1704672000 + number // 3, 50 * load(number)) for number in range(3000)]
        csv.writer(file).writerows([("time", "duration"), *requests])


def write_gmetad_tree(folder):
    for host in "node1", "node2":
        (folder / host).mkdir(parents=True)
        path, start = folder / host / "load_one.rrd", ganglia.START
        layout = ["DS:sum:GAUGE:120:U:U", "RRA:AVERAGE:0.5:1:5856"]
        subprocess.run(["rrdtool", "create", path, "-b", str(start - 15), "-s", "15", *layout], check=True)
        rows = [f"{start + 15 * step}:{load(step)}" for step in range(STEPS)]
        subprocess.run(["rrdtool", "update", path, *rows], check=True)


def fill(prometheus):
    times = list(enumerate(range(int(time.time()) - 4 * 3600, int(time.time()), 30)))
    loads = [(when, load(step)) for step, when in times]
    series = [({"__name__": "node_load1", "instance": "web1"}, loads)]
    for bound, share in ("0.1", 5), ("1", 10), ("+Inf", 10):
        labels = {"__name__": "http_seconds_bucket", "instance": "web1", "le": bound}
        series.append((labels, [(when, step * share) for step, when in times]))
    prometheus.write(series)


def dump_at(step):
    hosts = [ganglia.host(name, load_one=load(step)) for name in ("node1", "node2")]
    return ganglia.dump(ganglia.cluster("compute", *hosts, when=ganglia.START + 15 * step))


@pytest.mark.slow
def test_the_examples_on_files_prometheus_and_ganglia(fleetstate, daemon, server, tmp_path):
    write_files(tmp_path)
    write_gmetad_tree(tmp_path / "compute")
    grid = server(*map(dump_at, range(2000))).address
    (tmp_path / "quick.conf").write_text("GangliaInterval 0.01\n")
    with running(Prometheus) as prometheus:
        fill(prometheus)
        (tmp_path / "mimir.conf").write_text(f'<Prometheus "{prometheus.url}">\n</Prometheus>\n')
        places = {
            "prom:9090": prometheus.address,
            r"prometheus\+https://\S+": prometheus.input,  # test_prometheus.py has TLS and a prefix
            r"(head|grid)\d:86\d\d": grid,
            "--for 2h": "--for 10s --config quick.conf",
            "/var/lib/ganglia/rrds/": "",
            "--windows 2d,7d(?<=5m --windows 2d,7d)": "--windows 12h",  # the daemon's files hold a day
        }
        lines = [line for line in examples(fleetstate) if re.search(NEEDS_A_FILE_OR_SERVER, line)]
        assert len(lines) > 20
        run_all(lines, daemon, tmp_path, places)
