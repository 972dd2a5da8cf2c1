"""For the tests of graphs, dashboards and notifications: a fleet with a story, and reading pictures."""

import re

import numpy as np
from daemons import SOURCE
from PIL import Image

PALETTE = (SOURCE / "cli/common/palette.c").read_text()
# By state number: the table, after the colour of state 0 that follows it.
*_table, _unknown = re.findall(r'"(#\w{6})"', PALETTE.split("cli_state_ink")[0])
STATE_COLOURS = [_unknown, *_table]
WARNING, VIOLATION = re.findall(r'_COLOUR "(#\w{6})"', (SOURCE / "cli/common/palette.h").read_text())

SETTINGS = """
    Synchronous true
    <SLO "checkout">
      Metric "app/gauge-latency"
      Max 200
      Target 99
      BudgetPeriod "6h"
    </SLO>
    <States>
      Step 10
    </States>
"""

RRDTOOL = 'LoadPlugin rrdtool\n<Plugin rrdtool>\nDataDir "$FOLDER/rrd"\n</Plugin>\n'


def story(start, steps, incidents):
    """Samples of three hosts at a 10s step. They are busy 20 steps of every 40, and in each of `incidents`, a
    range of steps, web2 writes much and everyone is slow."""
    noise = np.random.default_rng(1).uniform(0.95, 1.05, (steps, 3, 4))
    for step in range(steps):
        busy, slow = step % 40 >= 20, any(step in incident for incident in incidents)
        for host in range(3):
            values = {
                "cpu": 70 if busy else 20,
                "requests": 900 if busy else 200,
                "writes": 500 if slow and host == 1 else 30,
                "latency": 400 if slow else 100,
            }
            for (name, value), factor in zip(values.items(), noise[step, host], strict=True):
                yield f"web{host + 1}/app/gauge-{name}", start + 10 * step, round(value * factor, 2)


def painted(picture, colour):
    """Which pixels of a PNG file have the colour, give or take a grid line over it."""
    pixels = np.asarray(Image.open(picture).convert("RGB"), dtype=int)
    wanted = np.array(list(bytes.fromhex(colour[1:])))
    return np.abs(pixels - wanted).max(axis=2) <= 16
