"""Check each program twice: with -DBUG it must be blamed at a marked line, and without it must be clean.

"// finds: KIND|KIND" names the kinds that are right, or "none", and "// <- here" marks the lines.
"// heddle: OPTIONS" adds options of `heddle check`, and "// not with: FLAG" names a flag of nvcc's
under which the checker is known to be wrong. Run it as `python3 -m tests.bugs.run_programs`.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.bundle import bundle

PROGRAMS = Path(__file__).resolve().parent / "programs"
SLOW_HEADERS = re.compile(r"#include <(thrust|cub)/")


def directive(source, name):
    found = re.search(rf"^// {name}: (.*)$", source.read_text(), re.MULTILINE)
    return found[1] if found else ""


def blames_the_bug(source, finding):
    lines = source.read_text().splitlines()
    blamed = {place["line"] for place in finding["locations"] if place.get("file") == str(source)}
    return (
        finding["kind"] in directive(source, "finds").split("|")
        and any("// <- here" in lines[number - 1] for number in blamed)
        and len(blamed) <= 6
        and (finding["kind"] != "race" or len(finding["locations"]) >= 2)
    )


def passes(heddle, source, has_bug, target, report):
    command = [heddle, "check", "--json", report, *directive(source, "heddle").split(), *target]
    report.unlink(missing_ok=True)
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    findings = json.loads(report.read_text())["findings"] if report.exists() else []
    if has_bug:
        is_right = len(findings) <= 10 and any(blames_the_bug(source, each) for each in findings)
    else:
        is_right = result.returncode == 0 and result.stdout == "ok\n"
    if not is_right:
        print(
            f"{source.name}: {'MISSED' if has_bug else 'NOT CLEAN'}\n{result.stdout}{result.stderr}",
            flush=True,
        )
    return is_right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("heddle")
    parser.add_argument("nvcc")
    parser.add_argument("sources", nargs="*", type=Path, default=sorted(PROGRAMS.glob("*.cu")))
    parser.add_argument("--quick", action="store_true", help="leave out those that use Thrust or CUB")
    parser.add_argument("--flags", default="-O2", help="for nvcc (default: %(default)s)")
    args = parser.parse_intermixed_args()

    runs = {}
    for source in map(Path.resolve, args.sources):
        if args.quick and SLOW_HEADERS.search(source.read_text()):
            continue
        if directive(source, "not with") in args.flags.split():
            continue
        runs[source.stem] = (source, False)
        if directive(source, "finds") != "none":
            runs[source.stem + "_bug"] = (source, True)
    with tempfile.TemporaryDirectory() as folder:
        program = bundle(args.nvcc, runs, folder, ["-Xcompiler=-g1", *args.flags.split()])
        report = Path(folder) / "report.json"
        passed = sum(passes(args.heddle, *run, [program, name], report) for name, run in runs.items())
    print(f"{passed} of {len(runs)} verdicts are right")
    return 0 if passed == len(runs) else 1


if __name__ == "__main__":
    sys.exit(main())
