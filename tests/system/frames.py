"""Reads what `fleetstate aggregate` prints."""

import csv
import io

START = 1773496800  # 2026-03-14 14:00 UTC


def parse(text):
    """{metric: {seconds since START: (hosts, mean, deviation)}}"""
    frames = {}
    for row in csv.DictReader(io.StringIO(text)):
        figures = int(row["hosts"]), float(row["mean"]), float(row["deviation"])
        frames.setdefault(row["metric"], {})[float(row["time"]) - START] = figures
    return frames


def means(text, metric):
    return {time: mean for time, (_, mean, _) in parse(text)[metric].items()}


def write_days(folder, identifier, rows, sources="value", date="2026-03-14"):
    """One file of a csv tree, from rows of (seconds since START, cell, ...)."""
    path = folder / f"{identifier}-{date}"
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [",".join([f"{START + time:.3f}", *map(str, cells)]) + "\n" for time, *cells in rows]
    path.write_text(f"epoch,{sources}\n" + "".join(lines))
    return path
