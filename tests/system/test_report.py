"""fleetstate report: its figures against other commands and plain Python, and its page in Chromium."""

import csv
import io
import json
import lzma
import random
import re
from collections import defaultdict
from itertools import pairwise
from statistics import quantiles

import pytest
from browser import chromium
from daemons import SOURCE
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

START, STEP, STEPS = 1_767_225_600, 60, 600  # 1 January 2026
SLO = ("--slo", "latency", "--max", 200, "--classifier", "nb")
SECTIONS = [
    "Now",
    "Timeline",
    "Incidents",
    "States",
    "Changes of state",
    "3-D view",
    "Tree",
    "Risk and outcome",
    "Hosts",
]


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
    """A live page may be drawn anew between the finding and the click."""

    def try_once(_):
        buttons = page.find_elements("css selector", f"{scope} button")
        for button in buttons:
            if button.accessible_name.replace("\xa0", " ").startswith(name):
                centre(page, button).click()
                return True
        return False

    WebDriverWait(page, 20, 0.05, [StaleElementReferenceException]).until(try_once, f"no button {name}")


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
    review = data_of(fleetstate("report", *arguments, "-o", "-").stdout)["fleets"][0]["present"]["slos"][0][
        "review"
    ]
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
    runs = data_of(fleetstate("report", fleet, "-o", "-").stdout)["fleets"][0]["present"]["states"][
        "timeline"
    ]
    labels = csv.DictReader(io.StringIO(fleetstate("states", fleet, "--labels", "-").stdout))
    shown = {time: run["state"] for run in runs for time in range(run["from"], run["to"], STEP)}
    assert len(shown) == STEPS and shown == {int(row["time"]): int(row["state"]) for row in labels}


def test_a_host_s_samples_and_its_peers_quartiles_are_those_of_the_input(fleetstate, fleet):
    peers = data_of(fleetstate("report", fleet, "-o", "-").stdout)["fleets"][0]["present"]["peers"]
    rows = {
        (int(row["time"]) + STEP, row["host"]): row for row in csv.DictReader(io.StringIO(fleet.read_text()))
    }
    times, (role,) = peers["times"], peers["roles"]
    assert (len(times), times[0], times[-1]) == (48, START + STEP, START + STEP * STEPS)
    assert max(later - earlier for earlier, later in pairwise(times)) < 3 * STEP * STEPS / 48

    def column(metric, host):
        return [float(rows[time, host][peers["metrics"][metric]]) for time in times]

    for host in role["hosts"]:
        assert all(
            values == pytest.approx(column(metric, host["host"]), rel=1e-3)
            for metric, values in host["metrics"]
        )
    for metric, *lines in role["quartiles"]:
        samples = zip(*(column(metric, f"web{host}") for host in range(5)), strict=True)
        for shown, values in zip(zip(*lines, strict=True), samples, strict=True):
            assert shown == pytest.approx(quantiles(values, method="inclusive"), rel=1e-3)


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

    rows = len(page.texts(".alerts tr"))
    Select(page.one("#zone")).select_by_value("local")
    assert len(page.texts(".alerts tr")) == rows and period("#slo-1") > ("13:30",)
    assert "15:30 Asia/" in page.texts(".verdict")[0]


def test_the_timeline_shows_true_shares_at_any_zoom(show, fleet, tmp_path):
    page = show(fleet, width=360)
    states = data_of((tmp_path / "report.html").read_text())["fleets"][0]["present"]["states"]["states"]
    for state, lane in zip(states, page.find_elements("css selector", "path.lane"), strict=False):
        bars = re.findall(r"v-([\d.]+)h(\d+)", lane.get_attribute("d"))
        track = page.box("#timeline .track")
        share = sum(float(height) * int(width) for height, width in bars) / (track["width"] * track["height"])
        assert share == pytest.approx(state["probability"], abs=0.01)


def test_the_machine_the_cloud_and_the_tree_respond(show, fleet):
    page = show(fleet)
    assert page.texts(".present .chip") == page.texts(".card:has(.pinned) h3 .chip")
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
        ([1, 2], (), "waiting for 10 steps"),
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


def write_rows(path, hosts, steps, value):
    """Metric x is `value(host, step)`, and y is always there."""
    rows = (f"{START + STEP * i},h{host},{value(host, i)},1\n" for i in range(steps) for host in range(hosts))
    path.write_text("time,host,x,y\n" + "".join(rows))
    return path


@pytest.mark.parametrize(
    ("steps", "value", "slo", "words"),
    [
        (300, lambda _, i: 5 if i < 21 else "", ("--max", 9), "In the 21 min of 5 h that could be judged"),
        (5, lambda _, i: i, ("--percentile", 99), "No step has been judged yet."),
        (3, lambda _, i: i, ("--max", 9), "There has been no forecast to warn by."),
        (300, lambda _, i: i % 3, ("--max", 9), "nothing shows that one would be foreseen"),
    ],
)
def test_it_claims_nothing_for_time_that_was_not_judged(show, tmp_path, steps, value, slo, words):
    page = show(write_rows(tmp_path / "x.csv", 1, steps, value), "--slo", "x", *slo)
    assert words in page.texts("main")[0] and "Brier" not in page.texts("main")[0]


def test_the_bad_host_comes_first_without_a_forecast(show, tmp_path):
    path = write_rows(tmp_path / "x.csv", 10, 3, lambda host, i: 900 if (host, i) == (8, 2) else 100)
    page = show(path, "--slo", "x", "--max", 200, "--scope", "host")
    assert page.texts(".verdict h2") == ["The x SLO has just passed its limit on h8"]
    assert "x on h8 is 900" in page.texts(".verdict")[0] and page.texts(".by-risk td")[0] == "h8"


def test_a_host_without_a_value_shows_its_last_and_silent_hosts_are_never_green(show, tmp_path):
    path = write_rows(tmp_path / "x.csv", 3, 40, lambda host, i: 100 if host else 900 if i < 30 else "")
    page = show(path, "--slo", "x", "--max", 200, "--scope", "host")
    assert re.search(r"Its last, \d+ min earlier, was 900", page.texts(".verdict")[0])
    lines = write_rows(path, 6, 40, lambda *_: 100).read_text().splitlines(keepends=True)
    path.write_text("".join(line for i, line in enumerate(lines) if i <= 6 * 30 or ",h0," in line))
    page = show(path, "--slo", "x", "--max", 200)
    assert page.texts(".verdict.warning h2") == ["5 of 6 hosts are silent: h1, h2, h3 and 2 more"]


def test_a_ramp_has_a_band_a_time_left_and_a_basis(show, tmp_path):
    path = write_rows(tmp_path / "x.csv", 1, 400, lambda _, i: 50 + i / 10 + i % 3 / 10)
    page = show(path, "--slo", "x", "--max", 95, "--horizon", "2h")
    minutes = re.search(r"passes the limit in about (\d+) min", page.texts(".verdict")[0])[1]
    assert int(minutes) == pytest.approx(50, abs=8) and "rests on" in page.texts(".basis")[0]
    assert page.box(".outcome .band")["y"] < page.box(".outcome .forecast .limit")["y"]


def test_a_ratio_shows_its_burn_and_its_budget(show, tmp_path):
    rows = (f"{START + STEP * i},a,{90 * (i >= 100)},1000\n" for i in range(120))
    (tmp_path / "x.csv").write_text("time,host,errors,requests\n" + "".join(rows))
    page = show(tmp_path / "x.csv", "--bad", "errors", "--total", "requests", "--target", 99.9)
    assert "is being missed" in page.texts(".verdict h2")[0]
    figures = dict(zip(page.texts(".slo dt"), page.texts(".slo dd"), strict=True))
    assert (figures["Value"], figures["Burn rate"]) == ("9% bad", "30\u00d7")
    assert "at this pace" in figures["Error budget"]


def test_of_many_slos_the_worst_come_first_and_the_healthy_in_one_line(show, tmp_path):
    names = ",".join(f"m{n}" for n in range(100))
    values = ",".join({42: "900", 77: ""}.get(n, "1") for n in range(100))
    rows = [
        f"{START},a,{values.replace(',,', ',1,')}\n",
        *(f"{START + STEP * i},a,{values}\n" for i in range(1, 9)),
    ]
    (tmp_path / "x.csv").write_text(f"time,host,{names}\n" + "".join(rows))
    (tmp_path / "x.conf").write_text('<SLO "s$1">\nMetric "/^m([0-9]+)$/"\nMax 200\n</SLO>')
    page = show(tmp_path / "x.csv", "--config", tmp_path / "x.conf")
    assert page.texts(".slo-list td:first-child") == ["s42", "s77"]
    assert page.texts(".healthy .badge") == ["98 SLOs met"] and len(page.texts("nav a")) < 9


@pytest.mark.slow
def test_the_keyboard_reaches_everything(show, fleet):
    page = show(fleet, *SLO, width=360, height=600)
    assert all(
        link.rect["x"] + link.rect["width"] <= 360 for link in page.find_elements("css selector", "nav a")
    )
    page.one(".alerts .more button").send_keys(Keys.ENTER)
    assert page.switch_to.active_element == page.one(".alerts tbody tr:nth-child(7)")
    page.switch_to.active_element.send_keys(Keys.TAB)
    raised = page.switch_to.active_element.text
    page.switch_to.active_element.send_keys(Keys.ENTER)
    assert page.switch_to.active_element == page.one(".outcome svg")
    assert 0 <= page.execute_script("return document.activeElement.getBoundingClientRect().top") < 300
    page.switch_to.active_element.send_keys(Keys.HOME)
    for _ in range(90):
        if "Alert" in page.one("#tip").text:
            break
        page.switch_to.active_element.send_keys(Keys.ARROW_RIGHT)
    assert page.texts("#tip b") == [raised]
    cut_short = (
        "return [...document.querySelectorAll('.leaf .name')].some(n => n.scrollWidth > n.clientWidth)"
    )
    assert not page.execute_script(cut_short) and not re.search(r"\d\.\d{6}|e-\d", page.texts("main")[0])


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
    assert page.texts("h1") == ["All fleets"]
    assert page.texts(".verdict h2") == ["2 SLOs are being missed: checkout, each"]
    assert "web0" in page.texts(".verdict .causes")[0]
    assert page.texts(".summary .headline")[1] == "No host is reporting"

    daemon.stop()
    page = show("--data-dir", daemon.data, "--fleet", "web")
    assert page.texts(".verdict h2") == ["Out of date: the daemon is not running"]
    assert page.texts("nav a") == [*SECTIONS[:-2], "checkout", "each", "Hosts"]
    assert "missed 4 times" in page.texts(".record")[0]
    assert "web0" in page.texts("#slo-1 .alerts tbody tr")[0]

    # The hosts count one by one, as in a replay.
    def review():
        return json.loads((daemon.data / "report.json").read_text())["fleets"][1]["slos"][1]["review"]

    each = review()
    assert each["violations"] == 4 * 5 and "missed 20 times" in page.texts(".record")[1]
    daemon.start().stop()
    assert review() == each


def test_the_files_of_an_older_daemon(show, tmp_path):
    stored = SOURCE / "tests/reference/stored/version-1/status.json.xz"
    status = json.loads(lzma.decompress(stored.read_bytes()))
    (tmp_path / "status.json").write_text(json.dumps(status))
    fleet = status["fleets"][0]
    fields = {"value": 7, "limit": 5, "probability": 0.5, "violated": 1, "condition": 2}
    times = [fleet["time"] - i * fleet["step"] for i in range(20, 0, -1)]
    fleet["slos"][0]["track"] = {"time": times, **{name: [value] * 20 for name, value in fields.items()}}
    (tmp_path / "report.json").write_text(json.dumps(status))
    page = show("--data-dir", tmp_path)
    page.open(f"{page.current_url}#slo={fleet['slos'][0]['name']}")
    page.one(".outcome svg").send_keys(Keys.END)
    assert "7, missed" in page.one("#tip").text


@pytest.mark.slow
def test_more_steps_than_are_kept_whole(show, tmp_path):
    steps = 140_000
    rows = (f"{START + 300 * i},a,{500 if i == 777 else 1 + i // 144 % 2}\n" for i in range(steps))
    (tmp_path / "long.csv").write_text("time,host,latency\n" + "".join(rows))
    page = show(tmp_path / "long.csv", *SLO)
    fleet = data_of((tmp_path / "report.html").read_text())["fleets"][0]["present"]
    runs, series = fleet["states"]["timeline"], fleet["slos"][0]["review"]["series"]
    assert (runs[0]["from"], runs[-1]["to"]) == (START, START + 300 * steps)
    values = [x for run in series["value"] for x in ([run[0]] * run[1] if isinstance(run, list) else [run])]
    assert (len(values), values[777 // 2], series["verdict"].count(2)) == (steps // 2, 500, 1)
    assert "Each point is the worst of 10 min" in page.texts("#slo-1")[0]
