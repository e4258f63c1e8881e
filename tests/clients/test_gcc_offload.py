"""OpenACC and OpenMP programs, as GCC compiles them for NVIDIA's GPUs."""

import shutil
import unittest
from pathlib import Path

from fixture import HeddleTest

HERE = Path(__file__).resolve().parent

OPENACC = """on the device: 1
data region: 1, then 8191
reductions: 22898104320 64
gangs, workers and vectors: 4064256 4076544
queues and atomics: 2048 2048 0
"""

OPENMP = """on the device: 1
data region: 1, then 8191
reductions: 22898104320 999
barrier and critical section: 10
"""

# Each turn reads what another writes.
RACY_LOOP = """
int main(void) {
  static int a[257];
#pragma %s
  for (int i = 0; i < 256; ++i) a[i + 1] = a[i] + 1;
}
"""


@unittest.skipUnless(shutil.which("x86_64-linux-gnu-accel-nvptx-none-gcc-12"), "needs gcc-12-offload-nvptx")
class GccOffload(HeddleTest):
    def build(self, model, source):
        # GCC 12 asks ptxas to verify its PTX for sm_30, which CUDA 13 has dropped.
        offload = "-foffload-options=nvptx-none=-lm -latomic -Wa,--no-verify"
        self.execute("gcc-12", "-O2", "-g", model, offload, source, "-lm", "-o", "app")

    def assert_runs_clean(self, expected):
        result = self.heddle("run", "./app")
        self.assertEqual(
            (sorted(result.stdout.splitlines()), result.stderr), (sorted(expected.splitlines()), "")
        )
        self.heddle("check", "./app")

    def assert_finds_race(self, model, pragma):
        self.build(model, self.write("racy.c", RACY_LOOP % pragma))
        self.assert_mentions(self.heddle("check", "./app", status=66).stderr, "heddle: race:")

    def test_openacc(self):
        self.build("-fopenacc", HERE / "openacc.c")
        self.assert_runs_clean(OPENACC)

    def test_openmp(self):
        self.build("-fopenmp", HERE / "openmp.c")
        self.assert_runs_clean(OPENMP)

    def test_a_race_between_gangs(self):
        self.assert_finds_race("-fopenacc", "acc parallel loop gang num_gangs(4)")

    def test_a_race_between_openmp_threads(self):
        self.assert_finds_race("-fopenmp", "omp target parallel for num_threads(4) map(a)")
