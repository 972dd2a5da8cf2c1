// What matters now: in one fleet, and over all of them.
import { badge, figure, figures, html, listed, longTable, panel } from "./dom.js";
import { currentFindings, findingsPanel } from "./findings.js";
import { FEW_SLOS, hostLink, isAlerting, link, stateLabel, stateOf } from "./fleet.js";
import { riskChart, riskLegend } from "./risk.js";
import {
  LOOKS,
  ago,
  basisText,
  dated,
  fleetVerdict,
  isHealthy,
  lostCount,
  objectiveText,
  recordText,
  riskOf,
  riskText,
  standing,
  timeLeft,
  valueOf,
  worstFirst,
  worstSubject,
} from "./standing.js";
import {
  MINUTE,
  count,
  duration,
  fullMoment,
  hourText,
  known,
  limitText,
  moment,
  number,
  percent,
  sentence,
} from "./words.js";

const RECENT_STEPS = 72;
const MOST_CAUSES = 3;
const MOST_SILENCES = 3;
const MOST_NAMED_HOSTS = 8;

// Those of the last notification, if the SLO's alert is open.
function presentCauses(fleet, slo) {
  if (!isAlerting(slo)) return null;
  const notice = fleet.notices
    .filter(each => each.kind === "slo" && each.slo === slo.name && (!each.host || each.host === slo.host))
    .pop();
  if (notice && notice.causes.length)
    return { ...notice, texts: notice.causes.slice(0, MOST_CAUSES).map(cause => cause.text) };
  const open = slo.review && slo.review.alerts.find(each => !each.cleared && each.host === slo.host);
  return open && open.causes.length ? { time: open.raised, texts: open.causes } : null;
}

export function causesAside(fleet, slo) {
  const causes = presentCauses(fleet, slo);
  if (!causes) return null;
  const { incident, similar } = causes;
  return html(
    "div.causes",
    html("span.label", `Look first at (as of ${hourText(causes.time)})`),
    html(
      "ol",
      causes.texts.map(text => html("li", text)),
    ),
    incident > 0 && html("p", link(fleet, { incident }, `Incident ${incident}`), similar && `, ${similar}`),
  );
}

// An alert may be over by the time that its reader is awake.
function lastAlertAside(fleet) {
  const alerts = fleet.slos
    .filter(slo => slo.review)
    .flatMap(slo => slo.review.alerts.map(alert => ({ ...alert, slo })));
  const last = alerts.sort((a, b) => b.cleared - a.cleared)[0];
  if (!last || fleet.slos.some(isAlerting) || !last.cleared) return null;
  const subject = [fleet.slos.length > 1 && last.slo.name, last.host].filter(Boolean).join(" on ");
  return html(
    "div.causes",
    html("span.label", `The last alert ended ${ago(fleet, last.cleared)}`),
    html(
      "p",
      subject && `${subject}: `,
      link(fleet, { slo: last.slo.name, at: last.raised }, last.failed ? "A failure" : "A warning"),
      `, raised ${moment(last.raised)}.`,
      last.causes.length > 0 && ` Likely cause: ${last.causes[0]}.`,
    ),
  );
}

export function standingBadge(fleet, slo, subject) {
  const { look, badge: word } = standing(slo, subject);
  const text = subject && isAlerting(subject) && !known(subject.value) ? `${word}, now no value` : word;
  return fleet.stale ? badge("unsure", `Was: ${text.toLowerCase()}`) : badge(look, text);
}

function budgetText({ budget_left: left, budget_eta: eta }) {
  if (left <= 0) return "spent";
  return [`${Math.round(left)}% left`, eta > 0 && html("span.label", `gone in ${duration(eta)} at this pace`)];
}

export function sloFigures(fleet, slo, subject = worstSubject(slo)) {
  const [left, range] = timeLeft(subject).split(" (");
  return [
    figures(
      [subject.host ? ["Value on ", hostLink(fleet, subject.host)] : "Value", valueOf(fleet, slo, subject)],
      [riskText(slo), riskOf(subject)],
      left && ["Time left", [left, range && html("span.label", range.slice(0, -1))]],
      known(subject.budget_left) && ["Error budget", budgetText(subject)],
      subject.burn_rate > 1 && ["Burn rate", `${number(subject.burn_rate, 2)}\u00d7`],
    ),
    basisText(subject) && html("p.label.basis", basisText(subject)),
    slo.waiting && html("p.note", `No forecast yet. Waiting for: ${slo.waiting}.`),
  ];
}

function sloTile(fleet, slo) {
  const { review, series } = slo;
  const period = series && {
    from: Math.max(series.from, series.until - RECENT_STEPS * series.width),
    to: series.until,
  };
  const title = link(fleet, { slo: slo.name }, objectiveText(slo));
  return html(
    "article.panel.slo",
    html(
      "div.tile-head",
      html("h3", title, slo.name !== slo.metric && html("span.quiet", ` (${slo.name})`)),
      standingBadge(fleet, slo),
    ),
    sloFigures(fleet, slo),
    fleet.slos.length > 1 && causesAside(fleet, slo),
    series && [figure("recent", width => riskChart(fleet, slo, width, { period })), riskLegend(fleet, slo)],
    review && html("p.record", recordText(slo)),
  );
}

function sloRow(fleet, slo) {
  const subject = worstSubject(slo);
  const others = slo.counts[standing(slo).hosts] - 1;
  const causes = presentCauses(fleet, slo);
  const aim = slo.by_burn ? `target ${slo.target}% good` : `limit ${limitText(subject.limit)}`;
  return [
    [
      html("b", link(fleet, { slo: slo.name }, slo.name)),
      subject.host && html("div", "on ", hostLink(fleet, subject.host), others > 0 && ` and ${others} more`),
    ],
    standingBadge(fleet, slo),
    [valueOf(fleet, slo, subject), known(subject.limit) && html("span.quiet", ` ${aim}`)],
    html("span", { title: basisText(subject) }, riskOf(subject)),
    timeLeft(subject) || "\u2013",
    causes ? causes.texts[0] : "\u2013",
  ];
}

// The worst first, and the healthy in one line.
function sloList(fleet) {
  const troubled = worstFirst(fleet.slos.filter(slo => !isHealthy(slo)));
  const healthy = fleet.slos.filter(isHealthy);
  const blind = healthy.filter(slo => !known(slo.probability)).length;
  const headings = ["SLO", "Condition", "Value", "Risk", "Time left", "Likely cause"];
  return [
    troubled.length > 0 && longTable(`slos ${fleet.name}`, headings, troubled, slo => sloRow(fleet, slo), 8),
    healthy.length > 0 &&
      html(
        "details.healthy",
        html(
          "summary",
          badge(
            fleet.stale ? "unsure" : "okay",
            `${count(healthy.length, "SLO")} ${fleet.stale ? "last seen " : ""}met`,
          ),
          blind > 0 && html("span.quiet", ` ${blind} without a forecast yet`),
        ),
        html("p", listed(healthy.map(slo => link(fleet, { slo: slo.name }, slo.name)))),
      ),
  ];
}

function stateFacts(fleet) {
  const { latest } = fleet;
  if (!latest) return html("p.quiet", "States are turned off.");
  if (!known(latest.state))
    return html("p.note", sentence(`no state yet: waiting for ${latest.waiting || "the next step"}`));
  const state = stateOf(fleet, latest.state);
  const exits = latest.transitions.filter(each => each.from === latest.state && each.to !== latest.state);
  const next = exits.sort((a, b) => b.count - a.count)[0];
  return [
    html("p.present", stateLabel(fleet, latest.state)),
    html(
      "p",
      `Since ${moment(latest.since)}, for ${duration(fleet.time - latest.since)}.`,
      latest.state > 0 && state.visits > 1 && ` A visit lasts ${duration(state.dwell)} on average.`,
      latest.state > 0 &&
        known(state.violation_rate) &&
        (state.violation_rate
          ? ` An SLO is missed ${percent(state.violation_rate)} of the time in this state.`
          : " No miss has been seen in this state."),
    ),
    next && html("p", html("span.label", "Most often followed by"), stateLabel(fleet, next.to)),
    latest.provisional && html("p.note", "These states are provisional: the history is still short."),
  ];
}

function silentHosts(fleet) {
  const lost = fleet.absences.filter(each => each.lost);
  const name = each => [
    each.site ? `site ${each.host}` : hostLink(fleet, each.host),
    html("span.quiet", ` for ${duration(fleet.time - each.heard)}`),
  ];
  const more =
    lost.length > MOST_NAMED_HOSTS && link(fleet, { section: "hosts" }, `and ${lost.length - MOST_NAMED_HOSTS} more`);
  return (
    lost.length > 0 &&
    html("p.silent", html("b.bad", "Silent: "), listed(lost.slice(0, MOST_NAMED_HOSTS).map(name)), " ", more)
  );
}

function fleetTile(fleet) {
  const lost = lostCount(fleet);
  const roles = fleet.roles.filter(role => role.hosts > 1).slice(0, MOST_NAMED_HOSTS);
  return html(
    "article.panel.fleet",
    html("h3", "The fleet"),
    figures(["Hosts reporting", fleet.reporting], ["Silent", html(lost ? "span.bad" : "span", lost)]),
    silentHosts(fleet),
    roles.length > 1 &&
      html("p", html("span.label", "Roles"), roles.map(role => `${role.hosts} ${role.name}`).join(", ")),
    html("div.state-facts", stateFacts(fleet)),
  );
}

function whenText(fleet) {
  if (!known(fleet.time)) return null;
  if (!fleet.live) return `At the end of the input, ${fullMoment(fleet.time)}`;
  const age = fleet.now - fleet.time;
  return `As of ${fullMoment(fleet.time)}${age > Math.max(5 * MINUTE, 3 * fleet.step) ? `, ${duration(age)} ago` : ""}`;
}

export function verdictBanner({ look, label, headline, detail, also }, aside) {
  return html(
    `div.verdict.${look}`,
    { "data-look": look },
    html(
      "div",
      html("p.label", label),
      html("h2", headline),
      [detail, also].map(text => text && html("p.detail", text)),
    ),
    aside,
  );
}

export function fleetBanner(fleet, verdict, aside) {
  const silence = ({ slo, host, until, reason }) =>
    `Silenced: ${[slo, host].filter(Boolean).join(" on ") || "the fleet"} until ${moment(until)}${reason ? ` (${reason})` : ""}.`;
  const quiet = fleet.maintenance && "The fleet is under maintenance, so no alert is raised.";
  const more = fleet.silences.length > MOST_SILENCES && `There are ${fleet.silences.length} silences in all.`;
  const also = [verdict.also, quiet, ...fleet.silences.slice(0, MOST_SILENCES).map(silence), more]
    .filter(Boolean)
    .join(" ");
  return verdictBanner({ ...dated(fleet, verdict), label: whenText(fleet), also }, aside);
}

export function nowSection(...children) {
  return html("section", { id: "now", "data-name": "Now" }, children);
}

export function fleetNow(fleet) {
  const verdict = fleetVerdict(fleet);
  const few = fleet.slos.length <= FEW_SLOS;
  const tiles = worstFirst(fleet.slos).filter((slo, i) => few || (!i && !isHealthy(slo)));
  return nowSection(
    fleetBanner(fleet, verdict, (verdict.slo && causesAside(fleet, verdict.slo)) || lastAlertAside(fleet)),
    !few && panel("slo-list", "SLOs", sloList(fleet)),
    findingsPanel(fleet, currentFindings(fleet), "Findings"),
    html(
      "div.tiles",
      tiles.length > 0 &&
        html(
          "div.slos",
          tiles.map(slo => sloTile(fleet, slo)),
        ),
      fleetTile(fleet),
    ),
  );
}

function fleetSummary({ fleet, look, headline }) {
  const { latest } = fleet;
  return html(
    `article.panel.summary.${look}`,
    html(
      "div.tile-head",
      html(
        "h3",
        link(fleet, {}, `Fleet ${fleet.name}`),
        html("span.quiet", ` ${count(fleet.reporting, "host")} reporting`),
      ),
      latest && known(latest.state) && stateLabel(fleet, latest.state),
    ),
    html("p.headline", headline, fleet.maintenance && html("span.quiet", " (under maintenance)")),
    silentHosts(fleet),
    sloList(fleet),
    findingsPanel(
      fleet,
      currentFindings(fleet).filter(finding => finding.kind !== "silent"),
    ),
  );
}

// The first screen of a daemon with several fleets.
export function overview(fleets) {
  const verdicts = fleets
    .map(fleet => ({ ...dated(fleet, fleetVerdict(fleet)), fleet }))
    .sort((a, b) => LOOKS.indexOf(a.look) - LOOKS.indexOf(b.look));
  const [worst] = verdicts;
  const troubled = verdicts.filter(({ look }) => LOOKS.indexOf(look) <= LOOKS.indexOf("unsure"));
  const banner = {
    ...worst,
    label: [`Fleet ${worst.fleet.name}`, whenText(worst.fleet)].filter(Boolean).join(" \u00b7 "),
  };
  if (troubled.length > 1) banner.also = `${troubled.length} of ${fleets.length} fleets need a look.`;
  if (worst.look === "okay")
    Object.assign(banner, {
      label: whenText(worst.fleet),
      headline: `Every SLO is met in all ${fleets.length} fleets`,
      detail: "",
    });
  return nowSection(
    verdictBanner(banner, worst.slo && causesAside(worst.fleet, worst.slo)),
    verdicts.map(fleetSummary),
  );
}
