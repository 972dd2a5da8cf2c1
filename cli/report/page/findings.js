// What was found without any SLO.
import { badge, html, listed, longTable, panel } from "./dom.js";
import { hostLink } from "./fleet.js";
import { duration, hourText, known, moment } from "./words.js";

// The most pressing first, with their looks.
const KINDS = { filling: "warning", silent: "warning", growing: "plain", odd: "plain", unusual: "plain" };
const MOST_GROUP_HOSTS = 4;

// The same thing on many hosts is one row.
function grouped(findings) {
  const order = Object.keys(KINDS);
  const eta = finding => (known(finding.eta) ? finding.eta : Infinity);
  const groups = new Map();
  [...findings]
    .sort(
      (a, b) =>
        (b.to || Infinity) - (a.to || Infinity) ||
        order.indexOf(a.kind) - order.indexOf(b.kind) ||
        eta(a) - eta(b) ||
        b.id - a.id,
    )
    .forEach(finding => groups.set(finding.group, [...(groups.get(finding.group) || []), finding]));
  return [...groups.values()];
}

function findingRow(fleet, group) {
  const [{ kind, text, since, until, from, to }] = group;
  const hosts = [...new Set(group.map(finding => finding.host))].map(host => hostLink(fleet, host));
  const rest = hosts.splice(MOST_GROUP_HOSTS);
  return [
    [
      html("b", listed(hosts)),
      rest.length > 0 && html("details", html("summary", `and ${rest.length} more`), listed(rest)),
    ],
    badge(to || fleet.stale ? "unsure" : KINDS[kind], kind),
    [kind === "unusual" && known(until) && `${hourText(since)} to ${hourText(until)}: `, text],
    [moment(from), to && html("span.quiet", `, over after ${duration(to - from)}`)],
  ];
}

// Without a title, only the table.
export function findingsPanel(fleet, findings, title) {
  if (!findings.length) return null;
  const headings = ["Host", "Kind", "Finding", "Raised"];
  const list = longTable(
    `findings ${fleet.name} ${title}`,
    headings,
    grouped(findings),
    group => findingRow(fleet, group),
    6,
  );
  return title ? panel("findings", title, list) : html("div.findings", list);
}
