"""The script behind the GitHub Action, with the variables that a runner would give it."""

import os
import unittest
from pathlib import Path

from fixture import HEDDLE, HeddleTest

ROOT = Path(__file__).parents[2]


class ActionTest(HeddleTest):
    def step(self, name, status=0, **inputs):
        variables = {f"INPUT_{key.upper()}": value for key, value in {"mode": "run", **inputs}.items()}
        variables["PATH"] = f"{Path(HEDDLE).parent}:{os.environ['PATH']}"
        runner = {"RUNNER_TEMP": str(self.folder), "GITHUB_OUTPUT": str(self.folder / "output")}
        return self.execute(ROOT / "scripts/action.sh", name, status=status, **variables, **runner)

    def test_commands_run_with_the_options_and_stop_at_a_failure(self):
        commands = 'echo "$HEDDLE_DEVICE $HEDDLE_GPUS"\nsh -c "exit 3" | cat\necho too far'
        result = self.step("run", status=3, options="  --device t4\r\n\n--gpus=2\n", run=commands)
        self.assertEqual(result.stdout, "t4 2\n")

    def test_options_stay_text(self):
        name = "a b $(touch made) `touch made`; touch made '\".json"
        self.step("run", mode="check", options=f"--json {name}", run="true")
        self.assertEqual([path.name for path in self.folder.glob("[am]*")], [name])

    def test_no_input_is_written_into_a_command(self):
        for line in (ROOT / "action.yml").read_text().splitlines():
            if line.lstrip().startswith("run: "):
                self.assertRegex(line, r"""run: '"\$GITHUB_ACTION_PATH/scripts/action.sh" \w+'$""")

    def test_bad_inputs_are_named(self):
        self.assertIn("`mode`", self.step("run", 125, mode="run; true", run="true").stderr)
        self.assertIn("`options`", self.step("run", 125, options="echo", run="true").stderr)
        self.assertIn("`extras`", self.step("install", 125, extras="nvcc],x[").stderr)
        self.assertIn("`wheel`", self.step("install", 125, extras="none", wheel="--pre").stderr)

    def test_the_cache_key_is_a_hash(self):
        self.step("identify")
        self.assertRegex((self.folder / "output").read_text(), r"^key=heddle-wheel-[0-9a-f]{64}\n$")


if __name__ == "__main__":
    unittest.main()
