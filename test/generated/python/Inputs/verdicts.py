"""Fixes generated Python programs, and runs both forms of each edited one."""

from __future__ import annotations

import argparse
import difflib
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import torch
from statements import PRELUDE, program


def observe(source: str, flag: bool) -> str | None:
    """Returns what the program has seen, or None if it fails."""
    torch.manual_seed(0)
    names: dict[str, Any] = {}
    try:
        with torch.enable_grad():
            exec(source, names)
            return repr(names["run"]("cpu", flag))
    except Exception as error:
        return repr(names["SEEN"]) if type(error).__name__ == "Skip" else None


def fix(checker: str, file: Path) -> str:
    done = subprocess.run(
        [checker, "check", "--fix", "--config={}", "--min-weight=minor", file.name],
        cwd=file.parent,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode not in (0, 1):
        sys.exit(f"{file}: the checker exited with {done.returncode}\n{done.stderr}")
    return file.read_text()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checker", required=True)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--programs", type=int, required=True)
    parser.add_argument("--first", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)

    edited = judged = harmed = 0
    for seed in range(args.first, args.first + args.programs):
        file = args.scratch / str(seed) / "program.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source := program(seed))
        if (fixed := fix(args.checker, file)) == source:
            continue
        edited += 1
        runs = [(flag, observe(source, flag)) for flag in (False, True)]
        judged += any(seen for _, seen in runs)
        if any(seen and seen != observe(fixed, flag) for flag, seen in runs):
            harmed += 1
            print(f"seed {seed} is harmed:")
            changes = difflib.ndiff(source.splitlines(), fixed.splitlines())
            for number, line in enumerate(changes):
                if number >= PRELUDE.count("\n") or line[0] in "+-":
                    print(line)
    print(f"{args.programs} programs, {edited} edited, {judged} run, {harmed} harmed")
    return 1 if harmed else 0


if __name__ == "__main__":
    sys.exit(main())
