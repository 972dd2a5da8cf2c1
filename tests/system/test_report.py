"""fleetstate report: its figures against other commands and plain Python, and its page in Chromium."""

import csv
import io
import json
import random
import re
from collections import defaultdict

import pytest
from browser import chromium
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

START, STEP, STEPS = 1_767_225_600, 60, 600  # 1 January 2026
SLO = ("--slo", "latency", "--max", 200, "--classifier", "nb")
SECTIONS = ["Now", "Timeline", "States", "Changes of state", "3-D view", "Tree", "Risk and outcome", "Hosts"]


def write_fleet(path, rename=str, steps=STEPS):
    """Five hosts, idle and busy by turns. Each hour web0's queue grows, and mostly latency follows."""
    noise = random.Random(1)
    with open(path, "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["time", "host", *map(rename, ("cpu", "queue", "latency"))])
        for step in range(steps):
            hour, minute = divmod(step, 60)
            for host in range(5):
                cpu = 20 + 50 * (step // 100 % 2) + noise.gauss(0, 2)
                queue = 10 + 200 * (host == 0 and 40 <= minute < 52) + noise.gauss(0, 1)
                latency = 100 + 200 * (hour != 6 and 45 <= minute < 52) + noise.gauss(0, 5)
                rows.writerow(
                    [START + STEP * step, rename(f"web{host}"), *(f"{x:.2f}" for x in (cpu, queue, latency))]
                )
    return path


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.S)[1])


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    return write_fleet(tmp_path_factory.mktemp("report") / "fleet.csv")


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def show(fleetstate, browser, tmp_path):
    """Makes a report and opens it. The test fails if the console says anything."""

    def make_and_open(*arguments, **screen):
        fleetstate("report", *arguments, "-o", tmp_path / "report.html")
        browser.open(tmp_path / "report.html", **screen)
        assert browser.complaints() == []
        assert not re.search(r"undefined|NaN|null|Infinity|Invalid|\[object", browser.texts("main")[0])
        return browser

    yield make_and_open
    assert browser.complaints() == []


def press(page, scope, name):
    buttons = page.find_elements("css selector", f"{scope} button")
    button = next(each for each in buttons if each.accessible_name.replace("\xa0", " ").startswith(name))
    centre(page, button).click()


def centre(page, element):
    page.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    return element


def drag(page, selector, pixels):
    ActionChains(page, duration=0).drag_and_drop_by_offset(
        centre(page, page.one(selector)), pixels, 0
    ).perform()


def fits_the_screen(page, width):
    return page.execute_script("return document.documentElement.scrollWidth") <= width


def forecasts_and_outcomes(rows, horizon):
    for i, row in enumerate(rows[: len(rows) - horizon]):
        ahead = rows[i + 1 : i + 1 + horizon] if horizon else [row]
        if row["probability"]:
            yield float(row["probability"]), any(each["violated"] == "1" for each in ahead)


@pytest.mark.parametrize(("scope", "horizon"), [("fleet", 6), ("host", 3), ("fleet", 0)])
def test_its_figures_are_those_of_a_replay(fleetstate, fleet, tmp_path, scope, horizon):
    arguments = (fleet, *SLO, "--scope", scope, "--horizon", horizon * STEP)
    review = data_of(fleetstate("report", *arguments, "-o", "-").stdout)["fleets"][0]["reviews"][0]
    replay = fleetstate("replay", *arguments, "--json", "--csv", tmp_path / "steps")
    score = json.loads(replay.stdout)["slos"][0]
    assert all(review[key] == score[key] for key in ("violations", "warning", "threshold"))
    subjects = defaultdict(list)
    for row in csv.DictReader(io.StringIO((tmp_path / "steps").read_text())):
        subjects[row["host"] if scope == "host" else None].append(row)

    rises = {
        (host, int(row["time"]) + STEP)
        for host, rows in subjects.items()
        for before, row in zip(rows, rows[1:], strict=False)
        if before["warning"] < row["warning"]
    }
    assert rises and {(alert["host"], alert["raised"]) for alert in review["alerts"]} == rises
    for alert in review["alerts"]:
        if alert["lead"] is not None:
            assert (alert["raised"] - STEP + alert["lead"] - START) // STEP % 60 == 45
    assert sum(alert["lead"] is not None for alert in review["alerts"]) == score["warning"]["real"]
    wrong = [alert for alert in review["alerts"] if alert["decided"] and alert["lead"] is None]
    assert len(wrong) == score["warning"]["false_alarms"]

    pairs = [pair for rows in subjects.values() for pair in forecasts_and_outcomes(rows, horizon)]
    bins = review["calibration"]["bins"]
    assert sum(each["steps"] for each in bins) == len(pairs)
    for each in bins:
        outcomes = [missed for risk, missed in pairs if each["from"] <= min(risk, 0.99) < each["to"]]
        assert each["followed"] == pytest.approx(sum(outcomes) / len(outcomes), abs=1e-3)
    brier = sum((risk - missed) ** 2 for risk, missed in pairs) / len(pairs)
    assert review["calibration"]["brier"] == pytest.approx(brier, rel=1e-3)


def test_the_timeline_is_that_of_the_states_command(fleetstate, fleet):
    runs = data_of(fleetstate("report", fleet, "-o", "-").stdout)["fleets"][0]["states"]["timeline"]
    labels = csv.DictReader(io.StringIO(fleetstate("states", fleet, "--labels", "-").stdout))
    shown = {time: run["state"] for run in runs for time in range(run["from"], run["to"], STEP)}
    assert len(shown) == STEPS and shown == {int(row["time"]): int(row["state"]) for row in labels}


def test_mistakes_are_named_and_the_old_page_stays(fleetstate, fleet, tmp_path):
    page = tmp_path / "report.html"
    page.write_text("old")
    for arguments, status, words in [
        ((fleet,), 2, "-o report.html"),
        ((*SLO, "-o", page), 2, "--slo needs INPUT"),
        ((fleet, "--data-dir", tmp_path, "-o", page), 2, "not both"),
        (("--data-dir", tmp_path, "-o", page), 1, "status.json"),
        ((fleet, "--slo", "latancy", "--max", 1, "--to", START + 900, "-o", page), 1, '"latency"'),
        ((fleet, "-o", tmp_path / "none/page"), 1, "cannot write"),
        ((fleet, "--to", START + 300, "-o", "/dev/full"), 1, "No space"),
    ]:
        assert words in fleetstate("report", *arguments, status=status).stderr
    assert page.read_text() == "old"


@pytest.mark.parametrize(
    ("minute", "headline", "words"),
    [
        (30, "is met", "The last alert ended"),
        (44, "is at risk", "web0 queue"),
        (49, "is being missed", "above its limit of 200"),
    ],
)
def test_it_opens_with_the_present(show, fleet, minute, headline, words):
    page = show(fleet, *SLO, "--to", START + STEP * (300 + minute))
    assert page.texts(".verdict h2") == [f"The latency SLO {headline}"]
    assert words in page.texts(".verdict")[0]


def test_it_is_whole_on_every_screen_and_fetches_nothing(show, fleet):
    page = show(fleet, *SLO, width=360, dark=True)
    assert page.texts("nav a") == SECTIONS
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    assert fits_the_screen(page, 360)
    dark = page.one("body").value_of_css_property("background-color")
    Select(page.one("#theme")).select_by_value("light")
    assert page.one("body").value_of_css_property("background-color") != dark
    page.emulate(width=1200)
    page.wait_for("return document.querySelector('#timeline svg').viewBox.baseVal.width > 700")
    assert fits_the_screen(page, 1200)


def test_the_time_controls_work(show, fleet):
    page = show(fleet, *SLO, zone="Asia/Kolkata")

    def period(section="#timeline"):
        return tuple(re.findall(r"\d\d:\d\d", page.texts(f"{section} .period")[0]))

    assert period() == ("00:00", "10:00")
    for name, expected in [
        ("Last 1 h", ("09:00", "10:00")),
        ("Later", ("09:00", "10:00")),
        ("Earlier", ("08:30", "09:30")),
        ("Zoom out", ("08:00", "10:00")),
        ("Zoom in", ("08:30", "09:30")),
        ("All", ("00:00", "10:00")),
    ]:
        press(page, "#timeline", name)
        assert period() == expected
    drag(page, "#timeline svg", 100)
    assert "04:58" <= period()[0] <= "05:02" and period()[1] < "07:00"

    press(page, ".alerts", "Show more")
    assert len(page.texts(".alerts tbody tr")) == int(page.texts(".score td")[1])
    press(page, ".alerts", "Thu 1 Jan, 08:4")
    start, end = period("#slo-1")
    assert "08:00" < start < "08:40" and "08:52" < end < "09:40"
    ActionChains(page, duration=0).move_to_element(page.one(".outcome svg")).perform()
    assert "missed" in page.one("#tip").text

    Select(page.one("#zone")).select_by_value("local")
    assert "15:30 local time" in page.texts(".verdict")[0]


def test_the_timeline_shows_true_shares_at_any_zoom(show, fleet, tmp_path):
    page = show(fleet, width=360)
    states = data_of((tmp_path / "report.html").read_text())["fleets"][0]["states"]["states"]
    for state, lane in zip(states, page.find_elements("css selector", "path.lane"), strict=False):
        bars = re.findall(r"v-([\d.]+)h(\d+)", lane.get_attribute("d"))
        track = page.box("#timeline .track")
        share = sum(float(height) * int(width) for height, width in bars) / (track["width"] * track["height"])
        assert share == pytest.approx(state["probability"], abs=0.01)


def test_the_machine_the_cloud_and_the_tree_respond(show, fleet):
    page = show(fleet)
    assert page.texts(".verdict h2")[0].startswith("The fleet is in state")
    press(page, ".machine", "State 2")
    assert set(page.texts("#machine td:first-child .chip")) == {"2"}

    def cloud():
        return page.execute_script("return document.querySelector('canvas').toDataURL()")

    first = cloud()
    drag(page, "canvas", 80)
    dragged = cloud()
    page.one("canvas").send_keys(Keys.ARROW_UP)
    assert len({first, dragged, cloud()}) == 3
    press(page, "#cloud", "Reset")
    assert cloud() == first

    height = page.box(".tree")["height"]
    centre(page, page.one(".tree summary")).click()
    assert page.box(".tree")["height"] < height / 2


def test_names_stay_text(show, tmp_path):
    def hostile(name):
        return f"{name}</script><!--<script><img src=x onerror=document.title=1>&amp;\"'\\\u2028é{'w' * 40}"

    path = write_fleet(tmp_path / "<b>.csv", hostile, steps=350)
    slo = ("--slo", hostile("latency"), *SLO[2:], "--scope", "host")
    page = show(path, *slo, "--title", hostile("title"), width=360)
    assert page.texts("h1") == [hostile("title")]
    assert hostile("latency") in page.texts(".verdict h2")[0]
    for place in (".rule", ".tree", ".alerts", ".odd", ".outcome svg", "#machine"):
        assert "</script>" in "".join(page.texts(place))
    assert page.texts("img") == [] and len(page.texts("script")) == 2
    assert fits_the_screen(page, 360)


@pytest.mark.parametrize(
    ("values", "slo", "words"),
    [
        ([1, 2], (), "a model needs 10 steps"),
        ([0] * 30, ("--max", 0), "Waiting for"),
        ([1e30, -1e30, 1e-30, ""] * 10, ("--max", 1), "has no value"),
        ([99.99] * 30 + [99.949], ("--min", 99.95), "99.949, below its limit of 99.95"),
        ([1, 2, 3], ("--percentile", 99), "its limit is not known yet"),
    ],
)
def test_thin_input_gives_a_page(show, tmp_path, values, slo, words):
    rows = "".join(f"{START + 10 * i},a,{value},1\n" for i, value in enumerate(values))
    (tmp_path / "thin.csv").write_text("time,host,x,y\n" + rows)
    page = show(tmp_path / "thin.csv", *(slo and ("--slo", "x", *slo)))
    assert words in page.texts("#now")[0]


def test_the_daemon_s_report(show, collectd, tmp_path):
    slo = 'Metric "csv/gauge-latency"\nMax 200\nClassifier "nb"'
    daemon = collectd(
        f"""Synchronous true
        <Fleet "empty">\nHost "nobody"\n</Fleet>
        <Fleet "web">
          <SLO "checkout">\n{slo}\n</SLO>
          <SLO "each">\n{slo}\nScope "host"\n</SLO>
          <States>\nStep 60\n</States>
        </Fleet>""",
        interval=STEP,
        csv=False,
    ).start()
    daemon.wait_for((daemon.data / "report.json").exists, "the first files")
    page = show("--data-dir", daemon.data, "--fleet", "web")
    assert page.texts(".verdict h2") == ["No values have arrived yet"]
    daemon.feed(write_fleet(tmp_path / "fleet.csv", steps=230))

    def caught_up():
        path = daemon.data / "status.json"
        return (
            path.exists() and (json.loads(path.read_text())["fleets"][1]["time"] or 0) >= START + 229 * STEP
        )

    daemon.wait_for(caught_up, "the last steps")
    page = show("--data-dir", daemon.data)
    assert page.texts("h1") == ["Fleet web"]
    assert page.texts(".verdict h2") == ["2 SLOs are being missed: checkout, each"]
    assert "web0" in page.texts(".verdict .causes")[0]
    Select(page.one("#fleet")).select_by_index(0)
    assert page.texts(".verdict h2") == ["No host is reporting"]

    daemon.stop()
    page = show("--data-dir", daemon.data, "--fleet", "web")
    assert page.texts(".verdict h2") == ["Out of date: the daemon is not running"]
    assert page.texts("nav a") == [*SECTIONS[:-2], "checkout", "each", "Hosts"]
    assert "missed 4 times" in page.texts(".record")[0]
    assert "web0" in page.texts("#slo-1 .alerts tbody tr")[0]

    # The charts' file is older than the present, and the clocks were set back in it.
    past = json.loads((daemon.data / "report.json").read_text())
    track = past["fleets"][1]["slos"][0]["track"]
    for name in track:
        track[name] = track[name][:200] + track[name][100:180]
    (daemon.data / "report.json").write_text(json.dumps(past))
    page = show("--data-dir", daemon.data, "--fleet", "web")
    assert "The charts end at 03:00" in page.texts(".slo")[0]
    assert "In 1 h 20 min: missed 2 times" in page.texts(".record")[0]
    assert "no record" in page.texts("#timeline svg")[0]


@pytest.mark.slow
def test_more_steps_than_are_kept_whole(show, tmp_path):
    steps = 140_000
    rows = (f"{START + 300 * i},a,{500 if i == 777 else 1 + i // 144 % 2}\n" for i in range(steps))
    (tmp_path / "long.csv").write_text("time,host,latency\n" + "".join(rows))
    page = show(tmp_path / "long.csv", *SLO)
    fleet = data_of((tmp_path / "report.html").read_text())["fleets"][0]
    runs, series = fleet["states"]["timeline"], fleet["reviews"][0]["series"]
    assert (runs[0]["from"], runs[-1]["to"]) == (START, START + 300 * steps)
    assert (len(series["value"]), series["value"][777 // 2], sum(series["violated"])) == (steps // 2, 500, 1)
    assert "Each point is the worst of 10 min" in page.texts("#slo-1")[0]
