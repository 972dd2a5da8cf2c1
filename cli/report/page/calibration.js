// Whether a risk of 70% means 70%.
import { drawing, figure, html, svg, table } from "./dom.js";
import { count, number, percent, sum } from "./words.js";

const FEW_STEPS = 20;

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
      svg(
        "title",
        `Said ${percent(bin.said)}, missed ${percent(bin.followed)}, in ${count(bin.steps, "step")}`,
      ),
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
  if (!steps) return "The risk never reached 50%.";
  const mean = key => percent(sum(high.map(bin => bin[key] * bin.steps)) / steps);
  return (
    `In the ${count(steps, "step")} with a risk of 50% or more, it averaged ${mean("said")}, ` +
    `and a miss followed ${mean("followed")} of the time.`
  );
}

export function calibrationPanel({ review }) {
  const title = html("h3", "Can the risk be trusted?");
  if (review.pooled) {
    return html(
      "div.panel",
      title,
      html(
        "p.quiet",
        "The daemon keeps only the worst host of each step, which cannot " +
          "show that. A report of the stored values can.",
      ),
    );
  }
  const { bins, brier, constant_brier: constant } = review.calibration;
  if (!bins.length) return null;
  return html(
    "div.panel.calibration",
    title,
    html(
      "p",
      `${highRiskText(bins)} On the diagonal, the risk means what it says; hollow dots rest on few steps.`,
    ),
    html(
      "div.beside",
      figure("reliability", width => drawCalibration(bins, width)),
      html(
        "div",
        table(
          ["Risk given", "Steps", "A miss followed"],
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
