// One paper: who wrote it, the headline figures, the chart, the models side by side, and why it got its area.

const AUTHORS_SHOWN = 10;
const LINKS = [
  [/^10\.\d{4,9}(\.\d+)*\//, "https://doi.org/"],
  [/^(\d{4}\.\d{4,5}|[a-z-]+(\.[A-Za-z]{2})?\/\d{7})$/, "https://arxiv.org/abs/"],
];

const titleOf = (dossier) => dossier.title ?? dossier.history.id;
const aside = (...text) => el("p", { class: "aside" }, text);
const section = (heading, ...parts) => el("section", {}, el("h3", {}, heading), parts);

function idLink(id) {
  const site = LINKS.find(([pattern]) => pattern.test(id))?.[1];
  const path = id.split("/").map(encodeURIComponent).join("/");
  return site ? el("a", { href: site + path }, id) : el("span", {}, id);
}

function headline(dossier) {
  const { history } = dossier;
  const best = bestForecast(dossier);
  const ranked = forecastsOf(dossier).findLast((forecast) => "percentile" in forecast);
  const likely = forecastsOf(dossier).findLast((forecast) => "top10_probability" in forecast);
  const figure = (name, value, note) => el("div", {}, el("dt", {}, name), el("dd", {}, el("b", {}, value), note));
  const ahead = best && threeYears(best);
  const open = history.citations - totalThrough(history, history.as_of);
  return el(
    "dl",
    { class: "headline" },
    figure("Citations", count(history.citations), `${open ? `${count(open)} of them after` : "through"} ${history.as_of}`),
    best &&
      figure(
        `Forecast, ${history.as_of + 1}–${ahead.year}`,
        `+${count(ahead.mean)}`,
        interval(ahead) ? `80%: ${interval(ahead)}` : modelName(best.model),
      ),
    ranked &&
      figure(
        "Percentile",
        String(Math.min(99, Math.floor(ranked.percentile))),
        `of ${ranked.cohort_size ? count(ranked.cohort_size) : "those"} in its area and year`,
      ),
    likely && figure("Chance of the top 10%", chance(likely.top10_probability), "of its area and year"),
  );
}

function modelsSection(dossier) {
  const { history } = dossier;
  const forecasts = forecastsOf(dossier);
  if (!forecasts.length) return section("Forecasts", aside("No model has a forecast for this paper."));
  const years = [...new Set(forecasts.flatMap(({ horizons }) => horizons.map(({ year }) => year)))].sort();
  const columns = forecasts.flatMap(({ model, horizons }) => {
    const column = (heading, cell) => {
      const cells = new Map(horizons.map((horizon) => [horizon.year, cell(horizon)]));
      return { heading, cells };
    };
    const means = column(modelName(model), ({ mean }) => count(mean));
    return interval(horizons[0]) ? [means, column("80% interval", interval)] : [means];
  });
  const rows = years.map((year) => [String(year), ...columns.map(({ cells }) => cells.get(year))]);
  const open = history.citations > totalThrough(history, history.as_of);
  const unlearned = forecasts.filter(({ fallback }) => fallback).map(({ model }) => modelName(model));
  return section(
    `Citations gained after ${history.as_of}`,
    table("Forecasts of each model", ["Through", ...columns.map(({ heading }) => heading)], rows),
    open && forecasts.some(({ model }) => model !== "blend") && aside(`MM and GCN see nothing after ${history.as_of}.`),
    unlearned.length > 0 &&
      aside(`${unlearned.join(", ")}: with no outcomes to learn from, the paper's yearly mean is carried forward.`),
  );
}

function areaSection({ history, venue }) {
  const sure = "area_confidence" in history ? `, with a confidence of ${chance(history.area_confidence)}` : "";
  const grounds = {
    given: "The area came with the paper.",
    venue: `Its venue${venue ? `, ${venue},` : ""} belongs to this area.`,
    classifier: `The classifier chose it${sure}.`,
    none: "None came with it or its venue, and the classifier had nothing to go on. Models of all papers together serve it.",
  }[history.area_source];
  const others = (history.areas ?? []).filter((area) => area !== history.area);
  const share = (value) => {
    const cell = el("span", { class: "share" }, percent(value));
    cell.style.setProperty("--share", percent(value));
    return cell;
  };
  const rows = (history.area_scores ?? []).map(({ area, score, text, references, citations }) => [
    area,
    ...[score, text, references, citations].map(share),
  ]);
  return section(
    history.area ? `Why its area is ${history.area}` : "Why it has no area",
    el("p", {}, grounds, others.length > 0 && ` It also fits ${others.join(", ")}.`),
    rows.length > 0 && [
      table("Evidence for each area", ["Area", "Score", "Text", "Cites", "Cited by"], rows),
      aside("Each area's share of the evidence: similar text, papers that this one cites, and papers that cite it."),
    ],
  );
}

function paperView(dossier, day) {
  const { history, authors, venue, ids } = dossier;
  const names = authors.slice(0, AUTHORS_SHOWN).join("; ") + (authors.length > AUTHORS_SHOWN ? "; et al." : "");
  const facts = [history.date ?? history.year, venue, history.area].filter(Boolean).map((fact) => el("span", {}, fact));
  return [
    el("h2", { dir: "auto" }, titleOf(dossier)),
    names && el("p", { dir: "auto" }, names),
    el("p", { class: "facts aside" }, facts, [history.id, ...ids].map(idLink)),
    history.retracted && el("p", { class: "notice" }, "This paper was retracted, and stays out of the rankings."),
    headline(dossier),
    chartFigure(dossier, day),
    history.counts_from > history.year && aside(`Citations before ${history.counts_from} are unknown.`),
    el("div", { class: "pair" }, modelsSection(dossier), areaSection(dossier)),
  ].filter(Boolean);
}
