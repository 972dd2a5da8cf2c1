// An SLO's risk against its outcome, and each alert.
import { viewControls } from "./axis.js";
import { calibrationPanel } from "./calibration.js";
import { button, figure, html, longTable, section, table } from "./dom.js";
import { chip, objectiveText, recordText, runAt } from "./fleet.js";
import { sloAnchor } from "./now.js";
import { riskChart, riskLegend } from "./risk.js";
import { chance, count, duration, known, leadText, moment } from "./words.js";

function scoreTable({ review, hits }) {
  const row = (name, text) => [name, text(review.warning), text(review.threshold)];
  return table(
    ["", "fleetstate", `Threshold (${count(hits, "bad step")})`],
    [
      row("Alerts", score => score.pages),
      row("False alarms", score => score.false_alarms),
      row("Misses caught", score => `${score.caught} of ${review.violations}`),
      row("Caught before they began", score => score.caught_early),
      row("Median lead", score => (known(score.lead_seconds) ? leadText(score.lead_seconds) : "none")),
    ],
    "numbers.score",
  );
}

function outcomeBadge(alert) {
  if (known(alert.lead))
    return html(alert.lead > 0 ? "span.badge.okay" : "span.badge.warning", leadText(alert.lead));
  return html("span.badge.unsure", alert.decided ? "false alarm" : "too soon to tell");
}

function alertRow(fleet, slo, alert, show) {
  const run = runAt(fleet, alert.raised - fleet.step);
  const length = alert.cleared ? duration(alert.cleared - alert.raised) : html("b.bad", "still open");
  return [
    [
      button(moment(alert.raised), () => show(alert), { class: "link", title: "Show it in the chart" }),
      alert.host && html("div", alert.host),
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

function alertsPanel(fleet, slo, show) {
  const { alerts, warning } = slo.review;
  if (!alerts.length) return null;
  return html(
    "div.panel.alerts",
    html("h3", "Each alert, newest first"),
    html(
      "p.quiet",
      "The lead is the time from the alert to the first missed step.",
      alerts.length < warning.pages && ` These are the latest ${count(alerts.length, "alert")}.`,
    ),
    longTable(
      ["Raised", "Lead", "Lasted", "Likely causes", "State"],
      alerts,
      alert => alertRow(fleet, slo, alert, show),
      6,
    ),
  );
}

export function sloSection(fleet, slo) {
  const { review, series, view } = slo;
  if (!review) return null;
  const chart = html(
    "div.panel",
    viewControls(view),
    figure("timed.outcome", width => riskChart(fleet, slo, width, { view })),
    riskLegend(),
    scoreTable(slo),
  );
  const show = alert => {
    const end = alert.cleared || review.until;
    view.show((alert.raised + end) / 2, 2 * (end - alert.raised) + 4 * slo.horizon + 24 * series.width);
    chart.scrollIntoView({ block: "center" });
  };
  const notes = [
    `The aim is ${objectiveText(slo)}.`,
    recordText(slo),
    "Each risk was given before its outcome was known.",
    review.ready_from > review.from && `Forecasts began after ${duration(review.ready_from - review.from)}.`,
    review.pooled && "The hosts are taken together here.",
    series.width > fleet.step && `Each point is the worst of ${duration(series.width)}.`,
  ];
  const node = section(
    sloAnchor(fleet, slo),
    `Risk and outcome: ${slo.name}`,
    notes.filter(Boolean).join(" "),
    chart,
    alertsPanel(fleet, slo, show),
    calibrationPanel(slo),
  );
  node.dataset.name = fleet.slos.length > 1 ? slo.name : "Risk and outcome";
  return node;
}
