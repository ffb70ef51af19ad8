"""Who cites whom. A paper draws citations by its fitness, its age and the citations that it already has."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from citetide.simulator.literature import FIRST_DAY, TOPICS, Literature

ATTACHMENT = 0.3  # the power of a paper's citations so far
DRIFT = 0.2  # the yearly step of log fitness, which lets papers wake up and fade
IN_TOPIC, IN_AREA = 0.45, 0.8  # the shares of references that stay in the topic, and in the area
_LIFESPANS = np.array([0.6, 0.8, 1.0, 1.3, 1.8])  # a paper's, against its area's
_REDRAWS = 8

Ints = NDArray[np.integer]


class Citing:
    """Works in the order of topics, where a topic's papers and an area's are each one run of a cumulative sum."""

    def __init__(self, literature: Literature, references: float, rng: Generator) -> None:
        self._rng, self._topic = rng, literature.topic
        self._quarter = (literature.day.astype("datetime64[M]") - FIRST_DAY.astype("datetime64[M]")).astype(int) // 3
        self._order = np.argsort(literature.topic, kind="stable")
        self._bounds = np.searchsorted(literature.topic[self._order], np.arange(literature.areas * TOPICS + 1))
        self._fitness = np.exp(literature.quality[self._order]).astype(np.float32)
        curves = _ageing(literature.areas, int(self._quarter[-1]), rng)
        curve = literature.topic // TOPICS * len(_LIFESPANS) + rng.choice(len(_LIFESPANS), len(literature))
        self._curves = curves.ravel()
        self._place = (curve * curves.shape[1] + self._quarter[-1] - self._quarter)[self._order].astype(np.int32)
        # Reference lists lengthen as there is more to cite, and differ between areas.
        habit = rng.uniform(0.7, 1.3, literature.areas)[literature.topic // TOPICS]
        self._appetite = habit * -np.expm1(-self._quarter / 20) * rng.gamma(3, size=len(literature))
        self._due = np.cumsum(self._appetite) * references * len(literature) / max(self._appetite.sum(), 1e-9)

    def quarters(self) -> Iterator[tuple[int, Ints, Ints]]:
        """For each quarter: its first paper, where each paper's references start and end, and the cited papers."""
        citations, made = np.ones(len(self._order), np.float32), 0
        for quarter in range(self._quarter[-1] + 1):
            first, last = np.searchsorted(self._quarter, [quarter, quarter + 1]).tolist()
            if quarter % 4 == 0:
                self._fitness *= np.exp(DRIFT * self._rng.standard_normal(len(citations), np.float32))
            pairs = np.zeros(0, np.int64)
            if 0 < first < last:
                pull = self._fitness * self._curves[quarter:][self._place] * citations**ATTACHMENT
                # Whatever an early quarter could not place is owed by the next, so that the total is met.
                wanted = min(round(self._due[last - 1]) - made, (last - first) * first // 4)
                pairs = self._draw(first, last, wanted, np.append(0, np.cumsum(pull, dtype=np.float64)))
            citing, cited = pairs >> 32, pairs & 0xFFFFFFFF
            citations += np.bincount(cited, minlength=len(citations))
            made += len(pairs)
            yield first, np.searchsorted(citing, np.arange(first, last + 1)), self._order[cited]

    def _draw(self, first: int, last: int, wanted: int, pull: NDArray[np.float64]) -> NDArray[np.int64]:
        """Distinct pairs, sorted, each the citing paper in the high half and the cited one's place in the low."""
        pairs, share = np.zeros(0, np.int64), self._appetite[first:last] / self._appetite[first:last].sum()
        for _ in range(_REDRAWS):
            if len(pairs) >= wanted:
                break
            citing = np.repeat(np.arange(first, last), self._rng.multinomial(wanted - len(pairs), share))
            reach = self._rng.random(len(citing))
            span = np.select([reach < IN_TOPIC, reach < IN_AREA], [1, TOPICS], len(self._bounds) - 1)
            start = self._topic[citing] // span * span
            low, high = pull[self._bounds][start], pull[self._bounds][start + span]
            point = self._rng.uniform(low, high)
            cited = np.searchsorted(pull, point, "right") - 1
            pairs = np.sort(np.append(pairs, (citing << 32 | cited)[point < high]), kind="stable")
            pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return pairs


def _ageing(areas: int, quarters: int, rng: Generator) -> NDArray[np.float32]:
    """Log-normal curves, a row for each area and lifespan, over ages from -`quarters` to `quarters`."""
    median = np.outer(rng.uniform(2.5, 6.5, areas), _LIFESPANS).reshape(-1, 1)
    spread = np.repeat(rng.uniform(0.8, 1.15, areas), len(_LIFESPANS))[:, None]
    age = (np.arange(quarters) + 2) / 4
    density = np.exp(-0.5 * (np.log(age / median) / spread) ** 2) / (age * spread)
    return np.pad(density, ((0, 0), (quarters + 1, 0))).astype(np.float32)
