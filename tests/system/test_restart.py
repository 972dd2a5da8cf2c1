"""Stops, crashes and damaged files."""

import json
import lzma

import pytest
import shop
from daemons import SOURCE

PLAIN = f"Synchronous true\n{shop.SLO}"
GOOD, BAD = [100] * 10, [300] * 10


def answers(daemon):
    messages = [one.message for one in daemon.notifications()]
    return daemon.rows(shop.RISK), daemon.rows(shop.STATE), messages


def test_a_stopped_and_resumed_run_gives_the_uninterrupted_answers(collectd):
    whole, broken = (collectd(shop.SETTINGS, interval=shop.STEP).start() for _ in range(2))
    shop.feed(whole)
    warned = [end for end, on in whole.values("fleet-all/fleetstate-slo_shop/bool-warning").items() if on]
    first = 0
    for last in (min(shop.steps()) + 50 * shop.STEP, warned[-5], shop.END):
        shop.feed(broken, first, last)
        broken.stop()
        broken.start()
        first = last + 1
    assert answers(broken) == answers(whole)
    assert all(answers(whole))


def test_an_alert_that_was_open_at_a_kill_is_closed_by_one_okay(collectd):
    daemon = collectd(PLAIN, interval=shop.STEP).start()
    now = shop.latency(daemon, shop.END, GOOD + BAD)
    daemon.wait_for(lambda: shop.severities(daemon), "the alert")
    daemon.kill()
    shop.latency(daemon.start(), now, BAD + GOOD)
    daemon.wait_for(lambda: "OKAY" in shop.severities(daemon), "the recovery")
    # A kill between the sending and its record may repeat the alert.
    assert shop.severities(daemon) in (["FAILURE", "OKAY"], ["FAILURE", "FAILURE", "OKAY"])


@pytest.mark.parametrize(
    "changed",
    ['<Fleet "all">\n</Fleet>', f'<Fleet "new">\n{shop.SLO}</Fleet>', shop.SLO.replace('"shop"', '"new"')],
    ids=["slo-removed", "fleet-renamed", "slo-renamed"],
)
def test_an_alert_is_closed_once_when_the_configuration_loses_it(collectd, changed):
    each = shop.SLO.replace('"shop"', '"each"').replace("Max 200", 'Max 200\nScope "host"')
    muted = shop.SLO.replace('"shop"', '"muted"').replace("Max 200", 'Max 200\nNotify "none"')
    daemon = collectd(PLAIN + each + muted, interval=shop.STEP).start()
    shop.latency(daemon, shop.END, BAD)
    daemon.wait_for(lambda: len(daemon.notifications()) == 2, "the alerts")
    daemon.stop()
    daemon.settings = f"Synchronous true\n{changed}"
    daemon.start().wait_for(lambda: len(daemon.notifications()) >= 4, "their ends", 20)
    daemon.stop()
    daemon.start().stop()
    told = [(one.severity, one.host, one.instance) for one in daemon.notifications()]
    origins = [("fleet-all", "slo_shop"), ("web", "slo_each")]
    assert told == [(severity, *origin) for severity in ("FAILURE", "OKAY") for origin in origins]


def flipped(whole, at):
    return whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]


DAMAGES = {
    "a newer fleetstate": lambda whole: whole[:8] + b"\x63" + whole[9:],
    "not a file of fleetstate": lambda whole: b"",
    "has the damaged section": lambda whole: whole[:-7],
    'the damaged section "all/learned/slos/shop': lambda whole: flipped(whole, len(whole) - 1),
}


def test_a_damaged_or_newer_file_is_kept_as_it_was(collectd):
    daemon = collectd(PLAIN, interval=shop.STEP).start()
    now = shop.latency(daemon, shop.END, GOOD)
    for complaint, damage in DAMAGES.items():
        daemon.stop()
        spoiled = {name: damage((daemon.data / name).read_bytes()) for name in ("models", "alerts")}
        for name, content in spoiled.items():
            (daemon.data / name).write_bytes(content)
        before = len(daemon.log())
        now = shop.latency(daemon.start(), now, GOOD)
        assert complaint in daemon.log()[before:] and "its spare is used" in daemon.log()[before:]
        for name, content in spoiled.items():
            assert content in [path.read_bytes() for path in daemon.data.glob(f"{name}.aside-*")]
    assert (
        len(list(daemon.data.glob("*.aside-*")))
        == daemon.log().count("[error] fleetstate")
        == 2 * len(DAMAGES)
    )


def test_two_daemons_cannot_share_a_data_dir(collectd):
    first = collectd().start()
    second = collectd()
    second.data = first.data
    assert f'another daemon uses DataDir "{first.data}"' in second.start().log()


def test_without_a_usable_data_dir_it_says_so_and_works(collectd):
    daemon = collectd(PLAIN, interval=shop.STEP)
    daemon.data = daemon.config / "data"
    shop.latency(daemon.start(), shop.END, BAD)
    assert daemon.wait_for(lambda: shop.severities(daemon), "the alert") == ["FAILURE"]
    assert daemon.log().count("[error] fleetstate") == daemon.log().count("nothing is saved") == 1


def test_quick_restarts_never_make_rrdtool_refuse_a_value(collectd):
    extra = 'LoadPlugin load\nLoadPlugin rrdtool\n<Plugin rrdtool>\nDataDir "$FOLDER/rrd"\n</Plugin>'
    daemon = collectd(extra=extra, interval=1, write_threads=5)
    name = "fleet-all/fleetstate/fleet_hosts"
    for end in (daemon.stop, daemon.kill, daemon.stop):
        before = len(daemon.rows(name))
        daemon.start().wait_for(lambda before=before: len(daemon.rows(name)) > before, "a step")
        end()
    ends = [row[0] for row in daemon.rows(name)]
    assert ends == sorted(set(ends))
    assert not [line for line in daemon.log().splitlines() if "fleet-all" in line]


def holds(new, old):
    """Whether JSON is the same but for added fields."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize(
    "kept", sorted((SOURCE / "tests/reference/stored").glob("version-*")), ids=lambda p: p.name
)
def test_what_each_version_stored_opens_whole(collectd, fleetstate, kept):
    daemon = collectd((kept / "settings.conf").read_text(), interval=shop.STEP)
    daemon.data.mkdir()
    for path in kept.glob("*.xz"):
        (daemon.data / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
    before = daemon.status()
    daemon.start().stop()
    after = daemon.status()
    assert "[error] fleetstate" not in daemon.log() and "no use for" not in daemon.log()
    if kept.name == "version-1":
        assert (daemon.data / "models.v1").read_bytes() == lzma.decompress((kept / "models.xz").read_bytes())
    assert holds(after["notices"], before["notices"])
    assert [(s["id"], s["rule"]) for s in after["states"]["states"]] == [
        (s["id"], s["rule"]) for s in before["states"]["states"]
    ]
    for old, new in zip(before["slos"], after["slos"], strict=True):
        # An alert stays open, but OKAY takes fresh values.
        assert new["ready"] and new["condition"] == old["condition"].replace("OKAY", "UNKNOWN")
        assert new["model"]["examples"] == old["model"]["examples"]
    if kept.name != "version-1":
        assert after["silences"] == before["silences"] and after["findings"] == before["findings"]
        assert json.loads(fleetstate("incidents", "--json", "--data-dir", daemon.data).stdout)["incidents"]
    track = json.loads((daemon.data / "report.json").read_text())["fleets"][0]["slos"][0]["track"]
    assert len(track["time"]) == len(track["violated"]) > 100
    shop.latency(daemon.start(), shop.END, GOOD)
    assert daemon.values(shop.RISK) and daemon.values(shop.STATE)
