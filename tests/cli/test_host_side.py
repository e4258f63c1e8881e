"""What heddle check makes of the host's part in a program."""

import json
from pathlib import Path

import fixture

CORRECT = [
    "system_calls_beside_a_copy",
    "own_handler",
    "thread_without_signals",
    "handshake",
    "told_by_host_function",
    "graph_with_memory",
    "many_allocations",
    "handled_errors",
    "freed_late",
    "reset",
    "child",
]

FAULTY = {
    "function_in_other_stream": "race",
    "held_back": "race",
    "registered": "race",
    "written_out": "race",
    "ignored_query": "race",
    "device_memory_from_file": "device-pointer",
    "leak_and_fail": "leak",
    "early_use": "use-after-free",
    "error_then_crash": "api-error",
    "unseen_trap": "api-error",
}


class HostSide(fixture.ProgramTest):
    source = Path(__file__).parent / "programs/host_side.cu"
    flags = ("-g", "-O2", "-Xcompiler=-fno-optimize-sibling-calls", "-rdc=true")

    def findings(self, name, status):
        self.heddle("check", "--json", "found.json", self.program, name, status=status)
        return json.loads((self.folder / "found.json").read_text())["findings"]

    def test_correct_programs_are_clean_and_undisturbed(self):
        for name in CORRECT:
            with self.subTest(name):
                self.assertEqual(self.findings(name, status=0), [])

    def test_each_bug_is_one_finding_at_its_line(self):
        for name, kind in FAULTY.items():
            with self.subTest(name):
                (finding,) = self.findings(name, status=66)
                self.assertEqual(finding["kind"], kind)
                self.assertIn(self.line_of(name), [place["line"] for place in finding["locations"]])
