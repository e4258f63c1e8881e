"""The plot of docs/performance.md: a bar for each kernel, on a logarithmic scale."""

import math
from collections.abc import Mapping

ROW = 18
WIDTH = 620


def x_of(speedup: float) -> int:
    return round(290 + 80 * math.log2(speedup))


def plot_speedups(speedups: Mapping[str, float]) -> str:
    bottom = 30 + ROW * len(speedups)
    shapes = ['<text x="20" y="18">Heddle\'s speed, in times that of the faster OpenCL runtime</text>']
    for tick in (0.25, 0.5, 1, 2, 4, 8):
        shapes.append(f'<path d="M{x_of(tick)} 28V{bottom}" stroke="{"#444" if tick == 1 else "#ddd"}"/>')
        shapes.append(f'<text x="{x_of(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}</text>')
    for row, (name, speedup) in enumerate(sorted(speedups.items(), key=lambda each: -each[1])):
        y = 30 + ROW * row + ROW // 2
        colour = "#0072b2" if speedup >= 1 else "#d55e00"
        shapes.append(f'<path d="M{x_of(1)} {y}H{x_of(speedup)}" stroke="{colour}" stroke-width="12"/>')
        shapes.append(f'<text x="120" y="{y + 4}" text-anchor="end">{name}</text>')
        shapes.append(f'<text x="{x_of(max(speedup, 1)) + 6}" y="{y + 4}">{speedup:.2f}</text>')
    size = f'width="{WIDTH}" height="{bottom + 26}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#444">'
    )
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
