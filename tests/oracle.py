"""Small, tangled sets of events, and the counting rules written out plainly to judge them by."""

from datetime import UTC, datetime

from hypothesis import strategies as st

IDS = st.sampled_from("ABCDEFGH")
YEARS = st.integers(2015, 2021)
EVENTS = st.one_of(
    st.fixed_dictionaries(
        {"id": IDS},
        optional={
            "year": YEARS,
            "title": st.sampled_from(["one", "two"]),
            "references": st.lists(IDS, max_size=4),
            "counts": st.dictionaries(YEARS.map(str), st.integers(0, 3), max_size=2),
        },
    ),
    st.fixed_dictionaries({"id": IDS, "year": YEARS, "references": st.lists(IDS, max_size=4)}),
    st.fixed_dictionaries({"citing": IDS, "cited": IDS}, optional={"year": YEARS}),
)
LINKS = st.one_of(
    st.fixed_dictionaries({"merge": IDS, "into": IDS}),
    st.fixed_dictionaries({"id": IDS, "aliases": st.lists(IDS, max_size=1)}),
)
SENT = st.integers(1, 4).map(lambda day: datetime(2022, 1, day, tzinfo=UTC))  # few, so that ties happen


@st.composite
def sent_events(draw):
    """Pairs of an event and its timestamp."""
    events = draw(st.lists(EVENTS, min_size=1, max_size=14)) + draw(st.lists(LINKS, max_size=3))
    return [(event, draw(SENT)) for event in events]


@st.composite
def shuffled_with_repeats(draw, sent):
    return draw(st.permutations(sent + draw(st.lists(st.sampled_from(sent), max_size=6))))


def _names(events):
    links = {(e["merge"], e["into"]) for e in events if "merge" in e}
    links |= {(alias, e["id"]) for e in events for alias in e.get("aliases", ())}

    def reach(name, steps):
        found = {name}
        while more := {new for old, new in steps if old in found} - found:
            found |= more
        return found

    def name_of(name):
        work = reach(name, links | {(new, old) for old, new in links})
        return min(one for one in work if all(one in reach(other, links) for other in reach(one, links)))

    return name_of


def expected_histories(sent):
    name_of = _names([event for event, _ in sent])
    fields, stated = {}, {}
    for event, when in sent:
        if "id" in event:
            work = name_of(event["id"])
            for field in ("year", "counts"):
                if field in event:
                    content = str(dict(sorted(event[field].items()))) if field == "counts" else event[field]
                    fields.setdefault((work, field), []).append((when, content, event[field]))
            for cited in event.get("references", ()):
                stated.setdefault((work, name_of(cited)), [])
        elif "citing" in event:
            years = stated.setdefault((name_of(event["citing"]), name_of(event["cited"])), [])
            years += [event["year"]] if "year" in event else []
    latest = {key: max(values, key=lambda one: one[:2])[2] for key, values in fields.items()}
    published = {work: year for (work, field), year in latest.items() if field == "year"}

    def by_year(work, years):
        years = [max(year, published[work]) for year in years if year and year >= published[work] - 2]
        return {year: years.count(year) for year in years}

    histories = {}
    for work in published:
        citers = {citing: years for (citing, cited), years in stated.items() if cited == work != citing}
        counted = by_year(work, [published.get(citing) or min(years, default=0) for citing, years in citers.items()])
        supplied = by_year(work, [int(y) for y, n in latest.get((work, "counts"), {}).items() for _ in range(n)])
        histories[work] = {year: max(counted.get(year, 0), supplied.get(year, 0)) for year in counted | supplied}
    return histories
