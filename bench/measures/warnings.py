"""How early the warnings are, and at what price: the backtest of `replay`, beside its three rules."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from measures.folder import Folder
from measures.table import Table, fixed, geometric_mean, percent, ratio

RULES = {
    "warning": "fleetstate",
    "threshold": "plain threshold",
    "lower_threshold": "lower threshold",
    "straight_line": "straight line",
}


def share(summary: dict[str, Any], rule: str, count: str) -> float:
    return ratio(summary[rule][count], summary["violations"])


def lead(summary: dict[str, Any], rule: str) -> float:
    """In steps."""
    seconds = summary[rule]["lead_seconds"]
    return np.nan if seconds is None else ratio(seconds, summary["step"])


def overall(summaries: list[dict[str, Any]], rule: str) -> dict[str, object]:
    """Each SLO weighs the same, however many violations it has."""
    pages = [max(one[rule]["pages"], 1) / max(one["threshold"]["pages"], 1) for one in summaries]
    false = [ratio(one[rule]["false_alarms"], one[rule]["pages"]) for one in summaries]
    return {
        "Rule": RULES[rule],
        "Foreseen": percent(np.mean([share(one, rule, "caught_early") for one in summaries])),
        "Caught": percent(np.mean([share(one, rule, "caught") for one in summaries])),
        "Lead, steps": fixed(np.nanmedian([lead(one, rule) for one in summaries]), 1),
        "Pages, over the threshold's": fixed(geometric_mean(pages)),
        "False pages": percent(np.nanmean(false)),
        "False time": percent(np.mean([one[rule]["false_time"] for one in summaries]), 1),
    }


def detail(summary: dict[str, Any]) -> dict[str, object]:
    return {
        "SLO": summary["title"],
        "Violations": summary["violations"],
        "Foreseen": percent(share(summary, "warning", "caught_early")),
        "by the lower threshold": percent(share(summary, "lower_threshold", "caught_early")),
        "by the line": percent(share(summary, "straight_line", "caught_early")),
        "Lead, steps": fixed(lead(summary, "warning"), 0),
        "Pages": summary["warning"]["pages"],
        "by the threshold": summary["threshold"]["pages"],
        "False time": percent(summary["warning"]["false_time"], 1),
    }


def tables(folder: Folder) -> Iterator[Table]:
    for rare, limits in (False, "common"), (True, "rare"):
        summaries = [
            folder.replay(trace, slo)[0] | {"title": trace.title(slo), "step": trace.step}
            for trace in folder.traces
            for slo in trace.slos
            if slo.horizon and slo.rare == rare
        ]
        if summaries:
            yield Table(f"Warnings at {limits} limits", [overall(summaries, rule) for rule in RULES])
            yield Table(f"Warnings at {limits} limits, by SLO", [detail(one) for one in summaries])
