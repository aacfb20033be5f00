"""Many programs as one project on disk, and what the checker does with it."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from syntax import FILES, Text

HARNESS = Path(__file__).resolve().with_name("Harness.h")
OPENINGS = {
    "programs.h": '#pragma once\n#include "Harness.h"\n',
    "programs.cpp": '#include "programs.h"\n',
    "helpers.cpp": '#include "programs.h"\n',
}
WARNING = re.compile(r"^(.+?):(\d+):\d+: warning: .* \[(tensor-[\w-]+)\]$", re.M)
PROGRAM = re.compile(r"^namespace (p\d+) \{$.*?^\} // namespace \1\n", re.M | re.S)


class CheckerError(Exception):
    pass


@dataclass
class Project:
    command: str
    flags: list[str]
    folder: Path

    def write(self, programs: dict[str, Text]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(HARNESS, self.folder)
        for file in FILES:
            shares = "".join(text[file] for text in programs.values())
            (self.folder / file).write_text(OPENINGS[file] + shares)
        database = [
            {
                "directory": str(self.folder),
                "file": file,
                "arguments": ["c++", *self.flags, "-c", file],
            }
            for file in FILES
            if file.endswith(".cpp")
        ]
        (self.folder / "compile_commands.json").write_text(json.dumps(database))

    def read(self) -> dict[str, Text]:
        programs: dict[str, Text] = defaultdict(dict)
        for file in FILES:
            for match in PROGRAM.finditer((self.folder / file).read_text()):
                programs[match[1]][file] = match[0]
        return dict(programs)

    def run(self, *options: str) -> str:
        done = subprocess.run(
            [self.command, "check", "--config={}", "-p", self.folder, *options],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode not in (0, 1):
            errors = re.findall(r".*(?:error:|not analysed).*\n", done.stdout)
            raise CheckerError(
                f"{''.join(errors)}{done.stderr}status {done.returncode} in {self.folder}"
            )
        if (self.folder / HARNESS.name).read_text() != HARNESS.read_text():
            raise CheckerError(f"{self.folder / HARNESS.name} was edited")
        return done.stdout

    def check(self) -> dict[str, list[str]]:
        """Gives the checks that report on each program."""
        lines = {file: (self.folder / file).read_text().split("\n") for file in FILES}
        found = defaultdict(list)
        for file, line, check in WARNING.findall(self.run()):
            if Path(file).name not in lines:
                raise CheckerError(f"{file}:{line} has a finding of {check}")
            above = reversed(lines[Path(file).name][: int(line)])
            opening = next(text for text in above if re.match(r"namespace p\d", text))
            found[opening.split()[1]].append(check)
        return {name: sorted(checks) for name, checks in found.items()}
