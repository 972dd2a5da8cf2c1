"""Our graphs, view and events in Debian's ganglia-web, seen by a browser."""

import json
import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
from browser import chromium
from daemons import SOURCE, wait_for
from ganglia import hold, warm_shop

pytestmark = pytest.mark.slow

STOCK = Path("/usr/share/ganglia-webfrontend")
OURS = SOURCE / "dashboards/ganglia-web"
# ganglia-web 3.7.5 does not run on Debian 12's PHP 8; `scripts/test slow` brings this one.
PHP = SOURCE / "build/tools/php/bin/php"
URL = "http://127.0.0.1:8080/ganglia"


def serve(site, gmetad):
    """Installs our files as the manual says, in a copy of the package. Returns its folder of settings."""
    root, state = site.folder / "www", site.folder / "ganglia-web"
    shutil.copytree(STOCK, root / "ganglia")
    shutil.copytree("/var/lib/ganglia-web", state)
    (root / "javascript").symlink_to("/usr/share/javascript")
    shutil.copytree(OURS / "graph.d", root / "ganglia/graph.d", dirs_exist_ok=True)
    shutil.copytree(OURS / "conf", state / "conf", dirs_exist_ok=True)
    reports = ["fleetstate_risk_report", "fleetstate_state_report"]
    (state / "conf/cluster_shop.json").write_text(json.dumps({"included_reports": reports}))
    defaults = root / "ganglia/conf_default.php"
    defaults.write_text(
        defaults.read_text(errors="replace")
        .replace("/var/lib/ganglia-web", str(state))
        .replace('"/var/lib/ganglia"', f'"{gmetad.folder}"')
        .replace("= 'readonly'", "= 'disabled'")
    )
    with open(site.folder / "php.log", "w") as log:
        php = subprocess.Popen(
            [PHP, "-d", "display_errors=0", "-d", "log_errors=1", "-S", "127.0.0.1:8080", "-t", root],
            stdout=log,
            stderr=log,
        )
    site.stack.callback(php.wait)
    site.stack.callback(php.terminate)
    wait_for(lambda: "started" in (site.folder / "php.log").read_text(), "PHP")
    return state / "conf"


COLOURS = """
    const image = document.querySelector(`img[src*="${arguments[0]}"]`);
    const pen = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
    pen.drawImage(image, 0, 0);
    const bytes = pen.getImageData(0, 0, image.naturalWidth, image.naturalHeight).data;
    const counts = {};
    for (let at = 0; at < bytes.length; at += 4) {
        const colour = (bytes[at] << 16 | bytes[at + 1] << 8 | bytes[at + 2]).toString(16).padStart(6, "0");
        counts[colour] = (counts[colour] ?? 0) + 1;
    }
    return Object.keys(counts).filter(colour => counts[colour] > 300);
"""


def test_the_view_and_the_cluster_page_show_risk_states_and_events(site):
    assert PHP.exists(), "run this through scripts/test slow"
    gmond, gmetad = warm_shop(site, f'EventsURL "{URL}/api/events.php"\n')
    settings = serve(site, gmetad)
    begun = int(time.time())
    for second, answer in ((20, 0), (55, 1)):
        hold(gmond, second)
        gmetad.wait_for(
            lambda answer=answer: (
                gmetad.stored("shop/collector/fleetstate.slo_checkout.violated").count(answer) > 6
            ),
            "a few steps",
        )
    events = json.loads((settings / "events.json").read_text())
    assert events[-1]["summary"] == "checkout FAILURE" and "latency is 0.5" in events[-1]["description"]

    span = f"r=custom&cs={begun}&ce={int(time.time())}"
    with chromium() as browser:
        browser.emulate(1500, 1200)
        for page, graphs in (("tab=v&vn=fleetstate", 5), ("c=shop", 2), ("c=shop&h=collector", 2)):
            browser.get(f"{URL}/?{page}&{span}")
            browser.wait_for(
                "const ours = [...document.images].filter(image => /g=fleetstate|mreg/.test(image.src));"
                f"return ours.length == {graphs} && ours.every(image => image.naturalWidth > 300)"
            )
            missed, first_states = "eaa899", {"88ccee", "117733", "ddcc77", "332288"}
            assert missed in browser.execute_script(COLOURS, "risk_report")
            assert len(first_states & set(browser.execute_script(COLOURS, "state_report"))) >= 2

    def fetch(query):
        with build_opener(ProxyHandler({})).open(f"{URL}/graph.php?{query}&{span}") as answer:
            return answer.read().decode()

    assert "checkout FAILURE" in fetch("c=shop&h=web1&m=load_one&debug=3")
    for item in json.loads((OURS / "conf/view_fleetstate.json").read_text())["items"][2:]:
        query = {"aggregate": 1, "hreg[]": ".", "mreg[]": item["metric_regex"][0]["regex"], "json": 1}
        assert len(json.loads(fetch(urlencode(query)))) == 2, item["title"]
