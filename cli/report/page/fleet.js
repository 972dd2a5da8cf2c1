// One fleet of the report's data, as the sections want it.
import { makeView } from "./axis.js";
import { html } from "./dom.js";
import { count, duration, known, limitText } from "./words.js";

const UNKNOWN_NAME = "like no known state";

function unpack(series) {
  let widths = 0;
  return { ...series, time: series.after.map(gap => series.from + series.width * (widths += gap)) };
}

export function prepare(data, live) {
  const { present } = data;
  const past = data.states || {};
  // `model` goes with the timeline. `latest` is a daemon's present, which may be of a newer model.
  const model = past.states ? past : null;
  const latest = present.states || data.states;
  const slos = present.slos.map(slo => {
    const review = data.reviews.find(each => each.name === slo.name && each.series.after.length);
    if (!review) return slo;
    return {
      ...slo,
      review,
      series: unpack(review.series),
      view: makeView(review.from, review.until, present.step),
    };
  });
  const runs = past.timeline || [];
  const spans = slos.filter(slo => slo.review).map(({ review }) => [review.from, review.until]);
  if (runs.length) spans.push([runs[0].from, runs[runs.length - 1].to]);
  const states = model ? [...model.states].sort((a, b) => a.id - b.id) : [];
  if (model && (model.unknown.visits || runs.some(run => !run.state))) states.push(model.unknown);
  return {
    ...present,
    live,
    slos,
    model,
    latest,
    runs,
    states,
    stale: data.stale,
    colours: new Map(data.colours.map(colour => [colour.state, colour])),
    view: makeView(
      Math.min(...spans.map(span => span[0])),
      Math.max(...spans.map(span => span[1])),
      present.step,
    ),
  };
}

export function stateOf(fleet, id) {
  const learned = (fleet.latest && fleet.latest.states) || [];
  return [...fleet.states, ...learned].find(state => state.id === id);
}

export function stateName(fleet, id) {
  return id ? stateOf(fleet, id).name : UNKNOWN_NAME;
}

// A dark colour needs an outline on a dark page.
export function stateStyle(fleet, id) {
  const { fill, ink } = fleet.colours.get(id);
  return { "--state": fill, "--ink": ink, "--edge": ink === "#ffffff" ? "var(--halo)" : "transparent" };
}

export function chip(fleet, id) {
  return html("span.chip", { style: stateStyle(fleet, id), title: stateName(fleet, id) }, id || "?");
}

export function stateLabel(fleet, id) {
  return html(
    "span.state",
    chip(fleet, id),
    html("span.name", { title: stateName(fleet, id) }, stateName(fleet, id)),
  );
}

// The number of items before the first for which `reached` holds.
export function bisect(items, reached) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (reached(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

// The series' points in view, as the first index and the end.
export function inView({ time, width }, scale) {
  return [bisect(time, start => start + width > scale.from), bisect(time, start => start >= scale.to)];
}

export function runAt(fleet, time) {
  const run = fleet.runs[bisect(fleet.runs, each => each.to > time)];
  return run && run.from <= time ? run : null;
}

export function objectiveText(slo) {
  const limit = known(slo.limit) ? limitText(slo.limit) : "a limit that is still being learned";
  return `${slo.metric} at ${slo.minimum ? "least" : "most"} ${limit}${slo.scope === "host" ? " on each host" : ""}`;
}

export function riskText(slo) {
  return slo.horizon ? `Risk within ${duration(slo.horizon)}` : "Estimated risk";
}

export function recordText({ review }) {
  const { violations, warning } = review;
  const misses = violations ? `missed ${count(violations, "time")}` : "never missed";
  const early = violations ? `, ${warning.caught_early || "none"} of them after a warning` : "";
  const wrong = warning.false_alarms ? count(warning.false_alarms, "false alarm") : "no false alarm";
  return `In ${duration(review.until - review.from)}: ${misses}${early}; ${wrong}.`;
}
