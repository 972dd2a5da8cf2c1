"""fleetstate serve, on a real collectd: its HTTP, /metrics, and the live page in a browser."""

import http.client
import json
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browser import chromium, firefox
from daemons import BUILD, Collectd, free_port, wait_for
from selenium.webdriver import Keys
from test_report import START, STEP, centre, fits_the_screen, press, write_fleet

STEPS = 230  # ends while latency is high
SLO = 'Metric "csv/gauge-latency"\nMax 200\nClassifier "nb"'
FLEETS = f"""Synchronous true
    <Fleet "empty">\nHost "nobody"\n</Fleet>
    <Fleet "web">
      <SLO "checkout">\n{SLO}\n</SLO>
      <SLO "each">\n{SLO}\nScope "host"\n</SLO>
      <States>\nStep 60\n</States>
    </Fleet>"""


class Server:
    def __init__(self, process, port):
        self.process, self.port = process, port
        self.address = process.stdout.readline().strip()

    def ask(self, path, method="GET", **options):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request(method, path, **options)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def metrics(self):
        text = self.ask("/metrics")[1]
        check = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
        assert (check.returncode, check.stdout + check.stderr) == (0, "")
        samples = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
        assert len(dict(samples)) == len(samples)
        return {name.removeprefix("fleetstate_"): float(value) for name, value in samples}


@contextmanager
def serve(data, *flags, port=None):
    port = port or free_port()
    command = [BUILD / "fleetstate", "serve", "--data-dir", data, "--listen", f"127.0.0.1:{port}", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process, port)
        finally:
            process.send_signal(signal.SIGCONT)
            process.terminate()
    assert process.returncode == 0


def fleet_time(daemon, name="status.json"):
    return json.loads((daemon.data / name).read_text())["fleets"][-1]["time"] or 0


@contextmanager
def fed_daemon(settings):
    with tempfile.TemporaryDirectory() as folder:
        daemon = Collectd(folder, settings, interval=STEP, csv=False).start()
        try:
            daemon.feed(write_fleet(daemon.folder / "fleet.csv", steps=STEPS))
            daemon.wait_for((daemon.data / "report.json").exists, "the first files")
            daemon.wait_for(lambda: fleet_time(daemon) >= START + (STEPS - 1) * STEP, "the last steps")
            yield daemon
        finally:
            daemon.stop()


@pytest.fixture(scope="module")
def daemon():
    with fed_daemon(FLEETS) as running:
        yield running


@pytest.fixture(scope="module")
def server(daemon):
    with serve(daemon.data, "--prefix", "/ops/fleet/") as running:
        yield running


@pytest.fixture(scope="module")
def running_browser():
    with chromium() as running:
        yield running


@pytest.fixture
def browser(running_browser):
    yield running_browser
    # A live page would go on asking.
    running_browser.get("about:blank")
    running_browser.complaints()


def is_clean(page):
    return page.complaints() == [] and not re.search(
        r"undefined|NaN|null|Infinity|Invalid|\[object", " ".join(page.texts("body > :not(script)"))
    )


def test_metrics_are_the_daemon_s_answers(daemon, server):
    metrics = server.metrics()
    web = json.loads((daemon.data / "status.json").read_text())["fleets"][1]
    checkout, each = web["slos"]
    assert metrics["up"] == metrics['fleet_fresh{fleet="web"}'] == 1
    assert metrics['hosts_reporting{fleet="web"}'] == 5
    assert metrics['slo_condition{fleet="web",slo="checkout"}'] == 2
    assert metrics['slo_risk_ratio{fleet="web",slo="checkout"}'] == checkout["probability"]
    for host in each["hosts"]:
        assert metrics[f'slo_value{{fleet="web",slo="each",host="{host["host"]}"}}'] == host["value"]
    present = [name for name, value in metrics.items() if name.startswith("state{") and value]
    assert len(present) == 1 and f'state="{web["states"]["state"]}"' in present[0]


def test_it_follows_the_files_and_names_stay_text(tmp_path):
    with serve(tmp_path) as server:
        assert server.metrics() == {"up": 0}
        assert "status.json" in json.loads(server.ask("/?data=1")[1])["error"]
        (tmp_path / "status.json").write_text('{"version": 1, "fleets": [{"name": "half')
        assert "not JSON" in json.loads(server.ask("/?data=1")[1])["error"]
        fleet = {"name": 'a"\\\n</script>', "reporting": 3}
        (tmp_path / "status.json").write_text(json.dumps({"version": 1, "fleets": [fleet]}))
        assert server.metrics() == {"up": 0, r'fleet_fresh{fleet="a\"\\\n</script>"}': 0}
        assert server.ask("/")[1].count("</script>") == 2


def test_it_only_reads_and_serves_only_its_own(server):
    assert server.address.endswith("/ops/fleet/")
    for path in ("/", "/ops/fleet", "/ops/fleet/", "/ops/fleet/metrics"):
        assert server.ask(path)[0] == 200
    for path in (
        "/status.json",
        "/../collectd.conf",
        "/%2e%2e/log",
        "/ops/fleetmetrics",
        "/ops/fleet/models",
    ):
        assert server.ask(path)[0] == 404
    assert server.ask("/", "HEAD") == (200, "")
    assert {server.ask("/", method)[0] for method in ("POST", "PUT", "DELETE")} == {405}


def test_slow_and_oversized_requests_do_not_tie_it_up(server):
    with suppress(ConnectionError):
        assert server.ask("/" + "x" * 40_000)[0] == 414
    with suppress(ConnectionError):
        assert server.ask("/", headers={"Cookie": "x" * 40_000})[0] == 431
    with ExitStack() as stack:
        slow = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 30)) for _ in range(500)
        ]
        for connection in slow:
            with suppress(ConnectionError):
                connection.sendall(b"GET / HTTP/1.1\r\nHost: ")
        assert server.ask("/metrics")[0] == 200
        with suppress(ConnectionError):
            assert slow[0].recv(1) == b""
        slow[-1].sendall(b"here\r\n\r\n")
        assert slow[-1].recv(12) == b"HTTP/1.1 200"


@pytest.mark.slow
def test_a_request_that_trickles_is_cut_off(server):
    with socket.create_connection(("127.0.0.1", server.port), 1) as connection, suppress(ConnectionError):
        connection.sendall(b"GET /")
        for _ in range(60):
            connection.sendall(b"x")
            with suppress(TimeoutError):
                if connection.recv(1) == b"":
                    return
        pytest.fail("it is still open")


def test_mistakes_are_named(fleetstate, server):
    assert "in use" in fleetstate("serve", "--listen", f"127.0.0.1:{server.port}", status=1).stderr
    for address in ("9104", ":9104", "127.0.0.1:99999"):
        assert "such as" in fleetstate("serve", "--listen", address, status=2).stderr


@contextmanager
def stripping_proxy(server):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            inside = self.path.startswith("/behind")
            status, text = server.ask("/" + self.path[len("/behind") :]) if inside else (404, "")
            self.send_response(status)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}/behind"
        finally:
            proxy.shutdown()


def test_the_first_screen_leads_to_each_view_behind_a_proxy(server, browser):
    def go(selector, title, place, words):
        centre(page, page.one(selector)).click()
        page.wait_for_text("h1", title)
        page.wait_for_text(place, words)
        assert fits_the_screen(page, 360) and is_clean(page)

    with stripping_proxy(server) as address:
        page = browser.open(address, width=360, dark=True)
        assert page.texts(".verdict h2") == ["2 SLOs are being missed: checkout, each"]
        assert "web" in page.texts(".summary h3")[0] and "empty" in page.texts(".summary h3")[1]
        go("a[href='#fleet=web&slo=each']", "SLO each", ".calibration", "Brier")
        go(".by-risk a[href$=web0]", "Host web0", "#peers", "the 5 hosts of the role web")
        assert page.texts("#peers h4")[0] == "csv/gauge-queue"
        go("#incidents a", "Incident", "#causes", "web0")
        go("#trail a[href='#fleet=web']", "Fleet web", "#states", "states, learned from")
        page.open(f"{address}#fleet=web&slo=checkout&at={START + 107 * STEP}")
        page.wait_for_text(".period", "Thu 1 Jan, 01:")
        page.open(f"{address}#fleet=web&slo=%3Cb%3Egone")
        assert page.texts(".verdict h2") == ["This fleet has no SLO <b>gone"]


def test_it_keeps_the_reader_s_place_and_says_when_it_is_out_of_date(browser):
    with fed_daemon(f'Synchronous true\n<SLO "each">\n{SLO}\nScope "host"\n</SLO>') as daemon:
        with serve(daemon.data) as server:
            page = browser.open(server.address)
            page.wait_for_text(".alerts", "Show more")
            press(page, "#slo-1", "Last 1 h")
            press(page, "#slo-1", "Earlier")
            press(page, ".alerts", "Show more")
            page.switch_to.active_element.send_keys(Keys.TAB)

            def place():
                top = page.execute_script("return document.activeElement.getBoundingClientRect().top")
                return top, page.switch_to.active_element.text, page.texts("#slo-1 .period")

            before, rows = place(), len(page.texts(".alerts tr"))
            more = write_fleet(daemon.folder / "more.csv", steps=STEPS + 20)
            daemon.feed(more, "--from", START + STEPS * STEP)
            page.wait_for_text(".verdict h2", "is met")
            # A page scrolls by whole pixels.
            assert place() == (pytest.approx(before[0], abs=1), *before[1:])
            assert len(page.texts(".alerts tr")) == rows and is_clean(page)

            daemon.kill()
            page.wait_for_text(".verdict h2", "Out of date: the daemon is not running")
            assert page.texts(".okay.verdict, .slo .okay") == [] and page.title.startswith("?")
            assert server.metrics() == {"up": 0, 'fleet_fresh{fleet="all"}': 0}
        page.wait_for_text("#outage", "the server has not answered")


@pytest.mark.slow
def test_a_server_that_hangs_is_noticed_and_so_is_its_return(daemon, browser):
    with serve(daemon.data) as server:
        page = browser.open(server.address)
        server.process.send_signal(signal.SIGSTOP)
        page.wait_for_text("#outage", "the server has not answered")
        server.process.send_signal(signal.SIGCONT)
        page.wait_for("return document.querySelector('#outage').hidden")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("firefox-esr"), reason="needs Debian's firefox-esr")
def test_firefox_draws_every_view_and_notices_an_outage(daemon):
    views = {
        "": ".summary",
        "fleet=web": "#cloud canvas",
        "fleet=web&slo=each": ".calibration svg",
        "fleet=web&host=web0": "#peers svg",
        "fleet=web&incident=1": "#causes svg",
    }
    with firefox() as command:

        def wait_to_see(selector):
            script = {"script": "return Boolean(document.querySelector(arguments[0]))", "args": [selector]}
            wait_for(lambda: command("ExecuteScript", **script)["value"], selector)

        with serve(daemon.data) as server:
            for view, selector in views.items():
                command("Navigate", url=f"{server.address}#{view}")
                wait_to_see(selector)
        wait_to_see("#outage:not([hidden])")
