"""The one interface of every model: fit, survey, predict. No model does I/O."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from citetide.arrays import Arrays
from citetide.clock import Clock
from citetide.corpus import Corpus
from citetide.days import day_number
from citetide.events import Paper
from citetide.histories import Histories, Rows
from citetide.settings import Settings

HORIZONS = (1, 2, 3, 4, 5, 10)
ALWAYS = 3  # horizons up to this are forecast whatever the corpus holds
LEAST_OUTCOMES = 20  # papers whose outcome at a longer horizon must be known

Floats = NDArray[np.floating]
T = TypeVar("T")


@dataclass
class Newcomer:
    """A paper that arrived after the survey, with the surveyed rows of its neighbours."""

    paper: Paper
    references: NDArray[np.int32]
    citers: NDArray[np.int32]


@dataclass
class Batch:
    """Papers to forecast, with their counts as they stand now, which may be newer than the survey."""

    clock: Clock  # `as_of` is the survey's; `day` may be later
    histories: Histories
    area: NDArray[np.int32]  # a place in `area_names`, or -1
    area_names: list[str]
    row: NDArray[np.int32]  # in the surveyed corpus; -1 for a newcomer
    newcomers: list[Newcomer] = field(default_factory=list)  # one for each -1 of `row`, in order

    def __len__(self) -> int:
        return len(self.row)


@dataclass
class Scene:
    """All that is known on the clock's day. The corpus includes the open year."""

    corpus: Corpus
    clock: Clock
    area: NDArray[np.int32]  # a place in `area_names`, or -1
    area_names: list[str]
    hidden: NDArray[np.bool_] | None = None  # papers whose outcomes a backtest keeps from the fit
    _shared: dict[object, Any] = field(default_factory=dict, repr=False)

    def batch(self, rows: Rows = slice(None)) -> Batch:
        row = np.arange(len(self.corpus), dtype=np.int32)[rows]
        return Batch(self.clock, self.corpus.histories[rows], self.area[rows], self.area_names, row)

    def until(self, clock: Clock) -> "Scene":
        """The scene of an earlier day, with today's areas."""
        day = day_number(clock.day)
        kept = self.corpus.histories.published <= day
        return Scene(self.corpus.until(day), clock, self.area[kept], self.area_names, ~self.teaches[kept])

    @cached_property
    def teaches(self) -> NDArray[np.bool_]:
        """The papers whose outcomes a fit may learn from."""
        return np.ones(len(self.corpus), bool) if self.hidden is None else ~self.hidden

    def shared(self, key: object, compute: Callable[[], T]) -> T:
        """Something costly that several models need, computed once."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    @cached_property
    def horizons(self) -> tuple[int, ...]:
        """1, 2 and 3 years, and the longer ones for which the corpus holds outcomes."""
        histories, as_of = self.corpus.histories, self.clock.as_of
        since = np.maximum(histories.year, histories.counts_from)
        return tuple(h for h in HORIZONS if h <= ALWAYS or (since + h <= as_of).sum() >= LEAST_OUTCOMES)


@dataclass
class Forecasts:
    """Papers by horizons: citations gained after `as_of` through the end of each horizon."""

    horizons: tuple[int, ...]
    mean: Floats  # `predict` may leave NaN where it has learned nothing
    median: Floats | None = None
    low: Floats | None = None
    high: Floats | None = None
    # The rest has one value a paper.
    fallback: NDArray[np.bool_] | None = None  # the figures are MEY's
    percentile: Floats | None = None  # 0..100, in the cohort of the same area and year
    cohort_size: NDArray[np.integer] | None = None
    top10_probability: Floats | None = None
    expected: Floats | None = None  # the open year's citations by now, as forecast when the last year closed
    surprise: Floats | None = None  # the probability that forecast gave to at least as many as were seen


class Model(ABC):
    """All of a model's state is in two sets of arrays, so that any process can load it.

    `weights` are small and kept in versions. `context` holds what `predict` needs to know of the corpus around a
    paper, so that a forecast costs the same in any corpus. A survey may follow weights from an earlier year's fit.
    """

    name: ClassVar[str]
    uses_open_year: ClassVar[bool] = False
    uses_neighbours: ClassVar[bool] = True  # whether `predict` needs `Batch.newcomers`

    def __init__(self, settings: Settings, weights: Arrays | None = None, context: Arrays | None = None) -> None:
        self.settings = settings
        self.weights: Arrays = weights or {}
        self.context: Arrays = context or {}

    @abstractmethod
    def fit(self, scene: Scene) -> None:
        """Set `weights`, from the closed years alone. The same scene gives the same weights."""

    def survey(self, scene: Scene) -> None:  # noqa: B027
        """Set `context`, from `weights` and the scene."""

    @abstractmethod
    def predict(self, batch: Batch) -> Forecasts:
        """A paper's figures never depend on which others are in its batch."""

    def forecast(self, batch: Batch) -> Forecasts:
        """`predict`, held to the contract: finite, never negative, never falling as the horizon grows."""
        forecasts = self.predict(batch)
        steps = np.array(forecasts.horizons)
        mean = np.array(forecasts.mean, np.float64)
        unlearned = ~np.isfinite(mean[:, 0])
        mean[unlearned] = mean_of_early_years(batch.histories, batch.clock.as_of)[unlearned, None] * steps
        for h in range(1, len(steps)):
            mean[:, h] = np.where(np.isfinite(mean[:, h]), mean[:, h], mean[:, h - 1] * steps[h] / steps[h - 1])
        forecasts.mean = _rising(mean)
        if not self.uses_open_year:
            _start_at_publication(forecasts.mean, steps, batch.histories.year - batch.clock.as_of - 1)
        if forecasts.median is not None and forecasts.low is not None and forecasts.high is not None:
            forecasts.low = _rising(forecasts.low)
            forecasts.median = np.maximum(_rising(forecasts.median), forecasts.low)
            forecasts.high = np.maximum(_rising(forecasts.high), forecasts.median)
        forecasts.fallback = unlearned if forecasts.fallback is None else forecasts.fallback | unlearned
        return forecasts


def mean_of_early_years(histories: Histories, as_of: int) -> Floats:
    """MEY: (c_0 + ... + c_k) / (k + 1), over the years that are known."""
    since = np.maximum(histories.year, histories.counts_from)
    return histories.between(0, as_of) / np.maximum(as_of - since + 1, 1)


def _rising(figures: Floats) -> Floats:
    return np.maximum.accumulate(np.maximum(figures, 0), axis=1)


def _start_at_publication(mean: Floats, steps: NDArray[np.integer], wait: NDArray[np.integer]) -> None:
    """Models take a paper with k = -1 to appear in the open year. One that appears `wait` years later starts then."""
    corners = np.concatenate([[0], steps])
    for years in np.unique(wait[wait > 0]):
        mix = np.array([np.interp(steps - years, corners, one) for one in np.eye(len(corners))[1:]])
        mean[wait == years] = mean[wait == years] @ mix
