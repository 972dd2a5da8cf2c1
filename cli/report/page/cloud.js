// The steps as points in three dimensions, after Montes and others.
import { button, figure, hideTip, html, section, showTip } from "./dom.js";
import { colourOf, stateLabel } from "./fleet.js";
import { remembered } from "./place.js";
import { clamp, count, moment } from "./words.js";

const AXES = ["x", "y", "z"];
const FIRST_ANGLES = { yaw: 0.5, pitch: 0.35 };
const KEY_TURNS = { ArrowLeft: [-15, 0], ArrowRight: [15, 0], ArrowUp: [0, -15], ArrowDown: [0, 15] };

function quantile(values, share) {
  return Float64Array.from(values).sort()[Math.round(share * (values.length - 1))];
}

// Fits a box of radius 1 around the points, with one scale for all axes. The
// few that are very far out sit on its walls.
function fitCloud(points) {
  const bounds = AXES.map(axis =>
    [0.002, 0.998].map(share =>
      quantile(
        points.map(point => point[axis]),
        share,
      ),
    ),
  );
  const radius = Math.hypot(...bounds.map(([low, high]) => (high - low) / 2)) || 1;
  const half = bounds.map(([low, high]) => Math.max((high - low) / 2 / radius, 0.15));
  const fitted = points.map(point => ({
    ...point,
    at: bounds.map(([low, high], i) => clamp((point[AXES[i]] - (low + high) / 2) / radius, -half[i], half[i])),
  }));
  const centres = [...new Set(points.map(point => point.state))].map(state => {
    const members = fitted.filter(point => point.state === state);
    return {
      state,
      at: AXES.map((_, i) =>
        quantile(
          members.map(point => point.at[i]),
          0.5,
        ),
      ),
    };
  });
  return { points: fitted, centres, half };
}

function projector({ yaw, pitch }, width, height) {
  const size = Math.min(width * 0.48, height * 0.52);
  return ([x, y, z]) => {
    const across = x * Math.cos(yaw) + z * Math.sin(yaw);
    const away = z * Math.cos(yaw) - x * Math.sin(yaw);
    return {
      x: width / 2 + size * across,
      y: height / 2 - size * (y * Math.cos(pitch) - away * Math.sin(pitch)),
      depth: y * Math.sin(pitch) + away * Math.cos(pitch),
    };
  };
}

function drawBox(pen, half, project) {
  const corner = bits => project(half.map((size, axis) => ((bits >> axis) & 1 ? size : -size)));
  pen.beginPath();
  for (let bits = 0; bits < 8; bits++) {
    for (const other of [bits | 1, bits | 2, bits | 4]) {
      pen.moveTo(corner(bits).x, corner(bits).y);
      pen.lineTo(corner(other).x, corner(other).y);
    }
  }
  pen.stroke();
}

function drawDot(pen, { x, y }, radius, fill) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
  pen.stroke();
}

// Returns the points as they were drawn, the nearest last.
function drawCloud(fleet, cloud, canvas, angles, width) {
  const height = Math.min(width, 480);
  const project = projector(angles, width, height);
  const style = getComputedStyle(document.documentElement);
  const pen = canvas.getContext("2d");
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.strokeStyle = style.getPropertyValue("--line");
  drawBox(pen, cloud.half, project);
  const drawn = cloud.points.map(point => ({ ...point, ...project(point.at) })).sort((a, b) => a.depth - b.depth);
  pen.strokeStyle = style.getPropertyValue("--rim");
  pen.lineWidth = 0.5;
  drawn.forEach(point => drawDot(pen, point, 2.8 + point.depth, colourOf(fleet, point.state).fill));
  Object.assign(pen, {
    lineWidth: 1.2,
    textAlign: "center",
    textBaseline: "middle",
    font: "bold 12px sans-serif",
  });
  pen.strokeStyle = style.getPropertyValue("--text");
  for (const { state, at } of cloud.centres.filter(centre => centre.state)) {
    // On a pin, or it would hide a tight group.
    const foot = project(at);
    const place = { x: foot.x, y: foot.y - 30 };
    const { fill, ink } = colourOf(fleet, state);
    pen.beginPath();
    pen.moveTo(foot.x, foot.y);
    pen.lineTo(place.x, place.y);
    pen.stroke();
    drawDot(pen, place, 11, fill);
    pen.fillStyle = ink;
    pen.fillText(state, place.x, place.y + 1);
  }
  return drawn;
}

export function cloudSection(fleet) {
  const points = (fleet.model && fleet.model.points) || [];
  if (points.length < 2) return null;
  const cloud = fitCloud(points);
  const angles = remembered("cloud", FIRST_ANGLES);
  let drawn = [];
  let grip = null;
  const turn = (right, down) => {
    angles.yaw += right / 120;
    angles.pitch = clamp(angles.pitch + down / 120, -Math.PI / 2, Math.PI / 2);
    drawn = drawCloud(fleet, cloud, canvas, angles, canvas.clientWidth);
  };
  const canvas = html("canvas", {
    tabindex: 0,
    role: "img",
    "aria-label": "The steps in three dimensions; the arrow keys turn them",
    pointerdown: event => {
      grip = event;
      canvas.setPointerCapture(event.pointerId);
    },
    lostpointercapture: () => {
      grip = null;
    },
    pointerleave: hideTip,
    pointermove: event => {
      const near = !grip && drawn.filter(({ x, y }) => Math.hypot(x - event.offsetX, y - event.offsetY) < 5).pop();
      if (near) showTip(event, html("b", moment(near.time)), stateLabel(fleet, near.state));
      else hideTip();
      if (!grip) return;
      turn(event.clientX - grip.clientX, event.clientY - grip.clientY);
      grip = event;
    },
    keydown: event => {
      if (!KEY_TURNS[event.key]) return;
      event.preventDefault();
      turn(...KEY_TURNS[event.key]);
    },
  });
  const paint = width => {
    drawn = drawCloud(fleet, cloud, canvas, angles, width);
    return canvas;
  };
  return section(
    "cloud",
    "3-D view",
    `Each of these ${count(points.length, "dot")} is a step, and steps that are alike lie close. Drag to turn.`,
    html(
      "div.panel",
      figure("cloud", paint),
      html(
        "div.toolbar",
        html(
          "ul.legend",
          fleet.states.map(state => html("li", stateLabel(fleet, state.id))),
        ),
        button("Reset", () => Object.assign(angles, FIRST_ANGLES) && turn(0, 0)),
      ),
    ),
  );
}
