// A card for each state.
import { figures, html, section } from "./dom.js";
import { stateLabel, stateStyle } from "./fleet.js";
import { count, duration, known, moment, number, percent } from "./words.js";

const SHOWN_TRAITS = 3;
const LEAST_CHANGE = 0.15;

// A line for each test of a rule's alternative.
function alternativeBlock(text, index) {
  const tests = text.replace(/^\((.*)\)$/, "$1").split(/ (?=and )/);
  return html(
    "div.alternative",
    tests.map((test, i) => html("code", index > 0 && !i && "or ", test)),
  );
}

// The alternatives come with the most frequent first.
function ruleBlock(rule) {
  const [first, ...rest] = rule.split(/ or (?=\(|mean\(|deviation\(|hosts[(_]|-?\d)/).map(alternativeBlock);
  return html(
    "div.rule",
    first,
    rest.length > 0 && html("details", html("summary", `or ${count(rest.length, "rarer case")}`), rest),
  );
}

// What is left of zero by the arithmetic of large numbers.
function denoised(value, { jitter }) {
  return Math.abs(value) < 1e-6 * jitter ? 0 : value;
}

// The features that are farthest from their usual level, for their noise.
function traits(model, state) {
  const slot = model.states.indexOf(state);
  const rows = model.features
    .map(feature => ({ ...feature, typical: feature.ranges[slot].typical }))
    .filter(feature => feature.weight > 0 && known(feature.typical))
    .map(feature => ({ ...feature, distance: Math.abs(feature.typical - feature.usual) / feature.jitter }))
    .filter(
      feature =>
        feature.distance > 1 && Math.abs(feature.typical - feature.usual) > LEAST_CHANGE * Math.abs(feature.usual),
    )
    .sort((a, b) => b.distance - a.distance)
    .slice(0, SHOWN_TRAITS);
  return (
    rows.length > 0 && [
      html("span.label", "What stands out"),
      html(
        "ul.traits",
        rows.map(feature =>
          html(
            "li",
            html("span", feature.name),
            html(
              "span",
              html("b", number(denoised(feature.typical, feature))),
              html("span.quiet", ` usually ${number(denoised(feature.usual, feature))}`),
            ),
          ),
        ),
      ),
    ]
  );
}

function card(fleet, state) {
  const rate = state.violation_rate;
  const present = fleet.latest.state === state.id;
  const overall = fleet.states.reduce((total, each) => total + each.probability * each.violation_rate, 0);
  return html(
    "article.panel.card",
    { style: stateStyle(fleet, state.id) },
    present && html("span.badge.plain.pinned", fleet.live && !fleet.stale ? "Now" : "At the end"),
    html("h3", stateLabel(fleet, state.id)),
    html("div.share", html("div", { style: { width: `${100 * state.probability}%` } })),
    figures(
      ["Share of time", percent(state.probability)],
      [state.visits === 1 ? "Its one visit" : "Mean visit", duration(state.dwell)],
      known(rate) && ["SLO missed", html(rate > 0 && rate >= 2 * overall ? "span.bad" : "span", percent(rate))],
    ),
    state.id
      ? [traits(fleet.model, state), html("span.label", "Rule"), ruleBlock(state.rule)]
      : html("p.quiet", "Steps with values outside the range of every state."),
  );
}

export function cardsSection(fleet) {
  const { model } = fleet;
  if (!model) return null;
  const changes = (model.radical_changes || []).map(change => moment(change.time));
  return section(
    "states",
    "States",
    `${count(model.states.length, "state")}, learned from ${duration(model.to - model.from)} in steps of ` +
      `${duration(model.step)}. Here mean() is the average over the hosts, deviation() how much they ` +
      "differ, and hosts() the percentage of them that report the metric. A role's name limits them to its hosts.",
    changes.length > 0 &&
      html("p.note", `The fleet's behaviour changed radically, and so did its states: ${changes.join("; ")}.`),
    html(
      "div.cards",
      fleet.states.map(state => card(fleet, state)),
    ),
  );
}
