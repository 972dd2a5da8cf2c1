// Building the document. Strings always become text, never markup.
import { remembered } from "./place.js";

const LEAST_WIDTH = 160;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      node.addEventListener(name, value);
    } else if (name === "style") {
      Object.entries(value).forEach(([key, each]) => node.style.setProperty(key, each));
    } else if (value !== null && value !== false) {
      node.setAttribute(name, value);
    }
  }
  return put(node, children);
}

// Replaces the children. Arrays are flattened; null, false and "" are left out.
export function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(child => child || child === 0));
  return node;
}

// `kind` is a tag with its classes, such as "p.quiet". Attributes are optional,
// and a function among them listens to the event of that name.
function make(create, kind, rest) {
  const [tag, ...classes] = kind.split(".");
  const node = create(tag);
  classes.filter(Boolean).forEach(name => node.classList.add(name));
  const attributes = rest[0] && rest[0].constructor === Object ? rest.shift() : {};
  return fill(node, attributes, rest);
}

export function html(kind, ...rest) {
  return make(tag => document.createElement(tag), kind, rest);
}

export function svg(kind, ...rest) {
  return make(tag => document.createElementNS("http://www.w3.org/2000/svg", tag), kind, rest);
}

export function drawing(width, height, label, ...children) {
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, children);
}

export function button(text, click, attributes = {}) {
  return html("button", { type: "button", click, ...attributes }, text);
}

export function section(id, title, introduction, ...children) {
  return html("section", { id }, html("h2", title), introduction && html("p.introduction", introduction), children);
}

// Pairs of a label and a figure.
export function figures(...pairs) {
  return html(
    "dl.figures",
    pairs.filter(Boolean).map(([label, value]) => html("div", html("dt", label), html("dd", value))),
  );
}

// Each cell repeats its heading, for phones, where the rows are stacked.
export function table(headings, rows, kind = "") {
  const cells = row => row.map((cell, i) => html("td", { "data-label": headings[i] }, html("div", cell)));
  return html(
    `table.${kind}`,
    html(
      "thead",
      html(
        "tr",
        headings.map(text => html("th", { scope: "col" }, text)),
      ),
    ),
    html(
      "tbody",
      rows.map(row => html("tr", cells(row))),
    ),
  );
}

// A table of the first items, with a button for more. `key` tells it from the view's other tables.
export function longTable(key, headings, items, toRow, count) {
  const box = html("div");
  const state = remembered(`table ${key}`, { shown: count });
  const more = () => {
    const first = state.shown;
    state.shown *= 4;
    const row = show().querySelectorAll("tbody tr")[first];
    row.tabIndex = -1;
    row.focus();
  };
  const show = () =>
    put(
      box,
      table(headings, items.slice(0, state.shown).map(toRow), "stacked"),
      state.shown < items.length && html("p.more", button(`Show more (${items.length - state.shown} left)`, more)),
    );
  return show();
}

export function badge(look, text) {
  return html(`span.badge.${look}`, text);
}

export function panel(kind, title, ...children) {
  return html(`div.panel.${kind}`, html("h3", title), children);
}

// The items, with commas between them.
export function listed(items) {
  return items.map((item, i) => [i > 0 && ", ", item]);
}

// An element that is drawn for its width: `paint(width)` gives its children.
export function figure(kind, paint) {
  const node = html(`div.figure.${kind}`, {
    paint: () => put(node, paint(Math.max(node.clientWidth, LEAST_WIDTH))),
  });
  return node;
}

export function repaint(selector = ".figure") {
  document.querySelectorAll(selector).forEach(node => node.dispatchEvent(new Event("paint")));
}

// `event` needs only clientX and clientY.
export function showTip(event, ...lines) {
  const tip = put(
    document.getElementById("tip"),
    lines
      .flat()
      .filter(Boolean)
      .map(line => html("div", line)),
  );
  tip.hidden = false;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  const above = event.clientY - tip.offsetHeight - 16;
  tip.style.left = `${Math.max(8, Math.min(event.clientX + 14, room))}px`;
  tip.style.top = `${above > 8 ? above : event.clientY + 20}px`;
}

export function hideTip() {
  document.getElementById("tip").hidden = true;
}
