"""tinygrad, through NVRTC and with the PTX that it writes itself."""

import os
import unittest
from pathlib import Path

from fixture import HeddleTest


class TinygradTest(HeddleTest):
    def fit(self, command, device):
        python = [os.environ["PYTHON"], Path(__file__).with_name("tinygrad_model.py")]
        result = self.heddle(command, *python, DEV=device, XDG_CACHE_HOME=str(self.folder))
        self.assertEqual(result.stdout, "CUDA\n")
        return result.stderr

    def test_through_nvrtc(self):
        self.assertEqual(self.fit("run", "CUDA"), "")

    def test_its_own_ptx_under_check(self):
        self.assertIn("no findings", self.fit("check", "CUDA:PTX"))


if __name__ == "__main__":
    unittest.main()
