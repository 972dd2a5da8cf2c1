// What matters now, in plain words.
import { figure, figures, html } from "./dom.js";
import { objectiveText, recordText, riskText, stateLabel, stateName, stateOf } from "./fleet.js";
import { riskChart, riskLegend } from "./risk.js";
import {
  MINUTE,
  chance,
  count,
  duration,
  fullMoment,
  hourText,
  known,
  limitText,
  moment,
  percent,
  valueText,
} from "./words.js";

const RECENT_STEPS = 72;
const MOST_CAUSES = 3;
const MOST_NAMES = 3;

// From the worst: the look, the badge, and what is said of one SLO and of several.
const STANDINGS = [
  ["failure", "Missed", "is being missed", "are being missed"],
  ["warning", "At risk", "is at risk", "are at risk"],
  ["warning", "Past its limit", "has just passed its limit", "have just passed their limits"],
  ["unsure", "No value", "cannot be judged", "cannot be judged"],
  ["okay", "Met", "is met", "are met"],
];

function isPast(subject, slo) {
  return (
    known(subject.value) &&
    known(subject.limit) &&
    (slo.minimum ? subject.value < subject.limit : subject.value > subject.limit)
  );
}

function standing(slo) {
  const subjects = [slo, ...slo.hosts.filter(host => !host.gone)];
  return [
    slo.condition === "FAILURE",
    slo.condition === "WARNING",
    subjects.some(each => isPast(each, slo)),
    !subjects.some(each => known(each.value) && known(each.limit)),
    true,
  ].indexOf(true);
}

function sentence(text) {
  return `${text[0].toUpperCase()}${text.slice(1)}.`;
}

function nameList(names) {
  const more = names.length - MOST_NAMES;
  return names.slice(0, MOST_NAMES).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function situation(fleet, slo) {
  const where = slo.host ? ` on ${slo.host}` : "";
  const side = isPast(slo, slo) ? ["above", "below"][Number(slo.minimum)] : "within";
  const limit = known(slo.limit)
    ? `, ${side} its limit of ${limitText(slo.limit)}`
    : ", and its limit is not known yet";
  const parts = [
    known(slo.value)
      ? `${slo.metric}${where} is ${valueText(slo.value, slo.limit)}${limit}.`
      : `${slo.metric}${where} has no value in the last step${slo.condition === "OKAY" ? "" : ", so its alert stays open"}.`,
  ];
  if (slo.condition !== "FAILURE" && known(slo.probability)) {
    parts.push(
      slo.horizon
        ? `The risk of a miss within ${duration(slo.horizon)} is ${chance(slo.probability)}.`
        : `Judged by the other metrics, the risk of a miss is ${chance(slo.probability)}.`,
    );
  }
  if (slo.condition !== "OKAY" && known(slo.since)) {
    const ago = fleet.time > slo.since ? `${duration(fleet.time - slo.since)} earlier` : "in the last step";
    parts.push(`The ${slo.condition.toLowerCase()} began ${ago}.`);
  }
  return parts.join(" ");
}

function sloVerdict(fleet) {
  const worst = Math.min(...fleet.slos.map(standing));
  const slos = fleet.slos.filter(slo => standing(slo) === worst);
  const [look, , one, several] = STANDINGS[worst];
  if (look === "okay" && slos.length > 1) return { look, headline: `All ${slos.length} SLOs are met` };
  const hosts = slos[0].hosts.filter(
    host => host.condition === slos[0].condition && host.condition !== "OKAY",
  );
  const where =
    slos.length === 1 && hosts.length
      ? ` on ${hosts.length > 1 ? count(hosts.length, "host") : hosts[0].host}`
      : "";
  return {
    look,
    headline:
      slos.length > 1
        ? `${slos.length} SLOs ${several}: ${nameList(slos.map(slo => slo.name))}`
        : `The ${slos[0].name} SLO ${one}${where}`,
    detail: situation(fleet, slos[0]),
    aside: causesAside(fleet, slos[0]) || lastAlertAside(fleet),
  };
}

function stateVerdict(fleet) {
  const { latest } = fleet;
  const detail = "No SLO is set, so nothing here says whether that is good or bad.";
  if (!latest)
    return { look: "unsure", headline: "Nothing is watched", detail: "States are off, and no SLO is set." };
  if (!known(latest.state)) return { look: "unsure", headline: "Still learning the fleet's states" };
  if (!latest.state) return { look: "warning", headline: "The fleet is like no known state", detail };
  return {
    look: "plain",
    headline: `The fleet is in state ${latest.state}: ${stateName(fleet, latest.state)}`,
    detail,
  };
}

function verdict(fleet) {
  if (!known(fleet.time)) return { look: "unsure", headline: "No values have arrived yet" };
  const found = fleet.slos.length ? sloVerdict(fleet) : stateVerdict(fleet);
  if (!fleet.reporting && !fleet.slos.some(slo => known(slo.value)) && found.look !== "failure") {
    found.look = fleet.silent ? "warning" : "unsure";
    found.headline = "No host is reporting";
  }
  if (!fleet.stale) return found;
  return {
    look: "unsure",
    headline: `Out of date: ${fleet.stale}`,
    detail: `Last known: ${found.headline[0].toLowerCase()}${found.headline.slice(1)}. ${found.detail || ""}`,
    aside: found.aside,
  };
}

// Those of the last notification, if the SLO's alert is open.
function presentCauses(fleet, slo) {
  if (slo.condition === "OKAY") return null;
  const notice = fleet.notices
    .filter(each => each.slo === slo.name && (!each.host || each.host === slo.host))
    .pop();
  if (notice && notice.causes.length) {
    return { time: notice.time, texts: notice.causes.slice(0, MOST_CAUSES).map(cause => cause.text) };
  }
  const open = slo.review && slo.review.alerts.find(each => !each.cleared && each.host === slo.host);
  return open && open.causes.length ? { time: open.raised, texts: open.causes } : null;
}

function causesAside(fleet, slo) {
  const causes = presentCauses(fleet, slo);
  return (
    causes &&
    html(
      "div.causes",
      html("span.label", `Look first at (as of ${hourText(causes.time)})`),
      html(
        "ol",
        causes.texts.map(text => html("li", text)),
      ),
    )
  );
}

// An alert may be over by the time that its reader is awake.
function lastAlertAside(fleet) {
  const alerts = fleet.slos
    .filter(slo => slo.review)
    .flatMap(slo => slo.review.alerts.map(alert => ({ ...alert, slo })));
  const last = alerts.sort((a, b) => b.cleared - a.cleared)[0];
  if (!last || fleet.slos.some(slo => slo.condition !== "OKAY") || !last.cleared) return null;
  const subject = [fleet.slos.length > 1 && last.slo.name, last.host].filter(Boolean).join(" on ");
  const ended =
    fleet.time > last.cleared ? `${duration(fleet.time - last.cleared)} earlier` : "in the last step";
  return html(
    "div.causes",
    html("span.label", `The last alert ended ${ended}`),
    html(
      "p",
      subject && `${subject}: `,
      `${last.failed ? "A failure" : "A warning"}, raised ${moment(last.raised)}.`,
      last.causes.length > 0 && ` Likely cause: ${last.causes[0]}.`,
    ),
  );
}

function sloTile(fleet, slo) {
  const [look, badge] = STANDINGS[standing(slo)];
  const { review } = slo;
  const period = review && {
    from: Math.max(review.from, review.until - RECENT_STEPS * slo.series.width),
    to: review.until,
  };

  return html(
    "article.panel.slo",
    html(
      "div.tile-head",
      html("h3", objectiveText(slo), slo.name !== slo.metric && html("span.quiet", ` (${slo.name})`)),
      html(`span.badge.${fleet.stale ? "unsure" : look}`, badge),
    ),
    figures(
      [slo.host ? `Value on ${slo.host}` : "Value", valueText(slo.value, slo.limit)],
      [riskText(slo), chance(slo.probability)],
      known(slo.budget_left) && [
        "Error budget",
        slo.budget_left > 0 ? `${Math.round(slo.budget_left)}% left` : "spent",
      ],
    ),
    fleet.slos.length > 1 && causesAside(fleet, slo),
    slo.waiting && html("p.note", `No forecast yet. Waiting for: ${slo.waiting}.`),
    review && [
      figure("recent", width => riskChart(fleet, slo, width, { period })),
      riskLegend(),
      fleet.time - review.until > 2 * fleet.step &&
        html("p.label", `The charts end at ${hourText(review.until)}, when the daemon last saved them.`),
      html("p.record", html("a", { href: `#${sloAnchor(fleet, slo)}` }, recordText(slo))),
    ],
  );
}

export function sloAnchor(fleet, slo) {
  return `slo-${fleet.slos.indexOf(slo) + 1}`;
}

function stateFacts(fleet) {
  const { latest } = fleet;
  if (!latest) return html("p.quiet", "States are turned off.");
  if (!known(latest.state))
    return html("p.note", sentence(`no state yet: ${latest.waiting || "it comes with the next step"}`));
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
          : " No SLO has been missed in this state."),
    ),
    next && html("p", html("span.label", "Most often followed by"), stateLabel(fleet, next.to)),
    latest.provisional && html("p.note", "These states are provisional: the history is still short."),
  ];
}

function fleetTile(fleet) {
  const odd = fleet.latest ? fleet.latest.odd_hosts : [];
  return html(
    "article.panel.fleet",
    html("h3", "The fleet"),
    figures(
      ["Hosts reporting", fleet.reporting],
      ["Silent", html(fleet.silent ? "span.bad" : "span", fleet.silent)],
    ),
    stateFacts(fleet),
    odd.length > 0 &&
      html(
        "p",
        html("span.label", "Least like the rest"),
        html("a", { href: "#hosts" }, nameList(odd.map(host => host.host))),
      ),
  );
}

function whenText(fleet) {
  if (!known(fleet.time)) return null;
  if (!fleet.live) return `At the end of the input, ${fullMoment(fleet.time)}`;
  const age = Date.now() / 1000 - fleet.time;
  return `As of ${fullMoment(fleet.time)}${age > Math.max(5 * MINUTE, 3 * fleet.step) ? `, ${duration(age)} ago` : ""}`;
}

export function nowSection(fleet) {
  const { look, headline, detail, aside } = verdict(fleet);
  const until = known(fleet.silenced_until) ? ` until ${moment(fleet.silenced_until)}` : "";
  return html(
    "section",
    { id: "now", "data-name": "Now" },
    html(
      `div.verdict.${look}`,
      html(
        "div",
        html("p.label", whenText(fleet)),
        html("h2", headline),
        detail && html("p.detail", detail),
        fleet.silent > 0 &&
          html(
            "p.detail",
            `${fleet.silent} of ${count(fleet.silent + fleet.reporting, "host")} fell silent.`,
          ),
        fleet.maintenance &&
          html("p.detail", `The fleet is under maintenance${until}, so no alert is raised.`),
      ),
      aside,
    ),
    html(
      "div.tiles",
      fleet.slos.length > 0 &&
        html(
          "div.slos",
          [...fleet.slos].sort((a, b) => standing(a) - standing(b)).map(slo => sloTile(fleet, slo)),
        ),
      fleetTile(fleet),
    ),
  );
}
