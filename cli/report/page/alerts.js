// An SLO's risk against its outcome, and each alert.
import { viewControls } from "./axis.js";
import { calibrationPanel } from "./calibration.js";
import { badge, button, figure, html, longTable, panel, section, table } from "./dom.js";
import { chip, hostLink, runAt } from "./fleet.js";
import { sloHostsPanel } from "./hosts.js";
import { incidentsSection } from "./incidents.js";
import { causesAside, fleetBanner, nowSection, sloFigures } from "./now.js";
import { remembered } from "./place.js";
import { riskChart, riskLegend } from "./risk.js";
import { objectiveText, recordText, situation, sloVerdict, standing } from "./standing.js";
import { chance, count, duration, known, leadText, moment, percent } from "./words.js";

function scoreTable({ review, hits }) {
  if (!review.judged_seconds) return null;
  const pagers = [
    ["fleetstate", review.warning],
    [`A threshold (${count(hits, "bad step")})`, review.threshold],
    ["A threshold 10% short", review.lower_threshold],
    ["A straight line", review.straight_line],
  ];
  const columns = [
    ["Alerts", score => score.pages],
    ["False alarms", score => score.false_alarms],
    ["Time in false alarm", score => percent(score.false_time)],
    ["Misses caught", score => `${score.caught} of ${review.violations}`],
    ["Of those, early", score => score.caught_early],
    ["Median lead of all caught", score => (score.caught ? leadText(score.lead_seconds) : "\u2013")],
  ].slice(0, review.violations ? Infinity : 3);
  return table(
    ["Alerting by", ...columns.map(([name]) => name)],
    pagers.map(([name, score]) => [name, ...columns.map(([, text]) => text(score))]),
    "stacked.score",
  );
}

function outcomeBadge(alert) {
  if (known(alert.lead)) return badge(alert.lead > 0 ? "okay" : "warning", leadText(alert.lead));
  return badge("unsure", alert.decided ? "false alarm" : "not known yet");
}

function showAlert(slo, alert) {
  const { series, view } = slo;
  const end = alert.cleared || series.until;
  view.show((alert.raised + end) / 2, 2 * (end - alert.raised) + 4 * slo.horizon + 24 * series.width);
}

function alertRow(fleet, slo, alert, chart) {
  const run = runAt(fleet, alert.raised - fleet.step);
  const length = alert.cleared ? duration(alert.cleared - alert.raised) : html("b.bad", "still open");
  const show = () => {
    showAlert(slo, alert);
    chart.querySelector("svg").focus({ preventScroll: true });
    chart.scrollIntoView({ block: "start" });
  };
  return [
    [
      (alert.cleared || Infinity) > slo.series.from
        ? button(moment(alert.raised), show, { class: "link", title: "Show it in the chart", "data-key": alert.raised })
        : moment(alert.raised),
      alert.host && html("div", hostLink(fleet, alert.host)),
    ],
    outcomeBadge(alert),
    [length, html("div.quiet", alert.failed ? "reached failure" : `peak risk ${chance(alert.peak)}`)],
    alert.causes.length
      ? html(
          "ul.plain",
          alert.causes.map(cause => html("li", cause)),
        )
      : html("span.quiet", "none recorded"),
    run ? chip(fleet, run.state) : html("span.quiet", "not known"),
  ];
}

function alertsPanel(fleet, slo, chart) {
  const { alerts, warning } = slo.review;
  if (!alerts.length) return null;
  const headings = ["Raised", "Lead", "Lasted", "Likely causes", "State"];
  return panel(
    "alerts",
    "Each alert, newest first",
    html(
      "p.quiet",
      "The lead is the time from the alert to the first missed step.",
      alerts.length < warning.pages && ` These are the latest ${count(alerts.length, "alert")}.`,
    ),
    longTable(`alerts ${slo.name}`, headings, alerts, alert => alertRow(fleet, slo, alert, chart), 6),
  );
}

export function sloSection(fleet, slo) {
  const { review, series, view } = slo;
  if (!series) return null;
  const chart = html(
    "div.panel",
    viewControls(view),
    figure("timed.outcome", width => riskChart(fleet, slo, width, { view })),
    riskLegend(fleet, slo),
    review && scoreTable(slo),
  );
  const notes = [
    `The aim is ${objectiveText(slo)}.`,
    review && recordText(slo),
    review && review.forecast_seconds && "Each risk was given before its outcome was known.",
    review && slo.scope === "host" && "Each host counts by itself.",
    series.width > fleet.step && `Each point is the worst of ${duration(series.width)}.`,
  ];
  const node = section(
    `slo-${fleet.slos.indexOf(slo) + 1}`,
    `Risk and outcome: ${slo.name}`,
    notes.filter(Boolean).join(" "),
    chart,
    review && [alertsPanel(fleet, slo, chart), calibrationPanel(slo)],
  );
  node.dataset.name = fleet.slos.length > 1 ? slo.name : "Risk and outcome";
  return node;
}

// A link in a notification names its time. The zoom is the reader's from then on.
function zoomOnce(slo, { host, at }) {
  const zoomed = remembered("linked", { done: false });
  const time = Number(at);
  if (zoomed.done || !slo.review || !slo.review.calibration || !slo.series || !(time > slo.series.from)) return;
  const holds = alert => (!host || alert.host === host) && alert.raised <= time && time <= (alert.cleared || Infinity);
  showAlert(slo, slo.review.alerts.find(holds) || { raised: time, cleared: time });
  zoomed.done = true;
}

export function sloView(fleet, slo, parts) {
  const subject = slo.hosts.find(each => each.host === parts.host);
  const verdict = sloVerdict(fleet, [slo]);
  if (subject) {
    const { look, one } = standing(slo, subject);
    const also = look === verdict.look ? "" : `${verdict.headline}.`;
    Object.assign(verdict, {
      look,
      headline: `On ${subject.host}, the ${slo.name} SLO ${one}`,
      detail: situation(fleet, slo, subject),
      also,
    });
  }
  zoomOnce(slo, parts);
  return [
    nowSection(
      fleetBanner(fleet, verdict, causesAside(fleet, { ...slo, ...subject })),
      html("div.panel", sloFigures(fleet, slo, subject)),
    ),
    sloSection(fleet, slo),
    slo.hosts.length > 0 && section("hosts", "Hosts", null, sloHostsPanel(fleet, slo)),
    incidentsSection(
      fleet,
      fleet.incidents.filter(
        incident => incident.slo === slo.name || incident.slos.some(each => each.name === slo.name),
      ),
    ),
  ];
}
