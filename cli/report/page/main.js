// Reads the data in the page, and draws the fleet that is chosen.
import { sloSection } from "./alerts.js";
import { cardsSection } from "./cards.js";
import { cloudSection } from "./cloud.js";
import { hideTip, html, put, repaint } from "./dom.js";
import { prepare } from "./fleet.js";
import { hostsSection } from "./hosts.js";
import { machineSection } from "./machine.js";
import { nowSection } from "./now.js";
import { timelineSection } from "./timeline.js";
import { treeSection } from "./tree.js";
import { DAY, MINUTE, clock, count, duration, known } from "./words.js";

const byId = id => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const fleets = report.fleets.map(data => prepare(data, report.input === null));

function titleOf(fleet) {
  if (report.title) return report.title;
  if (fleet.live) return `Fleet ${fleet.name}`;
  return report.input === "-"
    ? "Standard input"
    : report.input.split("/").filter(Boolean).pop() || report.input;
}

function render() {
  const fleet = fleets[byId("fleet").selectedIndex];
  const { whole } = fleet.view;
  clock.local = byId("zone").value === "local";
  clock.seconds = fleet.step % MINUTE !== 0;
  clock.years = whole > 180 * DAY;
  document.title = `${titleOf(fleet)} \u2013 fleetstate`;
  put(byId("title"), titleOf(fleet));
  put(
    byId("subtitle"),
    [
      fleet.live ? "From the daemon" : "Replayed",
      count(fleet.metrics, "metric"),
      `${known(whole) ? `${duration(whole)} in ` : ""}steps of ${duration(fleet.step)}`,
    ].join(" \u00b7 "),
  );
  const learned = [cloudSection(fleet), treeSection(fleet)].filter(Boolean);
  put(
    byId("report"),
    nowSection(fleet),
    timelineSection(fleet),
    cardsSection(fleet),
    machineSection(fleet),
    learned.length > 0 && html("div.pair", learned),
    fleet.slos.map(slo => sloSection(fleet, slo)),
    hostsSection(fleet),
  );
  put(
    byId("contents"),
    [...document.querySelectorAll("section")].map(node =>
      html("a", { href: `#${node.id}` }, node.dataset.name || node.firstChild.textContent),
    ),
  );
  repaint();
}

// The first fleet with the worst alert.
function worstFleet() {
  const having = condition => fleets.findIndex(fleet => fleet.slos.some(slo => slo.condition === condition));
  return [having("FAILURE"), having("WARNING"), 0].find(index => index >= 0);
}

function start() {
  const root = document.documentElement;
  const systemDark = matchMedia("(prefers-color-scheme: dark)");
  const applyTheme = () => {
    const theme = byId("theme").value;
    root.classList.toggle("dark", theme === "auto" ? systemDark.matches : theme === "dark");
    repaint(".cloud");
  };
  let width = root.clientWidth;
  root.style.setProperty("--alerting", report.warning_colour);
  root.style.setProperty("--missed", report.violation_colour);
  put(
    byId("fleet"),
    fleets.map(fleet => html("option", `Fleet ${fleet.name}`)),
  ).hidden = fleets.length < 2;
  byId("fleet").selectedIndex = worstFleet();
  put(byId("footer"), `Made by fleetstate ${report.version}. This page is a snapshot, and does not update.`);
  byId("fleet").addEventListener("change", render);
  byId("zone").addEventListener("change", render);
  byId("theme").addEventListener("change", applyTheme);
  systemDark.addEventListener("change", applyTheme);
  addEventListener("scroll", hideTip);
  // Phones change their height as they scroll.
  addEventListener("resize", () => {
    if (root.clientWidth !== width) repaint();
    width = root.clientWidth;
  });
  applyTheme();
  render();
}

start();
