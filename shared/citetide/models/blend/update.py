"""The revision of a year-end forecast by the open year's citations, in closed form."""

from dataclasses import dataclass

import numpy as np

from citetide.models.base import Floats
from citetide.models.blend.distribution import NegativeBinomial
from citetide.models.blend.exposure import OPEN_YEARS

TRUST = 1.0
PERSISTENCE = 1.0
EXPLAINED = 0.6  # the share of a forecast's uncertainty that a well-measured open year removes


@dataclass
class Outlook:
    """A forecast made at the end of the last closed year."""

    yearly: Floats  # papers by coming years
    shape: Floats  # papers by horizons


@dataclass
class Revision:
    to_come: NegativeBinomial  # papers by horizons
    expected: Floats
    surprise: Floats


def revise(outlook: Outlook, seen: Floats, exposure: Floats, horizons: tuple[int, ...]) -> Revision:
    """Gamma-Poisson: with shape r, the rate is multiplied by (r + seen) / (r + expected)."""
    first_shape = outlook.shape[:, 0]
    expected = (outlook.yearly[:, :OPEN_YEARS] * exposure).sum(1)
    prior = TRUST * first_shape
    multiple = (prior + seen) / (prior + expected)
    yearly = outlook.yearly * multiple[:, None] ** (PERSISTENCE ** np.arange(outlook.yearly.shape[1]))
    yearly[:, :OPEN_YEARS] *= np.maximum(1 - exposure, 0)
    shape = outlook.shape / (1 - EXPLAINED * seen / (prior + seen))[:, None]
    to_come = NegativeBinomial(yearly.cumsum(1)[:, np.array(horizons) - 1], shape)
    least = outlook.yearly[:, 0] * 0.05
    return Revision(to_come, expected, NegativeBinomial(np.maximum(expected, least), first_shape).at_least(seen))
