"""A backtest as one HTML file, with no script and nothing to fetch."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files

from citetide.evaluation.backtest import Backtest, YearResult
from citetide.evaluation.curves import GROUPED_AT, Curve
from citetide.evaluation.plots import Axis, Frame, lines, scatter
from citetide.evaluation.scores import AGES, EARLY
from citetide.evaluation.tables import LABELS, Table, heading, signal_table, year_tables, years
from citetide.settings import SERVED_MODELS

COLOURED_BASELINES = 2  # the best; with the served models, they stand out from the rest


def render_report(backtest: Backtest) -> str:
    sheets = files("citetide.results.page") / "page.css", files("citetide.evaluation") / "report.css"
    warning = "<b>These figures are optimistic.</b> " if backtest.optimistic else ""
    body = [f'<p class="{"notice" if warning else "aside"}">{warning}{escape(backtest.description)}</p>']
    body += [_year(backtest, result) for result in backtest.years]
    body += [f"<h2>Areas</h2>{_grid('pair', [_table(table)])}" for table in signal_table(backtest)]
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>citetide backtest</title>
<style>{"".join(sheet.read_text(encoding="utf-8") for sheet in sheets)}</style>
<header><h1>citetide backtest</h1>
<p id="overview">{backtest.papers:,} papers, with outcomes through {backtest.closed}</p></header>
<article>{"".join(body)}</article>
</html>
"""


def _year(backtest: Backtest, result: YearResult) -> str:
    parts = [f"<h2>{heading(backtest, result)}</h2>"]
    if not (tables := year_tables(result, backtest.models)):
        return f"{parts[0]}<p>No paper with k = {EARLY} has a known outcome.</p>"
    ranked, sample = tables[0].columns[0].cells, result.sample
    most = max(sample.outcome)
    parts += [
        _grid("pair", (_table(table) for table in tables if table.brief)),
        f"<details><summary>More tables</summary>{_grid('pair', (_table(t) for t in tables if not t.brief))}</details>",
        _grid("pair", (_error_by_k(result, measure, ranked) for measure in ("log_error", "mse"))),
        _grid("pair", [_curves("By area", result.curves.by_area), _curves(_GROUPS, result.curves.by_group)]),
        f"<h3>Forecast against outcome, {years(result.headline)}, for {len(sample.outcome)} papers</h3>",
        _grid("many", (scatter(model, sample.outcome, sample.forecasts[model], most) for model in ranked)),
    ]
    return "\n".join(parts)


_GROUPS = f"By group of citations through k = {GROUPED_AT}"


def _grid(style: str, cells: Iterable[str]) -> str:
    return f'<div class="{style}">{"".join(cells)}</div>'


def _table(table: Table) -> str:
    head = "".join(f'<th scope="col">{escape(column.heading)}</th>' for column in table.columns)
    rows = [
        f'<tr><th scope="row">{escape(name)}</th>'
        + "".join(f"<td><b>{escape(text)}</b></td>" if best else f"<td>{escape(text)}</td>" for text, best in cells)
        + "</tr>"
        for (name, _), *cells in table.rows()
    ]
    return (
        f'<section><h3>{escape(table.title)}</h3><div class="scroll"><table><thead><tr>{head}</tr></thead>'
        f'<tbody>{"".join(rows)}</tbody></table></div><p class="aside">{escape(table.note)}</p></section>'
    )


def _error_by_k(result: YearResult, measure: str, ranked: list[str]) -> str:
    scores = [s for s in result.scores if s.subset == "all" and s.horizon == result.headline and s.k != EARLY]
    series = {model: [getattr(score, measure) for score in scores if score.model == model] for model in ranked}
    ages = [k for k in AGES if any(score.k == k for score in scores)]
    values = [getattr(score, measure) for score in scores]
    name = LABELS[measure]
    y = Axis.logarithmic(name, min(values), max(values)) if measure == "mse" else Axis.linear(name, max(values))
    served = [model for model in reversed(SERVED_MODELS) if model in ranked]
    coloured = served + [model for model in ranked if model not in served][:COLOURED_BASELINES]
    frame = Frame(Axis("k", {float(place): k for place, k in enumerate(ages)}), y)
    return lines(f"Error by k, {years(result.headline)}", frame, series, coloured)


def _curves(caption: str, curves: list[Curve]) -> str:
    if not curves:
        return ""
    series = {f"{curve.name} (n = {curve.papers:,})": curve.citations for curve in curves}
    x = Axis("years since publication", {float(age): str(age) for age in range(len(curves[0].citations))})
    y = Axis.linear("mean citations a year", max(map(max, series.values())))
    return lines(caption, Frame(x, y), series, list(series))
