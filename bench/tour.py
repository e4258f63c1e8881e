#!/usr/bin/env python3
"""Make the figures of docs/tour.md.

record: on a machine with an H100, run the tour's examples, and keep their results and times.
figures: profile them on Heddle, and rewrite the page's tables, plot and quoted output.
quotations: rewrite only the quoted output, which takes far less time.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
RESULTS = ROOT / "tests/examples/h100.txt"
TIMES = ROOT / "bench/tour-h100.txt"
PAGE = ROOT / "docs/tour.md"
HEDDLE = ROOT / "build/bin/heddle"
FLAGS = ["-std=c++17", "-O2", "-arch=sm_90"]
ROUNDS = 3
TIME = re.compile(r"^(.*?) +([\d.]+) us\n", re.MULTILINE)
FIGURE = re.compile(r"^(<!-- (\w+) ([^\n]*) -->\n).*?^<!-- end -->", re.MULTILINE | re.DOTALL)

# The arguments that the tests use.
SMALL_RUNS = {
    "threads": [],
    "divergence": ["1024"],
    "transpose": ["96"],
    "latency": ["1"],
    "streams": ["1"],
    "break_even": ["4096"],
    "unified_memory": ["1"],
    "two_gpus": ["1024"],
    "matmul": ["128"],
    "gene_screen": ["3"],
    "align": ["data/reads.fasta", "data/genes.fasta"],
}
FULL_RUNS = [*(name for name in SMALL_RUNS if name not in ("threads", "align")), "matmul 4096"]

Times = dict[str, float]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=EXAMPLES, stdout=subprocess.PIPE, text=True, check=True).stdout


def times_in(output: str) -> Times:
    return {label: float(time) for label, time in TIME.findall(output)}


def without_times(output: str) -> str:
    return TIME.sub("", output)


def read_recording(path: Path) -> dict[str, str]:
    """What each command printed."""
    parts = re.split(r"^\$ (.*)\n", path.read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def write_recording(path: Path, outputs: dict[str, str]) -> None:
    card = output_of("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader").splitlines()[0]
    sections = "".join(f"$ {command}\n{output}" for command, output in outputs.items())
    path.write_text(f"# Written by `bench/tour.py record`, on {card}\n{sections}")


def with_median_times(outputs: list[str]) -> str:
    medians = {
        label: statistics.median(times_in(output)[label] for output in outputs)
        for label in times_in(outputs[0])
    }
    return TIME.sub(lambda line: f"{line[1]}  {medians[line[1]]} us\n", outputs[0])


def record() -> None:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:

        def build(name: str) -> str:
            libraries = ["-DWITH_CUBLAS", "-lcublas"] if name == "matmul" else []
            return output_of("nvcc", *FLAGS, f"{name}.cu", *libraries, "-o", Path(folder, name))

        def run(name: str, *arguments: str) -> str:
            return output_of("timeout", "60", Path(folder, name), *arguments)

        list(pool.map(build, SMALL_RUNS))
        write_recording(RESULTS, {name: without_times(run(name, *rest)) for name, rest in SMALL_RUNS.items()})
        write_recording(
            TIMES,
            {line: with_median_times([run(*line.split()) for _ in range(ROUNDS)]) for line in FULL_RUNS},
        )


def measured(command: str) -> Times:
    return times_in(read_recording(TIMES)[command])


def predicted(name: str) -> tuple[Times, list[str]]:
    """The times that the program prints, and what limits each kernel that it launches."""
    with tempfile.NamedTemporaryFile() as report:
        options = ["--gpus=2", "--caches=warm", "--json", report.name]
        output = output_of(HEDDLE, "profile", *options, *FLAGS, f"{name}.cu")
        launches = json.loads(Path(report.name).read_text())["kernels"]
    return times_in(output), [launch["limiter"] for launch in launches]


def table(*rows: list[str]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def microseconds(time: float | None) -> str:
    return "" if time is None else f"{time:,.0f} µs"


def times_table(name: str) -> str:
    (times, limiters), card = predicted(name), measured(name)
    card.pop("two GPUs", None)  # on one card
    rows = [[label, microseconds(time), microseconds(card.get(label))] for label, time in times.items()]
    if name not in ("divergence", "transpose", "matmul"):
        return table(["Version", "Predicted", "Measured"], *rows)
    explained = ([*row, limiter] for row, limiter in zip(rows, limiters[1::2], strict=True))
    return table(["Version", "Predicted", "Measured", "`heddle profile` says it is limited by"], *explained)


def crossing_table(name: str) -> str:
    (times, _), card = predicted(name), measured(name)
    rows = [
        [
            f"{int(size):,}",
            *map(microseconds, (card[f"CPU: {size}"], times[f"GPU: {size}"], card[f"GPU: {size}"])),
        ]
        for size in re.findall(r"GPU: (\d+)", " ".join(times))
    ]
    return table(["Items", "CPU, measured", "GPU, predicted", "GPU, measured"], *rows)


def share_of_cublas(command: str) -> str:
    size, (*_, own, cublas) = int(command.split()[1]), measured(command).values()
    return (
        f"At {size} × {size} the last step takes {microseconds(own)} on the H100, which is "
        f"{2 * size**3 / own / 1e6:.0f} TFLOP/s, and {cublas / own:.0%} of the speed of\n"
        f"cuBLAS's `sgemm` ({microseconds(cublas)}).\n"
    )


def quotation(command: str, arguments: str) -> str:
    """What the program prints, or for a check what Heddle does."""
    line = [str(HEDDLE), command, "--threads=1", *arguments.split()]
    result = subprocess.run(line, cwd=EXAMPLES, capture_output=True, text=True, check=command == "run")
    output = result.stdout if command == "run" else result.stderr
    return f"```\n$ heddle {command} {arguments}\n{output}```\n"


def figure(marked: re.Match[str]) -> str:
    opening, kind, subject = marked.groups()
    tables = {"times": times_table, "crossing": crossing_table, "share": share_of_cublas}
    return f"{opening}{tables[kind](subject) if kind in tables else quotation(kind, subject)}<!-- end -->"


def plot_latency() -> str:
    loads = 4000  # by each warp: see latency.cu
    series = {"measured": ("#444", measured("latency")), "predicted": ("#d55e00", predicted("latency")[0])}

    def point(warps: float, rate: float) -> tuple[int, int]:
        return round(60 + 17 * warps), round(270 - 0.4 * rate)

    def label(x: int, y: int, text: object, anchor: str = "middle", colour: str = "#444") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{text}</text>'

    shapes = [label(20, 18, "loads a microsecond on each SM", "start"), label(332, 310, "warps on each SM")]
    for rate in range(0, 601, 100):
        x, y = point(0, rate)
        shapes += [f'<path d="M{x} {y}h544" stroke="#ddd"/>', label(x - 8, y + 4, rate, "end")]
    shapes += [label(point(warps, 0)[0], 288, warps) for warps in range(0, 33, 4)]
    for row, (name, (colour, times)) in enumerate(series.items()):
        by_warps = {int(key.split()[1]): time for key, time in times.items()}
        points = [point(warps, warps * loads / time) for warps, time in by_warps.items()]
        line = " ".join(f"{x},{y}" for x, y in points)
        shapes.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        shapes += [f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in points]
        shapes.append(label(600, 48 + 16 * row, name, "end", colour))
    size, font = 'width="620" height="320"', 'font-family="sans-serif" font-size="13"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])


def figures() -> None:
    PAGE.write_text(FIGURE.sub(figure, PAGE.read_text()))
    PAGE.with_name("tour-latency.svg").write_text(plot_latency())


def quotations() -> None:
    text = PAGE.read_text()
    PAGE.write_text(FIGURE.sub(lambda each: figure(each) if each[2] in ("run", "check") else each[0], text))


def main() -> None:
    actions = {"record": record, "figures": figures, "quotations": quotations}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=actions)
    actions[parser.parse_args().action]()


if __name__ == "__main__":
    main()
