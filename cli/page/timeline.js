// The states over time. A pixel shows each state's share of its time, so that
// the picture is true at every zoom.
import { barsPath, timeAxis, timeChart, timeScale, viewControls } from "./axis.js";
import { figure, html, section, svg } from "./dom.js";
import { bisect, runAt, stateLabel, stateStyle } from "./fleet.js";
import { duration, moment } from "./words.js";

const LANE = 30,
  LANE_BAR = 22;

function stateShares(fleet, scale) {
  const shares = new Map(fleet.states.map(state => [state.id, new Float32Array(scale.width)]));
  const { runs } = fleet;
  for (let i = bisect(runs, run => run.to > scale.from); i < runs.length && runs[i].from < scale.to; i++) {
    const from = Math.max(scale.x(runs[i].from) - scale.left, 0);
    const to = Math.min(scale.x(runs[i].to) - scale.left, scale.width);
    const row = shares.get(runs[i].state);
    for (let x = Math.floor(from); x < to; x++) row[x] += Math.min(x + 1, to) - Math.max(x, from);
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

// Marks the pixels that hold a point of the series for which `holds(index)`.
export function marksPath(series, scale, holds, top, height) {
  const heights = new Float32Array(scale.width);
  const { time, width } = series;
  for (
    let i = bisect(time, start => start + width > scale.from);
    i < time.length && time[i] < scale.to;
    i++
  ) {
    if (!holds(i)) continue;
    const from = Math.max(Math.floor(scale.x(time[i]) - scale.left), 0);
    heights.fill(height, from, Math.max(Math.round(scale.x(time[i] + width) - scale.left), from + 1));
  }
  return barsPath(scale, heights, () => top + height);
}

function drawLanes(fleet, view, slos, width) {
  const scale = timeScale(view, 0, width);
  const rows = fleet.states.length + slos.length,
    bottom = rows * LANE;
  const lanes = [...stateShares(fleet, scale)].map(([id, shares], row) =>
    svg("path.lane", {
      // The shortest visit is still seen.
      d: barsPath(
        scale,
        shares.map(share => share && Math.max(share * LANE_BAR, 2)),
        () => (row + 1) * LANE - 4,
      ),
      style: stateStyle(fleet, id),
    }),
  );
  const misses = slos.map(({ series }, row) =>
    svg("path.missed", {
      d: marksPath(series, scale, i => series.violated[i], (fleet.states.length + row) * LANE + 4, LANE_BAR),
    }),
  );
  const tracks = Array.from({ length: rows }, (_, row) =>
    svg("rect.track", { y: row * LANE + 4, width, height: LANE_BAR }),
  );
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
    { view, scale, width, bottom, describe, label: "The fleet's state over time" },
    tracks,
    timeAxis(scale, bottom),
    lanes,
    misses,
  );
}

export function timelineSection(fleet, view) {
  if (!fleet.runs.length) return null;
  const slos = fleet.slos.filter(slo => slo.series);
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
