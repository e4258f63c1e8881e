"""numba-cuda under run, check and profile."""

import json
import os
import shutil
from pathlib import Path

from fixture import HeddleTest

PYTHON = os.environ["PYTHON"]
PROGRAMS = Path(__file__).parent / "programs"


class NumbaTest(HeddleTest):
    def copy(self, name):
        self.program = Path(shutil.copy(PROGRAMS / name, self.folder))
        return name

    def place(self, comment):
        lines = self.program.read_text().splitlines()
        number = next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {comment}"))
        return f"{self.program.name}:{number} "

    def test_kernels_run(self):
        result = self.heddle("run", PYTHON, self.copy("numba_kernels.py"))
        self.assertEqual(result.stdout, "right on (9, 0)\n")
        self.assertNotIn("heddle:", result.stderr)

    def test_the_profile_names_kernels_and_lines_as_python_does(self):
        result = self.heddle("profile", "--json", "profile.json", PYTHON, self.copy("numba_kernels.py"))
        kernels = json.loads((self.folder / "profile.json").read_text())["summary"]
        self.assertCountEqual([kernel["name"] for kernel in kernels], ["transpose", "subtract_sum"])
        self.assert_mentions(result.stderr, self.place("bank conflicts"))

    def test_findings_in_passing_tests_point_at_python_lines(self):
        result = self.heddle("check", "--", PYTHON, "-m", "pytest", self.copy("numba_bugs.py"), status=66)
        self.assert_mentions(result.stdout, "2 passed")
        overrun, race, summary = result.stderr.split("heddle: ")[1:]
        self.assert_mentions(overrun, *map(self.place, ["overrun", "launch", "allocation"]))
        self.assert_mentions(overrun, "numba_bugs::test_shift::shift in the default stream")
        self.assert_mentions(race, self.place("unawaited"), self.place("too early"), "lineinfo=True")
        self.assert_mentions(summary, "2 findings (1 out-of-bounds, 1 race)")
        self.assertNotRegex(result.stderr, r"site-packages|\.so\+")
