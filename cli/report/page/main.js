// Reads the data in the page, and draws the view that the address names.
import { sloSection, sloView } from "./alerts.js";
import { cardsSection } from "./cards.js";
import { cloudSection } from "./cloud.js";
import { hideTip, html, put, repaint } from "./dom.js";
import { FEW_SLOS, link, prepare } from "./fleet.js";
import { hostView, hostsSection } from "./hosts.js";
import { incidentView, incidentsSection } from "./incidents.js";
import { follow, viewOf } from "./live.js";
import { machineSection } from "./machine.js";
import { fleetNow, nowSection, overview, verdictBanner } from "./now.js";
import { address, forget, here, keepingPlace } from "./place.js";
import { timelineSection } from "./timeline.js";
import { treeSection } from "./tree.js";
import { DAY, MINUTE, clock, count, duration, known, localZone } from "./words.js";

const TAB_MARKS = { failure: "\u2716 ", warning: "\u26a0 ", unsure: "? " };

const byId = id => document.getElementById(id);
let report = JSON.parse(byId("data").textContent);

// A daemon with one fleet needs no overview.
function wanted() {
  const [only, other] = report.fleets || [];
  return only && !other ? { fleet: only.present.name, ...here() } : here();
}

function fleetView(fleet) {
  const learned = [cloudSection(fleet), treeSection(fleet)].filter(Boolean);
  return [
    fleetNow(fleet),
    timelineSection(fleet),
    incidentsSection(fleet, fleet.incidents),
    cardsSection(fleet),
    machineSection(fleet),
    learned.length > 0 && html("div.pair", learned),
    fleet.slos.length <= FEW_SLOS && fleet.slos.map(slo => sloSection(fleet, slo)),
    hostsSection(fleet),
  ];
}

function fleetTitle(fleet) {
  if (report.title && report.fleets.length === 1) return report.title;
  if (fleet.live) return `Fleet ${fleet.name}`;
  return report.input === "-" ? "Standard input" : report.input.split("/").filter(Boolean).pop() || report.input;
}

function notice(headline, detail) {
  return nowSection(verdictBanner({ look: "unsure", headline, detail }));
}

// The view's title, and its sections.
function chooseView(fleets, fleet, parts) {
  if (report.error) return [report.title || "fleetstate", notice("The daemon cannot be read", report.error)];
  if (!parts.fleet) return [report.title || "All fleets", overview(fleets)];
  if (!fleet) return ["Not found", notice(`There is no fleet ${parts.fleet}`)];
  if (parts.incident) return [`Incident ${parts.incident}`, incidentView(fleet, parts.incident)];
  if (parts.slo) {
    const slo = fleet.slos.find(each => each.name === parts.slo);
    return [`SLO ${parts.slo}`, slo ? sloView(fleet, slo, parts) : notice(`This fleet has no SLO ${parts.slo}`)];
  }
  return parts.host ? [`Host ${parts.host}`, hostView(fleet, parts.host)] : [fleetTitle(fleet), fleetView(fleet)];
}

function subtitle(fleets, fleet) {
  const source = report.served ? "Live" : ["From the daemon", "Replayed"][Number(report.input !== null)];
  if (!fleet) return `${source} \u00b7 ${count(fleets.length, "fleet")}`;
  const { whole } = fleet.view;
  const steps = `${known(whole) ? `${duration(whole)} in ` : ""}steps of ${duration(fleet.step)}`;
  return [source, count(fleet.metrics, "metric"), steps].join(" \u00b7 ");
}

function draw() {
  const parts = wanted();
  // The server has not yet sent what this view needs.
  const partial = report.served && report.view !== viewOf(parts);
  const fleets = (report.fleets || []).map(data => ({ ...prepare(data, report), partial }));
  const fleet = fleets.find(each => each.name === parts.fleet);
  clock.local = byId("zone").value === "local";
  clock.seconds = (fleet ? [fleet] : fleets).some(each => each.step % MINUTE !== 0);
  clock.years = Boolean(fleet) && fleet.view.whole > 180 * DAY;
  const [title, sections] = chooseView(fleets, fleet, parts);
  const trail = [
    parts.fleet && (fleets.length > 1 || !fleet) && html("a", { href: "#" }, "All fleets"),
    fleet && (parts.slo || parts.host || parts.incident) && link(fleet, {}, fleetTitle(fleet)),
  ].filter(Boolean);
  put(
    byId("trail"),
    trail.map(step => [step, " \u203a "]),
  ).hidden = !trail.length;
  put(byId("title"), title);
  put(byId("subtitle"), subtitle(fleets, fleet));
  put(
    byId("report"),
    [report.past_error, fleet && fleet.journal_error].map(text => text && html("p.note", `A part is missing: ${text}`)),
    sections,
  );
  const entries = [...document.querySelectorAll("section")].map(node =>
    html("a", { href: address({ ...here(), section: node.id }) }, node.dataset.name || node.firstChild.textContent),
  );
  put(byId("contents"), entries.length > 1 && entries);
  const mark = report.served && TAB_MARKS[document.querySelector(".verdict").dataset.look];
  document.title = `${mark || ""}${title} \u2013 fleetstate`;
  repaint();
}

// The banner at the top is out of sight for one who has scrolled down.
function showOutage() {
  const { fleet } = wanted();
  const shown = (report.fleets || []).filter(each => !fleet || each.present.name === fleet);
  const reason = report.offline || (shown.length && shown.every(each => each.stale) && shown[0].stale);
  put(byId("outage"), reason && `Out of date: ${reason}`).hidden = !report.served || !reason;
}

function showSection() {
  const target = byId(here().section);
  if (target) target.scrollIntoView();
  return Boolean(target);
}

function start() {
  const root = document.documentElement;
  const systemDark = matchMedia("(prefers-color-scheme: dark)");
  const applyTheme = () => {
    const theme = byId("theme").value;
    root.classList.toggle("dark", theme === "auto" ? systemDark.matches : theme === "dark");
    repaint(".cloud");
  };
  const viewAddress = () => address({ ...wanted(), section: null });
  let width = root.clientWidth;
  let shown = viewAddress();
  let arrived = false;
  const update = (latest, redraw) => {
    report = latest;
    showOutage();
    if (redraw) keepingPlace(draw);
    arrived = arrived || showSection();
  };
  const refresh = report.served && follow(report, wanted, update);
  root.style.setProperty("--alerting", report.warning_colour);
  root.style.setProperty("--missed", report.violation_colour);
  put(byId("zone").options[1], `Local: ${localZone()}`);
  put(
    byId("footer"),
    `fleetstate ${report.version}. This page ${refresh ? "keeps itself up to date" : "is a snapshot, and does not update"}.`,
  );
  byId("zone").addEventListener("change", () => keepingPlace(draw));
  byId("theme").addEventListener("change", applyTheme);
  systemDark.addEventListener("change", applyTheme);
  addEventListener("scroll", () => document.activeElement.matches("svg:focus-visible") || hideTip());
  addEventListener("hashchange", () => {
    if (shown !== viewAddress()) {
      shown = viewAddress();
      forget();
      hideTip();
      draw();
      showOutage();
      scrollTo(0, 0);
      byId("title").focus();
      if (refresh) refresh();
    }
    arrived = showSection();
  });
  // Phones change their height as they scroll.
  addEventListener("resize", () => {
    if (root.clientWidth !== width) repaint();
    width = root.clientWidth;
  });
  applyTheme();
  update(report, true);
}

start();
