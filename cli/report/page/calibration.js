// Whether a risk of 70% means 70%.
import { drawing, figure, html, svg, table } from "./dom.js";
import { count, number, percent, sum } from "./words.js";

const FEW_STEPS = 20;
const FEW_MISSES = 5;

function drawCalibration(bins, width) {
  const left = 56;
  const top = 12;
  const size = width - left - 18;
  const x = share => left + share * size;
  const y = share => top + (1 - share) * size;
  const grid = [0, 0.25, 0.5, 0.75, 1].map(share => [
    svg("path.grid", { d: `M${x(0)},${y(share)}H${x(1)}M${x(share)},${y(0)}V${y(1)}` }),
    svg("text", { x: left - 10, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
    svg("text", { x: x(share), y: y(0) + 22, "text-anchor": "middle" }, percent(share)),
  ]);
  const dots = bins.map(bin =>
    svg(
      bin.steps < FEW_STEPS ? "circle.bin.few" : "circle.bin",
      { cx: x(bin.said), cy: y(bin.followed), r: Math.min(3 + 1.5 * Math.log10(bin.steps), 9) },
      svg("title", `Said ${percent(bin.said)}, missed ${percent(bin.followed)}, of ${count(bin.steps, "risk")}`),
    ),
  );
  return drawing(
    width,
    y(0) + 44,
    "The risk that was given against how often a miss followed",
    grid,
    svg("line.ideal", { x1: x(0), y1: y(0), x2: x(1), y2: y(1) }),
    dots,
    svg("text.heading", { x: x(0.5), y: y(0) + 40, "text-anchor": "middle" }, "Risk given"),
    svg(
      "text.heading",
      { transform: `translate(11,${y(0.5)}) rotate(-90)`, "text-anchor": "middle" },
      "A miss followed",
    ),
  );
}

function highRiskText(bins) {
  const high = bins.filter(bin => bin.from >= 0.5);
  const steps = sum(high.map(bin => bin.steps));
  if (!steps) return "None of the risks whose outcome is known so far reached 50%.";
  const mean = key => percent(sum(high.map(bin => bin[key] * bin.steps)) / steps);
  return (
    `The ${count(steps, "risk")} of 50% or more averaged ${mean("said")}, ` +
    `and a miss followed ${mean("followed")} of the time.`
  );
}

export function calibrationPanel({ review }) {
  const title = html("h3", "Can the risk be trusted?");
  if (!review.calibration) return null;
  const { bins, brier, constant_brier: constant } = review.calibration;
  const unknown = text => html("div.panel.calibration", title, html("p", `That is not known yet. ${text}`));
  if (!bins.length) return unknown("No risk has been given whose outcome is known.");
  if (bins.every(bin => !bin.followed))
    return unknown(
      `No miss has followed any of the risks, so nothing shows that one would be foreseen. ${highRiskText(bins)}`,
    );
  if (bins.every(bin => bin.followed === 1))
    return unknown("A miss followed every risk, so there was no calm to tell it from.");
  return html(
    "div.panel.calibration",
    title,
    html(
      "p",
      `${highRiskText(bins)} On the diagonal, the risk means what it says; hollow dots rest on few risks.`,
      review.violations < FEW_MISSES &&
        html("b", ` All this rests on only ${count(review.violations, "miss", "misses")}.`),
    ),
    html(
      "div.beside",
      figure("reliability", width => drawCalibration(bins, width)),
      html(
        "div",
        table(
          ["Risk given", "Times", "A miss followed"],
          bins.map(bin => [
            `${Math.round(100 * bin.from)} to ${percent(bin.to)}`,
            bin.steps.toLocaleString("en"),
            percent(bin.followed),
          ]),
          "numbers",
        ),
        html(
          "p.quiet",
          `Brier score ${number(brier)}; lower is better, and the best constant guess has ${number(constant)}.`,
        ),
      ),
    ),
  );
}
