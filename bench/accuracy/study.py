#!/usr/bin/env python3
"""Hold `heddle profile` against what Nsight Compute recorded, and print the errors as Markdown.

known/ has the kernels that the model was developed with, and unseen/ those that it was not. A kernel's
family is the start of its name, up to an underscore: the versions of one computation.
"""

import argparse
import csv
import itertools
import json
import math
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from plot import Point, scatter_svg

HERE = Path(__file__).resolve().parent
DURATION = "gpu__time_duration.sum"
COUNTERS = {  # the metrics, and how close all of them must be
    "Instructions": (["smsp__inst_executed.sum"], 0.10),
    "Global requests and sectors": (
        [
            f"l1tex__t_{unit}_pipe_lsu_mem_global_op_{op}.sum"
            for unit in ("requests", "sectors")
            for op in ("ld", "st")
        ],
        0.02,
    ),
    "Shared wavefronts": (
        [f"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{op}.sum" for op in ("ld", "st")],
        0.10,
    ),
}
HIT_RATES = ["l1tex__t_sector_hit_rate.pct", "lts__t_sector_hit_rate.pct"]


@dataclass
class Kernel:
    name: str
    measured: dict[str, float]
    predicted: dict[str, float]

    def error(self, metric: str = DURATION) -> float:
        return (self.predicted.get(metric, math.inf) - self.measured[metric]) / max(self.measured[metric], 1)


def predict(heddle: Path, device: str, source: Path) -> dict[str, dict[str, float]]:
    own_flags = re.search(r"^// nvcc: (.*)$", source.read_text(), re.M)
    flags = ["-std=c++17", "-O2", *shlex.split(own_flags[1] if own_flags else "-arch=sm_90")]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [str(heddle), "profile", "--device", device, "--json", str(report), *flags, str(source)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            sys.exit(f"{source.name} failed:\n{result.stderr}")
        return {kernel["name"]: kernel["metrics"] for kernel in json.loads(report.read_text())["kernels"]}


def study(heddle: Path, device: str, folder: Path, cases: list[str]) -> list[Kernel]:
    lines = (folder / f"{device}.csv").read_text().splitlines()
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    kernels = []
    for case, group in itertools.groupby(rows, lambda row: row.pop("case")):
        if cases and case not in cases:
            continue
        predicted = predict(heddle, device, folder / f"{case}.cu")
        for row in group:
            name = row.pop("kernel")
            if name != "empty_launch":  # its time is a figure of the device file
                kernels.append(
                    Kernel(name, {metric: float(cell) for metric, cell in row.items()}, predicted[name])
                )
    return kernels


def ranked_pairs(kernels: list[Kernel]) -> list[bool]:
    """For each two versions that differ by over a tenth, whether the faster is predicted to be."""
    return [
        fast.predicted[DURATION] < slow.predicted[DURATION]
        for fast, slow in itertools.permutations(kernels, 2)
        if fast.name.split("_")[0] == slow.name.split("_")[0]
        and fast.measured[DURATION] * 1.1 < slow.measured[DURATION]
    ]


def summary(kernels: list[Kernel]) -> dict[str, str]:
    def share(verdicts: list[bool]) -> str:
        return f"{sum(verdicts)} of {len(verdicts)}"

    errors = [abs(kernel.error()) for kernel in kernels]
    figures = {
        "Mean error of time": f"{mean(errors):.1%}",
        "Median error of time": f"{median(errors):.1%}",
        "Times within 20%": share([error <= 0.2 for error in errors]),
        "Pairs of versions ranked correctly": share(ranked_pairs(kernels)),
    }
    for name, (metrics, tolerance) in COUNTERS.items():
        used = [
            k for k in kernels if any(k.measured[metric] or k.predicted.get(metric) for metric in metrics)
        ]
        close = [all(abs(kernel.error(metric)) <= tolerance for metric in metrics) for kernel in used]
        figures[f"{name} within {tolerance:.0%}"] = share(close)
    points = mean(abs(k.predicted[rate] - k.measured[rate]) for k in kernels for rate in HIT_RATES)
    return figures | {"Mean error of L1 and L2 hit rates": f"{points:.1f} points"}


def print_tables(kernels: list[Kernel]) -> None:
    print("| Kernel | Measured, µs | Predicted, µs | Error |\n| --- | ---: | ---: | ---: |")
    for kernel in kernels:
        times = f"{kernel.measured[DURATION] / 1e3:.1f} | {kernel.predicted[DURATION] / 1e3:.1f}"
        print(f"| `{kernel.name}` | {times} | {kernel.error():+.0%} |")
    print(f"\n| Kernels | {len(kernels)} |\n| --- | ---: |")
    for name, figure in summary(kernels).items():
        print(f"| {name} | {figure} |")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", choices=["known", "unseen"])
    parser.add_argument("cases", nargs="*", help="names such as scan (default: all)")
    parser.add_argument("--device", choices=["h100", "h200"], default="h100")
    parser.add_argument("--heddle", type=Path, default=HERE.parents[1] / "build/bin/heddle")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="draw predicted against measured times")
    parser.add_argument("--fail-above", type=float, metavar="PERCENT", help="for the mean error of time")
    args = parser.parse_intermixed_args()
    kernels = study(args.heddle, args.device, HERE / args.folder, args.cases)
    if not kernels:
        parser.error("no recorded kernel is among those cases")
    print_tables(kernels)
    if args.plot:
        points = [Point(k.name, k.measured[DURATION] / 1e3, k.predicted[DURATION] / 1e3) for k in kernels]
        args.plot.write_text(scatter_svg(points, args.device.upper()), encoding="utf-8")
    return int(args.fail_above is not None and 100 * mean(abs(k.error()) for k in kernels) > args.fail_above)


if __name__ == "__main__":
    sys.exit(main())
