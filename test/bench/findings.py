"""Runs a build of the checker on a folder, for the scripts that compare runs."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, order=True)
class Finding:
    path: str
    line: int
    check: str
    message: str = field(compare=False)

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message} [{self.check}]"


def check(checker: Path, project: Path, flags: Sequence[str] = ()) -> set[Finding]:
    done = subprocess.run(
        [checker.resolve(), "check", "--format=json", *flags, "."],
        cwd=project,
        capture_output=True,
        text=True,
        check=False,
    )
    # Most public projects lack a dependency here.
    is_only_partial = (
        "--allow-partial" in done.stderr and done.stderr.count("error: ") == 1
    )
    if done.returncode not in (0, 1) and not is_only_partial:
        sys.exit(f"{done.stderr}{checker} did not finish on {project}")
    return {
        Finding(found["path"], found["line"], found["check"], found["message"])
        for found in json.loads(done.stdout)["findings"]
    }
