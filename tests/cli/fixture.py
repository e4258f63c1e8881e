"""A scratch folder, with a cache of its own, in which to run the heddle command."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HEDDLE, NVCC, BUILD = os.environ["HEDDLE"], os.environ["NVCC"], os.environ["BUILD"]

# Prints the value that a kernel wrote, and the architecture that the kernel was compiled for.
KERNEL = r"""
#include <cstdio>
#ifndef VALUE
#define VALUE 42
#endif
__global__ void store(int* out) {
#ifdef __CUDA_ARCH__
  out[0] = VALUE, out[1] = __CUDA_ARCH__;
#endif
}
int main(int argc, char** argv) {
  int *device, host[2] = {};
  cudaMalloc(&device, sizeof host);
  store<<<1, 1>>>(device);
  if (cudaGetLastError() || cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost)) return 1;
  printf("%d %d", host[0], host[1]);
  for (int i = 1; i < argc; ++i) printf(" [%s]", argv[i]);
}
"""


class HeddleTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="heddle tést ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith("HEDDLE_")
        }
        self.environment["HEDDLE_CACHE_DIR"] = str(self.folder / "cache")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def execute(self, *command, status=0, stdin="", **variables):
        environment = {**self.environment, **variables}
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def heddle(self, *words, **options):
        return self.execute(HEDDLE, *words, **options)

    def assert_mentions(self, text, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, text)


class ProgramTest(HeddleTest):
    """For the programs in one source file, which is compiled once."""

    source: Path
    flags: tuple[str, ...] = ()

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.program = Path(scratch.name, cls.source.stem)
        build = [NVCC, "-arch=sm_90", "-cudart", "shared", "-lineinfo", *cls.flags]
        subprocess.run([*build, cls.source, "-o", cls.program], check=True)

    def line_of(self, comment):
        lines = self.source.read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))
