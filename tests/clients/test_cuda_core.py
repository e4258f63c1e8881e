"""cuda.core, with the code of NVRTC, of nvJitLink, and of `nvcc --cubin`, which is what PyCUDA calls."""

import os
from pathlib import Path

from fixture import NVCC, HeddleTest

PROGRAM = Path(__file__).parent / "programs" / "core_kernels.py"

SQUARE = """
extern "C" __global__ void square(int* values) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] *= values[i];
}
"""


class CudaCoreTest(HeddleTest):
    def test_every_kind_of_code_runs_without_findings(self):
        self.write("square.cu", SQUARE)
        self.heddle("run", "--", NVCC, "--cubin", "-arch", "sm_90", "square.cu")
        result = self.heddle("check", os.environ["PYTHON"], PROGRAM, "square.cubin")
        self.assertEqual(result.stdout, "4 right\n")
        self.assertEqual(result.stderr, "heddle: no findings\n")
