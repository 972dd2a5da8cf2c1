// Numbers and times in words.

export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86400;
const ROUNDING_ERROR = 1e-12;
const MOST_NAMES = 3;

export const known = Number.isFinite;

export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

// By default three digits, as in the notifications.
export function number(value, digits = 3) {
  if (!known(value)) return "unknown";
  const size = Math.abs(value);
  if (size < ROUNDING_ERROR) return "0";
  if (size >= 999.5e12) return value.toExponential(digits - 1);
  const power = size < 9999.5 ? 0 : Math.floor(Math.log10(size / 0.9995) / 3);
  const shown = (value / 1000 ** power).toPrecision(!power && size >= 999.5 ? Math.max(digits, 4) : digits);
  return Number(shown) + ["", "k", "M", "G", "T"][power];
}

// A limit such as 99.95 keeps its digits.
function limitDigits(limit) {
  return [3, 4, 5].find(digits => known(limit) && Number(limit.toPrecision(digits)) === limit) || 3;
}

export function limitText(limit) {
  return number(limit, limitDigits(limit));
}

// With as many digits as the limit, or more if the two would look the same.
export function valueText(value, limit) {
  let digits = limitDigits(limit);
  while (digits < 6 && number(value, digits) === number(limit, digits)) digits++;
  return number(value, digits);
}

export function percent(share) {
  if (!known(share)) return "unknown";
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.999) return ">99.9%";
  return `${Number((100 * share).toFixed(share < 0.1 || share > 0.99 ? 1 : 0))}%`;
}

// A model is never certain, whatever rounding makes of it.
export function chance(probability) {
  if (!known(probability)) return "unknown";
  return probability < 0.005 ? "<1%" : `${Math.min(Math.round(100 * probability), 99)}%`;
}

export function count(amount, noun, nouns = `${noun}s`) {
  return `${amount.toLocaleString("en")} ${amount === 1 ? noun : nouns}`;
}

export function duration(seconds) {
  if (!known(seconds)) return "unknown";
  if (seconds < 59.5) return `${Number(seconds.toPrecision(2))}\u00a0s`;
  const units = [
    [DAY, "days"],
    [HOUR, "h"],
    [MINUTE, "min"],
    [1, "s"],
  ];
  const first = [2 * DAY, HOUR, MINUTE].findIndex(least => Math.round(seconds) >= least);
  const [[large, name], [small, smallName]] = units.slice(first);
  const rounded = Math.round(seconds / small) * small;
  if (rounded >= 10 * large) return `${Math.round(rounded / large)}\u00a0${name}`;
  const rest = (rounded % large) / small;
  return `${Math.floor(rounded / large)}\u00a0${name}${rest ? `\u00a0${rest}\u00a0${smallName}` : ""}`;
}

export function leadText(seconds) {
  return seconds === 0 ? "on time" : `${duration(Math.abs(seconds))} ${seconds > 0 ? "early" : "late"}`;
}

export function sentence(text) {
  return `${text[0].toUpperCase()}${text.slice(1)}.`;
}

// The first few of `total` names.
export function nameList(names, total = names.length) {
  const shown = names.slice(0, MOST_NAMES);
  return shown.join(", ") + (total > shown.length ? ` and ${total - shown.length} more` : "");
}

// How times are shown.
export const clock = { local: false, seconds: false, years: false };

export const localZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

export function zoneOffset(time) {
  return clock.local ? -MINUTE * new Date(1000 * time).getTimezoneOffset() : 0;
}

// A formatter is slow to make.
const formatters = new Map();

function timeText(time, options) {
  const key = JSON.stringify(options);
  if (!formatters.has(key)) formatters.set(key, new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options }));
  return formatters.get(key).format(1000 * (time + zoneOffset(time)));
}

export function monthText(time) {
  return timeText(time, { month: "short", year: "numeric" });
}

export function dayText(time) {
  return timeText(time, { day: "numeric", month: "short" });
}

export function hourText(time, seconds = clock.seconds) {
  return new Date(1000 * (time + zoneOffset(time))).toISOString().slice(11, seconds ? 19 : 16);
}

export function moment(time) {
  const year = clock.years ? ` ${timeText(time, { year: "numeric" })}` : "";
  return `${timeText(time, { weekday: "short" })} ${dayText(time)}${year}, ${hourText(time)}`;
}

export function fullMoment(time) {
  const day = timeText(time, { day: "numeric", month: "long", year: "numeric" });
  return `${day}, ${hourText(time)} ${clock.local ? localZone() : "UTC"}`;
}
