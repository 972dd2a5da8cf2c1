// The reader's place: the address of the view, and what must outlast a redrawing.

const PARTS = ["fleet", "slo", "host", "incident", "at", "section"];
const FOCUSABLE = "a, button, summary, [tabindex], tbody tr";

// The parts of the page's address. A bare word is a section.
export function here() {
  const text = location.hash.slice(1);
  return text && !text.includes("=") ? { section: text } : Object.fromEntries(new URLSearchParams(text));
}

export function query(parts, names = PARTS) {
  return names
    .filter(name => parts[name])
    .map(name => `${name}=${encodeURIComponent(parts[name])}`)
    .join("&");
}

export function address(parts) {
  return `#${query(parts)}`;
}

const memory = new Map();

export function forget() {
  memory.clear();
}

// An object that is the same each time the view is drawn.
export function remembered(key, first) {
  if (!memory.has(key)) memory.set(key, { ...first });
  return memory.get(key);
}

// Keys by which the elements can be known again after a redrawing: the section, the name, and a count.
function keyed(selector, nameOf) {
  const seen = new Map();
  return new Map(
    [...document.querySelectorAll("nav, section")].flatMap(part =>
      [...part.querySelectorAll(selector)].map(node => {
        const name = `${part.id} ${node.tagName} ${nameOf(node)}`;
        seen.set(name, (seen.get(name) || 0) + 1);
        return [`${name} ${seen.get(name)}`, node];
      }),
    ),
  );
}

const folds = () => keyed("details", node => node.className);
const controls = () => keyed(FOCUSABLE, node => node.getAttribute("href") || node.dataset.key || "");
const landmarks = () => keyed("h2, .panel", node => node.className);

// Calls `redraw`, and then puts back the open folds, the focus, and what was at the top of the window.
export function keepingPlace(redraw) {
  const opened = new Map([...folds()].map(([key, node]) => [key, node.open]));
  const [focused] = [...controls()].find(([, node]) => node === document.activeElement) || [];
  const tops = [...landmarks()].map(([key, node]) => [key, node.getBoundingClientRect().top]);
  const scrolled = scrollY;
  redraw();
  folds().forEach((node, key) => {
    if (opened.has(key)) node.open = opened.get(key);
  });
  const marks = landmarks();
  const near = tops.filter(([key]) => marks.has(key)).sort((a, b) => Math.abs(a[1]) - Math.abs(b[1]))[0];
  scrollTo(0, scrolled && near ? scrollY + marks.get(near[0]).getBoundingClientRect().top - near[1] : scrolled);
  const control = controls().get(focused);
  if (control && control.tagName === "TR") control.tabIndex = -1;
  if (control) control.focus({ preventScroll: true });
}
