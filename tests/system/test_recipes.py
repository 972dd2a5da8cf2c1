"""The recipes of docs/slo.md, as they are printed there, with collectd's own plugins and a real nginx."""

import re
import socket
import subprocess
import textwrap
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.error import HTTPError

import pytest
from daemons import SOURCE, free_port, wait_for
from prometheus import fetch

pytestmark = pytest.mark.slow

NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  log_format timed '$remote_addr - - [$time_local] "$request" $status $body_bytes_sent $request_time';
  access_log access.log timed;
  server {
    listen 127.0.0.1:PORT;
    location / { return 200; }
    location /broken { return 503; }
    location /status { stub_status; }
  }
}
"""


def recipe(*headings, **changes):
    """The settings of ours and of other plugins under those headings."""
    page = (SOURCE / "docs/slo.md").read_text()
    ours = others = ""
    for heading in headings:
        section = page.split(f"### {heading}\n")[1].split("\n#")[0]
        text = textwrap.dedent("".join(re.findall(r"(?m)^    .*\n", section)))
        for old, new in changes.values():
            text = text.replace(old, str(new))
        before, inside = text.split("<Plugin fleetstate>\n")
        ours, others = ours + inside.removesuffix("</Plugin>\n"), others + before
    return ours, others


@contextmanager
def nginx(folder):
    port = free_port()
    (folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)))
    process = subprocess.Popen(["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"])

    def answers():
        with suppress(OSError):
            return fetch(f"http://127.0.0.1:{port}/status")

    try:
        wait_for(answers, "nginx")
        yield port
    finally:
        process.kill()
        process.wait()


def slos(daemon):
    return {slo["name"]: slo for slo in (daemon.status() or {"slos": []})["slos"]}


def wait_for_slos(daemon, wanted, meanwhile=lambda: None):
    def reached():
        meanwhile()
        found = slos(daemon)
        return all(name in found and found[name][key] == value for (name, key), value in wanted.items())

    try:
        daemon.wait_for(reached, wanted, 30)
    except AssertionError:
        print({name: (slo["condition"], slo["value"], slo["unknown"]) for name, slo in slos(daemon).items()})
        raise


def test_errors_and_slow_requests_of_nginx(collectd, tmp_path):
    with nginx(tmp_path) as port:
        log = ("/var/log/nginx/access.log", tmp_path / "access.log")
        ours, others = recipe("Errors of nginx or Apache", "Slow requests", log=log)
        ours += '<SLO "polled">\nBad "tail-web/derive-5xx"\nTotal "nginx/nginx_requests"\nTarget 99.9\n</SLO>'
        daemon = collectd(ours, others, interval=1).start()
        wait_for_slos(daemon, {("errors", "idle"): True, ("slow", "idle"): True})
        daemon.stop()
        daemon.extra += f'LoadPlugin nginx\n<Plugin nginx>\nURL "http://127.0.0.1:{port}/status"\n</Plugin>'
        daemon.start()

        def get(*paths):
            for path in paths:
                with suppress(HTTPError):
                    fetch(f"http://127.0.0.1:{port}/{path}")

        def dawdle(seconds):
            with ExitStack() as stack:
                address = ("127.0.0.1", port)
                clients = [stack.enter_context(socket.create_connection(address)) for _ in range(10)]
                for client in clients:
                    client.sendall(b"GET / HTTP/1.0\r\n")
                get(*[""] * 10)
                time.sleep(seconds)
                for client in clients:
                    client.sendall(b"\r\n")
                    client.recv(1000)

        well = {(name, "value"): 0 for name in ("errors", "slow", "polled")}
        wait_for_slos(daemon, well, lambda: dawdle(0.01))
        failing = {("errors", "condition"): "FAILURE", ("polled", "condition"): "FAILURE"}
        wait_for_slos(daemon, failing, lambda: get("", "broken"))
        wait_for_slos(daemon, {("slow", "condition"): "FAILURE"}, lambda: dawdle(0.4))


def test_a_probe_fails_when_its_server_dies(collectd, tmp_path):
    with nginx(tmp_path) as port:
        url = ("https://shop.example/", f"http://127.0.0.1:{port}/")
        daemon = collectd(*recipe("A probe", "A disk", url=url), interval=1).start()
        wait_for_slos(daemon, {("probe", "condition"): "OKAY", ("disk", "host"): "collector"})
        assert 0 < slos(daemon)["disk"]["value"] <= 100
    wait_for_slos(daemon, {("probe", "condition"): "FAILURE", ("probe", "reason"): "silence"})


def test_each_service_that_sends_to_statsd_gets_an_slo(collectd):
    port = free_port(socket.SOCK_DGRAM)
    daemon = collectd(
        *recipe("One SLO for each service, from statsd", port=("8125", port)), interval=1
    ).start()
    events = b"cart.requests:50|c\ncart.errors:0|c\npay.requests:50|c\npay.errors:5|c"
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        wanted = {("errors-cart", "condition"): "OKAY", ("errors-pay", "condition"): "FAILURE"}
        wait_for_slos(daemon, wanted, lambda: sender.sendto(events, ("127.0.0.1", port)))
    assert slos(daemon)["errors-pay"]["value"] == pytest.approx(0.1, rel=0.1)


def test_each_role_has_its_own_limit(collectd):
    daemon = collectd(*recipe("Other limits for each role"), interval=60).start()
    hosts = ("db1", "db2", "web1", "web2")
    daemon.put([(f"{host}/load/load", 1704067200 + 60 * i, "8:8:8") for i in range(10) for host in hosts])
    wait_for_slos(daemon, {("db-load", "condition"): "OKAY", ("web-load", "condition"): "FAILURE"})
