"""The tour's examples, at small sizes: each is clean under `heddle check`, and prints what an H100 did.

`bench/tour.py record` writes h100.txt.
"""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from bench.tour import EXAMPLES, SMALL_RUNS, read_recording, without_times
from tests.bundle import bundle

BUGS = {
    "threads": "out-of-bounds",
    "transpose": "race",
    "streams": "race",
    "unified_memory": "race",
    "two_gpus": "race",
}


class TourTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        programs = {name: (EXAMPLES / f"{name}.cu", False) for name in SMALL_RUNS}
        programs |= {f"{name}_bug": (EXAMPLES / f"{name}.cu", True) for name in BUGS}
        cls.program = bundle(os.environ["NVCC"], programs, cls.folder)

    def heddle(self, command, *words, options=("--gpus=2",), status=0):
        line = [os.environ["HEDDLE"], command, *options, self.program, *words]
        result = subprocess.run(line, cwd=EXAMPLES, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def align(self, queries, status=0):
        (self.folder / "q.fa").write_bytes(queries)
        (self.folder / "t.fa").write_bytes(b">empty\n>t\nTTTTGATTACAGATTACATTTT\n")
        return self.heddle("run", "align", self.folder / "q.fa", self.folder / "t.fa", status=status)

    def test_each_is_clean_and_prints_what_the_card_did(self):
        recording = read_recording(Path(__file__).with_name("h100.txt"))
        for name, arguments in SMALL_RUNS.items():
            with self.subTest(name):
                self.assertEqual(
                    without_times(self.heddle("check", name, *arguments).stdout), recording[name]
                )

    def test_each_bug_is_found(self):
        for name, kind in BUGS.items():
            with self.subTest(name):
                result = self.heddle("check", f"{name}_bug", *SMALL_RUNS[name], status=66)
                self.assertIn(f"heddle: {kind}: ", result.stderr)

    def test_data_larger_than_the_card(self):
        self.assertIn("8 MiB went", self.heddle("run", "streams", "8", options=["--memory=4M"]).stdout)

    def test_fasta_as_people_have_it(self):
        for text in [
            b">q\nGATTACAGATTACA",
            b"\xef\xbb\xbf; old\r\n> q more\r\ngatt aca\r\n\r\nGAT-TACA*\r\n",
        ]:
            self.assertIn("q from 1 matches t from 5, with score 28", self.align(text).stdout)
        self.assertIn("q matches nothing", self.align(b">q\n").stdout)
        for text, message in [
            (b"GATTACA\n", "q.fa:1: a FASTA file begins"),
            (b">q\nGAT7ACA\n", "q.fa:2: a sequence may hold only letters"),
            (b">q\rGATTACA\r", "q.fa:1: lines must end"),
            (">q\nGATTACA\n".encode("utf-16"), "q.fa:1: this is not plain text"),
            (b"", "q.fa holds no sequence"),
        ]:
            self.assertIn(message, self.align(text, status=1).stderr)
