"""What features are made from: the papers to describe, and the statistics of the corpus around them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from citetide.histories import Histories
from citetide.models.base import Floats, Scene
from citetide.models.features.standing import Standing, Table, author_standing, contributions, standing
from citetide.sparse import membership


@dataclass
class Links:
    """Some papers' citations from and to papers of closed years. A column is a neighbour."""

    references: csr_array
    citers: csr_array

    @classmethod
    def among(
        cls, references: csr_array, citers: csr_array, closed: NDArray[np.bool_], own: NDArray[np.bool_]
    ) -> "Links":
        """Keep what the closed years hold. `closed` says it of each neighbour, and `own` of each paper."""
        references.data = closed[references.indices].astype(np.float32)
        citers.data = (closed[citers.indices] & np.repeat(own, np.diff(citers.indptr))).astype(np.float32)
        references.eliminate_zeros()
        citers.eliminate_zeros()
        return cls(references, citers)


@dataclass
class Subjects:
    """Papers to describe. `area`, `authors` and `venue` point to rows of the `Statistics`; -1 is the last row."""

    histories: Histories
    area: NDArray[np.integer]
    authors: csr_array  # in the byline's order
    team: NDArray[np.integer]
    venue: NDArray[np.integer]
    topics: Floats
    links: Links


@dataclass
class Statistics:
    """Standings at the end of a year.

    The last row of `authors` and `venues` is an unknown one, and that of `areas` is the whole corpus.
    """

    authors: Table
    venues: Table
    areas: Table
    topics: Table

    @classmethod
    def of(cls, scene: Scene, topics: Floats, as_of: int) -> "Statistics":
        added = contributions(scene.corpus.histories, as_of)
        venue, venue_keys = scene.corpus.venues
        venues = standing(membership(venue, len(venue_keys) + 1), added)
        areas = standing(membership(scene.area, len(scene.area_names) + 1), added)
        areas[areas[:, Standing.PAPERS] == 0] = added.sum(0, dtype=np.float64)
        return cls(
            np.pad(author_standing(scene, added, as_of), ((0, 1), (0, 0))),
            np.column_stack([venues, _rank(venues)]),
            areas,
            # Unlike a matrix product, einsum adds in one order whatever the number of threads.
            np.einsum("dz,ds->zs", topics, added, dtype=np.float64).astype(np.float32),
        )


def _rank(venues: Table) -> Table:
    """The share of venues whose mean citations are no higher, so that the best has 1 and an unknown one 0."""
    active = venues[:, Standing.PAPERS] > 0
    mean = venues[active, Standing.CITATIONS] / venues[active, Standing.PAPERS]
    rank = np.zeros(len(venues), np.float32)
    rank[active] = np.searchsorted(np.sort(mean), mean, side="right") / max(len(mean), 1)
    return rank
