"""OpenCL, through PoCL's CUDA back end."""

import unittest
from pathlib import Path

from fixture import BUILD, HeddleTest

VENDORS = Path(BUILD, "tests/clients/pocl/etc/OpenCL/vendors")


@unittest.skipUnless(VENDORS.exists(), "needs micromamba, with which the build installs PoCL")
class OpenCl(HeddleTest):
    def test_a_kernel_runs_on_the_gpu_and_is_clean(self):
        self.execute("cc", Path(__file__).with_name("opencl.c"), "-lOpenCL", "-o", "app")
        self.environment |= {"OCL_ICD_VENDORS": str(VENDORS), "POCL_CACHE_DIR": str(self.folder / "pocl")}
        # PoCL asks for a variable that the module may lack, and ignores the status.
        for command in (["run"], ["check", "--skip=api-error"]):
            output = self.heddle(*command, "./app").stdout
            self.assertEqual(output, f"NVIDIA H100 80GB HBM3: {sum(n * n for n in range(1024))}\n")
