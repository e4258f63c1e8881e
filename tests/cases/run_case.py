#!/usr/bin/env python3
"""Run a CUDA program on Heddle, and compare its output with what a real H100 printed.

Words must match exactly, except that numbers marked with ~ may differ by 1e-4 relative or 1e-6
absolute. A line "// nvcc: FLAGS" in the program replaces the default -arch=sm_90.
"""

import argparse
import math
import os
import re
import shlex
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path


def same_word(got: str, wanted: str) -> bool:
    if got == wanted:
        return True
    try:
        are_approximate = got.startswith("~") and wanted.startswith("~")
        return are_approximate and math.isclose(float(got[1:]), float(wanted[1:]), rel_tol=1e-4, abs_tol=1e-6)
    except ValueError:
        return False


def same_line(got: str, wanted: str) -> bool:
    got_words, wanted_words = got.split(" "), wanted.split(" ")
    return len(got_words) == len(wanted_words) and all(map(same_word, got_words, wanted_words))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("heddle", type=Path)
    parser.add_argument("case", type=Path, help="a .cu file, with its .expected beside it")
    args = parser.parse_args()

    directive = re.search(r"^// nvcc: (.*)$", args.case.read_text(), re.MULTILINE)
    flags = shlex.split(directive[1] if directive else "-arch=sm_90")
    command = [args.heddle, "run", "-std=c++17", "-O2", *flags, args.case]
    expected = args.case.with_suffix(".expected").read_text()
    return max(compare(command, expected, optimize) for optimize in ["never", "always"])


def compare(command, expected, optimize):
    print(f"HEDDLE_OPTIMIZE={optimize}")
    environment = {**os.environ, "HEDDLE_OPTIMIZE": optimize}
    result = subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, text=True, errors="replace", check=False
    )
    pairs = zip_longest(result.stdout.splitlines(), expected.splitlines(), fillvalue="")
    differences = [(got, wanted) for got, wanted in pairs if not same_line(got, wanted)]
    for got, wanted in differences:
        print(f"Heddle: {got}\n  H100: {wanted}")
    if result.returncode != 0:
        print(f"exit status {result.returncode}")
    return 1 if differences or result.returncode != 0 else 0


if __name__ == "__main__":
    sys.exit(main())
