// Elements and figures. Strings become text nodes and attribute values only, so outside text is never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);

// The first cell of each row is its heading.
function table(caption, headings, rows) {
  const head = el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)));
  const body = rows.map(([first, ...rest]) =>
    el("tr", {}, el("th", { scope: "row" }, first), rest.map((cell) => el("td", {}, cell))),
  );
  const whole = el("table", {}, el("thead", {}, head), el("tbody", {}, body));
  return el("div", { class: "scroll", role: "group", "aria-label": caption, tabindex: 0 }, whole);
}

const count = (number) => number.toLocaleString("en", { maximumFractionDigits: Math.abs(number) < 10 ? 1 : 0 });
const signed = (number) => (number <= -0.05 ? "−" : "+") + count(Math.abs(number));
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;
// A forecast is never certain, so rounding must not say that it is.
const chance = (probability) => (probability < 0.01 ? "<1%" : probability > 0.99 ? ">99%" : percent(probability));
const interval = (horizon) => ("low" in horizon ? `${count(horizon.low)} to ${count(horizon.high)}` : null);
const modelName = (model) => (model === "blend" ? "Blend" : model.toUpperCase());
