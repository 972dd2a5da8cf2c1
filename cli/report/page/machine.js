// The state machine: states on a ring, and arrows for the changes between them.
import { button, drawing, figure, html, longTable, put, repaint, section, svg } from "./dom.js";
import { chip, stateLabel, stateName, stateStyle } from "./fleet.js";
import { remembered } from "./place.js";
import { count, percent, sum } from "./words.js";

// Arrows with less than this share of all changes are faint.
const RARE = 0.03;

function changesOf(fleet) {
  const changes = fleet.model.transitions.filter(each => each.from !== each.to);
  const exits = id => sum(changes.filter(each => each.from === id).map(each => each.count));
  return changes.map(each => ({ ...each, share: each.count / exits(each.from) })).sort((a, b) => b.count - a.count);
}

// Swaps places for as long as that shortens the arrows.
function ringOrder(ids, changes) {
  const order = [...ids];
  const length = () =>
    sum(
      changes.map(
        each =>
          Math.sqrt(each.count) *
          Math.sin((Math.PI * Math.abs(order.indexOf(each.from) - order.indexOf(each.to))) / order.length),
      ),
    );
  const swap = (i, j) => {
    [order[i], order[j]] = [order[j], order[i]];
  };
  for (let best = length(), before = Infinity; best < before;) {
    before = best;
    order.forEach((_, i) =>
      order.forEach((__, j) => {
        swap(i, j);
        if (length() < best - 1e-9) best = length();
        else swap(i, j);
      }),
    );
  }
  return order;
}

function ringLayout(order, width) {
  const named = width >= (order.length > 6 ? 960 : 720);
  const box = named ? { x: 106, y: 34 } : { x: 26, y: 26 };
  const height = order.length <= 2 ? 150 : Math.min(200 + 50 * order.length, named ? 640 : width);
  // An odd ring stands on two states, and an even one has two at its sides.
  const start = order.length % 2 ? -Math.PI / 2 : Math.PI;
  const angles = order.map((_, i) => start + (2 * Math.PI * i) / order.length);
  const spread = (values, from, to) => {
    const least = Math.min(...values);
    const range = Math.max(...values) - least;
    return values.map(value => from + (to - from) * (range > 1e-6 ? (value - least) / range : 0.5));
  };
  const side = Math.max(width / 2 - 110 - 50 * order.length, box.x + 4);
  const xs = spread(angles.map(Math.cos), side, width - side);
  const ys = spread(angles.map(Math.sin), box.y + 8, height - box.y - 8);
  return { named, box, height, places: new Map(order.map((id, i) => [id, { x: xs[i], y: ys[i] }])) };
}

// A bow, so that the way back has room, from box to box.
function bow(from, to, box) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  const bend = Math.min(46, length / 4) / length;
  const control = {
    x: (from.x + to.x) / 2 + (to.y - from.y) * bend,
    y: (from.y + to.y) / 2 - (to.x - from.x) * bend,
  };
  const outside = (point, centre) =>
    Math.abs(point.x - centre.x) > box.x + 4 || Math.abs(point.y - centre.y) > box.y + 4;
  return Array.from({ length: 201 }, (_, i) => {
    const t = i / 200;
    const along = axis => (1 - t) ** 2 * from[axis] + 2 * t * (1 - t) * control[axis] + t * t * to[axis];
    return { x: along("x"), y: along("y") };
  }).filter(point => outside(point, from) && outside(point, to));
}

function arrow(change, layout, weight, faint) {
  const points = bow(layout.places.get(change.from), layout.places.get(change.to), layout.box);
  if (points.length < 2) return {};
  const tip = points[points.length - 1];
  const thickness = 1.2 + 3.3 * weight;
  const head = 7 + 1.5 * thickness;
  const shaft = points.filter((point, i) => !i || Math.hypot(point.x - tip.x, point.y - tip.y) > head - 1);
  const neck = shaft[shaft.length - 1];
  const middle = shaft[Math.floor(shaft.length * 0.42)];
  const turn = (Math.atan2(tip.y - neck.y, tip.x - neck.x) * 180) / Math.PI;
  return {
    line: svg(
      faint ? "g.arrow.faint" : "g.arrow",
      svg("polyline", {
        points: shaft.map(({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`).join(" "),
        "stroke-width": thickness,
      }),
      svg("path", {
        d: `M0,0l${-head - 2},${head / 2.2}v${-head / 1.1}z`,
        transform: `translate(${tip.x},${tip.y}) rotate(${turn})`,
      }),
    ),
    label: !faint && svg("text.odds", { x: middle.x, y: middle.y + 4, "text-anchor": "middle" }, percent(change.share)),
  };
}

function stateBox(fleet, state, layout, choice) {
  const { x, y } = layout.places.get(state.id);
  const { box, height, named } = layout;
  const missed = state.violation_rate > 0 ? `, SLO missed ${percent(state.violation_rate)}` : "";
  return button(
    [
      named ? stateLabel(fleet, state.id) : chip(fleet, state.id),
      html("span.quiet", percent(state.probability), named && [" of time", missed]),
    ],
    () => choice.toggle(state.id),
    {
      "aria-pressed": String(choice.id === state.id),
      "aria-label": `State ${state.id}: ${stateName(fleet, state.id)}`,
      title: stateName(fleet, state.id),
      "data-key": state.id,
      style: {
        ...stateStyle(fleet, state.id),
        left: `${(100 * x) / layout.width}%`,
        top: `${(100 * y) / height}%`,
        width: `${2 * box.x}px`,
        height: `${2 * box.y}px`,
      },
    },
  );
}

function drawMachine(fleet, changes, order, choice, width) {
  const layout = { ...ringLayout(order, width), width };
  const total = sum(changes.map(each => each.count));
  const crowded = !layout.named && order.length > 5 && choice.id === null;
  // A rare state's usual way out and way in still matter.
  const isMain = change =>
    change.count >= RARE * total ||
    ["from", "to"].some(end => changes.find(each => each[end] === change[end]) === change);
  const arrows = changes
    .map(change =>
      arrow(
        change,
        layout,
        change.count / changes[0].count,
        choice.id === null ? !isMain(change) : change.from !== choice.id,
      ),
    )
    .reverse();
  return [
    drawing(
      width,
      layout.height,
      "The changes between states",
      arrows.map(each => each.line),
      !crowded && arrows.map(each => each.label),
    ),
    fleet.states.map(state => stateBox(fleet, state, layout, choice)),
  ];
}

function changeTable(fleet, changes) {
  if (!changes.length) return html("p.quiet", "The fleet has not left this state.");
  return longTable(
    "changes",
    ["From", "To", "How often", "Most often when"],
    changes,
    change => [
      stateLabel(fleet, change.from),
      stateLabel(fleet, change.to),
      `${count(change.count, "time")}, ${percent(change.share)} of exits`,
      html("code", change.condition),
    ],
    5,
  );
}

export function machineSection(fleet) {
  const changes = fleet.model ? changesOf(fleet) : [];
  if (!changes.length) return null;
  const order = ringOrder(
    fleet.states.map(state => state.id),
    changes,
  );
  const choice = remembered("machine", { id: null });
  const exits = () =>
    changeTable(
      fleet,
      changes.filter(each => choice.id === null || each.from === choice.id),
    );
  const list = html("div", exits());
  choice.toggle = id => {
    choice.id = choice.id === id ? null : id;
    put(list, exits());
    repaint(".machine");
    document.querySelector(`.machine [data-key="${id}"]`).focus();
  };
  return section(
    "machine",
    "Changes of state",
    "Where the fleet goes, as a share of the times that it leaves a state. " +
      "Faint arrows are rare. Choose a state to see all its exits.",
    html(
      "div.panel",
      figure("machine", width => drawMachine(fleet, changes, order, choice, width)),
      list,
    ),
  );
}
