// Two catalogs with the same three questions: one asks the api, and one reads the report inside this page.

const { models: MODELS, report: REPORT } = JSON.parse(byId("data").textContent);
const MOST_LISTED = 500;

const forecastsOf = (dossier) => MODELS.map((model) => dossier.forecasts[model]).filter(Boolean);
const bestForecast = (dossier) => forecastsOf(dossier).at(-1);
const threeYears = (forecast) => forecast.horizons[2];
const rise = ({ history }, forecast) => threeYears(forecast).mean / 3 - (history.history[history.as_of] ?? 0);

function servedCatalog() {
  async function get(path) {
    // The path is relative, so the api may sit under any prefix.
    const response = await fetch(`v1/${path}`).catch(() => null);
    const body = await response?.json().catch(() => null);
    if (response?.ok && body) return body;
    throw new Error(body?.detail ?? "The api cannot be reached. Reload the page to try again.");
  }
  return {
    extent: "",
    overview: () => get("overview"),
    paper: (id) => get(`papers/${encodeURIComponent(id)}`),
    ranked: (by, filters, limit) => get(`${by}?${new URLSearchParams({ ...filters, limit })}`),
  };
}

function reportCatalog({ overview, papers, listings }) {
  const whole = papers.length >= overview.papers;
  const extent = whole
    ? `This report holds ${papers.length === 1 ? "the one paper" : `all ${count(papers.length)} papers`}.`
    : `This report holds only the top and rising papers, overall and in each area and year: ${count(papers.length)} ` +
      `of ${count(overview.papers)}. ranking.csv and papers.jsonl have the rest.`;
  const bare = (id) =>
    id
      .toLowerCase()
      .replace(/^(https?:\/\/)?([a-z]+\.)?(doi\.org|openalex\.org(\/works)?|arxiv\.org\/(abs|pdf))\//, "")
      .replace(/^(doi|arxiv|openalex):\s*/, "")
      .replaceAll("%2f", "/")
      .replace(/^(\d{4}\.\d{4,5}|[a-z.-]+\/\d{7})(v\d+)?(\.pdf)?$/, "$1");
  const holding = (matches) => papers.find(({ history, ids }) => [history.id, ...ids].some(matches));

  async function paper(id) {
    const wanted = bare(id);
    const found = holding((one) => one === id) ?? holding((one) => bare(one) === wanted);
    if (!found) throw new Error(`No paper here has the id “${id}”. ${extent}`);
    return found;
  }

  async function ranked(by, { area, year }, limit) {
    const { papers: places, leaders, depth } = listings[by];
    const [found, taken] = [[], new Map()];
    // Once a cohort has given all that was kept of it, a paper that was left out may be the next best.
    let exhausted = depth === 0;
    for (const [rank, place] of places.entries()) {
      if (found.length === limit || (exhausted && rank >= leaders && !whole)) break;
      const { history } = papers[place];
      if ((area && history.area !== area) || (year && history.year !== Number(year))) continue;
      found.push(papers[place]);
      const cohort = `${history.year} ${history.area ?? ""}`;
      taken.set(cohort, (taken.get(cohort) ?? 0) + 1);
      exhausted ||= taken.get(cohort) >= depth;
    }
    return found;
  }

  return { extent, overview: async () => overview, paper, ranked };
}
