"""pip's ways to install Heddle, each into a clean place. `make test-wheel` runs these."""

import os
import sys
import unittest
from pathlib import Path

from fixture import KERNEL, HeddleTest

ROOT = Path(__file__).parents[2]
WHEEL = os.environ["WHEEL"]

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(App CXX CUDA)
find_package(CUDAToolkit REQUIRED)
find_package(Heddle REQUIRED)
add_executable(app app.cu)
target_link_libraries(app CUDA::nvrtc)
enable_testing()
add_test(NAME app COMMAND app)
heddle_wrap_tests()
"""


class WheelTest(HeddleTest):
    def setUp(self):
        super().setUp()
        self.write("app.cu", KERNEL)
        self.prefix = self.folder / "my vénv"

    def pip_install(self, *arguments):
        self.execute(sys.executable, "-m", "venv", self.prefix)
        self.execute(self.prefix / "bin/python", "-m", "pip", "install", *arguments)

    def hide_other_toolkits(self):
        self.environment |= {"PATH": f"{self.prefix}/bin:/usr/bin:/bin", "CUDA_HOME": "/nowhere"}

    def test_the_wheel_with_nvcc(self):
        self.pip_install(f"{WHEEL}[nvcc]")
        self.hide_other_toolkits()
        self.assertIn("site-packages/nvidia/cu13/bin/nvcc", self.execute("heddle", "doctor").stdout)
        self.assertEqual(self.execute("heddle", "run", "-rdc=true", "-lnvrtc", "app.cu").stdout, "42 900")
        self.assertIn("app.cu:", self.execute("heddle", "check", "app.cu", status=66).stderr)
        self.assertIn("store", self.execute("heddle", "profile", "app.cu").stderr)
        self.assertIn("H100", self.execute("heddle", "run", "nvidia-smi", "-L").stdout)
        self.write("CMakeLists.txt", CMAKE_PROJECT)
        self.execute("heddle", "run", "--", "sh", "-c", "cmake -B out && cmake --build out")
        self.execute("ctest", "--test-dir", "out")

        self.execute("python", "-m", "pip", "uninstall", "--yes", "heddle-gpu")
        self.assertEqual([path for path in self.prefix.rglob("*[Hh]eddle*") if path.is_file()], [])

    def test_a_git_url(self):
        self.pip_install(f"git+{ROOT.as_uri()}")
        self.assertEqual(self.execute(self.prefix / "bin/heddle", "run", "app.cu").stdout, "42 900")
        self.hide_other_toolkits()
        self.assertIn("[nvcc]", self.execute("heddle", "run", "app.cu", status=125).stderr)

    def test_the_action(self):
        script = ROOT / "scripts/action.sh"
        self.environment["RUNNER_TEMP"] = str(self.folder)
        self.execute(
            script,
            "install",
            INPUT_WHEEL=WHEEL,
            INPUT_EXTRAS="nvcc",
            GITHUB_PATH="path",
            GITHUB_OUTPUT="output",
        )
        self.prefix = Path((self.folder / "path").read_text().strip()).parent
        self.assertEqual(list(self.prefix.glob("bin/python*")), [])
        self.hide_other_toolkits()
        commands = "nvcc -arch=native app.cu && ./a.out"
        self.assertEqual(self.execute(script, "run", INPUT_MODE="run", INPUT_RUN=commands).stdout, "42 900")


if __name__ == "__main__":
    unittest.main()
