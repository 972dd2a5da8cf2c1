"""How results are printed."""

import statistics
from collections.abc import Sequence


def print_table(*rows: Sequence[object]) -> None:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    print(flush=True)


def spread(values: Sequence[float], form: str) -> str:
    """The median and the range."""
    if not values:
        return "-"
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
