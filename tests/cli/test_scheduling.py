"""--shuffle, and the deadlocks that a run proves."""

from pathlib import Path

import fixture

SEEDS = range(1, 13)
HUNG = "cudaErrorLaunchTimeout"


class Scheduling(fixture.ProgramTest):
    source = Path(__file__).parent / "programs/scheduling.cu"

    def answer(self, name, *options, **variables):
        return self.heddle("run", *options, self.program, name, **variables).stdout

    def answers(self, name, seeds=SEEDS, **variables):
        return [self.answer(name, f"--shuffle={seed}", **variables) for seed in seeds]

    def test_a_race_gives_a_wrong_answer_for_some_seed_and_again_for_that_seed(self):
        for name in ("racy_warps", "racy_blocks", "racy_streams"):
            with self.subTest(name):
                answers = self.answers(name)
                self.assertNotEqual(set(answers), {"7"})
                self.assertGreater(len(set(answers)), 1)
                self.assertEqual(self.answers(name, PAUSE="20000"), answers)

    def test_correct_programs_give_one_answer(self):
        for name, answer in {
            "warps": "7",
            "blocks": "7",
            "streams": "7",
            "lock": "16",
            "mbarrier": "1",
        }.items():
            with self.subTest(name):
                self.assertEqual(set(self.answers(name, range(4))), {answer})

    def test_a_shuffled_run_keeps_forward_progress(self):
        for name, answer in {"look_back": "400", "grid": "264", "poll_without_calls": "0"}.items():
            with self.subTest(name):
                self.assertEqual(self.answers(name, [1]), [answer])

    def test_a_bad_seed_is_named(self):
        result = self.heddle("run", "--shuffle", "abc", self.program, status=125)
        self.assertIn("--shuffle is `abc`", result.stderr)

    def test_a_deadlock_says_who_waits_where(self):
        result = self.heddle("run", self.program, "stuck_lock")
        self.assertEqual(result.stdout, HUNG)
        self.assert_mentions(result.stderr, "deadlock", "lock(", f"scheduling.cu:{self.line_of('spins')}")

    def test_a_grid_that_does_not_fit_is_told_so(self):
        self.assertIn("36 more blocks cannot start", self.heddle("run", self.program, "stuck_grid").stderr)

    def test_other_deadlocks(self):
        self.assertEqual(self.answer("stuck_mbarrier"), HUNG)
        self.assertEqual(self.answer("stuck_behind", "--threads=1"), HUNG)
        self.assertEqual(self.answer("stuck_lock", "--shuffle=1"), HUNG)

    def test_a_long_wait_that_can_end_is_no_deadlock(self):
        for name in ("release_from_thread", "timeout", "count_in_memory"):
            with self.subTest(name):
                self.assertEqual(self.answer(name), "1")
