"""The manual, the examples and the layout, against the product."""

import json
import re
import subprocess
import textwrap

import pytest
from daemons import BUILD, SOURCE
from prometheus import web_server

MANUAL = (SOURCE / "man/collectd-fleetstate.5").read_text()
PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]


def plain(roff):
    return roff.replace("\\-", "-").replace("\\(dq", '"')


def test_the_manual_has_each_option_with_its_choices_and_default(fleetstate):
    described = {}
    for block, text in re.findall(r"(?ms)^\.SS <(\w+).*?$(.*?)(?=^\.S[SH])", MANUAL):
        for name, entry in re.findall(r"(?ms)^\.TP\n\.B[IR]? (\w+)(.*?)(?=^\.TP|\Z)", text):
            described[block, name] = plain(entry)
    options = json.loads(fleetstate("config", "--options", "--json").stdout)["options"]
    assert set(described) == {(option["block"], option["name"]) for option in options}
    for option in options:
        entry = described[option["block"], option["name"]]
        stated = re.search(r"(?m)^Default: (.*)\.$", entry)
        assert (stated[1] if stated else None) == option["default"], option["name"]
        assert (option["choices"] or "").replace(" ", "|") in entry


def commands(fleetstate):
    return re.findall(r"(?m)^  ([a-z]+) ", fleetstate("--help").stdout)


def test_the_commands_page_has_each_command_with_its_flags(fleetstate):
    page = plain((BUILD / "man/fleetstate.1").read_text())
    assert "  " not in page, "a flag's argument has run into its help"
    sections = page.split(".SS \\&")[1:]
    assert [section.split()[0] for section in sections] == commands(fleetstate)
    for command, section in zip(commands(fleetstate), sections, strict=True):
        text = fleetstate(command, "--help").stdout
        assert f"example:\n  fleetstate {command}" in text
        assert all(flag in section for flag in re.findall(r"(?m)^  (?:-[^h], )?(--[a-z-]+)", text))


def test_bash_completes_commands_and_flags():
    def complete(*words):
        script = (
            'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _fleetstate "$1"; echo ${COMPREPLY[*]}'
        )
        command = ["bash", "-c", script, SOURCE / "cli/completion.bash", BUILD / "fleetstate", *words]
        return subprocess.check_output(command, text=True).split()

    assert complete("sta") == ["status", "states", "stability"]
    assert complete("replay", "--perc") == ["--percentile"]
    assert complete("replay", "data") == []


def code_blocks(page):
    return [textwrap.dedent(block) for block in re.findall(r"(?m)(?<=\n\n)(?: {4}.*\n|\n(?= {4}))+", page)]


def configurations():
    """Our settings wherever they are shown: in their block, or as a piece of it."""
    texts = {path.name: code_blocks(path.read_text()) for path in PAGES}
    texts["man"] = re.findall(r"(?ms)^\.EX\n(.*?)^\.EE", plain(MANUAL))
    for path in sorted((SOURCE / "examples").rglob("*.conf")):
        texts[str(path.relative_to(SOURCE))] = [re.sub(r"(?m)^#(?=<|  )", "", path.read_text())]
    options = "|".join(re.findall(r"(?m)^\.B[IR] ([A-Z]\w+) \"", MANUAL))
    piece = re.compile(
        rf"(?:#.*\n|\n)*(?:<(?:Fleet|SLO|Findings|Prometheus|States|Fold|Tuning)\b|(?:{options}) \")"
    )
    for name, blocks in texts.items():
        found = []
        for block in blocks:
            # With the name in quotes, it is the threshold plugin's.
            inside = re.findall(r"(?ms)^ *<Plugin fleetstate>$(.*?)^ *</Plugin>", block)
            found += inside or [block] * bool(piece.match(block))
        yield from (pytest.param(block, id=f"{name}-{i}") for i, block in enumerate(found))


@pytest.mark.parametrize("block", configurations())
def test_each_example_is_valid_and_reads_back_as_itself(block, fleetstate, tmp_path):
    (tmp_path / "shown.conf").write_text(f"<Plugin fleetstate>\n{block}\n</Plugin>\n")
    in_effect = fleetstate("config", tmp_path / "shown.conf").stdout
    (tmp_path / "again.conf").write_text(in_effect)
    assert fleetstate("config", tmp_path / "again.conf").stdout == in_effect


@pytest.mark.slow
@pytest.mark.parametrize("block", configurations())
def test_each_example_loads_in_collectd(block, collectd, server, tmp_path, monkeypatch):
    # The examples name machines and folders that are not the test's.
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with web_server() as web:
        block = re.sub(r'"https?://([\w.-]+)[:\d]*', rf'"{web.url}/\1', block)
        block = re.sub(r"(?m)^( *Ganglia) .*", rf'\1 "{server(b"").address}"', block)
        block = re.sub(r"(?m)^ *DataDir .*", "", re.sub(r'"/(var|etc)/', f'"{tmp_path}/', block))
        daemon = collectd(block, csv=False).start()
        daemon.stop()
    assert "The plugin is off" not in daemon.log()


def test_config_follows_includes_and_names_the_file_and_line(fleetstate, tmp_path):
    (tmp_path / "conf.d").mkdir()
    (tmp_path / "main.conf").write_text(
        f'Interval 20\n<Include "{tmp_path}/conf.d">\nFilter "*.conf"\n</Include>\n'
    )
    (tmp_path / "conf.d/old.bak").write_text("<<<")
    ours = tmp_path / "conf.d/ours.conf"
    ours.write_text("LoadPlugin fleetstate\n")
    assert 'Step "20s"' in fleetstate("config", tmp_path / "main.conf").stdout
    ours.write_text("<Plugin fleetstate>\n  Hots 1\n</Plugin>\n")
    complaint = fleetstate("config", tmp_path / "main.conf", status=1).stderr
    assert "ours.conf: line 2: unknown option Hots; did you mean Host?" in complaint


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_lists_each_page():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


def test_the_folders_of_core_depend_one_way():
    line = re.search(r"base <- .*", (SOURCE / "docs/architecture.md").read_text())[0]
    ranks = {name: rank for rank, group in enumerate(line.split("<-")) for name in re.findall(r"\w+", group)}
    for path in (SOURCE / "core").rglob("*.[ch]"):
        own = path.relative_to(SOURCE / "core").parts[0]
        for top, used in re.findall(r'#include "(\w+)/(\w+)', path.read_text()):
            assert top == "core" and (used == own or ranks[used] < ranks[own]), path
