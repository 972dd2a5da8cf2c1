// The decision tree that tells the states apart.
import { html, section } from "./dom.js";
import { stateLabel } from "./fleet.js";
import { count, known, number, percent, sum } from "./words.js";

// With the digits that it takes to tell it from the feature's other thresholds.
function thresholdText(tree, { feature, threshold }) {
  const others = tree.filter(node => node.feature === feature && node.threshold !== threshold);
  const apart = digits => others.every(node => number(node.threshold, digits) !== number(threshold, digits));
  return number(threshold, [3, 4, 5].find(apart) || 6);
}

function branch(fleet, index, answer) {
  const { tree, features } = fleet.model;
  const node = tree[index];
  const prefix = answer && html("span.answer", answer);
  if ("state" in node) {
    return html(
      "li",
      html(
        "div.leaf",
        prefix,
        stateLabel(fleet, node.state),
        html("span.quiet", count(Math.round(sum(node.steps)), "step")),
      ),
    );
  }
  return html(
    "li",
    html(
      "details",
      { open: "" },
      html("summary", prefix, html("code", `${features[node.feature].name} > ${thresholdText(tree, node)}`), "\u00a0?"),
      html("ul", branch(fleet, node.high, "yes"), branch(fleet, node.low, "no")),
    ),
  );
}

export function treeSection(fleet) {
  const { model } = fleet;
  if (!model || model.tree.length < 2) return null;
  const accuracy = known(model.accuracy)
    ? ` It sorts ${percent(model.accuracy)} of held-out steps into their group.`
    : "";
  return section(
    "tree",
    "Tree",
    `The questions that decide the state.${accuracy}`,
    html(
      "div.panel",
      html("ul.tree", branch(fleet, 0)),
      html(
        "p.quiet.method",
        `How the groups were found: ${model.method}.`,
        model.noise > 0 && ` ${percent(model.noise)} of the steps lay between groups, and did not shape the tree.`,
      ),
    ),
  );
}
