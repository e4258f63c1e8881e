"""How scripts look for a GPU: NVML and nvidia-smi."""

import os
import unittest
from pathlib import Path

from fixture import HeddleTest

MACHINE = ["--device", "t4", "--gpus", "2", "--memory", "4G"]


class NvmlTest(HeddleTest):
    def smi(self, *words, status=0):
        result = self.heddle("run", *MACHINE, "nvidia-smi", *words, status=status, CUDA_VISIBLE_DEVICES="1")
        return result.stderr if status else result.stdout

    def test_the_library(self):
        script = Path(__file__).with_name("nvml_queries.py")
        self.heddle("run", *MACHINE, os.environ["PYTHON"], script, CUDA_VISIBLE_DEVICES="1")

    def test_a_program_links_with_it(self):
        self.write("app.c", "int nvmlInit_v2(void); int main(void) { return nvmlInit_v2(); }")
        self.heddle("run", "--", "sh", "-c", "gcc app.c -lnvidia-ml && ./a.out")
        result = self.heddle("run", "env", "HEDDLE_GPUS=many", "./a.out", status=9)
        self.assertIn("HEDDLE_GPUS", result.stderr)

    def test_csv(self):
        query = "--query-gpu=index,gpu_name,compute_cap,memory.total,power.draw"
        self.assertEqual(
            self.smi(query, "--format=csv"),
            "index, name, compute_cap, memory.total [MiB], power.draw [W]\n"
            "0, Tesla T4, 7.5, 4096 MiB, [N/A]\n1, Tesla T4, 7.5, 4096 MiB, [N/A]\n",
        )
        uuid = self.smi("-i", "1", "--query-gpu", "uuid", "--format", "csv,noheader").strip()
        for name in ["1", uuid, "00000000:02:00.0", "02:00.0"]:
            answer = self.smi(f"--id={name}", query, "--format=csv,noheader,nounits")
            self.assertEqual(answer, "1, Tesla T4, 7.5, 4096, [N/A]\n")
        self.assertEqual(self.smi("--query-compute-apps=pid,used_memory", "--format=csv,noheader"), "")

    def test_pages(self):
        self.assertRegex(self.smi("-L"), r"^(GPU [01]: Tesla T4 \(UUID: GPU-[-0-9a-f]{36}\)\n){2}$")
        summary = self.smi()
        self.assertRegex(summary, r"Driver Version: 580\.[\d.]+ +CUDA Version: 13\.\d")
        self.assertEqual({len(line) for line in summary.splitlines() if line.startswith(("+", "|"))}, {91})
        self.assertRegex(self.smi("--version"), r"CUDA Version +: 13\.\d")
        self.assertRegex(self.smi("-q"), r"Attached GPUs +: 2\nGPU 0+:01:00.0\n +Product Name +: Tesla T4")
        memory = self.smi("-q", "-d", "Memory")
        self.assertRegex(memory, r"Free +: 4096 MiB")
        self.assertNotIn("Product Name", memory)
        self.assertIn('"compute_cap"', self.smi("--help-query-gpu"))

    def test_all_else_is_refused(self):
        self.assertIn("-L lists them", self.smi("-i", "2", status=6))
        self.assertIn('"colour"', self.smi("--query-gpu=name,colour", status=2))
        self.assertIn('"xml"', self.smi("--query-gpu=name", "--format=xml", status=2))
        self.assertIn("POWER", self.smi("-q", "-d", "POWER", status=2))
        for words in [["-pm", "1"], ["topo", "-m"], ["-q", "-x"]]:
            self.assertIn("only the queries", self.smi(*words, status=2))


if __name__ == "__main__":
    unittest.main()
