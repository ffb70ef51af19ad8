"""Error measures. Each takes one outcome y and one forecast y' a paper, and is NaN where it has no meaning."""

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.number]
MISS_PENALTY = 10  # 2 / alpha, for an 80% interval


def squared_errors(truth: Values, forecast: Values) -> Values:
    return np.square(np.subtract(forecast, truth, dtype=np.float64))


def log_errors(truth: Values, forecast: Values) -> Values:
    return np.abs(np.log1p(forecast, dtype=np.float64) - np.log1p(truth, dtype=np.float64))


def squared_error(truth: Values, forecast: Values) -> float:
    """MSE: the mean of (y - y')^2."""
    return _mean(squared_errors(truth, forecast))


def log_error(truth: Values, forecast: Values) -> float:
    """The mean of |log(1 + y) - log(1 + y')|, which a few much cited papers cannot dominate."""
    return _mean(log_errors(truth, forecast))


def absolute_error(truth: Values, forecast: Values) -> float:
    """MAE: the mean of |y - y'|."""
    return _mean(np.abs(forecast - truth))


def percentage_error(truth: Values, forecast: Values) -> float:
    """MAPE: 100 times the mean of |y - y'| / y, over the papers with y > 0."""
    cited = truth > 0
    return 100 * _mean(np.abs(forecast - truth)[cited] / truth[cited])


def r_squared(truth: Values, forecast: Values) -> float:
    """1 - sum (y - y')^2 / sum (y - mean y)^2."""
    variance = float(truth.var()) if truth.size else 0
    return 1 - squared_error(truth, forecast) / variance if variance else np.nan


def adjusted_r_squared(truth: Values, forecast: Values, predictors: int) -> float:
    """1 - (1 - R^2)(n - 1) / (n - P - 1), for n papers and P predictors."""
    n = truth.size
    return 1 - (1 - r_squared(truth, forecast)) * (n - 1) / (n - predictors - 1) if n > predictors + 1 else np.nan


def coverage(truth: Values, low: Values, high: Values) -> float:
    """The share of outcomes from `low` to `high`, both included."""
    return _mean((low <= truth) & (truth <= high))


def interval_score(truth: Values, low: Values, high: Values) -> float:
    """An 80% interval's mean width, plus ten times the mean distance by which it misses."""
    return _mean(high - low + MISS_PENALTY * (np.maximum(low - truth, 0) + np.maximum(truth - high, 0)))


def _mean(values: Values | NDArray[np.bool_]) -> float:
    return float(values.mean()) if values.size else np.nan
