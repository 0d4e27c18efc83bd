"""Draws a chart as inline SVG. Series differ in stroke and shape, so no colour is needed to read one."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, chain, pairwise

import numpy as np
from markupsafe import Markup, escape

from grader.records.figures import Chart
from grader.records.text import show

# Whole units on a large canvas keep the file short and quick to write.
_LEFT, _TOP, _WIDTH, _HEIGHT = 170, 30, 760, 560
_BOTTOM, _RIGHT = _TOP + _HEIGHT, _LEFT + _WIDTH
_NUMBERS = np.array([str(number) for number in range(1001)], dtype=object)
Range = tuple[float, float]


def _scaled(values: list[float], bounds: Range, start: int, length: int) -> list[str]:
    places = (np.fromiter(values, float, len(values)) - bounds[0]) * (length / (bounds[1] - bounds[0])) + (start + 0.5)
    texts: list[str] = _NUMBERS[places.clip(0, 1000).astype(np.intp)].tolist()
    return texts


@lru_cache(maxsize=64)
def _frame(x_label: str, y_label: str, x_range: Range, y_range: Range, names: tuple[str, ...]) -> str:
    parts = []
    for step in range(5):
        x, y = _LEFT + _WIDTH * step // 4, _BOTTOM - _HEIGHT * step // 4
        across, up = (low + (high - low) * step / 4 for low, high in (x_range, y_range))
        upright = "" if names else f"M{x} {_TOP}V{_BOTTOM}"
        parts.append(f'<path class="grid" d="{upright}M{_LEFT} {y}H{_RIGHT}"/>')
        parts += [] if names else [f'<text x="{x}" y="{_BOTTOM + 48}">{show(across * 1.0, 3)}</text>']
        parts.append(f'<text class="y" x="{_LEFT - 14}" y="{y + 11}">{show(up * 1.0, 3)}</text>')
    for place, name in enumerate(names):
        # Names take turns on two lines, which gives each twice the room.
        x, room = _LEFT + _WIDTH * (2 * place + 1) // (2 * len(names)), 80 // max(len(names), 3)
        y = _BOTTOM + (96 if place % 2 and len(names) > 2 else 48)
        parts.append(f'<text x="{x}" y="{y}">{escape(name if len(name) <= room else name[: room - 1] + "…")}</text>')
    parts.append(f'<text x="{_LEFT + _WIDTH // 2}" y="{_BOTTOM + 98}">{escape(x_label)}</text>')
    parts.append(f'<text transform="translate(34 {_TOP + _HEIGHT // 2})rotate(-90)">{escape(y_label)}</text>')
    return "".join(parts)


def _shape(style: str, xs: list[str], ys: list[str]) -> str:
    if style == "marker":
        diamonds = "".join(f"M{x} {y}m0 -22l22 22l-22 22l-22 -22z" for x, y in zip(xs, ys, strict=True))
        return f'<path class="marker" d="{diamonds}"/>'
    if style == "points":
        return f'<path class="points" d="{"".join(f"M{x} {y}h0" for x, y in zip(xs, ys, strict=True))}"/>'
    line = f'<polyline class="{style}" points="{" ".join(map(",".join, zip(xs, ys, strict=True)))}"/>'
    return (
        line + "".join(f'<circle cx="{x}" cy="{y}" r="11"/>' for x, y in zip(xs, ys, strict=True))
        if style == "dots"
        else line
    )


@lru_cache(maxsize=64)
def _legend(entries: tuple[tuple[str, str], ...]) -> tuple[str, int]:
    """Give the legend, and the height of the whole chart."""
    parts, x, y = [], 40, 742
    for label, style in entries:
        width = 120 + 17 * len(label)
        if x > 40 and x + width > 1020:
            x, y = 40, y + 52
        xs = [x + 30] if style in ("marker", "points") else [x, x + 60]
        if style == "band":
            parts.append(f'<rect class="band" x="{x}" y="{y - 16}" width="60" height="32"/>')
        else:
            parts.append(_shape(style, list(map(str, xs)), [str(y)] * len(xs)))
        parts.append(f'<text class="key" x="{x + 78}" y="{y + 11}">{escape(label)}</text>')
        x += width
    return "".join(parts), y + 38


def _shapes(chart: Chart) -> Iterator[str]:
    """Scale all the series in one go, since most have only a point or two."""
    xs = _scaled([*chain(*(series.x for series in chart.series))], chart.x_range, _LEFT, _WIDTH)
    ys = _scaled([*chain(*(series.y for series in chart.series))], chart.y_range, _BOTTOM, -_HEIGHT)
    ends = accumulate((len(series.x) for series in chart.series), initial=0)
    for series, (start, end) in zip(chart.series, pairwise(ends), strict=True):
        yield _shape(series.style, xs[start:end], ys[start:end])


def draw(chart: Chart) -> Markup:
    band = ""
    if chart.band:
        left, right = map(int, _scaled(list(chart.band), chart.x_range, _LEFT, _WIDTH))
        band = f'<rect class="band" x="{left - 3}" y="{_TOP}" width="{right - left + 6}" height="{_HEIGHT}"/>'
    entries = [(series.label, series.style) for series in chart.series]
    legend, height = _legend((*entries, *([("full marks", "band")] if chart.band else [])))
    return Markup(
        f'<svg viewBox="0 0 1000 {height}" role="img" aria-label="{escape(chart.title)}. {escape(chart.conclusion)}">'
        f"{_frame(chart.x_label, chart.y_label, chart.x_range, chart.y_range, chart.names)}{band}"
        f"{''.join(_shapes(chart))}{legend}</svg>"
    )
