"""Merge, between real daemons that are set up as examples/sites shows."""

import math
import random
import re
import socket
import statistics
import subprocess
from contextlib import ExitStack

import pytest
from daemons import SOURCE, free_port, wait_for

STEP = 10
START = 1704067200
LATENCY = "curl-shop/response_time"
SIZES = {"east": 5, "north": 2, "west": 3}


def example(name):
    """The inside of our block, and the rest."""
    text = (SOURCE / "examples/sites" / name).read_text()
    ours = re.search(r"(?ms)^LoadPlugin fleetstate\n<Plugin fleetstate>\n(.*?)^</Plugin>", text)
    return f"Synchronous true\n{ours[1]}", text.replace(ours[0], "")


def end_of(step):
    return START + STEP * (step + 1)


def one_by_one(count):
    """The first steps go together, as the very first closes only by Lateness."""
    return [range(4), *([step] for step in range(4, count))]


class Grid:
    """Makes a centre and its sites, joined by one transport on loopback."""

    def __init__(self, collectd, transport, port, folder):
        self.collectd, self.transport, self.folder = collectd, transport, folder
        (folder / "auth").write_text("sites: change me\n")
        self.local = {
            "centre.example.org": "127.0.0.1",
            "broker.example.org": "127.0.0.1",
            "25826": str(port),
            "1883": str(port),
            "/etc/collectd/sites.auth": str(folder / "auth"),
            "FlushInterval 1": "FlushInterval 0.02",
        }
        self.centre = None
        self.sites = 0

    def start(self, role, changes, **options):
        changes = {**self.local, **changes}
        texts = [
            re.sub("|".join(map(re.escape, changes)), lambda found: changes[found[0]], text)
            for text in example(f"{self.transport}-{role}.conf")
        ]
        return self.collectd(*texts, **options).start()

    def start_centre(self, settings="", changes=None):
        # MQTT gives the sites' values this Interval in place of their Step.
        self.centre = self.start("centre", {"Step 10": f"Step 10\n{settings}", **(changes or {})}, interval=2)
        if self.transport == "mqtt":
            wait_for(lambda: "sites/#" in (self.folder / "broker.log").read_text(), "the subscription")
        return self.centre

    def start_site(self, fleet, changes=None):
        self.sites += 1
        names = {'ClientId "site-east"': f'ClientId "{self.sites}"', "site-east": fleet}
        return self.start("site", {**names, **(changes or {})}, csv=False)

    def start_sites(self):
        return {name: self.start_site(f"site-{name}") for name in SIZES}

    def wait_for_site(self, fleet, step, times=1):
        """Until the centre has the last aggregate of that step."""
        name = f"fleet-{fleet}/fleetstate/fleet_hosts"
        self.centre.wait_for(
            lambda: [row[0] for row in self.centre.rows(name)].count(end_of(step)) >= times, f"{fleet}'s step"
        )

    def send(self, sites, steps):
        """A site publishes a step when it has the next one, so the last of `steps` stays open."""
        for name, site in sites.items():
            site.put([sample for step in steps for sample in shop(name, step)], STEP)
        for name in sites:
            self.wait_for_site(f"site-{name}", steps[-1] - 1)

    def merged(self, metric, fleet="grid"):
        rows = self.centre.rows(f"fleet-{fleet}/fleetstate/fleet_metric-{metric}")
        return {round((row[0] - START) / STEP) - 1: row[1:] for row in rows}

    def hosts(self, step):
        """How many were reporting, and how many silent."""
        self.centre.wait_until(end_of(step), "grid")
        rows = self.centre.rows("fleet-grid/fleetstate/fleet_hosts")
        return next(row[1:] for row in rows if row[0] == end_of(step))


def start_broker(stack, folder):
    port = free_port()
    (folder / "broker.conf").write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nlog_type subscribe\nlog_type information\n"
    )
    with open(folder / "broker.log", "w") as log:
        broker = subprocess.Popen(["/usr/sbin/mosquitto", "-c", folder / "broker.conf"], stderr=log)
    stack.enter_context(broker)
    stack.callback(broker.terminate)
    wait_for(lambda: " running" in (folder / "broker.log").read_text(), "the broker")
    return port


@pytest.fixture
def broker_stack():
    """Asked for before `collectd`, so that the broker stops after its clients."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture(params=["network", "mqtt"])
def grid(request, broker_stack, collectd, tmp_path):
    port = start_broker(broker_stack, tmp_path) if request.param == "mqtt" else free_port(socket.SOCK_DGRAM)
    return Grid(collectd, request.param, port, tmp_path)


network_only = pytest.mark.parametrize("grid", ["network"], indirect=True)


def shop(site, step):
    """Sites differ in size and level. Every 40 steps, the west's disks fill up with work and slow it."""
    noise = random.Random(f"{site} {step}")
    trouble = max(step % 40 - 27, 0) if site == "west" else 0
    for number in range(SIZES[site]):
        values = {
            LATENCY: noise.gauss(0.1, 0.003) + 0.3 * max(trouble - 6, 0),
            "load/load": ":".join(str(noise.gauss(SIZES[site], 0.3) + 2) for _ in range(3)),
            "memory/memory-used": noise.gauss(1e9, 1000 * SIZES[site]),
            "disk-sda/pending_operations": noise.gauss(20, 1) + 15 * trouble,
            "statsd/gauge-odd name.5": noise.gauss(-50, 10),
        }
        if site == "east":
            values["users/users"] = number
        yield from ((f"{site}{number}/{name}", START + STEP * step, value) for name, value in values.items())


def test_merged_aggregates_equal_those_of_one_daemon(grid, collectd):
    centre = grid.start_centre("Lateness 200")
    sites = grid.start_sites()
    for steps in (range(12), range(12, 24), range(24, 36)):
        grid.send(sites, steps)
    single = collectd("Synchronous true").start()
    single.put([sample for step in range(36) for site in SIZES for sample in shop(site, step)])
    single.wait_until(end_of(30))
    centre.wait_until(end_of(12), "grid")

    def metrics(daemon, fleet):
        files = (daemon.folder / f"csv/fleet-{fleet}/fleetstate").iterdir()
        return {path.name[: -len("-2024-01-01")] for path in files}

    assert metrics(centre, "grid") == metrics(single, "all") and len(metrics(single, "all")) == 9
    for name in metrics(single, "all"):
        merged = centre.rows(f"fleet-grid/fleetstate/{name}")[:13]
        expected = single.rows(f"fleet-all/fleetstate/{name}")[:13]
        # The csv plugin keeps six decimals.
        assert merged == [pytest.approx(row, rel=1e-14, abs=3e-6) for row in expected], name
    used = [value for site in SIZES for name, _, value in shop(site, 7) if "memory" in name]
    by_hand = (len(used), statistics.fmean(used), statistics.pstdev(used))
    assert grid.merged("memory.memory-used")[7] == pytest.approx(by_hand, rel=1e-9)
    assert "fleetstate:" not in centre.log()


def test_the_centre_learns_and_a_cause_names_the_site(grid):
    centre = grid.start_centre("Lateness 200\n<States>\nStep 10\n</States>")
    sites = grid.start_sites()
    for first in range(0, 260, 20):
        grid.send(sites, range(first, first + 20))
    centre.wait_until(end_of(237), "grid")

    def judged(step):
        return statistics.fmean(v for site in SIZES for name, _, v in shop(site, step) if LATENCY in name)

    slo = "fleet-grid/fleetstate-slo_checkout"
    assert centre.values(f"{slo}/gauge-value")[end_of(37)] == pytest.approx(judged(37), abs=1e-6)
    risk, state = (
        centre.values(f"{slo}/percent-risk"),
        centre.values("fleet-grid/fleetstate-states/gauge-state"),
    )
    assert judged(233) < 0.2 and risk[end_of(233)] > 50 > risk[end_of(215)]
    assert 0 != state[end_of(215)] != state[end_of(237)]
    alerts = [notice for notice in centre.notifications() if notice.severity == "FAILURE"]
    assert len(alerts) >= 5
    for alert in alerts:
        assert alert.host == "fleet-grid"
        assert re.search(r"; fleet-site-west disk/pending_operations [\d.]+x usual", alert.message)


def start_in_step(grid):
    """Three sites that the centre has heard for some steps, and that have been sent 0 to 7."""
    grid.start_centre()
    sites = grid.start_sites()
    for steps in one_by_one(8):
        grid.send(sites, steps)
    return sites


def test_a_lost_site_is_reported_and_stalls_nothing(grid):
    sites = start_in_step(grid)
    west = sites.pop("west")
    west.kill()
    for step in range(8, 16):
        grid.send(sites, [step])
    assert grid.hosts(5) == (10, 0) and grid.hosts(12) == (7, 3)
    assert grid.merged("memory.memory-used")[12][0] == 7
    assert grid.centre.log().count("site fleet-site-west is silent") == 1

    west.start().put([sample for step in range(13, 16) for sample in shop("west", step)])
    for step in range(16, 21):
        grid.send({**sites, "west": west}, [step])
    assert grid.hosts(18) == (10, 0)
    assert "site fleet-site-west is back" in grid.centre.log()
    assert "two daemons" not in grid.centre.log()


def test_a_late_site_is_reported_and_stalls_nothing(grid):
    sites = start_in_step(grid)
    late = {"west": sites.pop("west")}
    for step in range(8, 26):
        grid.send(sites, [step])
        if step - 6 >= 8:
            grid.send(late, [step - 6])
    assert grid.hosts(21) == (7, 3)
    assert grid.centre.log().count("fleet-site-west is more than 20s behind the other sites") == 1


def test_two_sites_under_one_name_are_detected(grid):
    centre = grid.start_centre()
    sites = {"east": grid.start_site("site-east"), "west": grid.start_site("site-east")}
    for steps in one_by_one(9):
        for name, site in sites.items():
            site.put([sample for step in steps for sample in shop(name, step)])
        grid.wait_for_site("site-east", steps[-1] - 1, times=2)
    assert grid.hosts(5) in [(5, 0), (3, 0)]
    assert centre.log().count("two daemons publish as fleet-site-east") == 1


def test_the_centre_never_takes_in_its_own_output(grid):
    """Its fleets all match each other. A fleet of its own hosts is a site, but one that merges is not."""
    others = """
        <Fleet "copy">
          Merge "/^fleet-/"
          Step 10
        </Fleet>
        <Fleet "site-north">
          Host "/^north/"
          Step 10
        </Fleet>
    """
    centre = grid.start_centre(
        changes={"/^fleet-site-/": "/^fleet-/", '<Fleet "grid">': f'{others}<Fleet "grid">'}
    )
    sites = {"north": centre, "east": grid.start_site("site-east")}
    for steps in one_by_one(14):
        grid.send(sites, steps)
    assert grid.hosts(10) == (7, 0)
    centre.wait_until(end_of(10), "copy")
    for fleet in ("grid", "copy"):
        assert [grid.merged("memory.memory-used", fleet)[step][0] for step in range(3, 11)] == [7] * 8
    assert "fleetstate:" not in centre.log()


@network_only
def test_a_site_with_the_name_of_the_centre_is_detected(grid):
    centre = grid.start_centre()
    east, namesake = grid.start_site("site-east"), grid.start_site("grid")
    for steps in one_by_one(8):
        namesake.put([sample for step in steps for sample in shop("west", step)])
        grid.send({"east": east}, steps)
    centre.wait_for(lambda: "another daemon publishes as fleet-grid too" in centre.log(), "the warning")
    centre.wait_for(lambda: max(grid.merged("users.users"), default=0) >= 5, "the steps")
    assert grid.merged("users.users")[5] == pytest.approx((5, 2, math.sqrt(2)), abs=1e-6)


@network_only
def test_a_site_with_the_wrong_password_is_left_out(grid):
    centre = grid.start_centre()
    east, west = grid.start_site("site-east"), grid.start_site("site-west", {"change me": "another"})
    for steps in one_by_one(9):
        west.put([sample for step in steps for sample in shop("west", step)])
        grid.send({"east": east}, steps)
    centre.wait_for(lambda: "Verifying HMAC-SHA-256 signature failed" in centre.log(), "the refusal")
    assert grid.hosts(5) == (5, 0)
