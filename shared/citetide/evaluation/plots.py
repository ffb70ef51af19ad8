"""Small charts as inline SVG. Colours and fonts come from the report's style sheet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from citetide.results.text import one_line

COLOURS = 10  # the style sheet has classes c0..c9
LEFT, BOTTOM, MARGIN = 46, 34, 10


@dataclass
class Axis:
    """Ticks by their value. A logarithmic axis is linear in log(offset + value)."""

    title: str
    ticks: dict[float, str]
    offset: float | None = None

    @classmethod
    def linear(cls, title: str, most: float) -> "Axis":
        most = most or 1
        step = next(step for step in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(most / 5)) if step * 5 >= most)
        return cls(title, {tick: f"{tick:g}" for tick in np.arange(np.ceil(most / step) + 1) * step})

    @classmethod
    def logarithmic(cls, title: str, least: float, most: float) -> "Axis":
        """From 0 where `least` is; else from the power of ten below it."""
        first = np.floor(np.log10(least)) if least else 0
        powers = 10 ** np.arange(first, max(np.ceil(np.log10(most or 1)), first + 1) + 1)
        ticks = {tick: f"{tick:,.0f}" if tick >= 1 else f"{tick:g}" for tick in powers.tolist()}
        return cls(title, ticks, 0) if least else cls(title, {0.0: "0"} | ticks, 1)

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        points = np.array([min(self.ticks), max(self.ticks), value])
        start, end, at = points if self.offset is None else np.log(points + self.offset)
        return float(np.clip((at - start) / ((end - start) or 1), 0, 1))


@dataclass
class Frame:
    x: Axis
    y: Axis
    width: int = 520
    height: int = 280

    def across(self, x: float) -> int:
        return round(LEFT + self.x.share(x) * (self.width - LEFT - 2 * MARGIN))

    def down(self, y: float) -> int:
        return round(MARGIN + (1 - self.y.share(y)) * (self.height - BOTTOM - MARGIN))

    def figure(self, caption: str, marks: str, legend: str = "") -> str:
        floor, right = self.height - BOTTOM, self.width - 2 * MARGIN
        axes = [
            f'<path class="grid" d="M{LEFT} {self.down(y)}H{right}"/>'
            f'<text class="end" x="{LEFT - 6}" y="{self.down(y) + 4}">{text}</text>'
            for y, text in self.y.ticks.items()
        ]
        axes += [
            f'<text class="middle" x="{self.across(x)}" y="{floor + 16}">{t}</text>' for x, t in self.x.ticks.items()
        ]
        axes.append(f'<text class="middle" x="{(LEFT + right) // 2}" y="{floor + 31}">{self.x.title}</text>')
        label = escape(f"{caption}: {self.y.title} by {self.x.title}")
        return (
            f"<figure><figcaption>{escape(caption)} <small>{self.y.title}</small></figcaption>"
            f'<svg role="img" aria-label="{label}" viewBox="0 0 {self.width} {self.height}">'
            f"{''.join(axes)}{marks}</svg>{legend}</figure>"
        )


def lines(caption: str, frame: Frame, series: Mapping[str, Sequence[float]], coloured: Sequence[str]) -> str:
    """Each series has a value for each tick of x. Those that are not `coloured` are grey, and named on hover."""
    styles = {name: f"c{place % COLOURS}" for place, name in enumerate(coloured)}
    marks = []
    for name in sorted(series, key=styles.__contains__):
        points = " ".join(
            f"{frame.across(x)},{frame.down(y)}" for x, y in zip(frame.x.ticks, series[name], strict=True)
        )
        style = styles.get(name, "rest")
        marks.append(f'<polyline class="line {style}" points="{points}"><title>{escape(name)}</title></polyline>')
    keys = styles | ({"the others": "rest"} if len(styles) < len(series) else {})
    legend = "".join(f'<li class="{style}">{escape(one_line(name, 50))}</li>' for name, style in keys.items())
    return frame.figure(caption, "".join(marks), f'<ul class="legend">{legend}</ul>')


def scatter(caption: str, outcome: Sequence[float], forecast: Sequence[float], most: float) -> str:
    """Points on the diagonal are exact forecasts."""
    frame = Frame(Axis.logarithmic("outcome", 0, most), Axis.logarithmic("forecast", 0, most), 250, 230)
    dots = "".join(f"M{frame.across(x)} {frame.down(y)}h0" for x, y in zip(outcome, forecast, strict=True))
    end = max(frame.x.ticks)
    diagonal = f"M{frame.across(0)} {frame.down(0)}L{frame.across(end)} {frame.down(end)}"
    return frame.figure(caption, f'<path class="divide" d="{diagonal}"/><path class="dots" d="{dots}"/>')
