"""The tree that `cmake --install` makes, moved to an awkward place."""

import os
import re
import shutil
import unittest
from pathlib import Path

from fixture import BUILD, KERNEL, NVCC, HeddleTest

SYSTEM_LIBRARY = re.compile(r"(ld-linux-x86-64|libc|libm|libgcc_s|libstdc\+\+)\.so\.\d+")
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.getuid() == 0 else []


class TreeTest(HeddleTest):
    def setUp(self):
        super().setUp()
        self.prefix = self.folder / "second placé"
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        shutil.move(self.folder / "first", self.prefix)
        self.command = self.prefix / "bin/heddle"

    def test_it_needs_only_the_c_and_cxx_libraries_and_keeps_to_itself(self):
        programs = [self.command, self.prefix / "lib/heddle/bin/nvidia-smi"]
        for path in [*programs, *self.prefix.glob("lib/heddle/*.so*")]:
            dynamic = self.execute("readelf", "--dynamic", path).stdout
            self.assertNotRegex(dynamic, r"\(R(UN)?PATH\)", path)
            for library in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic):
                self.assertRegex(library, SYSTEM_LIBRARY, path)
        exports = self.execute("nm", "-Dj", "--defined-only", self.prefix / "lib/heddle/libheddle.so").stdout
        self.assertCountEqual(exports.split(), ["heddle_entry_point", "InitializeInjectionNvtx2"])
        self.assertEqual(list(self.prefix.glob("lib/lib*")), [])
        self.assertEqual(list(self.prefix.glob("bin/*")), [self.command])
        self.assertIn("LLVM", (self.prefix / "share/heddle/licenses/llvm.txt").read_text())

    def test_an_ordinary_user_with_a_read_only_home_compiles_and_checks(self):
        home = self.write("hôme folder/my app.cu", KERNEL).parent
        self.folder.chmod(0o755)
        home.chmod(0o555)
        self.addCleanup(home.chmod, 0o755)
        self.environment = {"HOME": str(home), "PATH": f"{Path(NVCC).parent}:/usr/bin:/bin"}
        # A checkout's own toolkit may lie where only root can see it.
        user = NOBODY if all(p.stat().st_mode & 1 for p in Path(NVCC).resolve().parents) else []
        result = self.execute(*user, self.command, "check", home / "my app.cu", status=66)
        self.assertEqual(result.stdout, "42 900")
        self.assert_mentions(result.stderr, "leak", "my app.cu:")

    def test_nvcc_is_found_where_pip_puts_it(self):
        toolkit = self.prefix / "lib/python3.12/site-packages/nvidia/cu13"
        self.write(toolkit / "lib/libcudart.so.13", "")
        self.write(toolkit / "bin/nvcc", '#!/bin/sh\necho "$CUDA_PATH"').chmod(0o755)
        bare = {"PATH": "/nowhere", "CUDA_HOME": "/nowhere", "CUDA_PATH": ""}
        self.assertEqual(self.execute(self.command, "run", "nvcc", **bare).stdout, f"{toolkit}\n")

    def test_a_library_from_pip_links_by_its_plain_name(self):
        toolkit = self.folder / "cu13"
        self.write(toolkit / "lib/libcudart.so.13", "")
        self.write(toolkit / "bin/nvcc", "")
        self.write("nvrtc.c", "int nvrtcVersion(void) { return 13; }")
        self.write("app.c", "int nvrtcVersion(void); int main(void) { return nvrtcVersion(); }")
        self.execute("gcc", "-shared", "nvrtc.c", "-o", toolkit / "lib/libnvrtc.so.13")
        build = ["sh", "-c", "gcc app.c -lnvrtc && ./a.out"]
        # NVIDIA's container images put the stubs of their own toolkit in LIBRARY_PATH.
        only_this = {"PATH": f"{toolkit}/bin:/usr/bin:/bin", "LIBRARY_PATH": "/nowhere"}
        self.execute(self.command, "run", "--", *build, status=13, **only_this)


if __name__ == "__main__":
    unittest.main()
