"""Where `explain` ranks a labelled incident's true cause, and whether it knows a fault again."""

import json
import re
import tempfile
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from measures.folder import Folder, Trace
from measures.table import Table, percent

Incident = dict[str, Any]
Ranking = list[tuple[str, str]]  # host and metric, best first


def cut(folder: Folder, trace: Trace, incident: Incident) -> tuple[Path, list[object]]:
    """The rows that `explain` needs, and its flags."""
    first = min(incident["reference_from"], incident["start"])
    last = max(incident["reference_to"], incident["end"])
    rows = trace.rows[trace.rows["time"].between(first, last)]
    flags = ["--from", incident["start"], "--to", incident["end"]]
    flags += ["--reference-from", incident["reference_from"], "--reference-to", incident["reference_to"]]
    if incident.get("target"):
        host, metric = incident["target"].split("/", 1)
        flags += ["--slo-host", host, "--slo", metric]
    if (calls := folder.path / f"{trace.name}-calls.csv").exists():
        flags += ["--calls", calls]
    return folder.write(rows.drop(columns=trace.plan.get("symptom", []))), flags


def ranking(answer: dict[str, Any], incident: Incident) -> Ranking:
    listed = answer["causes"] if incident["metric"] else answer["hosts"]
    return [(item["host"], item.get("metric") or "") for item in listed]


def farthest(trace: Trace, incident: Incident) -> Ranking:
    """The baseline: a series' greatest distance from its usual median, in interquartile ranges."""
    rows = trace.rows.drop(columns=trace.plan.get("symptom", [])).set_index("host")
    usual = rows[rows["time"].between(incident["reference_from"], incident["reference_to"])].groupby("host")
    during = rows[rows["time"].between(incident["start"], incident["end"])].groupby("host")
    distance = np.maximum(during.max() - usual.median(), usual.median() - during.min())
    scores = distance / (usual.quantile(0.75) - usual.quantile(0.25)).replace(0, 1)
    return list(scores.drop(columns="time").stack().dropna().sort_values(ascending=False).index)


def place(ranked: Ranking, incident: Incident) -> float:
    """From 1. Where only the host is labelled, hosts are ranked, without the one that has the symptom."""
    if incident["metric"]:
        right = [incident["host"] in ("", h) and bool(re.search(incident["metric"], m)) for h, m in ranked]
    else:
        sufferer = incident.get("target", "").split("/")[0]
        right = [h == incident["host"] for h in dict.fromkeys(h for h, _ in ranked) if h != sufferer]
    return right.index(True) + 1 if any(right) else np.inf


def recognised(folder: Folder, trace: Trace, incident: Incident, earlier: list[tuple[str, str]]) -> str:
    """The fault of the earlier incident that is offered first, if any is."""
    part, flags = cut(folder, trace, incident)
    with tempfile.TemporaryDirectory(dir=folder.scratch) as known:
        for number, (_, explanation) in enumerate(earlier):
            Path(known, f"{number}.json").write_text(explanation)
        similar = folder.ask("explain", trace, *flags, "--known", known, part=part)["similar"]
    return earlier[int(similar[0]["name"])][0] if similar else ""


def recognition(folder: Folder, trace: Trace, incidents: list[Incident]) -> dict[str, object]:
    """Each fault that comes again is asked about twice: with all earlier incidents, and without its own."""
    seen = [(incident["fault"], incident["explanation"]) for incident in incidents]
    right, wrong, new = [], [], []
    for number, incident in enumerate(incidents):
        others = [pair for pair in seen[:number] if pair[0] != incident["fault"]]
        if len(others) < number:
            offered = recognised(folder, trace, incident, seen[:number])
            right.append(offered == incident["fault"])
            wrong.append(offered not in ("", incident["fault"]))
            new.append(not recognised(folder, trace, incident, others))
    return {
        "Trace": trace.name,
        "Repeats": len(right),
        "Named rightly": percent(np.mean(right)),
        "Named wrongly": percent(np.mean(wrong)),
        "Called new, when it is": percent(np.mean(new)),
    }


def tables(folder: Folder) -> Iterator[Table]:
    ranks, repeats = Table("The true cause is first / in the top three"), Table("A fault that comes again")
    for trace in folder.traces:
        incidents = sorted(folder.labels(trace, having="reference_from"), key=itemgetter("start"))
        places: dict[str, list[float]] = {"fleetstate": [], "The paper's z": [], "Farthest from usual": []}
        for incident in incidents:
            part, flags = cut(folder, trace, incident)
            ours, z = (folder.ask("explain", trace, *flags, "--method", m, part=part) for m in ("auto", "z"))
            incident["explanation"] = json.dumps(ours)
            incident["fault"] = re.sub(r" \d+%$", "", incident.get("fault", ""))  # at any strength
            rankings = ranking(ours, incident), ranking(z, incident), farthest(trace, incident)
            for method, ranked in zip(places, rankings, strict=True):
                places[method].append(place(ranked, incident))
        if incidents:
            cells = {
                method: " / ".join(percent(np.mean(np.array(found) <= top)) for top in (1, 3))
                for method, found in places.items()
            }
            ranks.rows.append({"Trace": trace.name, "Incidents": len(incidents), **cells})
        if 1 < len({incident["fault"] for incident in incidents}) < len(incidents):
            repeats.rows.append(recognition(folder, trace, incidents))
    yield from (ranks, repeats)
