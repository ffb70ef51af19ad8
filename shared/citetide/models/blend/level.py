"""The citation level: how much more a paper of a given age is cited in one year than in the year before.

A corpus that grows, or whose conferences meet every other year, moves all its counts together. Blend learns from
counts with that movement taken out, and then puts a forecast of the movement back.
"""

import numpy as np

from citetide.histories import Histories
from citetide.models.base import HORIZONS, Floats

YEARS_KEPT = 24  # the oldest year-end that is learned from, and the counts before it
AGES = 6  # the level is that of papers with k = 0..5
PRIOR_CITATIONS = 30  # added to both years, so that a few citations move nothing
STRENGTH = 0.7  # the share of the movement that is taken out; the rest belongs to particular papers
TREND_KEEP = 0.7  # in the trend, each year weighs this much of the next
LEVEL_KEEP = 0.5
SLOPE = 0.7
DAMPING = 0.8


def yearly_growth(histories: Histories, as_of: int) -> Floats:
    """The log of each year's level over that of the year before, for `as_of` and the years before it."""
    cited, papers = np.zeros((2, YEARS_KEPT + 1, AGES))
    for back in range(YEARS_KEPT + 1):
        year = as_of - back
        k = year - histories.year
        rows = np.flatnonzero((k >= 0) & (k < AGES) & histories.known(year, year))
        cited[back] = np.bincount(k[rows], histories[rows].between(year, year), AGES)
        papers[back] = np.bincount(k[rows], minlength=AGES)
    now, before = papers[:-1], papers[1:]
    weight = now * before / np.maximum(now + before, 1)
    mean = cited / np.maximum(papers, 1)
    later, earlier = ((weight * means).sum(1) + PRIOR_CITATIONS for means in (mean[:-1], mean[1:]))
    return STRENGTH * np.log(later / earlier)


def worth(growth: Floats, years: int) -> Floats:
    """What a citation of each of the latest `years` years is worth in the newest one."""
    return np.exp(np.cumsum(np.append(0, growth[: years - 1])))


def level_ahead(growth: Floats) -> Floats:
    """The log level of each coming year over that of the newest: a weighted trend, damped."""
    back = np.arange(11)
    past = -np.log(worth(growth, len(back)))
    slope = -np.polyfit(back, past, 1, w=np.sqrt(TREND_KEEP**back))[0]
    now = np.average(past + slope * back, weights=LEVEL_KEEP**back)
    return now + SLOPE * slope * np.cumsum(DAMPING ** np.arange(HORIZONS[-1]))
