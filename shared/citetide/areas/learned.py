"""The default classifier: a regression on the traits of a paper and its neighbours, mixed with IBL's signals."""

from functools import cached_property

import numpy as np

from citetide.areas.bm25 import Floats, Index
from citetide.areas.familiarity import fit_familiarity, is_strange
from citetide.areas.ibl import CELLS, IBL, LEAST_SEEDS, SIGNALS, Scorer, hidden_signals
from citetide.areas.lessons import FOLDS, Lessons, neighbour_links
from citetide.areas.regression import Neighbourhoods, fit_mix, fit_traits, log_softmax
from citetide.areas.seeds import Ints, Seeds
from citetide.areas.traits import Traits, fields
from citetide.corpus import Corpus
from citetide.terms import terms_of

MOST_AREAS = 256
_CHUNK = 100_000
_PRIOR_MIX = np.array([1.0, 0, 1, 1, 1, 0])  # for each of `_inputs`


class Learned(IBL):
    """Its scores are probabilities. With too few seeds to learn from, or more than MOST_AREAS areas, it is IBL."""

    def _learn(self, corpus: Corpus, index: Index) -> None:
        seeds, areas = index.seeds, len(index.seeds.names)
        if len(seeds.rows) < LEAST_SEEDS or areas > MOST_AREAS:
            return super()._learn(corpus, index)
        own = fields(corpus)
        lessons = Lessons.choose(corpus, seeds, np.sum([np.diff(matrix.indptr) for matrix, _ in own], axis=0))
        rows, area, weight = lessons.rows, seeds.area[lessons.rows], lessons.weight
        self._traits = Traits.choose(own, np.union1d(rows, lessons.neighbours), self.taxonomy, CELLS // areas)
        vectors = self._traits.describe(own)
        papers = Neighbourhoods(vectors[rows], lessons.links, vectors[lessons.neighbours])

        # The mix sees only scores of hidden seeds, which is what makes its probabilities honest.
        logits, signals = np.zeros((len(rows), areas)), np.zeros((len(rows), areas, len(SIGNALS)))
        fair = np.zeros(len(rows), bool)  # a seed whose whole area was hidden with it could not be found
        for fold in range(FOLDS):
            hidden = lessons.fold == fold
            held, taught = np.flatnonzero(hidden[rows]), np.flatnonzero(~hidden[rows])
            # An area that loses a venue keeps its whole weight, or its hidden seeds would be scored down.
            restored = weight[taught] * np.bincount(area, weight)[area[taught]]
            restored /= np.bincount(area[taught], weight[taught])[area[taught]]
            logits[held] = papers[held].logits(*fit_traits(papers[taught], area[taught], restored, areas))
            others = Index.build(index.counts, seeds.without(np.flatnonzero(hidden)))
            signals[held] = hidden_signals(corpus, others, rows[held])
            fair[held] = np.isin(area[held], area[taught])
        size = np.log1p(np.bincount(area, minlength=areas))
        self.weights |= {"size": size, "mix": fit_mix(_inputs(logits, signals, size), area, weight * fair, _PRIOR_MIX)}
        self.weights["own"], self.weights["passed"] = fit_traits(papers, area, weight, areas)
        self.weights |= self._traits.dump() | fit_familiarity(index, rows)

    def _scorer(self, corpus: Corpus, seeds: Seeds) -> Scorer:
        ibl, weights = super()._scorer(corpus, seeds), self.weights
        if "mix" not in weights:
            return ibl
        vectors, links = self._traits.describe(fields(corpus)), neighbour_links(corpus)
        strange = is_strange(terms_of(corpus).counts, self._places(corpus), weights)
        passed, telling = np.zeros((len(corpus), len(seeds.names)), np.float32), np.zeros(len(corpus), np.float32)
        for start in range(0, len(corpus), _CHUNK):
            some = slice(start, start + _CHUNK)
            described = vectors[some]
            passed[some], telling[some] = described @ weights["passed"], described @ self._traits.telling
        known = telling + links @ telling > 0

        def score(rows: Ints) -> tuple[Floats, Floats]:
            _, signals = ibl(rows)
            logits = vectors[rows] @ weights["own"] + links[rows] @ passed
            probability = np.exp(log_softmax(_inputs(logits, signals, weights["size"]) @ weights["mix"]))
            evidence = signals.max(axis=1) > 0
            alike = evidence[:, 1:].any(axis=1) | ((evidence[:, 0] | known[rows]) & ~strange[rows])
            return probability * alike[:, None], signals

        return score

    @cached_property
    def _traits(self) -> Traits:
        return Traits.load(self.weights)


def _inputs(logits: Floats, signals: Floats, size: Floats) -> Floats:
    """What the mix knows of each paper and area: the regression's logit, IBL's signals, and the area's size."""
    log_text = np.log(signals[:, :, 0] + 0.1 / len(size))
    return np.dstack([logits, signals, log_text, np.broadcast_to(size, logits.shape)])
