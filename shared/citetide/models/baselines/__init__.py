"""Every model that a backtest can run, by name. Baselines are never stored, so they keep what they like."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from citetide.errors import CitetideError, MissingExtraError
from citetide.models import new_model
from citetide.settings import SERVED_MODELS, Settings

if TYPE_CHECKING:
    from citetide.models.base import Model


class Baseline(NamedTuple):
    module: str  # in this package
    kind: str  # the class
    needs: str | None = None  # a package of the `baselines` extra


BASELINES = {
    "mey": Baseline("early", "MEY"),
    "avr": Baseline("early", "AVR"),
    "rnn": Baseline("rnn", "RNN", "torch"),
    "ols-res": Baseline("ols", "OLSRes"),
    "ols-log": Baseline("ols", "OLSLog"),
    "ols2-res": Baseline("ols", "OLS2Res"),
    "ols2-log": Baseline("ols", "OLS2Log"),
    "ncfcm": Baseline("ncfcm", "NCFCM", "torch"),
    "mm-ra": Baseline("ablations", "MMRA"),
    "mm-cc": Baseline("ablations", "MMCC"),
    "mm-5": Baseline("ablations", "MM5"),
    "lr": Baseline("regressors", "LinearRegression"),
    "rf": Baseline("regressors", "RandomForest"),
    "xgboost": Baseline("regressors", "XGBoost", "xgboost"),
    "dnn": Baseline("regressors", "DeepNetwork"),
    "gcn-paper": Baseline("gcn_paper", "GCNPaper", "torch_geometric"),
}
MODELS = (*BASELINES, *SERVED_MODELS)


def named_model(name: str, settings: Settings) -> "Model":
    """A baseline or a served model, not yet fitted."""
    if name in SERVED_MODELS:
        return new_model(name, settings)
    module, kind, _ = BASELINES[name]
    return getattr(import_module(f"{__name__}.{module}"), kind)(settings)


def model_names(asked: str) -> list[str]:
    """The models of a list such as "OLS_res,mm" or "all", in the order of `MODELS`. All must be installed."""
    names = {name.strip().replace("_", "-") for name in asked.lower().split(",")} - {""}
    if unknown := names - {*MODELS, "all", "none"}:
        raise CitetideError(f"there is no model {min(unknown)!r}; choose from {', '.join(MODELS)}, all or none")
    chosen = [name for name in MODELS if name in names or "all" in names]
    if lacking := [name for name in chosen if not installed(name)]:
        raise MissingExtraError("baselines", ", ".join(lacking))
    return chosen


def installed(name: str) -> bool:
    needs = BASELINES[name].needs if name in BASELINES else "torch_geometric" if name == "gcn" else None
    return needs is None or find_spec(needs) is not None
