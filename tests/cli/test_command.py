"""The command itself: options, messages, and what passes through to the program."""

import signal
import subprocess
import unittest

from fixture import HEDDLE, HeddleTest


class CommandTest(HeddleTest):
    def test_version_and_help(self):
        self.assertRegex(self.heddle("--version").stdout, r"^heddle \d+\.\d+\.\d+\n$")
        self.assert_mentions(self.heddle().stdout, "run", "doctor", "devices", "Examples:")
        self.assert_mentions(self.heddle("run", "--help").stdout, "FILE.cu", "--device", "--memory")
        for command in ["run", "check", "profile", "doctor", "devices", "calibrate"]:
            self.assertIn(f"Examples:\n  heddle {command} ", self.heddle(command, "--help").stdout)

    def test_devices_lists_the_cards(self):
        self.assertRegex(self.heddle("devices").stdout, r"h100 +sm_90 +132 +79.2 GiB .* \(default\)")

    def test_streams_and_status_pass_through(self):
        result = self.heddle("run", "--", "sh", "-c", "cat; echo err >&2; exit 3", stdin="in", status=3)
        self.assertEqual((result.stdout, result.stderr), ("in", "err\n"))

    def test_a_signal_reaches_the_program_and_its_death_shows(self):
        command = [HEDDLE, "run", "sh", "-c", "echo ready; read line"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            process.send_signal(signal.SIGTERM)
            self.assertEqual(process.wait(), -signal.SIGTERM)

    def test_options_reach_a_child_in_another_folder(self):
        device = self.write("my.toml", 'format = 1\ninherits = "t4"\n')
        options = ["--device", "my.toml", "--gpus=2", "--memory", "4G", "--threads", "3"]
        options += ["--tensor-math", "host"]
        script = (
            'cd / && echo "$HEDDLE_DEVICE" $HEDDLE_GPUS $HEDDLE_MEMORY $HEDDLE_THREADS $HEDDLE_TENSOR_MATH'
        )
        result = self.heddle("run", *options, "--", "sh", "-c", script, HEDDLE_GPUS="nonsense")
        self.assertEqual(result.stdout, f"{device.resolve()} 2 4G 3 host\n")

    def test_changes_to_the_device_reach_a_child(self):
        options = ["--set", "l2.size=25MiB", "--set=sm.count=4"]
        result = self.heddle("run", *options, "printenv", "HEDDLE_SET", HEDDLE_SET="sm.count=3")
        self.assertEqual(result.stdout, "sm.count=3;l2.size=25MiB;sm.count=4\n")

    def test_a_child_without_cuda_loads_neither_the_engine_nor_the_cxx_library(self):
        mapped = self.heddle("run", "cat", "/proc/self/maps").stdout
        self.assertIn("libcudart.so.13", mapped)
        self.assertNotRegex(mapped, r"libheddle\.so|libstdc\+\+")

    @unittest.skipIf(" " in HEDDLE, "LD_PRELOAD cannot hold this path")
    def test_a_script_may_set_its_own_library_path(self):
        result = self.heddle("run", "sh", "-c", "LD_LIBRARY_PATH=/nowhere cat /proc/self/maps")
        self.assertIn("libcudart.so.13", result.stdout)
        self.assertEqual(result.stderr, "")

    def test_mistakes_are_named(self):
        self.write("notes.txt", "text")
        self.write("bad.toml", 'format = 1\ninherits = "h100"\nsm.count = 0\n')
        for words, status, phrase in [
            (["run"], 125, "run needs a .cu file"),
            (["frobnicate"], 125, "frobnicate"),
            (["run", "--set", "l2.sise=1", "true"], 125, "--set l2.sise=1: unknown key"),
            (["run", "--threads"], 125, "--threads"),
            (["run", "--threads", "0", "true"], 125, "--threads is `0`"),
            (["run", "--tensor-math", "fast", "true"], 125, "must be `exact` or `host`"),
            (["run", "--memory", "lots", "true"], 125, "such as 4G"),
            (["run", "--device", "h1000", "true"], 125, "neither a built-in device"),
            (["run", "--devcie", "t4", "true"], 125, "--devcie is not an option"),
            (["devices", "bad.toml"], 125, "bad.toml:3: `sm.count`"),
            (["run", "missing.cu"], 127, "missing.cu: no such file"),
            (["run", "./missing"], 127, "No such file"),
            (["run", "notes.txt"], 127, "write ./notes.txt"),
            (["run", "./notes.txt"], 126, "Permission denied"),
        ]:
            with self.subTest(words):
                result = self.heddle(*words, status=status)
                self.assertEqual(result.stdout, "")
                self.assert_mentions(result.stderr, "heddle: ", phrase)

    def test_doctor_examines_the_machine(self):
        self.assertNotIn("PROBLEM", self.heddle("doctor").stdout)
        unwritable = str(self.write("a file", "") / "cache")
        report = self.heddle("doctor", status=1, HEDDLE_CACHE_DIR=unwritable, PATH="/nowhere").stdout
        self.assertRegex(report, r"PROBLEM +cache .*HEDDLE_CACHE_DIR")
        self.assertRegex(report, r"PROBLEM +host compiler .*g\+\+")
