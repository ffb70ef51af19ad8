"""Forecasting models. Each is imported only when asked for, since torch takes seconds to load."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from citetide.errors import CitetideError, MissingExtraError
from citetide.settings import SERVED_MODELS, Settings

if TYPE_CHECKING:
    from citetide.models.base import Model

_CLASSES = {"mm": "MM", "gcn": "GCN", "blend": "Blend"}


def new_model(name: str, settings: Settings) -> "Model":
    """One of the served models, not yet fitted."""
    return getattr(import_module(f"citetide.models.{name}"), _CLASSES[name])(settings)


def chosen_models(settings: Settings) -> list[str]:
    """The served models that the settings ask for, from the plainest to the most accurate."""
    has_torch = find_spec("torch_geometric") is not None
    asked = {name.strip() for name in settings.models.lower().split(",")} - {""}
    if not asked or asked == {"all"}:
        return [name for name in SERVED_MODELS if has_torch or name != "gcn"]
    if unknown := asked - {*SERVED_MODELS, "none"}:
        raise CitetideError(f"there is no model {min(unknown)!r}; choose from {', '.join(SERVED_MODELS)}, or none")
    if "gcn" in asked and not has_torch:
        raise MissingExtraError("gcn", "fitting the GCN")
    return [name for name in SERVED_MODELS if name in asked]
