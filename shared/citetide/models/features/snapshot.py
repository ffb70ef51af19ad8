"""A corpus as it stood at the end of a year, and what a model may learn from such year-ends."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from citetide.models.base import Floats, Scene
from citetide.models.features.describe import NAMES, Features, describe, history_features, signals_of
from citetide.models.features.subjects import Links, Statistics, Subjects

CHUNK = 100_000  # papers described at a time, which bounds the memory
YEARS_LEARNED = 8  # year-ends before the last closed one
LARGE = 500_000  # papers, from which one year-end for each horizon gives examples enough
YOUNG = 5  # the k up to which papers are sampled first
OLD_WEIGHT = 0.25  # of an older paper's chance to be sampled
DISCOUNT = 0.8  # what a year-end weighs against the next


@dataclass
class Snapshot:
    """Nothing here depends on citations after `as_of`. Later papers have their own fields and closed references."""

    scene: Scene
    topics: Floats  # of every paper of the scene
    as_of: int

    @cached_property
    def statistics(self) -> Statistics:
        return Statistics.of(self.scene, self.topics, self.as_of)

    @cached_property
    def closed(self) -> NDArray[np.bool_]:
        return self.scene.corpus.histories.year <= self.as_of

    def links(self, rows: NDArray[np.integer]) -> Links:
        references = self.scene.corpus.references
        citers = self.scene.shared("citers", references.T.tocsr)
        return Links.among(references[rows], citers[rows], self.closed, self.closed[rows])

    @cached_property
    def features(self) -> Features:
        """Of every paper, but zero for those past the year after `as_of` unless that is the scene's own."""
        corpus, authors = self.scene.corpus, self.scene.corpus.authorship[0]
        features = np.zeros((len(corpus), len(NAMES)), np.float16)
        for rows in chunks(np.flatnonzero(self.closed)):
            own = history_features(corpus.histories[rows], self.as_of)
            features[rows, : own.shape[1]] = own
        signals = signals_of(features)
        wanted = (corpus.histories.year <= self.as_of + 1) | (self.as_of == self.scene.clock.as_of)
        for rows in chunks(np.flatnonzero(wanted)):
            bylines = authors[rows]
            papers = Subjects(
                corpus.histories[rows],
                self.scene.area[rows],
                bylines,
                np.diff(bylines.indptr),
                corpus.venues[0][rows],
                self.topics[rows],
                self.links(rows),
            )
            features[rows] = describe(papers, self.statistics, signals, self.as_of)
        return features


@dataclass
class Lesson:
    """Some papers at a past year-end, and the citations they gained by each horizon (NaN where not yet known)."""

    snapshot: Snapshot
    rows: NDArray[np.integer]
    outcome: Floats


def lessons(scene: Scene, topics: Floats, most: int) -> Iterator[Lesson]:
    """Up to `most` examples from the closed years. Recent year-ends and young papers get the larger share."""
    histories, as_of, steps = scene.corpus.histories, scene.clock.as_of, np.array(scene.horizons)
    backs = {*scene.horizons}
    if (histories.year <= as_of).sum() < LARGE:
        backs |= {*range(1, YEARS_LEARNED + 1), steps[-1] + 1}
    eligible = {}
    for back in sorted(backs):
        end = as_of - back
        eligible[back] = np.flatnonzero(scene.teaches & (histories.year <= end + 1) & histories.known(end, end + 1))
    shares = {back: DISCOUNT ** min(back, YEARS_LEARNED) for back, rows in eligible.items() if rows.size}
    random = np.random.default_rng(0)
    for back, share in shares.items():
        end, rows = as_of - back, eligible[back]
        chance = np.where(end - histories.year[rows] <= YOUNG, 1, OLD_WEIGHT)
        quota = int(most * share / sum(shares.values()))
        rows = np.sort(rows[np.argsort(random.exponential(size=len(rows)) / chance)[:quota]])
        some = histories[rows]
        outcome = some.yearly(end + 1, end + steps[-1]).cumsum(1)[:, steps - 1]
        known = np.column_stack([some.known(end + 1, end + h) for h in steps]) & (steps <= back)
        yield Lesson(Snapshot(scene, topics, end), rows, np.where(known, outcome, np.nan))


def chunks(rows: NDArray[np.integer], size: int = CHUNK) -> Iterator[NDArray[np.integer]]:
    return (rows[start : start + size] for start in range(0, len(rows), size))
