// The hosts that deserve a look.
import { html, longTable, section, table } from "./dom.js";
import { riskText } from "./fleet.js";
import { chance, number, valueText } from "./words.js";

const CONDITIONS = {
  FAILURE: [2, "failure", "Missed"],
  WARNING: [1, "warning", "At risk"],
  OKAY: [0, "okay", "No alert"],
};

function riskPanelOfHosts(slo) {
  const badness = host => 2 * CONDITIONS[host.condition][0] + host.probability;
  const row = host => {
    const [, look, text] = CONDITIONS[host.condition];
    return [
      [host.host, host.gone && html("span.quiet", " (gone)")],
      html(`span.badge.${look}`, text),
      valueText(host.value, host.limit),
      chance(host.probability),
    ];
  };
  return html(
    "div.panel",
    html("h3", `By risk: ${slo.name}`),
    longTable(
      ["Host", "Condition", "Value", riskText(slo)],
      [...slo.hosts].sort((a, b) => badness(b) - badness(a)),
      row,
      6,
    ),
  );
}

function oddPanel(fleet) {
  const odd = fleet.latest.odd_hosts;
  const nothing = fleet.reporting < 4 ? "It takes four hosts to tell which are odd." : "No host stands out.";
  return html(
    "div.panel.odd",
    html("h3", "Least like the rest"),
    odd.length
      ? [
          html(
            "p.quiet",
            "In the last few steps. An ordinary host scores about 1. A host with another job is odd too.",
          ),
          table(
            ["Host", "Score", "Differs most in", "Its value", "The others"],
            odd.map(host => [
              html("b", host.host),
              number(host.score),
              host.metric,
              number(host.value),
              number(host.others),
            ]),
            "stacked",
          ),
        ]
      : html("p.quiet", nothing),
  );
}

export function hostsSection(fleet) {
  const panels = fleet.slos.filter(slo => slo.hosts.length).map(riskPanelOfHosts);
  if (fleet.latest) panels.push(oddPanel(fleet));
  return panels.length ? section("hosts", "Hosts", null, panels) : null;
}
