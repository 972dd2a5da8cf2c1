"""A DataDir that is full, read-only or damaged, and settings that change or have a mistake."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import shop
from daemons import BUILD

PLAIN = f"Synchronous true\n{shop.SLO}"
GOOD, BAD = [100] * 10, [300] * 10


def start_on_own_disk(daemon, options):
    """Mounts a small file system on DataDir, for the daemon alone. Returns the way to it."""
    if subprocess.run(
        ["unshare", "-rm", "mount", "-t", "tmpfs", "none", "/mnt"], capture_output=True
    ).returncode:
        pytest.skip("a small file system cannot be mounted here")
    daemon.data.mkdir()
    daemon.start(
        ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o {options} none "$0" && exec "$@"', daemon.data]
    )
    return Path(f"/proc/{daemon.process.pid}/root{daemon.data}")


def check(folder):
    done = subprocess.run(
        [BUILD / "fleetstate", "check", "--data-dir", folder], capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def test_a_full_disk_loses_no_alert_and_gives_no_stale_okay(collectd):
    daemon = collectd(PLAIN + "SaveInterval 0.1", interval=shop.STEP)
    inside = start_on_own_disk(daemon, "size=2m")
    now = shop.latency(daemon, shop.END, GOOD)
    daemon.wait_for((inside / "models").exists, "the first saving")

    def fill():
        with open(inside / "filler", "ab", buffering=0) as filler, pytest.raises(OSError):
            while True:
                filler.write(bytes(4096))
        return all(f"{name}: No space left" in daemon.log() for name in ("models", "status.json"))

    fill()
    now = shop.latency(daemon, now, BAD)
    daemon.wait_for(lambda: fill() and shop.severities(daemon), "the alert")
    status, words = check(inside)
    assert status in (2, 3) and (status == 2 or "No space left" in words)

    # As after a restart while the disk is still full.
    heir = collectd(PLAIN, interval=shop.STEP)
    heir.data.mkdir()
    for name in ("models", "alerts", "alerts.spare"):
        shutil.copy2(inside / name, heir.data)
    shop.latency(heir.start(), now, GOOD)
    heir.wait_for(lambda: shop.severities(heir)[-1:] == ["OKAY"], "the recovery")

    (inside / "filler").unlink()
    daemon.wait_for(lambda: "models is being saved again" in daemon.log(), "the cure")
    daemon.wait_for(lambda: check(inside)[0] == 2, "the true status")
    assert daemon.log().count("models: No space left") == 1


def test_a_read_only_folder_is_named_and_saving_resumes(collectd):
    daemon = collectd(PLAIN, interval=shop.STEP)
    inside = start_on_own_disk(daemon, "ro,size=2m")
    shop.latency(daemon, shop.END, BAD)
    status, words = check(inside)
    assert status == 3 and "the daemon runs" in words and "Read-only" in words
    remount = ["mount", "-o", "remount,rw", "-t", "tmpfs", "none", daemon.data]
    subprocess.run(
        ["nsenter", "-t", str(daemon.process.pid), "-U", "-m", "--preserve-credentials", *remount], check=True
    )
    daemon.wait_for(lambda: (inside / "alerts").exists() and check(inside)[0] == 2, "the saving")


def test_a_mistake_in_the_settings_is_what_check_says(collectd):
    daemon = collectd(PLAIN, interval=shop.STEP).start()
    shop.latency(daemon, shop.END, GOOD)
    daemon.stop()
    models = (daemon.data / "models").read_bytes()
    daemon.settings = PLAIN.replace("Max", "Mxa")
    daemon.start()
    status, words = check(daemon.data)
    assert status == 3 and "the plugin is off" in words and "did you mean Max?" in words
    daemon.stop()
    assert "not running" in check(daemon.data)[1]
    assert (daemon.data / "models").read_bytes() == models


def test_a_flipped_byte_in_the_alerts_does_not_lose_the_okay(collectd):
    daemon = collectd(PLAIN, interval=shop.STEP).start()
    now = shop.latency(daemon, shop.END, GOOD + BAD)
    daemon.wait_for(lambda: shop.severities(daemon), "the alert")
    daemon.stop()
    content = bytearray((daemon.data / "alerts").read_bytes())
    content[-5] ^= 4
    (daemon.data / "alerts").write_bytes(content)
    shop.latency(daemon.start(), now, GOOD * 3)
    daemon.wait_for(lambda: shop.severities(daemon)[-1] == "OKAY", "the recovery")
    assert shop.severities(daemon).count("FAILURE") == 1


def test_a_damaged_section_costs_only_itself(collectd):
    daemon = collectd(shop.SETTINGS, interval=shop.STEP).start()
    shop.feed(daemon, last=min(shop.steps()) + 200 * shop.STEP)
    daemon.stop()
    before = daemon.status()
    content = bytearray((daemon.data / "models").read_bytes())
    content[content.index(b"states") + 100] ^= 1
    (daemon.data / "models").write_bytes(content)
    daemon.start().stop()
    after = daemon.status()
    assert 'the damaged section "all/learned/states"; the rest is used' in daemon.log()
    assert before["states"]["ready"] and not after["states"]["ready"]
    assert after["slos"][0]["model"]["examples"] == before["slos"][0]["model"]["examples"] > 0


def test_a_misspelt_metric_costs_neither_model_nor_budget(collectd):
    right = PLAIN.replace("Max 200", "Max 200\nTarget 90")
    daemon = collectd(right, interval=shop.STEP).start()
    now = shop.latency(daemon, shop.END, GOOD * 4 + BAD + GOOD * 4)
    daemon.stop()
    before = daemon.status()["slos"][0]
    daemon.settings = right.replace("latency_ms", "latnecy_ms")
    for _ in range(2):
        now = shop.latency(daemon.start(), now, GOOD[:3])
        daemon.stop()
        assert daemon.status()["slos"][0]["model"]["examples"] == 0
    assert daemon.log().count("SLO shop judges something else now") == 1
    daemon.settings = right
    shop.latency(daemon.start(), now, GOOD[:3])
    daemon.stop()
    after = daemon.status()["slos"][0]
    assert after["model"]["examples"] >= before["model"]["examples"] > 0
    assert after["budget_left"] == pytest.approx(before["budget_left"], abs=0.5) and after["budget_left"] < 99


def test_a_fleet_that_is_gone_leaves_a_copy(collectd):
    daemon = collectd(f'<Fleet "shop">\n{shop.SLO}</Fleet>', interval=shop.STEP).start()
    daemon.stop()
    models = (daemon.data / "models").read_bytes()
    daemon.settings = daemon.settings.replace('Fleet "shop"', 'Fleet "shpo"')
    daemon.start().stop()
    assert "models holds shop, which these settings" in daemon.log()
    assert (daemon.data / "models.previous").read_bytes() == models


def test_a_raised_step_is_told_with_the_cure_for_rrd_files(collectd):
    daemon = collectd("Step 10").start()
    daemon.stop()
    daemon.settings = "Step 60"
    daemon.start().stop()
    (trouble,) = json.loads((daemon.data / "status.json").read_text())["troubles"]
    assert "from 10s to 1m" in trouble and "--heartbeat SOURCE:120" in trouble and trouble in daemon.log()
    daemon.start().stop()
    assert daemon.log().count("has risen") == 1


def test_the_status_shows_an_alert_before_it_is_sent(collectd):
    daemon = collectd(PLAIN, interval=shop.STEP).start()
    now = shop.END
    for values, condition in [(BAD, "FAILURE"), (GOOD * 3, "OKAY"), (BAD, "FAILURE")]:
        daemon.put(
            [("web/csv/gauge-latency_ms", now + shop.STEP * i, value) for i, value in enumerate(values)]
        )
        now += shop.STEP * len(values)
        daemon.wait_for(lambda condition=condition: shop.severities(daemon)[-1:] == [condition], condition)
        assert daemon.status()["slos"][0]["condition"] == condition


@pytest.mark.parametrize(
    "words",
    [
        ["report", "-o"],
        ["replay", "--slo", "latency_ms", "--max", "200", "--csv"],
        ["states", "--labels"],
    ],
    ids=lambda words: words[0],
)
def test_no_output_replaces_an_input(fleetstate, tmp_path, words):
    text = shop.simulated(1)
    (tmp_path / "f.csv").write_text(text)
    (tmp_path / "link").symlink_to("f.csv")
    (tmp_path / "settings").write_text("Seed 2\n")
    for output in ("f.csv", "link", "settings"):
        done = fleetstate(
            words[0], "f.csv", "--config", "settings", *words[1:], output, cwd=tmp_path, status=1
        )
        assert "is also an input" in done.stderr
    assert (tmp_path / "f.csv").read_text() == text and (tmp_path / "settings").read_text() == "Seed 2\n"


def test_a_folder_that_is_removed_is_made_anew(collectd):
    daemon = collectd(PLAIN, interval=shop.STEP).start()
    now = shop.latency(daemon, shop.END, GOOD)
    daemon.data.rename(daemon.folder / "old")
    shutil.rmtree(daemon.folder / "old")
    shop.latency(daemon, now, BAD)
    daemon.wait_for(lambda: (daemon.data / "models").exists() and check(daemon.data)[0] == 2, "the saving")


def test_a_restart_with_a_provisional_model_of_the_states_is_no_trouble(collectd):
    daemon = collectd("Synchronous true").start()
    daemon.put([("web/csv/gauge-cpu", shop.END + 10 * i, i // 20 % 2) for i in range(140)])
    daemon.wait_for(lambda: ((daemon.status() or {}).get("states") or {}).get("provisional"), "the model")
    daemon.stop()
    daemon.start().stop()
    assert json.loads((daemon.data / "status.json").read_text())["troubles"] == []
