"""The network's layers, as functions of its weights that run on numpy arrays and on torch tensors alike."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citetide.models.base import Floats
from citetide.models.features.describe import NAMES, PACE, Features

Tensor = Any  # an array or a tensor
Weights = Mapping[str, Tensor]
CEILING = 4  # of a convolution's output: symmetric normalisation lets it grow with the degree, far past training's
WIDEST = 6  # a forecast is within e^6 times the paper's pace, either way


class Network:
    """Two graph convolutions, then a few perceptrons that also read the paper's own features.

    Each perceptron gives the logarithm of the citations up to each horizon from the one before, over `unit`.
    """

    width = 16
    heads = 4
    hidden = 48
    loss = "counts"

    def values(self, features: Features) -> NDArray[np.float32]:
        """The features on the scale at which they are standardised."""
        return features.astype(np.float32)

    def shapes(self, horizons: int) -> dict[str, tuple[int, ...]]:
        """The weights but the second convolution's. Those named `out` or `bias` start at zero."""
        features, width, heads, hidden = len(NAMES), self.width, self.heads, self.hidden
        return {
            "first": (features, width),
            "first skip": (features, width),
            "first bias": (width,),
            "head own": (heads, features, hidden),
            "head first": (heads, width, hidden),
            "head second": (heads, width, hidden),
            "head bias": (heads, 1, hidden),
            "deep": (heads, hidden, hidden),
            "deep bias": (heads, 1, hidden),
            "out": (heads, hidden, horizons + 1),
            "out bias": (heads, 1, horizons + 1),
        }

    def first(self, w: Weights, own: Tensor, propagated: Tensor) -> Tensor:
        """F^1 = ReLU(m^-1/2 (M + I) m^-1/2 X W^0 + X S); the skip S keeps averaging from blurring a paper's own X."""
        return (propagated @ w["first"] + own @ w["first skip"] + w["first bias"]).clip(0, CEILING)

    def output(self, w: Weights, own: Tensor, first: Tensor, second: Tensor) -> Tensor:
        """Heads by papers by horizons, and then the dispersion. `second` is F^2 before its ReLU."""
        hidden = own @ w["head own"] + first @ w["head first"] + second.clip(0, CEILING) @ w["head second"]
        hidden = (hidden + w["head bias"]).clip(0)
        hidden = hidden + (hidden @ w["deep"] + w["deep bias"]).clip(0)
        return (hidden @ w["out"] + w["out bias"]).clip(-WIDEST, WIDEST)

    def unit(self, w: Weights, features: Features) -> Floats:
        """What the paper would gain between horizons at its recent pace. Multiples of it extrapolate to any paper."""
        return (np.expm1(features[:, PACE, None].astype(np.float32)) + 0.3) * np.diff(w["horizons"], prepend=0)

    def mean(self, w: Weights, output: Floats, features: Features) -> Floats:
        return (np.exp(output[..., :-1]).mean(0) * self.unit(w, features)).cumsum(1)
