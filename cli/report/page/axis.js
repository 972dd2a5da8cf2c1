// What the charts over time share: the period in view, its controls and its axis.
import { button, drawing, figure, hideTip, html, repaint, showTip, svg } from "./dom.js";
import { remembered } from "./place.js";
import { DAY, HOUR, MINUTE, clamp, dayText, duration, hourText, moment, monthText, zoneOffset } from "./words.js";

export const AXIS_HEIGHT = 24;
const LEAST_STEPS = 12;
const TICK_STEPS = [
  1,
  5,
  15,
  30,
  MINUTE,
  2 * MINUTE,
  5 * MINUTE,
  10 * MINUTE,
  30 * MINUTE,
  HOUR,
  2 * HOUR,
  3 * HOUR,
  6 * HOUR,
  12 * HOUR,
  DAY,
  2 * DAY,
  4 * DAY,
  7 * DAY,
  14 * DAY,
];

// The part of a period that is in view. One that reaches the end stays there as the period grows.
export function makeView(key, start, end, step) {
  const zoom = remembered(`zoom ${key}`, { length: Infinity, to: Infinity });
  const view = {
    end,
    whole: end - start,
    least: LEAST_STEPS * step,
    get from() {
      return Math.max(view.to - zoom.length, start);
    },
    get to() {
      return clamp(zoom.to, start + zoom.length, end);
    },
    show(middle, wanted) {
      const length = Math.max(wanted, view.least);
      zoom.length = length < view.whole ? length : Infinity;
      zoom.to = middle + length / 2 < end ? middle + length / 2 : Infinity;
      repaint(".timed");
    },
  };
  return view;
}

export function viewControls(view) {
  const change = (move, factor) => () => {
    const length = view.to - view.from;
    view.show(view.from + length * (0.5 + move), length * factor);
  };
  const latest = [30 * DAY, 7 * DAY, DAY, 6 * HOUR, HOUR, 10 * MINUTE]
    .filter(length => length < view.whole && length >= view.least)
    .slice(0, 3);
  const step = (text, label, click) => button(text, click, { "aria-label": label, title: label });
  return html(
    "div.toolbar",
    figure("timed.period", () => `${moment(view.from)} to ${moment(view.to)}`),
    html(
      "div.group",
      button("All", () => view.show(view.end, view.whole)),
      latest.map(length => button(`Last ${duration(length)}`, () => view.show(view.end, length))),
    ),
    html(
      "div.group",
      step("\u2039", "Earlier", change(-0.5, 1)),
      step("\u2212", "Zoom out", change(0, 2)),
      step("+", "Zoom in", change(0, 0.5)),
      step("\u203a", "Later", change(0.5, 1)),
    ),
  );
}

function monthTicks(from, to, months) {
  const year = new Date(1000 * from).getUTCFullYear();
  const ticks = [];
  for (let month = 0, time = from; time <= to; month += months) {
    const wall = Date.UTC(year, month) / 1000;
    time = wall - zoneOffset(wall);
    ticks.push([time, monthText(time)]);
  }
  return ticks;
}

function timeTicks({ from, to, width }) {
  const least = ((to - from) * 68) / width;
  const step = TICK_STEPS.find(each => each >= least);
  if (!step) return monthTicks(from, to, Math.ceil(least / (30 * DAY)));
  const ticks = [];
  for (let wall = Math.floor((from - DAY) / step) * step; wall < to + DAY; wall += step) {
    const time = wall - zoneOffset(wall);
    if (time >= from && time <= to) ticks.push([time, wall % DAY ? hourText(time, step < MINUTE) : dayText(time)]);
  }
  return ticks;
}

// Maps the period to the pixels from `left` to `right`.
export function timeScale({ from, to }, left, right) {
  const width = Math.max(Math.floor(right - left), 1);
  return {
    from,
    to,
    left,
    width,
    right: left + width,
    x: time => left + ((time - from) / (to - from)) * width,
    time: x => from + ((x - left) / width) * (to - from),
  };
}

export function timeAxis(scale, bottom) {
  return timeTicks(scale)
    .filter(([time]) => time >= scale.from && time <= scale.to)
    .map(([time, text]) => {
      const x = scale.x(time);
      return [
        svg("line.grid", { x1: x, x2: x, y1: 0, y2: bottom + 4 }),
        x > 24 && x < scale.right - 24 && svg("text", { x, y: bottom + 18, "text-anchor": "middle" }, text),
      ];
    });
}

// Bars for the pixels' shares, which rise from `base(pixel)`. Equal neighbours are joined.
export function barsPath(scale, heights, base) {
  let path = "";
  for (let first = 0, end = 1; first < scale.width; first = end++) {
    const height = heights[first].toFixed(1);
    const bottom = base(first).toFixed(1);
    while (end < scale.width && heights[end].toFixed(1) === height && base(end).toFixed(1) === bottom) end++;
    if (heights[first] > 0) path += `M${scale.left + first},${bottom}v${-height}h${end - first}v${height}z`;
  }
  return path;
}

// Moves a cursor by the keys: a step or a pixel at a time, or a tenth of the chart.
function followKeys(chart, { scale, step, label }, point) {
  const cursor = remembered(`cursor ${label}`, { time: Infinity });
  const stride = Math.max(step, (scale.to - scale.from) / scale.width);
  const page = Math.max(stride, (scale.to - scale.from) / 10);
  const moves = {
    ArrowLeft: -stride,
    ArrowRight: stride,
    PageUp: -page,
    PageDown: page,
    Home: -Infinity,
    End: Infinity,
  };
  const within = time => clamp(time, scale.from + step / 2, scale.to - step / 2);
  chart.setAttribute("tabindex", 0);
  chart.addEventListener("keydown", event => {
    if (!(event.key in moves) || event.altKey) return;
    event.preventDefault();
    cursor.time = within(within(cursor.time) + moves[event.key]);
    const box = chart.getBoundingClientRect();
    point({ clientX: box.left + scale.x(cursor.time), clientY: box.top + 24 }, cursor.time);
  });
}

// A chart that says what is under the pointer or the keys' cursor, and zooms to what is dragged over.
export function timeChart({ view, scale, step, width, bottom, label, describe }, ...children) {
  const cursor = svg("rect.cursor", { y: 0, height: bottom, width: 0 });
  const chart = drawing(width, bottom + AXIS_HEIGHT, `${label}; the arrow keys read it`, children, cursor);
  const place = event => clamp(event.clientX - chart.getBoundingClientRect().left, scale.left, scale.right - 0.01);
  let anchor = null;
  const follow = (event, time) => {
    const x = place(event);
    const start = anchor === null ? x : anchor;
    cursor.setAttribute("x", Math.min(x, start));
    cursor.setAttribute("width", Math.max(Math.abs(x - start), 1));
    cursor.classList.toggle("wide", x !== start);
    showTip(event, describe(time || scale.time(x)));
  };
  const leave = () => {
    anchor = null;
    cursor.setAttribute("width", 0);
    hideTip();
  };
  chart.addEventListener("pointermove", follow);
  chart.addEventListener("pointerdown", event => {
    anchor = view && event.button === 0 ? place(event) : null;
    chart.setPointerCapture(event.pointerId);
    follow(event);
  });
  chart.addEventListener("pointerup", event => {
    const x = place(event);
    const start = anchor;
    anchor = null;
    if (start === null || Math.abs(x - start) < 6) return;
    leave();
    view.show(scale.time((x + start) / 2), Math.abs(scale.time(x) - scale.time(start)));
  });
  chart.addEventListener("pointercancel", leave);
  chart.addEventListener("blur", leave);
  followKeys(chart, { scale, step, label }, follow);
  // A finger leaves as it lifts, and its tip should stay.
  chart.addEventListener("pointerleave", event => event.pointerType === "touch" || leave());
  return chart;
}
