"""Papers that are newer than a scene (k = -1), as a predictor would meet them."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from citetide.areas import Classifier, Placements
from citetide.arrays import positions
from citetide.corpus import Corpus
from citetide.counting import Citations
from citetide.days import day_number
from citetide.histories import Histories
from citetide.models.base import Batch, Newcomer, Scene


def arrivals(
    corpus: Corpus, rows: NDArray[np.integer], scene: Scene, classifier: Classifier
) -> tuple[Batch, Placements]:
    """The `rows` of the corpus that the scene was cut from, with their own fields and references to the scene's papers.

    They have no citations, and know nothing of each other.
    """
    papers = [replace(corpus.papers[row], counts=None, counts_as_of=None) for row in rows.tolist()]
    surveyed = np.flatnonzero(corpus.histories.published <= day_number(scene.clock.day))
    references = corpus.references[rows][:, surveyed].tocsr()
    nobody = np.empty(0, np.int32)
    lists = np.split(references.indices.astype(np.int32), references.indptr[1:-1])
    newcomers = [Newcomer(paper, cited, nobody) for paper, cited in zip(papers, lists, strict=False)]

    cited = np.unique(references.indices)
    links, known = references[:, cited].T.tocsr().tocoo(), len(cited)
    everyone = [*(scene.corpus.papers[row] for row in cited.tolist()), *papers]
    citations = Citations(links.col + known, links.row, corpus.histories.published[rows][links.col])
    joined = Corpus(everyone, Histories.count(everyone, nobody, nobody), citations, {})
    placed = classifier.classify(joined, np.arange(known, len(joined)))
    names = [*scene.area_names, *sorted(set(placed.area_names) - set(scene.area_names))]
    area = np.append(positions(placed.area_names, names), -1)[placed.area].astype(np.int32)
    return Batch(
        scene.clock, joined.histories[known:], area, names, np.full(len(rows), -1, np.int32), newcomers
    ), placed
