"""The papers of the year after a backtest's as-of year (k = -1), as a predictor would have met them."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from citetide.arrays import positions
from citetide.corpus import Corpus
from citetide.counting import Citations
from citetide.days import YEAR
from citetide.forecasting import Staged
from citetide.histories import Histories
from citetide.models.base import Batch, Newcomer

MOST_ARRIVALS = 20_000  # more are thinned evenly


def arrivals(corpus: Corpus, staged: Staged) -> tuple[Batch, NDArray[np.integer]]:
    """Newcomers with their own text, authors, venue and references to the scene's papers, and their rows in `corpus`.

    They have no citations, and know nothing of each other.
    """
    scene, year = staged.scene, corpus.histories.year
    rows = np.flatnonzero(year == scene.clock.as_of + 1)
    rows = rows[:: len(rows) // (MOST_ARRIVALS + 1) + 1]
    papers = [replace(corpus.papers[row], counts=None, counts_as_of=None, retracted=None) for row in rows.tolist()]
    references = corpus.references[rows][:, np.flatnonzero(year <= scene.clock.as_of)].tocsr()
    nobody = np.empty(0, np.int32)
    lists = np.split(references.indices.astype(np.int32), references.indptr[1:-1])
    newcomers = [Newcomer(paper, cited, nobody) for paper, cited in zip(papers, lists, strict=False)]

    links, known = references.T.tocsr().tocoo(), len(scene.corpus)
    citations = Citations(links.col + known, links.row, np.full(links.nnz, (scene.clock.as_of + 1) * YEAR, np.int32))
    everyone = [*scene.corpus.papers, *papers]
    joined = Corpus(everyone, Histories.count(everyone, nobody, nobody), citations, {})
    placed = staged.classifier.classify(joined, np.arange(known, len(joined)))
    area = np.append(positions(placed.area_names, scene.area_names), -1)[placed.area].astype(np.int32)
    row = np.full(len(rows), -1, np.int32)
    return Batch(scene.clock, joined.histories[known:], area, scene.area_names, row, newcomers), rows
