"""The whole path from events to forecasts, with no server. The trainer takes the same first steps."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

import msgspec
import numpy as np

from citetide import arrays
from citetide.areas import Classifier, Placements, new_classifier
from citetide.areas.taxonomy import Taxonomy
from citetide.arrivals import arrivals
from citetide.clock import Clock, read_clock
from citetide.corpus import Corpus, compile_corpus
from citetide.days import YEAR, day_number
from citetide.errors import CitetideError
from citetide.events import Event, Paper
from citetide.ids import SIMULATED
from citetide.ledger import Ledger
from citetide.models import chosen_models, new_model
from citetide.models.base import Batch, Scene
from citetide.models.mm import MM
from citetide.progress import task
from citetide.recording import dossier, forecast_records, history_records
from citetide.records import Dossier, Placement, Reason, Rejection
from citetide.results.catalog import Overview
from citetide.settings import Settings
from citetide.sources import read_events
from citetide.sources.tally import Tally

CHUNK = 10_000  # papers forecast at a time


@dataclass
class Loaded:
    corpus: Corpus
    rejections: list[Rejection]
    summary: str


def load(paths: Sequence[str | Path], format: str | None = None) -> Loaded:
    return gather(read_events(paths, format))


def gather(chunks: Iterable[list[Event | Rejection]]) -> Loaded:
    tally, ledger = Tally(), Ledger()
    for chunk in chunks:
        ledger.add(tally.add(chunk))
    if not tally.events:
        raise CitetideError(f"nothing could be read.\n{tally.summary()}")
    with task("Counting citations"):
        facts = ledger.facts()
        del ledger
        compiled = compile_corpus(facts)
    tally.add(list(compiled.rejections))
    return Loaded(compiled.corpus, tally.rejections, tally.summary(compiled.references, compiled.outside))


@dataclass
class Staged:
    scene: Scene
    placements: Placements
    classifier: Classifier
    taxonomy: Taxonomy


def set_scene(corpus: Corpus, clock: Clock, settings: Settings, cut: bool = True) -> Staged:
    """Classify every paper afresh. With `cut`, whatever is dated after the clock's day is left out first."""
    corpus = corpus.until(day_number(clock.day)) if cut else corpus
    taxonomy = Taxonomy.load(settings.taxonomy)
    with task("Classifying"):
        classifier = new_classifier(settings, taxonomy)
        classifier.fit(corpus)
        placements = classifier.classify(corpus)
    return Staged(Scene(corpus, clock, placements.area, placements.area_names), placements, classifier, taxonomy)


def fingerprint(scene: Scene, settings: Settings) -> str:
    """The version of the models that a scene trains: its closed year, and a digest of all they may learn from."""
    as_of = scene.clock.as_of
    closed = scene.until(Clock.closing(as_of))
    corpus, counts = closed.corpus, closed.corpus.histories.counts
    counts.sort_indices()
    digest = blake2b(f"{arrays.FORMAT} {settings.mm_groups} {settings.mm_group_size}".encode(), digest_size=4)
    names = [*closed.area_names, None]
    for start in range(0, len(corpus), CHUNK):
        placed = zip(corpus.papers[start : start + CHUNK], closed.area[start : start + CHUNK].tolist(), strict=True)
        digest.update(
            msgspec.msgpack.encode([(p.id, p.title, p.abstract, p.venue, p.authors, names[a]) for p, a in placed])
        )
    histories, citations = corpus.histories, corpus.citations
    observed = np.minimum(histories.counts_as_of, as_of * YEAR + 1231)
    for column in (histories.published, histories.counts_from, observed, counts.indptr, counts.indices, counts.data):
        digest.update(np.ascontiguousarray(column, np.int32).data)
    for column in (citations.citing, citations.cited, citations.day):
        digest.update(np.ascontiguousarray(column).data)
    return f"{as_of}-{digest.hexdigest()}"


class Forecaster:
    """The chosen models, fitted to a corpus as of a day. With no `clock`, the data says which years are closed."""

    def __init__(self, corpus: Corpus, settings: Settings, clock: Clock | None = None) -> None:
        names = chosen_models(settings)
        self._corpus = corpus
        self._staged = set_scene(corpus, clock or read_clock(corpus), settings, cut=clock is not None)
        self.scene = self._staged.scene
        self.later = np.flatnonzero(corpus.histories.published > (day_number(clock.day) if clock else np.inf))
        self.version = fingerprint(self.scene, settings) if names else ""
        self._mm = MM(settings)  # history records need its groups, whichever models forecast
        self.models = {name: self._mm if name == "mm" else new_model(name, settings) for name in names}
        for name, model in ({"mm": self._mm} | self.models).items() if len(corpus) else ():
            with task(f"Fitting {name} as of {self.scene.clock.as_of}"):
                model.fit(self.scene)
                model.survey(self.scene)

    def overview(self) -> Overview:
        scene, papers = self.scene, self._corpus.papers
        areas = {scene.area_names[area] for area in np.unique(scene.area[scene.area >= 0])}
        areas.update(filter(None, (self._staged.taxonomy.area_of(papers[row]) for row in self.later.tolist())))
        return Overview(
            as_of=scene.clock.as_of,
            day=scene.clock.day,
            papers=len(papers),
            models=dict.fromkeys(self.models, self.version),
            areas=sorted(areas),
            years=np.unique(self._corpus.histories.year).tolist(),
            note="simulated" if any(paper.id.startswith(SIMULATED) for paper in papers) else None,
        )

    def dossiers(self, reason: Reason = "new", with_later: bool = True) -> Iterator[list[Dossier]]:
        """The scene's papers with their forecasts, in chunks by id; then those dated after its day, as new arrivals."""
        scene, later = self.scene, self.later if with_later else self.later[:0]
        revision = time.time_ns() // 1000
        with task("Forecasting", len(scene.corpus) + len(later)) as advance:
            for start in range(0, len(scene.corpus), CHUNK):
                papers = scene.corpus.papers[start : start + CHUNK]
                placements = self._staged.placements.records(start, start + len(papers))
                yield self._dossiers(papers, placements, scene.batch(slice(start, start + CHUNK)), revision, reason)
                advance(len(papers))
            for start in range(0, len(later), CHUNK):
                batch, placed = arrivals(self._corpus, later[start : start + CHUNK], scene, self._staged.classifier)
                papers = [newcomer.paper for newcomer in batch.newcomers]
                yield self._dossiers(papers, placed.records(0, len(papers)), batch, revision, "new")
                advance(len(papers))

    def _dossiers(
        self, papers: list[Paper], placements: list[Placement], batch: Batch, revision: int, reason: Reason
    ) -> list[Dossier]:
        histories = history_records(papers, placements, batch, self._mm, revision)
        forecasts = {
            name: forecast_records(histories, batch, model.forecast(batch), name, self.version, revision, reason)
            for name, model in self.models.items()
        }
        aliases = self._corpus.aliases
        return [
            dossier(paper, history, {name: own[n] for name, own in forecasts.items()}, aliases.get(paper.id, []))
            for n, (paper, history) in enumerate(zip(papers, histories, strict=True))
        ]
