"""Distinct citations by year on Quix Streams: expand, group by the cited paper, and keep state in its store.

usage: quix_counting.py KAFKA INPUT OUTPUT FOLDER
"""

import sys
from typing import Any

from quixstreams import Application, State

Event = dict[str, Any]


def citations(paper: Event) -> list[Event]:
    return [{"citing": paper["id"], "cited": cited, "year": paper["year"]} for cited in paper.get("references", ())]


def count(citation: Event, state: State) -> Event:
    counts, year = state.get("counts", {}), str(citation["year"])
    if not state.exists(citation["citing"]):
        state.set(citation["citing"], year)
        counts[year] = counts.get(year, 0) + 1
        state.set("counts", counts)
    return {"id": citation["cited"], "history": counts}


kafka, source, sink, folder = sys.argv[1:]
app = Application(kafka, consumer_group=f"{source}.quix", auto_offset_reset="earliest", state_dir=folder)
frame = app.dataframe(app.topic(source))
if source.endswith("papers"):
    frame = frame.apply(citations, expand=True)
frame.group_by("cited").apply(count, stateful=True).to_topic(app.topic(sink))
app.run()
