// A small chart of one series: a host's beside its peers', or a cause's around an incident.
import { timeAxis, timeChart, timeScale } from "./axis.js";
import { figure, html, svg } from "./dom.js";
import { bisect } from "./fleet.js";
import { GUTTER, level, valueTicks } from "./risk.js";
import { clamp, known, moment, number } from "./words.js";

const TOP = 8;
const HEIGHT = 84;

// The stretches of indexes at which the values are known.
function knownRuns(values) {
  const runs = [];
  values.forEach((value, i) => {
    if (known(value) && !known(values[i - 1])) runs.push([]);
    if (known(value)) runs[runs.length - 1].push(i);
  });
  return runs;
}

function drawLines({ label, times, values, quartiles, period, limit }, width) {
  const last = times.length - 1;
  const scale = timeScale({ from: times[0], to: times[last] }, GUTTER, width - 4);
  const all = [...values, ...(quartiles || []).flat(), limit].filter(known);
  const [least, most] = [Math.min(...all), Math.max(...all)];
  const room = 0.06 * (most - least) || 0.1 * Math.abs(most) || 1;
  const range = { low: least >= 0 && least < most / 2 ? 0 : least - room, high: most + room };
  const y = value => (TOP + HEIGHT * (1 - (value - range.low) / (range.high - range.low))).toFixed(1);
  const points = (run, line) => run.map(i => `${scale.x(times[i]).toFixed(1)},${y(line[i])}`).join(" ");
  const path = line =>
    knownRuns(line)
      .map(run => `M${points(run, line)}h0`)
      .join("");
  const [low, middle, high] = quartiles || [];
  const [from, to] = (period || []).map(time => clamp(scale.x(time), scale.left, scale.right));
  const describe = time => {
    const next = Math.min(
      bisect(times, each => each >= time),
      last,
    );
    const i = next && time - times[next - 1] < times[next] - time ? next - 1 : next;
    return [
      html("b", moment(times[i])),
      number(values[i]),
      middle && `Peers: ${number(middle[i])} (${number(low[i])} to ${number(high[i])})`,
    ];
  };
  return timeChart(
    { scale, step: (scale.to - scale.from) / times.length, width, bottom: TOP + HEIGHT, label, describe },
    timeAxis(scale, TOP + HEIGHT),
    period && svg("rect.alerting.shade", { x: from, y: TOP, width: Math.max(to - from, 2), height: HEIGHT }),
    valueTicks(range, HEIGHT).map(value => level(scale, Number(y(value)), number(value, 6))),
    middle && [
      svg("path.band", {
        d: knownRuns(middle)
          .map(run => `M${points(run, high)} ${points([...run].reverse(), low)}z`)
          .join(""),
      }),
      svg("path.middle", { d: path(middle) }),
    ],
    known(limit) && svg("path.limit", { d: `M${scale.left},${y(limit)}H${scale.right}` }),
    svg("path.value", { d: path(values) }),
  );
}

// `quartiles` (three lines), `period` (two times) and `limit` are optional.
export function linesChart(series) {
  return series.times.length > 1 && series.values.some(known) && figure("lines", width => drawLines(series, width));
}
