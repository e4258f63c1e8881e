#!/usr/bin/env python3
"""Measure Heddle, and print a Markdown table for each suite.

speed     each kernel of speed/ on Heddle and on two OpenCL CPU runtimes, taking turns
check     the same, with Heddle checking, apart from a kernel that has a race
shadow    the memory that checking takes, against the device memory touched
launch    an empty launch on the same three
bandwidth a streaming kernel, against a plain loop on each core
cores     compute-bound kernels on one core, and on more
first     each kernel's first launch with nothing cached, on Heddle and on PoCL
compile   the first launch of kernels of up to 50,000 instructions
start-up  whole runs of prebuilt programs, with the cache of compiled kernels cold and warm
scaling   time and memory at 100,000 and 1,000,000 launches, allocations and graph nodes
tensor    an f16 mma.sync matrix product, bit-exact and in host arithmetic, against OpenBLAS's sgemm
cublas    cublasSgemm, against calling OpenBLAS directly
"""

import argparse
import csv
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from speedup_plot import plot_speedups

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
OUTPUT = ROOT / "build" / "bench"
HEDDLE = ROOT / "build" / "bin" / "heddle"
POCL = "PoCL 7.1"
PEERS = {POCL: "pocl=7.1", "Intel 2026.2": "intel-opencl-rt=2026.2.0"}  # conda-forge packages
# What tensor_matmul.cu prints on the card, by size.
H100_MATMUL_HASHES = {"128": "7bbe48878ccf5f7f", "1024": "e256461b7a116b0f"}
# Their threads race to store the same value. `heddle check` reports that, and fails.
RACY = {"frontier"}

Command = Sequence[str | Path]


@dataclass
class Options:
    peers: Path
    rounds: int
    smoke: bool

    @property
    def size(self) -> dict[str, str]:
        return {"SPEED_SMALL": str(int(self.smoke))}


@dataclass
class Run:
    printed: dict[str, str]  # the lines "NAME VALUE" of its output
    seconds: float
    peak_megabytes: float


def run(command: Command, environment: Mapping[str, str] | None = None) -> Run:
    """Runs a command, and ends the benchmark if it fails."""
    started = time.monotonic()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env={**os.environ, **(environment or {})}
    ) as child:
        assert child.stdout is not None
        lines = [line.rstrip().partition(" ") for line in child.stdout]
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(map(str, command))}: exit status {os.waitstatus_to_exitcode(status)}")
    return Run(
        {name: value for name, _, value in lines}, time.monotonic() - started, usage.ru_maxrss * 1024 / 1e6
    )


def build(source: Path, kind: str, compiler: Command, *libraries: str) -> Path:
    program = OUTPUT / f"{source.stem}.{kind}"
    inputs = [*source.parent.glob("*.h"), *source.parent.glob(f"{source.stem}.*")]
    if not program.exists() or any(path.stat().st_mtime > program.stat().st_mtime for path in inputs):
        OUTPUT.mkdir(exist_ok=True)
        run([*compiler, "-std=c++17", "-O2", source, "-o", program, *libraries])
    return program


def on_heddle(source: Path, *libraries: str, mode: str = "run") -> Command:
    return [HEDDLE, mode, build(source, "cuda", [HEDDLE, "run", "nvcc", "-arch=native"], *libraries)]


def on_opencl(source: Path) -> Command:
    return [build(source, "opencl", ["g++", "-x", "c++"], "-lOpenCL")]


def peer_environment(package: str, options: Options) -> dict[str, str]:
    prefix = options.peers / package.replace("=", "-")
    vendors = prefix / "etc/OpenCL/vendors"
    if not vendors.exists():
        conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
        if conda is None:
            sys.exit("The OpenCL peers come from conda-forge: install micromamba, mamba or conda.")
        run([conda, "create", "-qy", "-p", prefix, "-c", "conda-forge", package])
    return {"OCL_ICD_VENDORS": str(vendors), "LD_LIBRARY_PATH": str(prefix / "lib")}


def race(name: str, checksum: float | None, options: Options, mode: str = "run") -> list[float]:
    """The best time of a case on Heddle, and then on each peer."""
    source = BENCH / "speed" / f"{name}.cu"
    contenders: list[tuple[Command, dict[str, str]]] = [(on_heddle(source, mode=mode), {})]
    contenders += [(on_opencl(source), peer_environment(package, options)) for package in PEERS.values()]
    best = [math.inf] * len(contenders)
    for _ in range(options.rounds):
        for index, (command, environment) in enumerate(contenders):
            printed = run(command, {**environment, **options.size}).printed
            if checksum is not None and not math.isclose(float(printed["checksum"]), checksum, rel_tol=1e-4):
                sys.exit(
                    f"{name} on {['Heddle', *PEERS][index]}: checksum {printed['checksum']}, not {checksum}"
                )
            best[index] = min(best[index], float(printed["seconds"]))
    return best


def speedup(times: list[float]) -> float:
    return min(times[1:]) / times[0]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row("---", *["---:"] * (len(cells) - 1))


def speed_cases(options: Options) -> list[dict[str, str]]:
    cases = list(csv.DictReader((BENCH / "speed" / "checksums.tsv").read_text().splitlines(), delimiter="\t"))
    return cases[::3] if options.smoke else cases


def speed(options: Options, mode: str = "run") -> None:
    print_heading("Kernel (ms)", "Heddle", *PEERS, "Against the faster", "H100")
    speedups = {}
    for case in speed_cases(options):
        name = case["case"]
        if mode == "check" and name in RACY:
            continue
        times = race(name, float(case["small_checksum" if options.smoke else "checksum"]), options, mode)
        speedups[name] = speedup(times)
        card = (
            f"{float(case['h100_seconds']) * 1e3:.3f}" if case["h100_seconds"] and not options.smoke else ""
        )
        print_row(name, *(f"{seconds * 1e3:.1f}" for seconds in times), f"{speedups[name]:.3g}x", card)
    print_row("geometric mean", "", *[""] * len(PEERS), f"{geometric_mean(speedups.values()):.3g}x", "")
    if mode == "run":
        (OUTPUT / "performance.svg").write_text(plot_speedups(speedups))


def shadow(options: Options) -> None:
    sizes = (1, 2) if options.smoke else (16, 160)
    print_heading("Shadow memory, in times the memory touched", *(f"{size} MiB" for size in sizes))
    plain, checked = (on_heddle(BENCH / "shadow.cu", mode=mode) for mode in ("run", "check"))
    for pattern in ["contiguous", "fenced", "scattered"]:
        ratios = []
        for size in sizes:
            peaks = [run([*command, pattern, str(size)]).peak_megabytes for command in (plain, checked)]
            ratios.append(f"{(peaks[1] - peaks[0]) * 1e6 / (size << 20):.1f}")
        print_row(pattern, *ratios)


def launch(options: Options) -> None:
    print_heading("Launch (µs)", "Heddle", *PEERS, "Against the faster")
    times = race("empty_launch", None, options)
    print_row("empty kernel", *(f"{seconds * 1e6:.2f}" for seconds in times), f"{speedup(times):.2f}x")


def bandwidth(options: Options) -> None:
    count, passes = (50_003, 2) if options.smoke else (16_000_003, 6)  # as in speed/stream.cu
    plain = build(
        BENCH / "threaded_saxpy.cu", "host", ["g++", "-x", "c++", "-march=native"], "-O3", "-pthread"
    )
    commands: list[Command] = [on_heddle(BENCH / "speed" / "stream.cu"), [plain, str(count), str(passes)]]
    rounds = [[run(command, options.size).printed for command in commands] for _ in range(options.rounds)]
    heddle, loop = (min(float(each["seconds"]) for each in runs) for runs in zip(*rounds, strict=True))
    print_heading("Bandwidth (GB/s)", "Heddle", "Plain loop", "Share")
    print_row(
        "saxpy", *(f"{12e-9 * count * passes / time:.1f}" for time in (heddle, loop)), f"{loop / heddle:.0%}"
    )


def cores(options: Options) -> None:
    allowed = sorted(os.sched_getaffinity(0))
    counts = sorted({*(2**power for power in range(len(allowed).bit_length())), len(allowed)})
    command = on_heddle(BENCH / "cores.cu")
    pinned = [["taskset", "-c", ",".join(map(str, allowed[:count])), *command] for count in counts]
    rounds = [[run(each, options.size).printed for each in pinned] for _ in range(options.rounds)]
    print_heading("Kernel", "1 core (ms)", *(f"{count} cores" for count in counts[1:]))
    for name in ["integer", "divergent", "nbody"]:
        one, *more = (min(float(each[name]) for each in runs) for runs in zip(*rounds, strict=True))
        print_row(name, f"{one * 1e3:.0f}", *(f"{one / seconds:.2f}x" for seconds in more))


def run_cold(command: Command, environment: Mapping[str, str] | None = None) -> Run:
    with tempfile.TemporaryDirectory() as cache:
        return run(command, {**(environment or {}), "HEDDLE_CACHE_DIR": cache, "POCL_CACHE_DIR": cache})


def first(options: Options) -> None:
    """The problems are tiny. A whole run includes PoCL's clBuildProgram, but not nvcc."""
    print_heading("Times as fast as " + POCL, "Geometric mean", "Least", "Greatest")
    pocl = peer_environment(PEERS[POCL], options)
    launches, wholes = [], []
    for case in speed_cases(options):
        source = BENCH / "speed" / f"{case['case']}.cu"
        ours, theirs = (
            [run_cold(command, {**extra, "SPEED_SMALL": "1"}) for _ in range(options.rounds)]
            for command, extra in [(on_heddle(source), {}), (on_opencl(source), pocl)]
        )
        own, peer = (min(float(each.printed["first"]) for each in runs) for runs in (ours, theirs))
        launches.append(peer / own)
        wholes.append(min(each.seconds for each in theirs) / min(each.seconds for each in ours))
    for name, ratios in [("first launch", launches), ("whole run", wholes)]:
        print_row(name, *(f"{summary(ratios):.2f}x" for summary in (geometric_mean, min, max)))


def compile_time(options: Options) -> None:
    sizes = (100, 200) if options.smoke else (5_000, 15_000, 50_000)
    print_heading("Instructions (s)", *(f"{size:,}" for size in sizes), "Growth")
    command = on_heddle(BENCH / "long_kernel.cu", "-lcuda")
    for tier, optimize in [("draft", "never"), ("final", "always")]:
        for kind in ["arithmetic", "memory", "branches", "loops"]:
            times = []
            for size in sizes:
                sized: Command = [*command, kind, str(size)]
                runs = [run_cold(sized, {"HEDDLE_OPTIMIZE": optimize}) for _ in range(options.rounds)]
                times.append(min(float(each.printed["seconds"]) for each in runs))
            print_row(f"{kind}, {tier}", *(f"{each:.2f}" for each in times), f"{times[-1] / times[0]:.1f}x")


def start_up(options: Options) -> None:
    print_heading("Program", "Cold cache (s)", "Warm cache (s)", "Peak resident, cold (MB)")
    for name in ["vector_add", "thrust_sort"]:
        command = on_heddle(ROOT / "examples" / f"{name}.cu")
        cold, warm = [], []
        for _ in range(options.rounds):
            with tempfile.TemporaryDirectory() as cache:
                cold.append(run(command, {"HEDDLE_CACHE_DIR": cache}))
                warm.append(run(command, {"HEDDLE_CACHE_DIR": cache}))
        best_times = (f"{min(each.seconds for each in runs):.3f}" for runs in (cold, warm))
        print_row(name, *best_times, f"{max(each.peak_megabytes for each in cold):.0f}")


def scaling(options: Options) -> None:
    few, many = (100, 1000) if options.smoke else (100_000, 1_000_000)
    print_heading("Count of", f"{few:,} (s)", f"{many:,} (s)", "Growth", f"{few:,} (MB)", f"{many:,} (MB)")
    command = on_heddle(BENCH / "scaling.cu")
    for what in ["launches", "allocations", "graph-nodes"]:
        runs = [[run([*command, what, str(count)]) for _ in range(options.rounds)] for count in (few, many)]
        short, long = (min(float(each.printed["seconds"]) for each in rounds) for rounds in runs)
        peaks = (f"{rounds[-1].peak_megabytes:.0f}" for rounds in runs)
        print_row(what, f"{short:.3f}", f"{long:.3f}", f"{long / short:.1f}x", *peaks)


def openblas_sgemm(size: str) -> Command:
    return [build(BENCH / "sgemm.cu", "host", ["g++", "-x", "c++"], "-lopenblas"), size]


def cublas(options: Options) -> None:
    size = "128" if options.smoke else "2048"
    commands: list[Command] = [
        openblas_sgemm(size),
        [*on_heddle(BENCH / "cublas_sgemm.cu", "-lcublas"), size],
    ]
    rounds = [[run(command).printed for command in commands] for _ in range(options.rounds)]
    if any(float(through["error"]) != 0 for _, through in rounds):
        sys.exit("cublasSgemm's product is wrong")
    direct, through = (min(float(each["seconds"]) for each in runs) for runs in zip(*rounds, strict=True))
    print_heading("Product (ms)", "OpenBLAS sgemm", "cublasSgemm", "Times as long")
    print_row(f"{size}-cubed", f"{direct * 1e3:.1f}", f"{through * 1e3:.1f}", f"{through / direct:.2f}")


def tensor(options: Options) -> None:
    size = "128" if options.smoke else "1024"
    matmul: Command = [*on_heddle(BENCH / "tensor_matmul.cu"), size]
    contenders: dict[str, tuple[Command, dict[str, str]]] = {
        "OpenBLAS sgemm": (openblas_sgemm(size), {}),
        "Heddle, exact": (matmul, {"HEDDLE_TENSOR_MATH": "exact"}),
        "Heddle, host": (matmul, {"HEDDLE_TENSOR_MATH": "host"}),
    }
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(options.rounds):
        for name, (command, environment) in contenders.items():
            printed = run(command, environment).printed
            if not float(printed.get("error", 0)) < 1e-3:
                sys.exit(f"{name}: the product is wrong by {printed['error']}")
            if name == "Heddle, exact" and printed["hash"] != H100_MATMUL_HASHES[size]:
                sys.exit(f"{name}: hash {printed['hash']}, not the H100's {H100_MATMUL_HASHES[size]}")
            best[name] = min(best[name], float(printed["seconds"]))
    print_heading(f"{size}-cubed product", "Time (ms)", "Times as long as sgemm")
    for name, seconds in best.items():
        print_row(name, f"{seconds * 1e3:.1f}", f"{seconds / best['OpenBLAS sgemm']:.1f}")


SUITES: dict[str, Callable[[Options], None]] = {
    "speed": speed,
    "check": lambda options: speed(options, "check"),
    "shadow": shadow,
    "launch": launch,
    "bandwidth": bandwidth,
    "cores": cores,
    "first": first,
    "compile": compile_time,
    "start-up": start_up,
    "scaling": scaling,
    "tensor": tensor,
    "cublas": cublas,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="default: all")
    parser.add_argument(
        "--peers", type=Path, default=OUTPUT, help="the folder in which the peers are installed"
    )
    parser.add_argument(
        "--rounds", type=int, default=3, help="each time is the best of this many (default: 3)"
    )
    parser.add_argument(
        "--smoke", action="store_true", help="tiny sizes and one round, to see that it all works"
    )
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"no suite is named {' or '.join(unknown)}")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not HEDDLE.exists():
        parser.error("Heddle is not built: run make")
    options = Options(args.peers.resolve(), 1 if args.smoke else args.rounds, args.smoke)
    for name in args.suites or SUITES:
        SUITES[name](options)


if __name__ == "__main__":
    main()
