"""Draws the report's line charts, as SVG inside the page."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

Points = list[tuple[float, float]]

_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 304, 8, 188  # of the plot, in a picture of 320 × 226
_COLOURS = ["#2f6fde", "#e07b00", "#1a9c6b", "#d6409f", "#8a63d2", "#a08500", "#d43f3a"]
_DASHES = ["none", "6 3"]
_MOST_MARKS = 30  # points of a curve that each get a dot


@dataclass(frozen=True)
class Chart:
    title: str
    #: What the horizontal axis counts.
    unit: str
    #: The points of each system, by its name.
    curves: dict[str, Points]


def draw_charts(charts: Sequence[Chart]) -> Iterator[str]:
    """Yield the charts side by side, with one legend if there are several systems."""
    names = dict.fromkeys(name for chart in charts for name in chart.curves)
    pens = {name: _pen(number) for number, name in enumerate(names)}
    yield '<div class="charts">'
    for chart in charts:
        yield from _draw(chart, pens)
    yield "</div>"
    if len(pens) > 1:
        yield '<div class="legend">'
        for name, pen in pens.items():
            line = f'<svg viewBox="0 0 24 8"><g {pen}><path d="M0 4H24"/></g></svg>'
            yield f"<span>{line}<bdi>{escape(name)}</bdi></span>"
        yield "</div>"


def _pen(number: int) -> str:
    turn, colour = divmod(number, len(_COLOURS))
    return f'class="curve" color="{_COLOURS[colour]}" stroke-dasharray="{_DASHES[turn % 2]}"'


def _draw(chart: Chart, pens: dict[str, str]) -> Iterator[str]:
    curves = {name: [p for p in own if math.isfinite(p[1])] for name, own in chart.curves.items()}
    if not (points := [point for own in curves.values() for point in own]):
        return
    across = _ticks(0, max(x for x, _ in points), least_step=1)
    up = _ticks(min(y for _, y in points), max(y for _, y in points), least_step=0.01)

    def place(x: float, y: float) -> tuple[float, float]:
        right = x / across[-1] * (_RIGHT - _LEFT)
        high = (y - up[0]) / (up[-1] - up[0]) * (_BOTTOM - _TOP)
        return round(_LEFT + right, 1), round(_BOTTOM - high, 1)

    title = escape(chart.title)
    yield f"<figure><figcaption>{title}</figcaption>"
    yield f'<svg viewBox="0 0 320 226" role="img" aria-label="{title}">'
    for tick in up:
        y = place(0, tick)[1]
        yield f'<path class="grid" d="M{_LEFT} {y}H{_RIGHT}"/>'
        yield f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{tick:g}</text>'
    for tick in across:
        label = f"{tick / 1000:g}k" if across[-1] >= 10_000 and tick else f"{tick:,.0f}"
        yield f'<text x="{place(tick, 0)[0]}" y="{_BOTTOM + 16}">{label}</text>'
    yield f'<text x="{(_LEFT + _RIGHT) / 2}" y="{_BOTTOM + 33}">{escape(chart.unit)}</text>'
    for name, own in curves.items():
        line = " ".join("{},{}".format(*place(*point)) for point in own)
        yield f'<g {pens[name]}><polyline points="{line}"/>'
        for x, y in own if len(own) <= _MOST_MARKS else ():
            tip = f"<title>{escape(name)}: {y:g} after {x:,.0f}</title>"
            yield '<circle cx="{}" cy="{}" r="2.5">'.format(*place(x, y)) + f"{tip}</circle>"
        yield "</g>"
    yield "</svg></figure>"


def _ticks(low: float, high: float, least_step: float) -> list[float]:
    """Return two to seven round numbers, evenly spaced, that span `low` to `high`."""
    wanted = max((high - low) / 5, least_step)
    power = 10 ** math.floor(math.log10(wanted))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= wanted)
    first = math.floor(low / step)
    return [round(n * step, 6) for n in range(first, max(math.ceil(high / step), first + 1) + 1)]
