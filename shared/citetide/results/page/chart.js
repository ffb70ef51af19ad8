// The fan chart: a paper's running total and each model's forecast of it, above its citations year by year.

const YEARS_BACK = 15;
const YEARS_AHEAD = 5; // a ten-year fan would flatten everything before it; the table has those figures
const FRAME = { left: 46, right: 16, top: 10, plot: 220, gap: 26, bars: 50, axis: 24 };

const totalThrough = (history, last) =>
  Object.entries(history.history).reduce((sum, [year, cited]) => sum + (year <= last ? cited : 0), 0);
const range = (first, last, step = 1) =>
  Array.from({ length: Math.floor((last - first) / step) + 1 }, (_, n) => first + n * step);

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}

// What to draw, as [year, citations] points. A year's point is its end.
function series(dossier, day) {
  const { history } = dossier;
  const asOf = history.as_of;
  const first = Math.min(asOf, Math.max(history.year - 1, (history.counts_from ?? 0) - 1, asOf - YEARS_BACK));
  const start = [asOf, totalThrough(history, asOf)];
  const lines = forecastsOf(dossier).map(({ model, horizons }) => {
    const near = horizons.filter(({ year }) => year <= asOf + YEARS_AHEAD);
    return { model, near, points: [start, ...near.map(({ year, total }) => [year, total])] };
  });
  const spread = lines.findLast(({ near }) => near.length && "low" in near[0])?.near;
  const edge = (side) => spread.map((horizon) => [horizon.year, start[1] + horizon[side]]);
  const elapsed = (Date.parse(day) - Date.UTC(asOf, 11, 31)) / (365.25 * 864e5);
  return {
    past: range(first, asOf).map((year) => [year, totalThrough(history, year)]),
    now: elapsed > 0 ? [[asOf + elapsed, history.citations]] : [],
    fan: spread ? [start, ...edge("high"), ...edge("low").reverse()] : [],
    lines,
  };
}

function fanChart(history, { past, now, fan, lines }, width) {
  const all = [...past, ...now, ...fan, ...lines.flatMap(({ points }) => points)];
  const first = past[0][0];
  const last = Math.max(history.as_of + 1, ...all.map(([year]) => Math.ceil(year)));
  const highest = Math.max(1, ...all.map(([, total]) => total));
  const step = roundStep(highest / 5);
  const ceiling = step * Math.ceil(highest / step);
  const [right, floor] = [width - FRAME.right, FRAME.top + FRAME.plot];
  const ground = floor + FRAME.gap + FRAME.bars;
  const slot = (right - FRAME.left) / (last - first + 0.4);
  const x = (year) => FRAME.left + slot * (year - first + 0.4);
  const y = (total) => floor - (FRAME.plot * total) / ceiling;
  const shape = (tag, name, points) =>
    svg(tag, { class: name, points: points.map(([year, total]) => `${x(year)},${y(total)}`).join(" ") });
  const label = (name, x, y, text) => svg("text", { class: name, x, y }, String(text));
  const rule = (y) => svg("line", { class: "grid", x1: FRAME.left, x2: right, y1: y, y2: y });

  const counted = range(first, last).filter((year) => history.history[year]);
  const tallest = Math.max(...counted.map((year) => history.history[year]));
  const bars = counted.map((year) => {
    const cited = history.history[year];
    const [height, wide] = [Math.max(1, (FRAME.bars * cited) / tallest), Math.min(0.7 * slot, 30)];
    const name = year > history.as_of ? "bar open" : "bar";
    const told = svg("title", {}, `${year}: ${plural(cited, "citation")}${year > history.as_of ? " so far" : ""}`);
    return [
      svg("rect", { class: name, x: x(year) - wide / 2, y: ground - height, width: wide, height }, told),
      slot > 7 * count(tallest).length && label("middle", x(year), ground - height - 4, count(cited)),
    ];
  });

  const every = roundStep(40 / slot);
  const summary = `Citations from ${first} to ${last}. ${counted.map((year) => `${year}: ${history.history[year]}`).join(", ")}`;
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${ground + FRAME.axis}`, role: "img", "aria-label": summary },
    range(0, ceiling, step).map((total) => [
      rule(y(total)),
      label("end", FRAME.left - 6, y(total) + 4, total.toLocaleString("en", { notation: "compact" })),
    ]),
    svg("line", { class: "divide", x1: x(history.as_of), x2: x(history.as_of), y1: FRAME.top, y2: floor }),
    fan.length > 0 && shape("polygon", "fan", fan),
    lines.map(({ model, points }) => shape("polyline", `line ${model}`, points)),
    shape("polyline", "line past", past),
    now.map(([year, total]) => svg("circle", { class: "now", cx: x(year), cy: y(total), r: 4 })),
    rule(ground),
    label("end", FRAME.left - 6, ground, "yearly"),
    bars,
    range(every * Math.ceil(first / every), last, every).map((year) => label("middle", x(year), ground + 17, year)),
  );
}

function legend({ now, fan, lines }) {
  const key = (mark, text) => el("li", {}, svg("svg", { viewBox: "0 0 24 10", "aria-hidden": true }, mark), text);
  const stroke = (name) => svg("polyline", { class: `line ${name}`, points: "1,5 23,5" });
  return el(
    "ul",
    { class: "legend" },
    key(stroke("past"), "Total at each year's end"),
    now.length > 0 && key(svg("circle", { class: "now", cx: 12, cy: 5, r: 4 }), "So far"),
    lines.map(({ model }) => key(stroke(model), modelName(model))),
    fan.length > 0 && key(svg("rect", { class: "fan", width: 24, height: 10 }), "80% interval"),
  );
}

// It is drawn anew at each width, since a scaled chart's labels would be too small on a phone.
function chartFigure(dossier, day) {
  const [drawn, holder] = [series(dossier, day), el("div", { class: "chart" })];
  const watcher = new ResizeObserver(() => {
    if (!holder.isConnected) watcher.disconnect();
    if (holder.clientWidth) holder.replaceChildren(fanChart(dossier.history, drawn, holder.clientWidth));
  });
  watcher.observe(holder);
  return el("figure", {}, holder, el("figcaption", {}, legend(drawn)));
}
