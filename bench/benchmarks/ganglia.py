"""One simulated dump of 5,000 hosts with 30 metrics each, laid out as gmond does, read into a frame.

The peer is expat alone, checking the same file and doing nothing with it.
"""

import random
from collections.abc import Iterator

from harness import Bench, Failed, Row

HOSTS, METRICS = 5000, 30
METRIC = """\
<METRIC NAME="metric_{0}" VAL="{1:.2f}" TYPE="float" UNITS="%" TN="7" TMAX="90" DMAX="0" SLOPE="both">
<EXTRA_DATA>
<EXTRA_ELEMENT NAME="GROUP" VAL="cpu"/>
<EXTRA_ELEMENT NAME="DESC" VAL="A sentence that says what the metric means"/>
<EXTRA_ELEMENT NAME="TITLE" VAL="Metric {0}"/>
</EXTRA_DATA>
</METRIC>
"""
PEER = "import pyexpat; pyexpat.ParserCreate().ParseFile(open('dump.xml', 'rb'))"


def measure(bench: Bench) -> Iterator[Row]:
    values = random.Random(1)
    with open(bench.scratch / "dump.xml", "w") as dump:
        dump.write('<GANGLIA_XML>\n<CLUSTER NAME="big" LOCALTIME="1767225600">\n')
        for host in range(HOSTS):
            dump.write(f'<HOST NAME="node{host}" IP="10.0.0.1" TN="3" TMAX="20" DMAX="0">\n')
            dump.writelines(METRIC.format(number, values.uniform(0, 100)) for number in range(METRICS))
            dump.write("</HOST>\n")
        dump.write("</CLUSTER>\n</GANGLIA_XML>\n")
    program = bench.program("fleetstate")
    ours, expat = bench.interleave(
        lambda: bench.run(program, "aggregate", "dump.xml"),
        lambda: bench.run("/usr/bin/python3", "-c", PEER),
    )
    if ours[0].output.count(f",{HOSTS},") != METRICS:
        raise Failed("not every value was read")
    seconds = [usage.seconds for usage in ours]
    yield Row("a dump", seconds, peer="expat alone", theirs=[usage.seconds for usage in expat])
