"""Predicted against measured times, as an SVG image with logarithmic axes."""

import math
from html import escape
from typing import NamedTuple

SIDE, LEFT, TOP, BOTTOM, RIGHT = 520, 60, 20, 50, 90
BAND = 0.2  # the error that is shaded, beyond which a point is named
TICKS = [step * 10**power for power in range(6) for step in (1, 2, 5)]


class Point(NamedTuple):
    name: str
    measured: float  # microseconds
    predicted: float


def scatter_svg(points: list[Point], card: str) -> str:
    times = [time for point in points for time in (point.measured, point.predicted)]
    low, high = min(times) / 1.3, max(times) * 1.3

    def x(time: float) -> float:
        return round(LEFT + SIDE * math.log(time / low) / math.log(high / low), 1)

    def y(time: float) -> float:
        return round(TOP + SIDE + LEFT - x(time), 1)

    def text(left: float, top: float, words: str, anchor: str = "middle", more: str = "") -> str:
        return f'<text x="{left:.1f}" y="{top:.1f}" text-anchor="{anchor}"{more}>{escape(words)}</text>'

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for tick in (tick for tick in TICKS if low < tick < high):
        parts.append(f'<path d="M{x(tick)} {TOP}v{SIDE}M{LEFT} {y(tick)}h{SIDE}" stroke="#e4e4e4"/>')
        parts += [text(x(tick), TOP + SIDE + 18, str(tick)), text(LEFT - 8, y(tick) + 4, str(tick), "end")]
    over, under = 1 + BAND, 1 - BAND
    corners = [
        (low, low),
        (low, low * over),
        (high / over, high),
        (high, high),
        (high, high * under),
        (low / under, low),
    ]
    band = " ".join(f"{x(across)},{y(up)}" for across, up in corners)
    parts += [
        f'<polygon points="{band}" fill="#2b6cb0" fill-opacity="0.1"/>',
        f'<path d="M{LEFT} {TOP}v{SIDE}h{SIDE}h{-SIDE}l{SIDE} {-SIDE}" stroke="gray" fill="none"/>',
        text(LEFT + SIDE / 2, TOP + SIDE + 40, f"Measured on an {card}, µs"),
        text(-TOP - SIDE / 2, 18, "Predicted, µs", more=' transform="rotate(-90)"'),
        text(LEFT + 10, TOP + 16, f"{len(points)} kernels. The band is ±{BAND:.0%}.", "start"),
    ]
    for name, measured, predicted in points:
        error = predicted / measured - 1
        colour = "#c05621" if abs(error) > BAND else "#2b6cb0"
        title = f"<title>{escape(name)}: {error:+.0%}</title>"
        parts.append(f'<circle cx="{x(measured)}" cy="{y(predicted)}" r="4" fill="{colour}">{title}</circle>')
        if abs(error) > BAND:
            offset, anchor = (-7, "end") if error > 0 else (7, "start")
            parts.append(text(x(measured) + offset, y(predicted) + 4, name, anchor, ' font-size="11"'))
    size = f'width="{LEFT + SIDE + RIGHT}" height="{TOP + SIDE + BOTTOM}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, *parts, "</svg>\n"])
