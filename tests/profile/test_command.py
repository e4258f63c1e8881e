"""`heddle profile` from end to end."""

import csv
import json
import shutil
import statistics
import unittest
from pathlib import Path

from fixture import BUILD, HEDDLE, HeddleTest

PROGRAMS = Path(__file__).resolve().parent / "programs"
SCENES = PROGRAMS / "scenes.cu"
DURATION = "gpu__time_duration.sum"


def place_of(comment):
    lines = SCENES.read_text().splitlines()
    return f"scenes.cu:{next(number for number, line in enumerate(lines, 1) if line.endswith(comment))}"


class ProfileTest(HeddleTest):
    def setUp(self):
        super().setUp()
        self.environment["HEDDLE_CACHE_DIR"] = f"{BUILD}/tests/cache"

    def profile(self, scene, size, *options, status=0):
        """Leaves the JSON in self.report, and the trace's spans in self.spans."""
        files = ["--json", self.folder / "p.json", "--trace", self.folder / "t.json"]
        # The build cache goes by the current folder.
        words = ["profile", *files, *options, "-lcublas", SCENES, scene, str(size)]
        result = self.execute("env", "-C", PROGRAMS, HEDDLE, *words, status=status)
        self.report = json.loads((self.folder / "p.json").read_text())
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        self.spans = sorted((event for event in events if event["ph"] == "X"), key=lambda event: event["ts"])
        return result

    def names(self):
        return [kernel["name"] for kernel in self.report["kernels"]]


class Reports(ProfileTest):
    def test_advice_names_the_line(self):
        text = self.profile("transposes", 1024).stderr
        self.assertEqual(self.names(), ["strided", "transpose<32>", "transpose<33>"])
        sections = {section.split(":")[0]: section for section in text.split("\n\n")}
        self.assertRegex(sections["strided"], rf"1\. Make neighbouring.*\n.*{place_of('// scatters')}")
        self.assertRegex(sections["transpose<32>"], rf"1\. Spread.*\n.*{place_of('// conflicts')}")
        self.assert_mentions(sections["transpose<33>"], "coalescing      100%", "bank conflicts  0%")

    def test_figures_depend_on_neither_the_run_nor_the_workers(self):
        runs = []
        for threads in ("1", "3", "3"):
            self.profile("transposes", 512, "--threads", threads, "--caches", "warm")
            runs.append((self.report, self.spans))
        self.assertEqual(runs, runs[:1] * 3)

    def test_warm_caches_keep_what_was_written(self):
        reads = {}
        for caches in ("cold", "warm"):
            self.profile("transposes", 256, "--caches", caches)
            reads[caches] = self.report["kernels"][-1]["metrics"]["dram__bytes_read.sum"]
        self.assertGreaterEqual(reads["cold"], 256 * 256 * 4)
        self.assertLess(reads["warm"], reads["cold"] / 10)

    def test_table_of_selected_kernels(self):
        self.profile("transposes", 128, "--kernel", r"<3\d>", "--csv", self.folder / "p.csv")
        rows = list(csv.DictReader((self.folder / "p.csv").read_text().splitlines()))
        self.assertEqual([row["Kernel Name"] for row in rows], ["transpose<32>", "transpose<33>"])
        self.assertEqual(float(rows[0][DURATION]), self.report["kernels"][0]["metrics"][DURATION])
        self.assertIn("matches none", self.profile("transposes", 128, "--kernel", "absent").stderr)

    def test_uncalibrated_device_says_so(self):
        self.assertIn(
            "uncalibrated",
            self.profile(
                "launches",
                1,
                "--set",
                "l2.size=25MiB",
                "--device",
                self.write("my.toml", 'format = 1\ninherits = "h100"\nname = "Mine"\ncalibrated = false\n'),
            ).stderr,
        )
        self.assertEqual(
            self.report["device"], {"name": "Mine", "calibrated": False, "changes": ["l2.size=25MiB"]}
        )

    def test_repeats_are_run_and_folded(self):
        result = self.profile("launches", 2000)
        self.assertEqual(result.stdout, "2000\n")
        self.assert_mentions(result.stderr, "in 2,000 launches", "steady repeats")
        self.assertEqual(len(self.report["kernels"]), 2000)
        self.profile("launches", 50, "--every-launch")
        self.assertEqual(self.report["summary"][0]["repeats"], 0)

    def test_a_fault_keeps_the_programs_status_and_the_earlier_kernels(self):
        self.profile("fault", 0, status=3)
        self.assertEqual(self.names(), ["increment"])

    @unittest.skipUnless(shutil.which("chromium"), "needs Chromium")
    def test_page_draws_every_part_and_keeps_text_as_text(self):
        page = self.folder / "p.html"
        self.profile("transposes", 256, "--kernel", "<32>", "--html", page)
        flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
        shown = self.execute(
            "chromium", *flags, f"--user-data-dir={self.folder / 'browser'}", page.as_uri()
        ).stdout
        shown = shown[shown.index("</script><header>") :]
        self.assert_mentions(
            shown, "Timeline", "Roofline", "Lanes against banks", "Blocks on SMs", "&lt;img id="
        )
        self.assertNotIn('<img id="injected"', shown)
        self.assertNotIn("NaN", shown)


class Baselines(ProfileTest):
    def test_limit(self):
        self.profile("transposes", 256)
        baseline = (self.folder / "p.json").rename(self.folder / "old.json")
        self.assertIn(
            "Passed", self.profile("transposes", 256, "--baseline", baseline, "--fail-above", "0%").stderr
        )
        slower = self.profile("transposes", 1024, "--baseline", baseline, "--fail-above", "5%", status=1)
        self.assertRegex(slower.stderr, "strided: from .* over the limit")

    def test_bad_options_are_refused_before_the_run(self):
        baseline = self.write("old.json", "{}")
        (self.folder / "link.json").symlink_to(baseline)
        for options, reason in (
            (["--baseline", "old.json", "--json", "link.json"], "would overwrite"),
            (["--html", "same", "--csv", "./same"], "would overwrite"),
            (["--baseline", "old.json"], "not a profile"),
            (["--baseline", "absent.json"], "No such file"),
            (["--fail-above", "5%"], "--baseline"),
            (["--baseline", "old.json", "--fail-above", "lots"], "not a percentage"),
            (["--kernel", "("], "not a regular expression"),
            (["--caches", "tepid"], "tepid"),
            (["--json", "absent/p.json"], "cannot write"),
        ):
            with self.subTest(options):
                result = self.heddle("profile", *options, "echo", "ran", status=125)
                self.assertEqual(result.stdout, "")
                self.assertIn(reason, result.stderr)
        self.assertEqual(baseline.read_text(), "{}")


class Timeline(ProfileTest):
    def test_nvtx_ranges_nest(self):
        self.profile("transposes", 128)
        outer, inner, last = (span for span in self.spans if span["cat"] == "range")
        self.assertEqual(
            [outer["name"], inner["name"], last["name"]], ['all <b>"three"</b>', "tiled", "never ended"]
        )
        self.assertGreater(inner["ts"], outer["ts"])
        self.assertGreater((inner["ts"] + inner["dur"]) * 1e3, self.report["kernels"][-1]["end_ns"])

    def test_a_kernel_may_wait_for_another_stream(self):
        self.profile("wait_for_stream", 0)
        first = self.report
        self.assertEqual(self.names(), ["increment"] * 3 + ["await"])
        self.assertGreaterEqual(first["kernels"][3]["end_ns"], first["kernels"][2]["end_ns"])
        self.profile("wait_for_stream", 0)
        self.assertEqual(self.report, first)

    def test_kernels_and_host_functions_may_wait_for_the_host(self):
        self.profile("wait_for_host", 0)
        self.assertEqual(self.names(), ["await", "await_while_working", "increment"])

    def test_managed_memory_moves_when_the_other_side_needs_it(self):
        self.profile("managed", 1 << 20)
        moves = [(span["name"], span["args"]["bytes"]) for span in self.spans if "bytes" in span["args"]]
        names = ["page faults, host to device", "page faults, device to host", "prefetch, host to device"]
        self.assertEqual(moves, [(name, 4 << 20) for name in names])

    def test_a_library_call_is_marked_as_an_estimate(self):
        self.assertRegex(self.profile("product", 256).stderr, r"cublasSgemm.*33\.6 MFLOP \(an estimate\)")
        (call,) = (span for span in self.spans if span["cat"] == "library")
        self.assertEqual(call["args"], {"estimate": True, "operations": 2 * 256**3})

    def test_gpus_overlap(self):
        self.profile("two_gpus", 1 << 22, "--gpus", "2")
        first, second = self.report["kernels"]
        self.assertEqual((first["gpu"], second["gpu"]), (0, 1))
        self.assertLess(second["start_ns"], first["end_ns"])
        (copy,) = (span for span in self.spans if span["name"] == "copy, between devices")
        self.assertGreaterEqual(copy["ts"] * 1e3, second["end_ns"] - 1)

    def test_events_give_the_h100s_times(self):
        result = self.execute(
            "env", "-C", PROGRAMS, HEDDLE, "profile", "--caches", "warm", "-O2", "transfers.cu"
        )
        predicted = dict(line.split() for line in result.stdout.splitlines())
        for name, *runs in map(str.split, (PROGRAMS / "transfers.h100.txt").read_text().splitlines()):
            if name.startswith(("pinned", "pageable", "pipeline")):
                with self.subTest(name):
                    self.assertAlmostEqual(
                        float(predicted[name]) / statistics.median(map(float, runs)), 1, delta=0.2
                    )
