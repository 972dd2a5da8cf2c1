"""bench/accuracy, on a small simulated folder whose right answers are known."""

import subprocess

import numpy as np
import pandas as pd
from daemons import BUILD, SOURCE

START, STEP, STEPS = 1704067200, 900, 384
FAULTS = [("web1", "queue", 210), ("web2", "writes", 260), ("web3", "queue", 310), ("web4", "writes", 360)]


def write_folder(folder):
    """Eight hosts. web7's drive is slow, and four faults of two kinds raise the latency."""
    noise = np.random.default_rng(1)
    rows = pd.DataFrame(
        [(START + STEP * step, f"web{host}") for step in range(STEPS) for host in range(8)],
        columns=["time", "host"],
    )
    for metric in "latency", "queue", "writes", "wait":
        rows[metric] = noise.normal(100, 3, len(rows)).round(1)
    rows.loc[rows.host == "web7", "wait"] *= 3
    incidents = []
    for host, metric, step in FAULTS:
        start, end = START + STEP * step, START + STEP * (step + 5)
        rows.loc[rows.time.between(start, end), "latency"] *= 2
        rows.loc[rows.time.between(start, end) & (rows.host == host), metric] *= 20
        reference = {"reference_from": start - 40 * STEP, "reference_to": start - 4 * STEP}
        about = {"trace": "shop", "fault": metric, "host": host, "metric": metric}
        incidents.append(about | reference | {"start": start, "end": end})
    rows.to_csv(folder / "shop.csv.gz", index=False)
    incidents = pd.DataFrame(incidents)
    incidents.to_csv(folder / "incidents.csv", index=False)
    anomalies = incidents[["trace", "host", "start", "end"]].assign(labelled_from=START)
    anomalies.to_csv(folder / "anomalies.csv", index=False)
    (folder / "slow.csv").write_text("trace,host\nshop,web7\nshop,web6\n")
    (folder / "plan.toml").write_text(
        '[shop]\nsymptom = "latency"\nslos = [{ metric = "latency", percentile = 93.75, horizon = 2 }]\n'
    )


def accuracy(folder, *flags):
    command = [SOURCE / "bench/accuracy", folder, "--command", BUILD / "fleetstate", *flags]
    return subprocess.run(command, capture_output=True, text=True)


def tables(text):
    found = {}
    for section in text.split("## ")[1:]:
        title, _, header, _, *lines = section.strip().splitlines()
        cells = [line[2:-2].split(" | ") for line in (header, *lines)]
        found[title] = [dict(zip(cells[0], row, strict=True)) for row in cells[1:]]
    return found


def test_the_tables_tell_what_was_planted(tmp_path):
    write_folder(tmp_path)
    done = accuracy(tmp_path, "--plan", tmp_path / "plan.toml")
    assert done.returncode == 0, done.stderr
    found = tables(done.stdout)

    # The faults come without a sign: the threshold is late by Hits, and a perfect score would be a leak.
    threshold = found["Warnings at common limits"][1]
    assert (threshold["Foreseen"], threshold["Caught"], threshold["Lead, steps"]) == ("0%", "100%", "-2.0")
    assert found["Warnings at common limits, by SLO"][0]["Violations"] == "4"
    risk = found["Risk at common limits"][0]
    unforeseeable = len(FAULTS) * 2 / (0.75 * STEPS)
    for score in risk["Brier score"], risk["Best baseline"].split()[0]:
        assert 0.8 * unforeseeable < float(score) < 4 * unforeseeable

    band = found["Unusual, against labelled anomalies"][1]
    assert (band["Anomalies"], band["Found"]) == ("4", "100%") and band["Right"] != "100%"
    odd = found["Odd, against labelled hosts"][0]
    assert (odd["Faulty"], odd["Found"], odd["Others"]) == ("2", "1", "0")
    causes = found["The true cause is first / in the top three"][0]
    assert causes["fleetstate"] == causes["Farthest from usual"] == "100% / 100%"
    again = found["A fault that comes again"][0]
    assert (again["Repeats"], again["Named rightly"], again["Called new, when it is"]) == (
        "2",
        "100%",
        "100%",
    )
    assert found["States"][0]["Trace"] == "shop"


def test_a_folder_without_usable_traces_is_refused(tmp_path):
    done = accuracy(tmp_path)
    assert done.returncode == 1 and "no CSV file with the columns time and host" in done.stderr
    (tmp_path / "shop.csv").write_text("time,host,cpu\n2024-01-01 00:00,web1,5\n")
    done = accuracy(tmp_path)
    assert done.returncode == 1 and "the column time is not all numbers" in done.stderr
