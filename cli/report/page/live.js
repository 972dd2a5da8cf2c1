// Keeps the served page fresh. The server is asked only for what the view needs.
import { query } from "./place.js";
import { hourText } from "./words.js";

const PERIOD_MS = 2000;
const ANSWER_MS = 4000;
const TRANSFER_MS = 30000;
const MOST_DELAY_MS = 30000;

// What the server needs to know of an address.
export const viewOf = parts => query(parts, ["fleet", "slo", "host", "incident"]);

async function ask(parameters) {
  const control = new AbortController();
  let timer = setTimeout(() => control.abort(), ANSWER_MS);
  try {
    // Relative to the page, so that it works under any path.
    const response = await fetch(`?data=1&${parameters}`, { signal: control.signal, cache: "no-store" });
    clearTimeout(timer);
    timer = setTimeout(() => control.abort(), TRANSFER_MS);
    const data = await response.json();
    return response.ok && data.served ? data : null;
  } catch (error) {
    return null;
  } finally {
    clearTimeout(timer);
  }
}

// The past is sent only when it has changed.
function withPast(latest, before) {
  if (!latest.stamp || latest.stamp !== before.stamp) return latest;
  const pastOf = ({ present }) => (before.fleets.find(each => each.present.name === present.name) || {}).past;
  return { ...latest, fleets: latest.fleets.map(fleet => ({ past: pastOf(fleet), ...fleet })) };
}

const isInUse = () => !getSelection().isCollapsed || document.activeElement.matches("input");

const condition = report =>
  JSON.stringify([report.offline, report.error, (report.fleets || []).map(fleet => Boolean(fleet.stale))]);

// Calls `update(report, redraw)` after each answer, or its lack. `wanted()` gives the view's address. Returns a
// function that asks at once.
export function follow(first, wanted, update) {
  let report = first;
  let drawn = { content: null, condition: condition(first), time: 0 };
  let pressed = false;
  let turn = 0;
  let timer = null;
  const refresh = () => {
    const mine = ++turn;
    const view = viewOf(wanted());
    clearTimeout(timer);
    ask(view === report.view && report.stamp ? `${view}&stamp=${report.stamp}` : view).then(
      latest => mine === turn && take(view, latest),
    );
  };
  const take = (view, latest) => {
    timer = setTimeout(refresh, PERIOD_MS);
    if (latest && latest.version !== first.version) location.reload();
    const content =
      view + JSON.stringify(latest && [latest.stamp, (latest.fleets || []).map(fleet => ({ ...fleet, past: null }))]);
    // A redrawing would take away what is being dragged, selected or typed, so it waits a while.
    const busy = view === report.view && (pressed || isInUse()) && Date.now() - drawn.time < MOST_DELAY_MS;
    if (latest) report = { ...withPast(latest, report), view };
    else report = { ...report, offline: `the server has not answered since ${hourText(report.served, true)}` };
    const redraw = condition(report) !== drawn.condition || (content !== drawn.content && !busy);
    if (redraw) drawn = { content, condition: condition(report), time: Date.now() };
    update(report, redraw);
  };
  for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
    addEventListener(type, () => {
      pressed = type === "pointerdown";
    });
  }
  // A hidden tab's timers are slowed.
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  timer = setTimeout(refresh);
  return refresh;
}
