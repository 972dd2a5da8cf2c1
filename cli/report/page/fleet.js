// One fleet of the page's data, as the views want it.
import { makeView } from "./axis.js";
import { html } from "./dom.js";
import { address } from "./place.js";
import { known } from "./words.js";

const UNKNOWN_NAME = "like no known state";
const FIELDS = ["time", "value", "limit", "risk", "verdict", "condition"];

// A step's verdict.
export const UNJUDGED = 0;
export const MISSED = 2;

// With no more SLOs than this, each has its charts on the fleet's view.
export const FEW_SLOS = 3;

function expand(runs) {
  return runs.flatMap(run => (Array.isArray(run) ? Array(run[1]).fill(run[0]) : run));
}

function unpack({ from, width, after, ...fields }) {
  let widths = 0;
  const series = { width, time: expand(after).map(gap => from + width * (widths += gap)) };
  for (const [name, runs] of Object.entries(fields)) series[name] = expand(runs);
  return series;
}

// As a daemon of version 0.1 wrote it.
function unpackTrack({ probability, violated, ...track }, width) {
  const risk = probability.map(each => each && 100 * each);
  return { ...track, width, risk, verdict: violated.map(each => (each === null ? UNJUDGED : each + 1)) };
}

// The past is written less often than the latest steps, which take over where they begin.
function seriesOf(slo, past, step) {
  const [old, recent] = [past, slo].map(each =>
    each.review ? unpack(each.review.series) : each.track && unpackTrack(each.track, step),
  );
  let series = recent || old;
  if (old && recent && old.width === recent.width) {
    const end = bisect(old.time, time => time >= recent.time[0]);
    series = Object.fromEntries(FIELDS.map(name => [name, old[name].slice(0, end).concat(recent[name])]));
  }
  if (!series || !series.time.length) return null;
  const { width } = recent || old;
  return { ...series, width, from: series.time[0], until: series.time[series.time.length - 1] + width };
}

function reviewOf({ review }, past) {
  if (!review || !past.review) return review;
  const isNew = alert => !review.alerts.some(each => each.raised === alert.raised && each.host === alert.host);
  return { ...past.review, ...review, alerts: [...review.alerts, ...past.review.alerts.filter(isNew)] };
}

// By burn rates, one bad step is no miss.
export function isPast({ value, limit }, slo) {
  return !slo.by_burn && known(value) && known(limit) && (slo.minimum ? value < limit : value > limit);
}

export function isAlerting({ condition }) {
  return condition === "WARNING" || condition === "FAILURE";
}

// A daemon of version 0.1, which gave no basis, said OKAY also without a value.
export function isJudged({ condition, value, limit, basis }) {
  return basis === undefined ? known(value) && known(limit) : condition !== "UNKNOWN";
}

// The worst first. The live page is sent only some of the hosts, and counts of all.
function hostsOf(slo) {
  const badness = host =>
    8 * ["WARNING", "FAILURE"].indexOf(host.condition) +
    4 * isPast(host, slo) +
    2 * !isJudged(host) +
    (host.probability || 0);
  const nearness = host => (host.value - host.limit) * (slo.minimum ? -1 : 1);
  const hosts = [...slo.hosts].sort((a, b) => badness(b) - badness(a) || nearness(b) - nearness(a));
  const having = test => hosts.filter(test).length;
  const counts = slo.host_counts || {
    all: hosts.length,
    failure: having(host => host.condition === "FAILURE"),
    warning: having(host => host.condition === "WARNING"),
    past: having(host => isPast(host, slo)),
    unknown: having(host => !isJudged(host)),
  };
  return { hosts, counts };
}

function metricOf({ name, metric, template, ratio, good }) {
  if (ratio) return good ? "the good share" : "the bad share";
  return template ? name : metric;
}

function prepareSlo(slo, past, step) {
  const series = seriesOf(slo, past, step);
  return {
    ...slo,
    ...hostsOf(slo),
    metric: metricOf(slo),
    series,
    review: reviewOf(slo, past),
    view: series && makeView(`slo ${slo.name}`, series.from, series.until, step),
  };
}

// The present of an input has its past within it.
export function prepare({ present, past, stale, ...rest }, report) {
  const timelines = (past || present).states || {};
  const pastOf = slo => (past && past.slos.find(each => each.name === slo.name && each.metric === slo.metric)) || {};
  const slos = present.slos.map(slo => prepareSlo(slo, pastOf(slo), present.step));
  // `model` goes with the timeline. `latest` may be of a newer model.
  const model = timelines.timeline ? timelines : null;
  const runs = model ? model.timeline : [];
  const spans = slos.filter(slo => slo.series).map(({ series }) => [series.from, series.until]);
  if (runs.length) spans.push([runs[0].from, runs[runs.length - 1].to]);
  const states = model ? [...model.states].sort((a, b) => a.id - b.id) : [];
  if (model && (model.unknown.visits || runs.some(run => !run.state))) states.push(model.unknown);
  return {
    findings: [],
    absences: [],
    roles: [],
    silences: [],
    templates: [],
    incidents: [],
    ...present,
    ...rest,
    live: report.input === null,
    now: report.served || Date.now() / 1000,
    stale: report.offline || stale,
    concerns: report.concerns || [],
    colours: report.state_colours,
    peers: (past || present).peers,
    latest: present.states,
    slos,
    model,
    runs,
    states,
    view: makeView(
      "fleet",
      Math.min(...spans.map(span => span[0])),
      Math.max(...spans.map(span => span[1])),
      present.step,
    ),
  };
}

export function link(fleet, parts, ...text) {
  return html("a", { href: address({ fleet: fleet.name, ...parts }) }, text);
}

export function hostLink(fleet, host) {
  return link(fleet, { host }, host);
}

export function stateOf(fleet, id) {
  const learned = (fleet.latest && fleet.latest.states) || [];
  return [...fleet.states, ...learned].find(state => state.id === id);
}

export function stateName(fleet, id) {
  return id ? (stateOf(fleet, id) || { name: "of an earlier model" }).name : UNKNOWN_NAME;
}

// The first is state 0's, and the others repeat.
export function colourOf({ colours }, id) {
  return colours[id && 1 + ((id - 1) % (colours.length - 1))];
}

// A dark colour needs an outline on a dark page.
export function stateStyle(fleet, id) {
  const { fill, ink } = colourOf(fleet, id);
  return { "--state": fill, "--ink": ink, "--edge": ink === "#ffffff" ? "var(--halo)" : "transparent" };
}

export function chip(fleet, id) {
  return html("span.chip", { style: stateStyle(fleet, id), title: stateName(fleet, id) }, id || "?");
}

export function stateLabel(fleet, id) {
  return html("span.state", chip(fleet, id), html("span.name", { title: stateName(fleet, id) }, stateName(fleet, id)));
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
