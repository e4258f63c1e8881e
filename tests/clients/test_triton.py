"""Triton, without PyTorch: its kernels' results, and the Python lines that check and profile name."""

import os
import unittest
from pathlib import Path

from fixture import HeddleTest

SCRIPT = Path(__file__).with_name("triton_kernels.py")


def place_of(comment):
    lines = SCRIPT.read_text().splitlines()
    return f"{SCRIPT.name}:{next(n for n, line in enumerate(lines, 1) if line.endswith(f'# {comment}'))} "


class TritonTest(HeddleTest):
    # One test, so that the runs share Triton's cache.
    def test_run_check_and_profile(self):
        self.environment |= {"TRITON_HOME": str(self.folder), "TRITON_DEFAULT_FP_FUSION": "1"}
        python = [os.environ["PYTHON"], "-B", SCRIPT]
        kernels = ["add", "softmax", "matmul", "attention"]
        self.assertEqual(self.heddle("run", *python, *kernels).stdout.split(), kernels)

        report = self.heddle("check", *python, *kernels, "overrun", status=66).stderr
        self.assert_mentions(report, place_of("reads"), place_of("writes"), "2 findings (2 out-of-bounds)")
        self.assert_mentions(self.heddle("profile", *python, "add").stderr, "add_kernel", place_of("reads"))


if __name__ == "__main__":
    unittest.main()
