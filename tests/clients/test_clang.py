"""CUDA programs that clang compiles."""

import shutil
import unittest
from pathlib import Path

from fixture import NVCC, HeddleTest

CLANG = "clang++-22"  # clang 19 cannot read CUDA 13's headers
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
TOOLKIT = Path(NVCC).resolve().parent.parent


@unittest.skipUnless(
    shutil.which(CLANG) and (TOOLKIT / "lib64").exists(), f"needs {CLANG} and a whole toolkit"
)
class Clang(HeddleTest):
    def build(self, example, *flags):
        target = ["--cuda-gpu-arch=sm_90", f"--cuda-path={TOOLKIT}", f"-L{TOOLKIT}/lib64", "-lcudart"]
        self.execute(CLANG, "-O2", *flags, EXAMPLES / example, *target, "-o", "app")

    def test_runs_and_names_the_lines_of_a_race(self):
        self.build("transpose.cu", "--cuda-include-ptx=all", "-gline-tables-only", "-DBUG")
        findings = self.heddle("check", "./app", "64", status=66).stderr
        self.assert_mentions(findings, "heddle: race:", "tile[y][x] = in[")

    def test_says_which_flag_embeds_ptx(self):
        self.build("vector_add.cu")
        self.assert_mentions(self.heddle("run", "./app", status=125).stderr, "--cuda-include-ptx=all")
