// An SLO's metric and its risk over time.
import { timeAxis, timeChart, timeScale } from "./axis.js";
import { html, svg } from "./dom.js";
import { MISSED, UNJUDGED, bisect, inView, runAt, stateLabel } from "./fleet.js";
import { riskText } from "./standing.js";
import { marksPath, stateStrip } from "./timeline.js";
import { chance, clamp, duration, known, limitText, moment, number, valueText } from "./words.js";

export const GUTTER = 48;
const HEADING = 30;

// Unbroken stretches of [x, least, most], with at most one for each pixel.
function stretches(series, values, scale) {
  const { time, width } = series;
  const [first, end] = inView(series, scale);
  const found = [];
  let column = null;
  for (let i = first, last = -Infinity; i < end; i++) {
    if (values[i] === null) continue;
    const x = Math.round(clamp(scale.x(time[i] + width / 2), scale.left, scale.right));
    if (!column || (time[i] - last > 1.5 * width && x - column[0] > 1)) found.push([]);
    if (column && column[0] === x) {
      column[1] = Math.min(column[1], values[i]);
      column[2] = Math.max(column[2], values[i]);
    } else {
      found[found.length - 1].push((column = [x, values[i], values[i]]));
    }
    last = time[i];
  }
  return found;
}

function rangePath(parts, y) {
  const stroke = ([x, least, most]) => `${x},${y(least).toFixed(1)} ${x},${y(most).toFixed(1)}`;
  return parts.map(part => `M${part.map(stroke).join(" ")}`).join("");
}

function tops(part, y) {
  return part.map(([x, , most]) => `${x},${y(most).toFixed(1)}`).join(" ");
}

function areaPath(parts, y) {
  return parts
    .map(part => `M${part[0][0] - 0.5},${y(0)} ${tops(part, y)} ${part[part.length - 1][0] + 0.5},${y(0)}z`)
    .join("");
}

function extent(parts) {
  const columns = parts.flat();
  return [Math.min(...columns.map(column => column[1])), Math.max(...columns.map(column => column[2]))];
}

// Spikes far beyond the limit are cut off, or they would flatten all else.
function valueRange(slo, values, limits, band) {
  const [least, most] = extent([...values, ...limits, band ? [[0, slo.worst_low, slo.worst_high]] : []]);
  const [lowLimit, highLimit] = extent(limits);
  if (!known(least)) return { low: 0, high: 1 };
  const low = least > 0 && least < most / 2 ? 0 : least;
  const reach = highLimit + 3 * Math.max(highLimit - low, Math.abs(highLimit));
  const cut = !slo.minimum && known(lowLimit) && reach > low && most > reach;
  const room = 0.06 * (most - low) || 0.1 * Math.abs(most) || 1;
  return { low: low && low - room, high: cut ? reach : most + room, cut };
}

export function valueTicks({ low, high }, height) {
  const rough = ((high - low) * 18) / height;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const first = Math.ceil(low / step);
  const last = Math.floor(high / step);
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
}

export function level(scale, y, text) {
  return [
    svg("line.grid", { x1: scale.left, x2: scale.right, y1: y, y2: y }),
    svg("text", { x: scale.left - 6, y: y + 4, "text-anchor": "end" }, text),
  ];
}

function heading(scale, top, text) {
  return svg("text.heading", { x: scale.left, y: top - 8 }, text);
}

// From the present value to the range of the worst one within the horizon, which has a time scale of its own.
function forecastBand(slo, ahead, y, top, height) {
  const { left, right } = ahead;
  const start = `M${left},${y(slo.value)}`;
  const limit = y(slo.limit);
  const [soonest, latest] = [slo.eta_low, slo.eta_high].map(time =>
    Math.min(ahead.x(known(time) ? time : Infinity), right),
  );
  return svg(
    "g.forecast",
    svg("rect.track", { x: left, y: top, width: right - left, height }),
    svg("path.band", { d: `${start}L${right},${y(slo.worst_low)}V${y(slo.worst_high)}z` }),
    svg("path.expected", { d: `${start}L${right},${y(slo.worst)}` }),
    svg("path.limit", { d: `M${left},${limit}H${right}` }),
    slo.eta > 0 &&
      slo.eta <= slo.horizon && [
        svg("path.crossing", { d: `M${soonest},${limit}H${latest}` }),
        svg("circle.crossing", { cx: ahead.x(slo.eta), cy: limit, r: 3.5 }),
      ],
    svg("text", { x: right, y: top + height + 14, "text-anchor": "end" }, `next ${duration(slo.horizon)}`),
  );
}

function valuePanel(slo, scale, ahead, top, height) {
  const { series } = slo;
  const values = stretches(series, series.value, scale);
  const limits = stretches(series, series.limit, scale);
  const range = valueRange(slo, values, limits, ahead);
  const y = value => top + height * (1 - clamp((value - range.low) / (range.high - range.low), 0, 1));
  const whose = slo.scope === "host" ? ", worst host" : "";
  return [
    heading(scale, top, `${slo.metric}${whose}${range.cut ? ` (cut off at ${number(range.high)})` : ""}`),
    valueTicks(range, height).map(value => level(scale, y(value), number(value, 6))),
    svg("path.value", { d: rangePath(values, y) }),
    svg("path.limit", { d: limits.map(part => `M${tops(part, y)}`).join("") }),
    ahead && forecastBand(slo, ahead, y, top, height),
  ];
}

function riskPanel(slo, scale, top, height) {
  const y = risk => top + height * (1 - risk / 100);
  const risks = stretches(slo.series, slo.series.risk, scale);
  return [
    heading(scale, top, riskText(slo) + (risks.length ? "" : ": not known in this period")),
    (height > 50 ? [0, 50, 100] : [0, 100]).map(risk => level(scale, y(risk), `${risk}%`)),
    svg("path.risk", { d: areaPath(risks, y) }),
  ];
}

// A step goes by the time of its end, as in the alerts and the notifications.
function describeStep(fleet, slo, time) {
  const { series } = slo;
  const i = bisect(series.time, start => start + series.width > time);
  if (!(series.time[i] <= time)) return [html("b", moment(time)), "no data"];
  const run = runAt(fleet, time);
  return [
    html("b", moment(series.time[i] + series.width)),
    `${slo.metric}: ${valueText(series.value[i], series.limit[i])}${[", not judged", "", ", missed"][series.verdict[i]]}`,
    `Limit: ${limitText(series.limit[i])}`,
    `${riskText(slo)}: ${chance(series.risk[i] === null ? NaN : series.risk[i] / 100)}`,
    ["", "Alert: warning", "Alert: failure"][series.condition[i]],
    run && stateLabel(fleet, run.state),
  ];
}

// By burn rates, the forecast is of a window's share, and not of the steps that are drawn.
function hasBand(fleet, slo) {
  return (
    !fleet.stale &&
    !slo.by_burn &&
    slo.horizon > 0 &&
    [slo.value, slo.limit, slo.worst_low, slo.worst_high].every(known)
  );
}

// With `view`, the full chart that zooms; without, a small one of `period`.
export function riskChart(fleet, slo, width, { view, period = view }) {
  const { series } = slo;
  const now = width - Math.max(0.16 * width, 72);
  const ahead = hasBand(fleet, slo) && period.to >= series.until && timeScale({ from: 0, to: slo.horizon }, now, width);
  const scale = timeScale(period, GUTTER, ahead ? now : width);
  const [valueHeight, riskHeight] = view ? [150, 70] : [70, 32];
  const riskTop = 2 * HEADING + valueHeight;
  const panelsEnd = riskTop + riskHeight;
  const alerting = i => series.condition[i];
  const missed = i => series.verdict[i] === MISSED;
  const marks = (kind, holds) => (top, height) =>
    svg(`path.${kind}`, { d: marksPath(series, scale, holds, top, height) });
  const lanes = view
    ? [
        ["alert", marks("alerting", alerting)],
        ["missed", marks("missed", missed), i => series.verdict[i] !== UNJUDGED],
      ]
    : [];
  if (view && fleet.runs.length) lanes.push(["state", (top, height) => stateStrip(fleet, scale, top, height)]);
  const bottom = panelsEnd + (view ? 10 : 0) + 18 * lanes.length;
  return timeChart(
    {
      view,
      scale,
      step: series.width,
      width,
      bottom,
      label: `${slo.metric} and its risk ${view ? "over time" : "lately"}`,
      describe: time => describeStep(fleet, slo, time),
    },
    timeAxis(scale, bottom),
    marks("alerting.shade", i => alerting(i) && !missed(i))(HEADING, valueHeight),
    marks("missed.shade", missed)(HEADING, valueHeight),
    valuePanel(slo, scale, ahead, HEADING, valueHeight),
    riskPanel(slo, scale, riskTop, riskHeight),
    lanes.map(([name, draw, judged], row) => {
      const top = panelsEnd + 14 + 18 * row;
      return [
        svg("text", { x: GUTTER - 6, y: top + 10, "text-anchor": "end" }, name),
        judged
          ? marks("track", judged)(top, 12)
          : svg("rect.track", { x: GUTTER, y: top, width: scale.width, height: 12 }),
        draw(top, 12),
      ];
    }),
  );
}

export function riskLegend(fleet, slo) {
  const keys = [
    ["limit", slo.by_burn ? "the share that burns the budget fast" : "limit"],
    ["alerting", "alert open"],
    ["missed", "SLO missed"],
  ];
  if (hasBand(fleet, slo))
    keys.push(["band", `forecast of the worst value${slo.host ? ` on ${slo.host}` : ""}, 8 times in 10`]);
  return html(
    "ul.legend",
    keys.map(([kind, text]) => html("li", html(`span.key.${kind}`), text)),
  );
}
