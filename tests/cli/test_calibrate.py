"""`heddle calibrate`, against a mock driver and a mock nvcc, since there is no GPU to measure."""

import os
import shutil
import subprocess
import tempfile
import tomllib
import unittest
from pathlib import Path

from fixture import BUILD, HEDDLE, NVCC, HeddleTest

DEVICES = Path(__file__).parents[2] / "devices"

DRIVER = """
#include <stdlib.h>
int cuInit(unsigned flags) { return getenv("MOCK_MAJOR") ? 0 : 100; }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
  *value = attribute == 75 ? atoi(getenv("MOCK_MAJOR")) : 0;
  return 0;
}
"""

# Whatever it is asked to make is a copy of the script `benchmarks`.
COMPILER = """#!/bin/sh
echo "$@" >> commands
while [ "$1" != -o ]; do shift; done
cp benchmarks "$2"
"""


class CalibrateTest(HeddleTest):
    @classmethod
    def setUpClass(cls):
        cls.driver = cls.enterClassContext(tempfile.TemporaryDirectory())
        command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", f"{cls.driver}/libcuda.so.1"]
        subprocess.run(command, input=DRIVER, text=True, check=True)

    def setUp(self):
        super().setUp()
        self.write("toolkit/bin/nvcc", COMPILER).chmod(0o755)
        self.write("toolkit/lib/libcudart.so.13", "")
        shutil.copy(DEVICES / "h200.toml", self.folder / "printed")
        self.let_benchmarks("cat printed")

    def let_benchmarks(self, script):
        self.write("benchmarks", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def calibrate(self, *words, status=0, heddle=HEDDLE, major="9"):
        variables = {
            "PATH": f"{self.folder}/toolkit/bin:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": self.driver,
        }
        if major:
            variables["MOCK_MAJOR"] = major
        return self.execute(heddle, "calibrate", *words, status=status, **variables).stderr

    def test_an_installed_tree_builds_the_benchmarks_and_keeps_what_they_print(self):
        self.execute("cmake", "--install", BUILD, "--prefix", "usr")
        words = self.calibrate("my.toml", heddle=self.folder / "usr/bin/heddle")
        self.assert_mentions(words, "wrote my.toml for the NVIDIA H200", "lacks cuBLAS")
        self.assertEqual((self.folder / "my.toml").read_text(), (DEVICES / "h200.toml").read_text())
        commands = (self.folder / "commands").read_text()
        self.assert_mentions(
            commands, "sm_90a", "usr/share/heddle/calibrate/pipes.cu", "device/timing_keys.cpp"
        )
        self.assertNotIn("libraries.cu", commands)

    def test_an_existing_file_is_replaced_only_on_request_and_on_success(self):
        file = self.write("my.toml", "precious")
        self.assertIn("add --force", self.calibrate("my.toml", status=125))
        for script, phrase in [
            ("head printed; exit 1", "microbenchmarks failed"),
            ("head printed", "is missing"),
        ]:
            self.let_benchmarks(script)
            self.assertIn(phrase, self.calibrate("my.toml", "--force", status=125))
        self.assertEqual(file.read_text(), "precious")
        self.let_benchmarks("cat printed")
        self.calibrate("my.toml", "--force")
        self.assertIn("NVIDIA H200", file.read_text())

    def test_mistakes_are_named_before_anything_is_built(self):
        self.assertIn("the driver finds none", self.calibrate("my.toml", status=125, major=None))
        self.assertIn("this GPU is sm_120", self.calibrate("my.toml", status=125, major="12"))
        self.assertIn("cannot write", self.calibrate("nowhere/my.toml", status=125))
        self.assertIn("not a regular file", self.calibrate("toolkit", "--force", status=125))
        self.assertFalse((self.folder / "commands").exists())

    def test_it_never_measures_heddle(self):
        nested = self.heddle("run", HEDDLE, "calibrate", "my.toml", status=125)
        found = self.heddle("calibrate", "my.toml", status=125, LD_LIBRARY_PATH=f"{BUILD}/lib")
        for result in (nested, found):
            self.assertIn("would measure Heddle itself", result.stderr)

    def test_the_properties_that_it_writes_of_a_device_are_that_device_s(self):
        folder = Path(BUILD, "share/heddle/calibrate")
        sources = ["main.cu", "sheet.cu", "properties.cu", "device/spec_keys.cpp", "device/timing_keys.cpp"]
        self.write("all.cpp", "".join(f'#include "{source}"\n' for source in sources))
        flags = ["-std=c++20", "-D__CUDA_ARCH_LIST__=900", "-I", folder, "-lcuda"]
        self.heddle("run", NVCC, *flags, "all.cpp", "-o", "all")
        written = self.heddle("run", "--device", "h200", "./all", "properties").stdout
        shipped = tomllib.loads((DEVICES / "h200.toml").read_text())
        for name, value in tomllib.loads(written).items():
            if isinstance(value, dict):
                self.assertEqual(value, {key: shipped[name][key] for key in value})
        self.assertIn("calibrated = false", written)
        self.assertIn("NVIDIA H200", self.heddle("devices", self.write("my.toml", written)).stdout)


if __name__ == "__main__":
    unittest.main()
