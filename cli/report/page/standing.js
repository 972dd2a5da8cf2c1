// How an SLO and a fleet stand, in words. Nothing here is called good without fresh evidence.
import { isAlerting, isJudged, isPast, stateName } from "./fleet.js";
import { chance, count, duration, known, limitText, nameList, number, percent, sentence, valueText } from "./words.js";

// From the worst. `hosts` is which of an SLO's counts of hosts goes with it.
const STANDINGS = [
  { look: "failure", badge: "Missed", one: "is being missed", several: "are being missed", hosts: "failure" },
  { look: "warning", badge: "At risk", one: "is at risk", several: "are at risk", hosts: "warning" },
  {
    look: "warning",
    badge: "Past its limit",
    one: "has just passed its limit",
    several: "have just passed their limits",
    hosts: "past",
  },
  { look: "unsure", badge: "Not known", one: "cannot be judged", several: "cannot be judged" },
  { look: "okay", badge: "Met", one: "is met", several: "are met" },
].map((each, rank) => ({ ...each, rank }));

// From the worst.
export const LOOKS = ["failure", "warning", "unsure", "plain", "okay"];

const BASES = {
  guess: "a guess: the forecast has hardly been checked yet",
  forecast: "the metric's forecast and its past errors, not on past misses",
  trend: "a steady approach to the limit",
  violations: "the metric's forecast, and what came before past misses",
};

// Of an SLO, or of one of its hosts.
export function standing(slo, subject = slo) {
  const { counts } = subject;
  const judged =
    counts && counts.all ? counts.unknown < counts.all && subject.condition !== "UNKNOWN" : isJudged(subject);
  return STANDINGS[
    [
      subject.condition === "FAILURE",
      subject.condition === "WARNING",
      isPast(subject, slo) || Boolean(counts && counts.past),
      !judged,
      true,
    ].indexOf(true)
  ];
}

export const isHealthy = slo => standing(slo).look === "okay";

export function worstFirst(slos) {
  const eta = slo => (known(slo.eta) ? slo.eta : Infinity);
  return [...slos].sort(
    (a, b) => standing(a).rank - standing(b).rank || eta(a) - eta(b) || b.probability - a.probability,
  );
}

export function objectiveText(slo) {
  if (slo.by_burn) return `${slo.target}% of events good`;
  const limit = known(slo.limit) ? limitText(slo.limit) : "a limit that is still being learned";
  return `${slo.metric} at ${slo.minimum ? "least" : "most"} ${limit}${slo.scope === "host" ? " on each host" : ""}`;
}

export function riskText(slo) {
  return slo.horizon ? `Risk within ${duration(slo.horizon)}` : "Estimated risk";
}

export function riskOf({ probability, basis }) {
  return chance(probability) + (basis === "guess" ? " (a guess)" : "");
}

export function basisText({ probability, basis }) {
  return known(probability) && BASES[basis] ? `The risk rests on ${BASES[basis]}.` : "";
}

export function timeLeft({ eta, eta_low: low, eta_high: high }) {
  if (!(eta > 0)) return "";
  const range = known(high) ? `${duration(low)} to ${duration(high)}` : `${duration(low)} or more`;
  return `about ${duration(eta)}${known(low) ? ` (${range})` : ""}`;
}

export function ago(fleet, time) {
  return fleet.time > time ? `${duration(fleet.time - time)} earlier` : "in the last step";
}

// The value, or else the last one and its age.
export function valueOf(fleet, slo, { value, limit, idle, last_value: last, last_time: time }) {
  if (idle) return "no traffic";
  if (slo.by_burn && known(value)) return `${percent(value)} bad`;
  return known(value) || !known(last) ? valueText(value, limit) : `last ${valueText(last, limit)}, ${ago(fleet, time)}`;
}

function valueSentence(fleet, slo, subject) {
  const what = `${slo.metric}${subject.instance ? ` (${subject.instance})` : ""}${subject.host ? ` on ${subject.host}` : ""}`;
  const side = value =>
    isPast({ value, limit: subject.limit }, slo) ? ["above", "below"][Number(slo.minimum)] : "within";
  const judge = value =>
    valueText(value, subject.limit) +
    (known(subject.limit)
      ? `, ${side(value)} its limit of ${limitText(subject.limit)}`
      : ", and its limit is not known yet");
  if (subject.idle) return "There is no traffic, which is neither good nor bad.";
  if (slo.by_burn && known(subject.value))
    return `${percent(subject.value)} of the last step's events were bad, against a target of ${slo.target}% good.`;
  if (known(subject.value)) return `${what} is ${judge(subject.value)}.`;
  const open = isAlerting(subject) ? ", so its alert stays open" : "";
  const last = known(subject.last_value)
    ? ` Its last, ${ago(fleet, subject.last_time)}, was ${judge(subject.last_value)}.`
    : "";
  const pending = last && subject.condition === "FAILURE" && !isPast({ ...subject, value: subject.last_value }, slo);
  if (pending)
    return `${what} has no value in the last step.${last} It takes ${count(slo.hits, "good step")} to end the alert.`;
  return `${what} has no value in the last step${open}.${last || (subject.unknown ? ` ${sentence(subject.unknown)}` : "")}`;
}

// The subject that the SLO's standing comes from.
export function worstSubject(slo) {
  const fits = subject => standing(slo, { ...subject, counts: null }) === standing(slo);
  return fits(slo) ? slo : slo.hosts.find(fits) || slo;
}

export function situation(fleet, slo, subject = worstSubject(slo)) {
  const { condition, probability, since } = subject;
  const risk = slo.horizon
    ? `The risk of a miss within ${duration(slo.horizon)}`
    : "Judged by the other metrics, the risk of a miss";
  const { unknown, all } = slo.counts;
  return [
    valueSentence(fleet, slo, subject),
    slo.vanished && `Gone silent while missing it: ${slo.vanished}.`,
    timeLeft(subject) && `It passes the limit in ${timeLeft(subject)}.`,
    condition !== "FAILURE" && known(probability) && `${risk} is ${riskOf(subject)}.`,
    isAlerting(subject) &&
      subject.burn_rate > 1 &&
      `The error budget burns ${number(subject.burn_rate, 2)} times as fast as it may.`,
    isAlerting(subject) && known(since) && `The ${condition.toLowerCase()} began ${ago(fleet, since)}.`,
    unknown > 0 && unknown < all && `${unknown} of its ${all} hosts ${unknown > 1 ? "have" : "has"} no value.`,
  ]
    .filter(Boolean)
    .join(" ");
}

// It speaks only of the time that was judged, and of warnings only where there was a forecast.
export function recordText({ review }) {
  const { violations, warning, judged_seconds: judged, forecast_seconds: forecast } = review;
  const whole = review.until - review.from;
  if (!judged) return "No step has been judged yet.";
  const period =
    judged < 0.95 * whole
      ? `In the ${duration(judged)} of ${duration(whole)} that could be judged`
      : `In ${duration(whole)}`;
  const misses = ["never missed", "missed once"][violations] || `missed ${count(violations, "time")}`;
  if (!forecast) return `${period}: ${misses}. There has been no forecast to warn by.`;
  const once = warning.caught_early ? ", after a warning" : ", with no warning";
  const early = violations > 1 ? `, ${warning.caught_early || "none"} of them after a warning` : ["", once][violations];
  const wrong = warning.false_alarms ? count(warning.false_alarms, "false alarm") : "no false alarm";
  const waiting = warning.pages - warning.real - warning.false_alarms;
  const open = waiting ? `, and ${count(waiting, "alert")} too new to tell` : "";
  const idle =
    warning.false_time >= 0.01 ? `; ${percent(warning.false_time)} of the time in alert with no miss near` : "";
  const covered =
    forecast < 0.9 * judged ? ` There was a forecast for ${percent(forecast / judged)} of that time.` : "";
  return `${period}: ${misses}${early}; ${wrong}${open}${idle}.${covered}`;
}

export function sloVerdict(fleet, candidates) {
  const [slo] = worstFirst(candidates);
  const { look, one, several, hosts } = standing(slo);
  const slos = worstFirst(candidates).filter(each => standing(each) === standing(slo));
  const affected = slo.counts[hosts];
  const where = affected ? ` on ${affected > 1 ? count(affected, "host") : worstSubject(slo).host}` : "";
  if (slos.length === 1)
    return { look, slo, headline: `The ${slo.name} SLO ${one}${where}`, detail: situation(fleet, slo) };
  if (look === "okay") return { look, headline: `All ${slos.length} SLOs are met` };
  const headline = `${slos.length} SLOs ${several}: ${nameList(slos.map(each => each.name))}`;
  return { look, slo, headline, detail: `${slo.name}: ${situation(fleet, slo)}` };
}

function stateVerdict(fleet) {
  const { latest } = fleet;
  const detail = "No SLO is set, so nothing here says whether that is good or bad.";
  if (!latest)
    return { look: "unsure", headline: "Nothing has been found", detail: "States are off, and no SLO is set." };
  if (!known(latest.state)) return { look: "unsure", headline: "Still learning the fleet's states" };
  if (!latest.state) return { look: "warning", headline: "The fleet is like no known state", detail };
  return {
    look: "plain",
    headline: `The fleet is in state ${latest.state}: ${stateName(fleet, latest.state)}`,
    detail,
  };
}

// Silent hosts have a verdict of their own.
export function openFindings(fleet) {
  return fleet.findings.filter(finding => !finding.to && finding.kind !== "silent");
}

export function lostCount(fleet) {
  return known(fleet.lost) ? fleet.lost : fleet.silent;
}

function lostVerdict(fleet) {
  const lost = lostCount(fleet);
  const names = fleet.absences.filter(each => each.lost).map(each => each.host);
  if (!fleet.reporting && !fleet.slos.some(slo => known(slo.value)))
    return { look: lost ? "warning" : "unsure", headline: "No host is reporting", first: true };
  const headline = `${lost} of ${count(lost + fleet.reporting, "host")} ${lost > 1 ? "are" : "is"} silent`;
  return lost > 0 && { look: "warning", headline: names.length ? `${headline}: ${nameList(names)}` : headline };
}

function findingsVerdict(fleet) {
  const open = openFindings(fleet);
  const [filling] = open.filter(finding => finding.kind === "filling").sort((a, b) => a.eta - b.eta);
  const hosts = [...new Set(open.map(finding => finding.host))];
  const others = hosts.filter(host => filling && host !== filling.host);
  if (filling) {
    const also = others.length > 0 && `Also worth a look: ${nameList(others)}.`;
    return { look: "warning", headline: `${filling.host}: ${filling.text.split(", ")[0]}`, also };
  }
  return hosts.length > 0 && { look: "plain", headline: `Worth a look: ${nameList(hosts)}` };
}

// What keeps fleetstate itself from watching or telling.
function ownVerdicts({ concerns, templates, refused_slos: refused }) {
  const empty = templates.filter(each => !each.slos).map(each => each.name);
  return [
    concerns.length > 0 && {
      look: "warning",
      headline: "The daemon itself has trouble",
      also: concerns.map(text => `${text}.`).join(" "),
    },
    empty.length > 0 && { look: "unsure", headline: `No metric matches the SLO template ${nameList(empty)}` },
    refused > 0 && { look: "unsure", headline: `MaxSLOs leaves ${count(refused, "SLO")} unwatched` },
  ];
}

// The worst that can be said of the fleet, with the rest as `also`.
export function fleetVerdict(fleet) {
  if (!known(fleet.time)) return { look: "unsure", headline: "No values have arrived yet" };
  const lost = lostVerdict(fleet);
  const own = fleet.slos.length ? sloVerdict(fleet, fleet.slos) : stateVerdict(fleet);
  const rank = each => {
    if (each.first && own.look !== "failure") return -1;
    return each === own && !fleet.slos.length && own.look !== "warning" ? LOOKS.length : LOOKS.indexOf(each.look);
  };
  const [found, ...rest] = [own, lost, findingsVerdict(fleet), ...ownVerdicts(fleet)]
    .filter(Boolean)
    .sort((a, b) => rank(a) - rank(b));
  const told = rest.filter(each => rank(each) < LOOKS.length);
  return {
    ...found,
    also: [found.also, ...told.flatMap(each => [`${each.headline}.`, each.also])].filter(Boolean).join(" "),
  };
}

// What is said of a fleet whose answers are not of the present.
export function dated(fleet, verdict) {
  if (!fleet.stale || !known(fleet.time)) return verdict;
  const detail = `Last known: ${verdict.headline}. ${verdict.detail || ""}`;
  return { ...verdict, look: "unsure", headline: `Out of date: ${fleet.stale}`, detail };
}
