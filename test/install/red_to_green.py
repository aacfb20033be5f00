# RUN: %tools_python %s
"""A project goes from install to a red run, quick fixes in Neovim and a green run.

Every command and setting comes from the manual.
"""

import json
import re
import shutil
import unittest
from pathlib import Path

import yaml
from installation import PROJECT, InstallationTest, code_block, package

HERE = Path(__file__).parent


class RedToGreenTest(InstallationTest):
    def run_action(self, status: int, **inputs: str) -> str:
        """Runs the action's shell steps as GitHub would. Only the last may fail."""
        action = yaml.safe_load((PROJECT / "action.yml").read_text())
        values = {
            f"inputs.{n}": inputs.get(n, i["default"])
            for n, i in action["inputs"].items()
        }
        values["runner.temp"] = f"{self.root}/runner"
        added = self.write("runner/path", "")
        steps = [step for step in action["runs"]["steps"] if "run" in step]
        for step in steps:
            variables = {
                name: re.sub(r"\$\{\{ (\S+) \}\}", lambda m: values[m[1]], value)
                for name, value in step["env"].items()
            }
            output = self.shell(
                step["run"],
                status if step is steps[-1] else 0,
                PATH=":".join(
                    [*added.read_text().splitlines(), self.environment["PATH"]]
                ),
                GITHUB_PATH=str(added),
                GITHUB_STEP_SUMMARY=str(self.write("runner/summary", "")),
                RUNNER_TEMP=values["runner.temp"],
                **variables,
            )
        return output

    def run_gitlab_job(self, status: int) -> list[str]:
        """Returns the checks in the job's report."""
        job = yaml.safe_load(code_block("integrations.md", "GitLab"))["tensorlife"]
        wheel = str(package("tensorlife-*.whl"))
        self.shell("\n".join(job["script"]), status, TENSORLIFE_WHEEL=wheel)
        report = self.root / job["artifacts"]["reports"]["codequality"]
        return [issue["check_name"] for issue in json.loads(report.read_text())]

    def test_red_to_green(self) -> None:
        shutil.copytree(PROJECT / "examples/quickstart", self.root, dirs_exist_ok=True)
        self.environment |= {"PIP_NO_INDEX": "1", "HOME": str(self.root)}
        self.environment["TENSORLIFE_CACHE_DIR"] = (
            f"{self.root}/runner/tensorlife-cache"
        )
        self.shell(code_block("install.md", "pip"))
        activate = ". .venv/bin/activate\n"
        ci = activate + code_block("integrations.md", "From a red run to a green one")
        wheel = str(package("tensorlife-*.whl"))

        self.assertEqual(self.shell(ci, 1).count(": warning: "), 3)
        self.assertEqual(len(self.run_gitlab_job(1)), 3)
        output = self.run_action(
            1, package=wheel, args="--checks '-*, tensor-undetached-log'"
        )
        self.assertEqual(len(re.findall(r"^::\w+ file=train\.cpp,", output, re.M)), 1)

        self.write("init.lua", code_block("editors.md", "Older versions"))
        script = HERE / "Inputs/take_quick_fixes.lua"
        output = self.shell(
            f"{activate}nvim --headless -n -u init.lua train.cpp -S '{script}'"
        )
        self.assertEqual(output.count("took: "), 3, output)

        self.shell(ci)
        self.assertEqual(self.run_gitlab_job(0), [])
        self.run_action(0, package=wheel)


if __name__ == "__main__":
    unittest.main()
