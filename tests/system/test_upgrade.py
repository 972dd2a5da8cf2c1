"""A running 0.1.0 is upgraded during an alert, and rolled back."""

import os
import subprocess
from pathlib import Path

import pytest
import shop
from daemons import BUILD, SOURCE

RELEASE = "45f2874"
GOOD, BAD = [100] * 30, [300] * 10


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Its build folder: FLEETSTATE_RELEASE, or else one that is built from the repository's history."""
    if "FLEETSTATE_RELEASE" in os.environ:
        return Path(os.environ["FLEETSTATE_RELEASE"])
    archive = subprocess.run(["git", "-C", SOURCE, "archive", RELEASE], capture_output=True)
    if archive.returncode:
        pytest.skip("this is no clone with the release in it")
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
    script = "autoreconf -i && mkdir build && cd build && ../configure CFLAGS=-O1 && make -j2"
    subprocess.run(["sh", "-c", script], cwd=folder, check=True, capture_output=True)
    return folder / "build"


@pytest.mark.slow
def test_an_alert_lasts_through_an_upgrade_and_a_roll_back(collectd, release):
    daemon = collectd(shop.SETTINGS, interval=shop.STEP)
    daemon.our_plugins = release / ".libs"
    shop.feed(daemon.start())
    now = shop.latency(daemon, shop.END, GOOD + BAD)
    daemon.wait_for(lambda: "missed, latency_ms is 300" in daemon.log(), "this alert, after the earlier ones")
    daemon.stop()
    before, told = daemon.status(), len(shop.severities(daemon))

    def restart_and_recover(start):
        daemon.start().wait_for(lambda: daemon.status()["slos"][0]["condition"] == "FAILURE", "the status")
        after = daemon.status()
        assert after["slos"][0]["model"]["examples"] == before["slos"][0]["model"]["examples"]
        assert [state["rule"] for state in after["states"]["states"]] == [
            state["rule"] for state in before["states"]["states"]
        ]
        end = shop.latency(daemon, start, GOOD)
        daemon.wait_for(lambda: shop.severities(daemon)[told:][-1:] == ["OKAY"], "the recovery")
        daemon.stop()
        assert "FAILURE" not in shop.severities(daemon)[told:] and "[error]" not in daemon.log()
        return end

    daemon.our_plugins = BUILD / ".libs"
    now = restart_and_recover(now)

    for name in ("models", "alerts"):
        (daemon.data / f"{name}.v1").replace(daemon.data / name)
    (daemon.data / "status.json").write_text('{"fleets": [{"slos": [{"condition": ""}]}]}')
    daemon.our_plugins = release / ".libs"
    told = len(shop.severities(daemon))
    restart_and_recover(now)
