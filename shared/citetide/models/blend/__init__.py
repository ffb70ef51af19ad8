"""Blend: a predictive distribution for every paper and horizon, revised as the open year's citations arrive."""

from citetide.models.blend.alerts import takes_off
from citetide.models.blend.model import Blend

__all__ = ["Blend", "takes_off"]
