"""Findings: how many there are, and how they agree with a trace's labels."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from measures.folder import Folder, Trace
from measures.table import Table, fixed, percent, ratio

KINDS = ["filling", "growing", "odd", "unusual", "silent"]
DAY = 86400
LEARNING = 2 * DAY  # not scored
SLACK = 3  # steps by which a finding may miss an anomaly

Alarms = list[tuple[str, float]]  # host and time


def band_alarms(trace: Trace) -> Alarms:
    """A metric is six deviations from the mean of the day before, for the first time in an hour."""
    alarms = []
    for host, rows in trace.values.groupby("host"):
        rows = rows.droplevel("host")
        day = rows.shift().rolling(DAY // trace.step)
        outside = ((rows - day.mean()).abs() > 6 * day.std() + 1e-9).any(axis=1)
        times = rows.index[outside].to_series()
        alarms += [(host, time) for time in times[~(times.diff() <= 3600)]]
    return alarms


def against_anomalies(trace: Trace, alarms: Alarms, labels: list[dict[str, Any]]) -> dict[str, object]:
    """Event by event. A second alarm in one anomaly is neither right nor false."""
    earliest, slack = trace.rows["time"].min() + LEARNING, SLACK * trace.step
    begins = {label["host"]: max(label["labelled_from"], earliest) for label in labels}
    anomalies = [label for label in labels if label["start"] >= begins[label["host"]]]
    found, false = set(), 0
    for host, time in alarms:
        if host in begins and time >= begins[host]:
            hit = {
                number
                for number, anomaly in enumerate(anomalies)
                if anomaly["host"] == host and anomaly["start"] - slack <= time <= anomaly["end"] + slack
            }
            found |= hit
            false += not hit
    ends = trace.rows.groupby("host")["time"].max()
    days = sum(ends[host] - begin for host, begin in begins.items()) / DAY
    return {
        "Anomalies": len(anomalies),
        "Found": percent(ratio(len(found), len(anomalies))),
        "Right": percent(ratio(len(found), len(found) + false)),
        "F1": fixed(ratio(2 * len(found), len(anomalies) + len(found) + false)),
        "False, a host and day": fixed(ratio(false, days)),
    }


def tables(folder: Folder) -> Iterator[Table]:
    unusual = Table("Unusual, against labelled anomalies")
    odd = Table("Odd, against labelled hosts")
    counts = Table("All findings, on the traces of two days or more")
    for trace in folder.traces:
        days = (trace.rows["time"].max() - trace.rows["time"].min()) / DAY
        if days * DAY < LEARNING:
            continue
        found = pd.DataFrame(folder.ask("findings", trace)["findings"], columns=["kind", "host", "from"])
        of_kind = {kind: found[found["kind"] == kind] for kind in KINDS}
        about = {"Trace": trace.name, "Hosts": trace.rows["host"].nunique()}
        counts.rows.append(about | {"Span, days": round(days)} | {kind: len(of_kind[kind]) for kind in KINDS})
        if labels := folder.labels(trace, having="labelled_from"):
            ours = list(zip(of_kind["unusual"]["host"], of_kind["unusual"]["from"], strict=True))
            for by, alarms in ("fleetstate", ours), ("band", band_alarms(trace)):
                unusual.rows.append(
                    {"Trace": trace.name, "By": by} | against_anomalies(trace, alarms, labels)
                )
        if labels := folder.labels(trace, having="host", lacking="start"):
            faulty, named = {label["host"] for label in labels}, set(of_kind["odd"]["host"])
            odd.rows.append(
                about | {"Faulty": len(faulty), "Found": len(faulty & named), "Others": len(named - faulty)}
            )
    yield from (unusual, odd, counts)
