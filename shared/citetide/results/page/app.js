// The page's state is its address, as #by=top&area=vision&year=2021&paper=W1, so every view can be linked to.

const PAGE = 50;
const catalog = REPORT ? reportCatalog(REPORT) : servedCatalog();
const [filters, lookup] = [byId("filters"), byId("lookup")];
let overview;
let listed = { key: null, limit: PAGE, papers: [] };
let turn = 0; // an answer that comes after a later question is dropped

const withoutBlanks = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
const forecasting = () => Object.keys(overview.models).length > 0;

function state() {
  const { by, area, year, paper } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return { by: by === "top" || !forecasting() ? "top" : "rising", area, year, paper };
}

const address = (changes) => `#${new URLSearchParams(withoutBlanks({ ...state(), ...changes }))}`;

function complain(error) {
  byId("problem").textContent = error?.message.replace(/^./, (first) => first.toUpperCase()) ?? "";
  byId("problem").hidden = !error;
}

function row(dossier, by) {
  const { history } = dossier;
  const best = bestForecast(dossier);
  const figure = !best ? count(history.citations) : by === "top" ? count(threeYears(best).mean) : signed(rise(dossier, best));
  const facts = [history.year, history.area, `cited ${count(history.citations)}`].filter(Boolean).join(" · ");
  const parts = [el("span", { dir: "auto" }, titleOf(dossier)), el("b", {}, figure), el("small", {}, facts)];
  return el("li", {}, el("a", { href: address({ paper: history.id }) }, parts));
}

function showList({ by, area, year }) {
  const { papers, limit } = listed;
  const [from, to] = [overview.as_of + 1, overview.as_of + 3];
  const meaning = {
    rising: `Forecast gain in citations a year, against ${overview.as_of}.`,
    top: forecasting() ? `Forecast citations over ${from}–${to}.` : "Citations so far. No model was run.",
  }[by];
  Object.entries({ by, area, year }).forEach(([name, value]) => (filters.elements[name].value = value ?? ""));
  byId("meaning").textContent = papers.length ? meaning : "No paper here matches these filters.";
  byId("papers").replaceChildren(...papers.map((dossier) => row(dossier, by)));
  byId("more").hidden = papers.length < limit || limit >= MOST_LISTED;
}

function showPaper(dossier, asked) {
  const links = byId("papers").querySelectorAll("a");
  // On a phone, the way back from a paper leads to its place in the list.
  const left = !asked && !byId("ranking").offsetParent && byId("papers").querySelector("[aria-current]");
  listed.papers.forEach(({ history }, n) => (links[n].ariaCurrent = history.id === dossier?.history.id ? "true" : null));
  const back = el("a", { class: "back", href: address({ paper: null }) }, "← Ranking");
  byId("paper").replaceChildren(...(dossier ? [back, ...paperView(dossier, overview.day)] : []));
  document.body.classList.toggle("reading", asked);
  document.title = asked ? `${titleOf(dossier)} · citetide` : "citetide";
  if (left) left.focus();
  if (asked && !byId("ranking").offsetParent) {
    byId("paper").focus();
    scrollTo(0, 0);
  }
}

async function show(more = 0) {
  const [mine, now] = [++turn, state()];
  const key = JSON.stringify([now.by, now.area, now.year]);
  complain(null);
  try {
    if (key !== listed.key || more) {
      const limit = key === listed.key ? listed.limit + more : PAGE;
      const papers = await catalog.ranked(now.by, withoutBlanks({ area: now.area, year: now.year }), limit);
      if (mine !== turn) return;
      listed = { key, limit, papers };
      showList(now);
    }
    const dossier = now.paper ? await catalog.paper(now.paper) : listed.papers[0];
    if (mine === turn) showPaper(dossier, Boolean(now.paper));
  } catch (error) {
    if (mine !== turn) return;
    showPaper(null, false);
    complain(error);
  }
}

async function start() {
  overview = await catalog.overview();
  const reach = overview.day === `${overview.as_of}-12-31` ? [] : [", with data to ", el("time", {}, overview.day)];
  byId("overview").append(`${plural(overview.papers, "paper")}, as of ${overview.as_of}`, ...reach);
  if (overview.note) byId("overview").append(el("mark", {}, overview.note));
  byId("extent").textContent = catalog.extent;
  const options = (all, values) => [new Option(all, ""), ...values.map((value) => new Option(value, value))];
  filters.elements.area.append(...options("All areas", overview.areas));
  filters.elements.area.hidden = !overview.areas.length;
  filters.elements.year.append(...options("All years", overview.years.toSorted((a, b) => b - a)));
  filters.querySelector("[value=rising]").disabled = !forecasting();
  filters.onchange = () => (location.hash = address({ ...Object.fromEntries(new FormData(filters)), paper: null }));
  byId("more").onclick = () => show(PAGE);
  onhashchange = () => show();
  document.querySelector("main").hidden = false;
  await show();
}

lookup.onsubmit = (event) => {
  event.preventDefault();
  if (overview) location.hash = address({ paper: lookup.elements.paper.value.trim() });
};
start().catch(complain);
