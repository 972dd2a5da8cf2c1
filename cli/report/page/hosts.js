// The hosts that deserve a look, and one host beside its peers.
import { html, listed, longTable, panel, section, table } from "./dom.js";
import { currentFindings, findingsPanel } from "./findings.js";
import { FEW_SLOS, hostLink, link } from "./fleet.js";
import { incidentsSection } from "./incidents.js";
import { linesChart } from "./lines.js";
import { fleetBanner, nowSection, standingBadge } from "./now.js";
import { ago, openFindings, riskOf, riskText, situation, standing, timeLeft, valueOf } from "./standing.js";
import { count, duration, known, moment, number } from "./words.js";

const CHARTED_METRICS = 9;

function subjectCells(fleet, slo, subject) {
  return [
    standingBadge(fleet, slo, subject),
    valueOf(fleet, slo, subject),
    riskOf(subject),
    timeLeft(subject) || "\u2013",
  ];
}

export function sloHostsPanel(fleet, slo) {
  const { hosts, counts } = slo;
  const row = each => [
    [hostLink(fleet, each.host), each.gone && html("span.quiet", " (gone)")],
    ...subjectCells(fleet, slo, each),
  ];
  return panel(
    "by-risk",
    `By risk: ${slo.name}`,
    counts.all > hosts.length && html("p.quiet", `The worst ${hosts.length} of ${count(counts.all, "host")}.`),
    longTable(`hosts ${slo.name}`, ["Host", "Condition", "Value", riskText(slo), "Time left"], hosts, row, 6),
  );
}

function absentPanel(fleet) {
  const row = each => [
    each.site ? `site ${each.host}, ${count(each.hosts, "host")}` : hostLink(fleet, each.host),
    `${moment(each.heard)}, ${ago(fleet, each.heard)}`,
    each.lost ? html("b.bad", "lost") : "left, as hosts of this fleet do",
  ];
  const absences = [...fleet.absences].sort((a, b) => b.lost - a.lost || b.heard - a.heard);
  return (
    absences.length > 0 &&
    panel("absent", "Silent", longTable("silent", ["Host", "Last heard", "Taken as"], absences, row, 6))
  );
}

function oddPanel(fleet) {
  const odd = (fleet.latest && fleet.latest.odd_hosts) || [];
  const row = each => [
    hostLink(fleet, each.host),
    number(each.score),
    each.metric,
    number(each.value),
    number(each.others),
  ];
  return (
    odd.length > 0 &&
    panel(
      "odd",
      "Least like the rest",
      html("p.quiet", "In the last few steps. An ordinary host scores about 1."),
      table(["Host", "Score", "Differs most in", "Its value", "The others"], odd.map(row), "stacked"),
    )
  );
}

function rolesPanel(fleet) {
  const row = role => [
    [html("b", role.name), role.learned && html("span.quiet", " (learned)")],
    role.hosts,
    listed(role.examples.map(host => hostLink(fleet, host))),
  ];
  const roles = [...fleet.roles].sort((a, b) => b.hosts - a.hosts);
  const search = html(
    "form.controls",
    {
      submit: event => {
        event.preventDefault();
        location.hash = hostLink(fleet, event.target.elements.host.value.trim()).hash;
      },
    },
    html("input", { name: "host", required: "", placeholder: "Any host's name", "aria-label": "Host" }),
    html("button", "Show it"),
  );
  return (
    roles.length > 0 && panel("roles", "Roles", longTable("roles", ["Role", "Hosts", "Such as"], roles, row, 6), search)
  );
}

export function hostsSection(fleet) {
  const current = currentFindings(fleet);
  const panels = [
    absentPanel(fleet),
    ...fleet.slos
      .filter(slo => slo.hosts.length && fleet.slos.length <= FEW_SLOS)
      .map(slo => sloHostsPanel(fleet, slo)),
    findingsPanel(
      fleet,
      fleet.findings.filter(finding => !current.includes(finding)),
      "Earlier findings",
    ),
    oddPanel(fleet),
    rolesPanel(fleet),
  ].filter(Boolean);
  return panels.length ? section("hosts", "Hosts", null, panels) : null;
}

// The host's samples and its role's, or null.
function samplesOf({ peers }, host) {
  const role = peers && peers.roles.find(each => each.hosts.some(member => member.host === host));
  if (!role) return null;
  const own = role.hosts.find(member => member.host === host);
  const bands = new Map(role.quartiles.map(([metric, ...lines]) => [metric, lines]));
  const metrics = own.metrics.map(([metric, values]) => ({
    label: peers.metrics[metric],
    times: peers.times,
    values,
    quartiles: bands.get(metric),
  }));
  return { role, metrics, total: own.metric_count, time: peers.times[peers.times.length - 1] };
}

function peersSection(fleet, host, { role, metrics, total, time }) {
  const latest = line => number(line[line.length - 1]);
  const chart = each =>
    html(
      "div",
      html("h4", each.label),
      html("p.label", `${latest(each.values)}; peers ${latest(each.quartiles[1])}`),
      linesChart(each),
    );
  const row = ({ label, values, quartiles: [low, middle, high] }) => [
    label,
    latest(values),
    latest(middle),
    `${latest(low)} to ${latest(high)}`,
  ];
  const peers = role.name
    ? `the ${role.host_count} hosts of the role ${role.name}`
    : "the whole fleet, as it has no role with others";
  const keys = [
    ["value", host],
    ["band", "the middle half of the peers, and their median"],
  ];
  return section(
    "peers",
    "Beside its peers",
    `Its peers are ${peers}. The metrics that are least like theirs come first, as of ${moment(time)}.` +
      (total > metrics.length ? ` Of its ${total} metrics, these are the ${metrics.length} that differ most.` : ""),
    fleet.peers.times.length > 1 &&
      html(
        "div.panel",
        html("div.charts", metrics.slice(0, CHARTED_METRICS).map(chart)),
        html(
          "ul.legend",
          keys.map(([kind, text]) => html("li", html(`span.key.${kind}`), text)),
        ),
      ),
    html(
      "div.panel",
      longTable("metrics", ["Metric", "Value", "Peers' median", "Their middle half"], metrics, row, 12),
    ),
  );
}

function hostVerdict(fleet, host, subjects, samples) {
  const absence = fleet.absences.find(each => each.host === host);
  const findings = openFindings(fleet).filter(finding => finding.host === host);
  const [worst] = subjects.filter(({ slo, subject }) => standing(slo, subject).look !== "okay");
  if (absence)
    return {
      look: absence.lost ? "warning" : "unsure",
      headline: `${host} has been silent for ${duration(fleet.time - absence.heard)}`,
    };
  if (worst) {
    const { look, one } = standing(worst.slo, worst.subject);
    return {
      look,
      headline: `On ${host}, the ${worst.slo.name} SLO ${one}`,
      detail: situation(fleet, worst.slo, worst.subject),
    };
  }
  if (findings.length)
    return {
      look: findings.some(each => known(each.eta)) ? "warning" : "plain",
      headline: `${host}: ${findings[0].text}`,
    };
  if (subjects.length && !fleet.partial)
    return { look: "okay", headline: `${host} meets its SLOs, and has no open finding` };
  if (samples) return { look: "plain", headline: `${host} has no open finding`, detail: "No SLO judges it by itself." };
  if (fleet.partial) return { look: "unsure", headline: "Loading\u2026" };
  return {
    look: "unsure",
    headline: fleet.peers ? `Nothing is known of a host ${host}` : `There are no samples of ${host} yet`,
  };
}

export function hostView(fleet, host) {
  const samples = samplesOf(fleet, host);
  const subjects = fleet.slos
    .flatMap(slo => slo.hosts.filter(subject => subject.host === host).map(subject => ({ slo, subject })))
    .sort((a, b) => standing(a.slo, a.subject).rank - standing(b.slo, b.subject).rank);
  const row = ({ slo, subject }) => [
    link(fleet, { slo: slo.name, host }, slo.name),
    ...subjectCells(fleet, slo, subject),
  ];
  return [
    nowSection(
      fleetBanner(fleet, hostVerdict(fleet, host, subjects, samples)),
      findingsPanel(
        fleet,
        fleet.findings.filter(finding => finding.host === host),
        "Findings",
      ),
      subjects.length > 0 &&
        panel(
          "own-slos",
          "Its SLOs",
          longTable("slos", ["SLO", "Condition", "Value", "Risk", "Time left"], subjects, row, 6),
        ),
    ),
    samples && peersSection(fleet, host, samples),
    incidentsSection(
      fleet,
      fleet.incidents.filter(incident => [incident, ...incident.causes].some(each => each.host === host)),
    ),
  ];
}
