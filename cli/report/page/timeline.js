// The states over time. A pixel shows each state's share of its time, so that
// the picture is true at every zoom.
import { barsPath, timeAxis, timeChart, timeScale, viewControls } from "./axis.js";
import { figure, html, section, svg } from "./dom.js";
import { FEW_SLOS, MISSED, bisect, inView, runAt, stateLabel, stateStyle } from "./fleet.js";
import { clamp, duration, moment } from "./words.js";

const LANE = 30;
const LANE_BAR = 22;

// Adds a period to the shares of the pixels that it touches.
function cover(shares, scale, start, end) {
  const from = Math.max(scale.x(start) - scale.left, 0);
  const to = Math.min(scale.x(end) - scale.left, scale.width);
  for (let x = Math.floor(from); x < to; x++) shares[x] += Math.min(x + 1, to) - Math.max(x, from);
}

function stateShares({ states, runs }, scale) {
  const shares = new Map(states.map(state => [state.id, new Float32Array(scale.width)]));
  for (let i = bisect(runs, run => run.to > scale.from); i < runs.length && runs[i].from < scale.to; i++) {
    cover(shares.get(runs[i].state), scale, runs[i].from, runs[i].to);
  }
  return shares;
}

// Of the series' points for which `holds(index)`.
function seriesShares(series, scale, holds) {
  const shares = new Float32Array(scale.width);
  const [first, end] = inView(series, scale);
  for (let i = first; i < end; i++) {
    if (holds(i)) cover(shares, scale, series.time[i], series.time[i] + series.width);
  }
  return shares;
}

export function stateStrip(fleet, scale, top, height) {
  const base = new Float32Array(scale.width).fill(top + height);
  return [...stateShares(fleet, scale)].map(([id, shares]) => {
    const heights = shares.map(share => share * height);
    const d = barsPath(scale, heights, x => base[x]);
    heights.forEach((each, x) => {
      base[x] -= each;
    });
    return svg("path.strip", { d, style: stateStyle(fleet, id) });
  });
}

// Marks every pixel that has such a point.
export function marksPath(series, scale, holds, top, height) {
  return barsPath(
    scale,
    seriesShares(series, scale, holds).map(share => share && height),
    () => top + height,
  );
}

// The shortest visit is still seen.
function lanePath(scale, shares, row) {
  return barsPath(
    scale,
    shares.map(share => share && Math.max(share * LANE_BAR, 2)),
    () => (row + 1) * LANE - 4,
  );
}

// A daemon keeps states and SLOs for different times. What it has dropped must not look calm.
function laneTrack(scale, start, row) {
  const x = clamp(scale.x(start), 0, scale.width);
  return [
    svg("rect.track", { x, y: row * LANE + 4, width: scale.width - x, height: LANE_BAR }),
    x > 80 && svg("text", { x: x - 8, y: row * LANE + 19, "text-anchor": "end" }, "no record"),
  ];
}

function drawLanes(fleet, view, slos, width) {
  const scale = timeScale(view, 0, width);
  const bottom = (fleet.states.length + slos.length) * LANE;
  const lanes = [...stateShares(fleet, scale)].map(([id, shares], row) =>
    svg("path.lane", { d: lanePath(scale, shares, row), style: stateStyle(fleet, id) }),
  );
  const misses = slos.map(({ series }, row) => {
    const shares = seriesShares(series, scale, i => series.verdict[i] === MISSED);
    return svg("path.missed", { d: lanePath(scale, shares, fleet.states.length + row) });
  });
  const starts = [...fleet.states.map(() => fleet.runs[0].from), ...slos.map(slo => slo.series.from)];
  const tracks = starts.map((start, row) => laneTrack(scale, start, row));
  const describe = time => {
    const run = runAt(fleet, time);
    return [
      html("b", moment(time)),
      ...(run
        ? [stateLabel(fleet, run.state), `for ${duration(run.to - run.from)} from ${moment(run.from)}`]
        : ["no data"]),
    ];
  };
  return timeChart(
    { view, scale, step: fleet.model.step, width, bottom, describe, label: "The fleet's state over time" },
    tracks,
    timeAxis(scale, bottom),
    lanes,
    misses,
  );
}

export function timelineSection(fleet) {
  if (!fleet.runs.length) return null;
  const { view } = fleet;
  const slos = fleet.slos.length > FEW_SLOS ? [] : fleet.slos.filter(slo => slo.series);
  const labels = () => [
    fleet.states.map(state => html("li", stateLabel(fleet, state.id))),
    slos.map(slo =>
      html("li", html("span.state", html("span.chip.miss", "!"), html("span.name", `${slo.name} missed`))),
    ),
  ];
  return section(
    "timeline",
    "Timeline",
    "Which state the fleet was in. A lower bar is a smaller share of the time. Drag across the chart to zoom.",
    html(
      "div.panel",
      viewControls(view),
      html(
        "div.lanes",
        html("ul.lane-names", labels()),
        figure("timed", width => drawLanes(fleet, view, slos, width)),
      ),
      html("ul.legend.narrow", labels()),
    ),
  );
}
