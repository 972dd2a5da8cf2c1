"""A table of results, and the formats of its cells."""

import math
from dataclasses import dataclass, field
from typing import SupportsFloat

import numpy as np


@dataclass
class Table:
    title: str
    rows: list[dict[str, object]] = field(default_factory=list)

    def __str__(self) -> str:
        columns = list(self.rows[0])
        lines = [columns, *([str(row.get(column, "")) for column in columns] for row in self.rows)]
        text = ["| " + " | ".join(line) + " |" for line in lines]
        return "\n".join([f"## {self.title}", "", text[0], "|" + "---|" * len(columns), *text[1:], ""])


def percent(share: SupportsFloat, digits: int = 0) -> str:
    return f"{share:.{digits}%}" if math.isfinite(share) else "-"


def fixed(number: SupportsFloat, digits: int = 2) -> str:
    return f"{number:.{digits}f}" if math.isfinite(number) else "-"


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan


def geometric_mean(ratios: list[float]) -> float:
    return float(np.exp(np.mean(np.log(ratios))))
