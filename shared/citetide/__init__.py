"""Forecasts how often papers will be cited. Each name is imported on first use, so none pays for the others."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from citetide.client.publisher import Publisher
    from citetide.client.subscriber import Subscriber
    from citetide.errors import CitetideError
    from citetide.events import Author, Citation, Merge, Paper
    from citetide.notebook import forecast
    from citetide.records import Forecast

__all__ = ["Author", "Citation", "CitetideError", "Forecast", "Merge", "Paper", "Publisher", "Subscriber", "forecast"]

_MODULES = {
    "CitetideError": "errors",
    "Forecast": "records",
    "Publisher": "client.publisher",
    "Subscriber": "client.subscriber",
    "forecast": "notebook",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'citetide' has no attribute {name!r}")
    return getattr(import_module(f"citetide.{_MODULES.get(name, 'events')}"), name)
