// The journal's incidents, and one of them with its causes.
import { badge, figures, html, longTable, section, table } from "./dom.js";
import { hostLink, link } from "./fleet.js";
import { linesChart } from "./lines.js";
import { nowSection, verdictBanner } from "./now.js";
import { count, duration, fullMoment, known, moment, number, percent } from "./words.js";

function incidentLook({ condition, to, false: excuse }) {
  if (excuse) return "unsure";
  return condition === "FAILURE" ? "failure" : !to || condition === "WARNING" ? "warning" : "plain";
}

function incidentLink(fleet, { id, label }) {
  return link(fleet, { incident: id }, `Incident ${id}`, label && ` (${label})`);
}

function incidentLength({ from, to }) {
  return to ? duration(to - from) : html("b.bad", "still open");
}

function incidentRow(fleet, incident) {
  const [cause] = incident.causes;
  const [like] = incident.similar;
  const what = incident.slo ? [incident.slo, incident.host].filter(Boolean).join(" on ") : incident.title;
  const outcome = { FAILURE: "missed", WARNING: "warning" }[incident.condition];
  return [
    [incidentLink(fleet, incident), html("div.quiet", moment(incident.from))],
    [
      what,
      " ",
      (incident.false || incident.slo) && badge(incidentLook(incident), incident.false ? "marked false" : outcome),
    ],
    incidentLength(incident),
    cause ? cause.text : "\u2013",
    like ? incidentLink(fleet, like) : "\u2013",
  ];
}

export function incidentsSection(fleet, incidents) {
  const headings = ["Incident", "What", "Lasted", "Likely cause", "Most like"];
  const list = longTable("incidents", headings, incidents, incident => incidentRow(fleet, incident), 5);
  return (
    incidents.length > 0 && section("incidents", "Incidents", "The latest, newest first.", html("div.panel", list))
  );
}

function aroundChart(incident, label, { from, step, values }, limit) {
  const times = values.map((_, i) => from + step * (i + 1));
  return linesChart({ label, times, values, limit, period: [incident.from, incident.to || Infinity] });
}

function causesSection(fleet, incident) {
  const { slo, series, limit, causes } = incident;
  const symptom =
    slo &&
    html(
      "div",
      html("h4", link(fleet, { slo, at: incident.from }, `SLO ${slo}`)),
      html("p.label", "the symptom"),
      aroundChart(incident, slo, series, limit),
    );
  const chart = cause =>
    html(
      "div",
      html(
        "h4",
        cause.host && [hostLink(fleet, cause.host), " "],
        cause.metric,
        cause.instance && ` (${cause.instance})`,
      ),
      html("p.label", cause.text, known(cause.echo_of) && "; an echo of another cause"),
      aroundChart(incident, cause.text, cause.series),
    );
  const introduction = causes.length
    ? "The series that were blamed, the likeliest first. The incident is shaded."
    : "No cause was named.";
  return section(
    "causes",
    "Causes",
    introduction,
    (symptom || causes.length > 0) && html("div.panel", html("div.charts", symptom, causes.map(chart))),
  );
}

function similarSection(fleet, { similar }) {
  const row = each => [incidentLink(fleet, each), moment(each.from), incidentLength(each), number(each.similarity, 2)];
  const list =
    similar.length > 0 &&
    html("div.panel", table(["Incident", "Began", "Lasted", "Similarity, up to 1"], similar.map(row), "stacked"));
  return section("similar", "Incidents like it", !list && "No earlier incident looks like it.", list);
}

function eventsSection({ timeline, events_left_out: skipped }) {
  const row = ({ time, condition, text }) => [
    moment(time),
    condition ? badge(condition.toLowerCase(), condition.toLowerCase()) : "state",
    text,
  ];
  const note = skipped > 0 && `${count(skipped, "event")} in the middle ${skipped > 1 ? "were" : "was"} left out.`;
  return section(
    "events",
    "What happened",
    note,
    html("div.panel", longTable("events", ["Time", "Kind", "Message"], timeline, row, 12)),
  );
}

export function incidentView(fleet, id) {
  const incident = [fleet.incident, ...fleet.incidents].find(each => each && each.timeline && each.id === Number(id));
  if (!incident)
    return nowSection(
      verdictBanner({ look: "unsure", headline: fleet.partial ? "Loading\u2026" : `There is no incident ${id} here` }),
    );
  const { from, to, title, label, slos } = incident;
  const [headline, ...rest] = title.split("; ");
  const open = fleet.stale ? "open when last heard of" : "still open";
  const verdict = {
    look: incidentLook(incident),
    label: `${fullMoment(from)}, ${to ? `over after ${duration(to - from)}` : open}`,
    headline: label || headline,
    detail: label ? title : rest.join("; "),
    also: incident.false && `Marked as false: ${incident.false}`,
  };
  const cost = ({ name, missed, budget_spent: spent }) => [
    link(fleet, { slo: name, at: from }, name),
    [
      missed ? `missed for ${duration(missed)}` : "not missed",
      spent > 0 && html("span.label", `${percent(spent / 100)} of its error budget`),
    ],
  ];
  return [
    nowSection(verdictBanner(verdict), slos.length > 0 && html("div.panel", figures(...slos.map(cost)))),
    causesSection(fleet, incident),
    similarSection(fleet, incident),
    eventsSection(incident),
  ];
}
