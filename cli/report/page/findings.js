// What was found without any SLO.
import { badge, html, listed, longTable, panel } from "./dom.js";
import { hostLink } from "./fleet.js";
import { DAY, hourText, known, moment } from "./words.js";

// The most pressing first, with their looks.
const KINDS = { filling: "warning", silent: "warning", growing: "plain", odd: "plain", unusual: "plain" };
const LEAST_GROUP = 3;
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
  return [...groups.values()].flatMap(group => (group.length < LEAST_GROUP ? group.map(each => [each]) : [group]));
}

function findingRow(fleet, group) {
  const [{ host, kind, text, since, until, from, to }] = group;
  const hosts = [...new Set(group.map(finding => finding.host))].map(each => hostLink(fleet, each));
  const rest = hosts.splice(MOST_GROUP_HOSTS);
  return [
    [
      html("b", listed(hosts)),
      rest.length > 0 && html("details", html("summary", `and ${rest.length} more`), listed(rest)),
    ],
    badge(to || fleet.stale ? "unsure" : KINDS[kind], kind),
    [
      group.length > 1 && html("span.quiet", `on ${host}: `),
      kind === "unusual" && known(until) && `${hourText(since)} to ${hourText(until)}: `,
      text,
    ],
    [moment(from), to && html("span.quiet", ", now over")],
  ];
}

// The open ones, and the bursts of the last day, which are over before anyone looks.
export function currentFindings(fleet) {
  return fleet.findings.filter(({ kind, to }) => !to || (kind === "unusual" && to > fleet.time - DAY));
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
