"""Generates programs, checks and fixes them, and lets libtorch judge the fixes."""

from __future__ import annotations

import argparse
import json
import re
import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

import mixtures
import phases
from syntax import Node, Style, write

HERE = Path(__file__).resolve().parent
SOURCES = ["programs.cpp", "helpers.cpp"]
WARNING = re.compile(r"^(.+?):(\d+):\d+: warning: .* \[(tensor-[\w-]+)\]$", re.M)
BATCH = 200
STYLES = [
    Style(renamed=True),
    Style(while_loops=True),
    Style(aliases=True),
    Style(parts="helpers"),
    Style(parts="other file"),
]


@dataclass
class Judge:
    command: str
    compiler: str
    flags: list[str]
    link: list[str]
    scratch: Path
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)

    def lay_out(self, name: str, programs: dict[str, list[Node]], style: Style) -> Path:
        folder = self.scratch / name
        folder.mkdir(parents=True, exist_ok=True)
        files = write(programs, style)
        files["compile_commands.json"] = json.dumps(
            [
                {
                    "directory": str(folder),
                    "file": file,
                    "arguments": ["c++", *self.flags, "-c", file],
                }
                for file in SOURCES
            ]
        )
        for file, text in files.items():
            (folder / file).write_text(text)
        return folder

    def check(self, folder: Path, *options: str) -> dict[str, list[str]]:
        """Gives the checks that report on each program."""
        texts = {file: (folder / file).read_text().split("\n") for file in SOURCES}
        done = subprocess.run(
            [self.command, "check", "--config={}", "-p", folder, *options],
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode not in (0, 1):
            sys.exit(f"{done.stdout}{done.stderr}the checker failed in {folder}")
        found = defaultdict(list)
        for file, line, check in WARNING.findall(done.stdout):
            above = texts.get(Path(file).name, ["namespace harness"])[: int(line)]
            found[
                [text for text in above if text.startswith("namespace")][-1].split()[1]
            ].append(check)
        return {name: sorted(checks) for name, checks in found.items()}

    def compile(self, *arguments: str | Path) -> None:
        subprocess.run([self.compiler, "-w", *self.flags, *arguments], check=True)

    def run(self, folder: Path, names: list[str]) -> dict[str, tuple[str, int]]:
        """Gives each program's result and peak."""
        runner = self.scratch / "Runner.o"
        if not runner.exists():
            self.compile("-c", HERE / "Runner.cpp", "-o", runner)
        rows = "".join(f'{{"{name}", {name}::run}},' for name in names)
        (folder / "all.cpp").write_text(
            "".join(f'#include "{file}"\n' for file in SOURCES)
            + "struct Program { const char *name; double (*run)(); };\n"
            + f"extern const std::vector<Program> Programs{{{rows}}};\n"
        )
        self.compile(folder / "all.cpp", runner, "-o", folder / "all", *self.link)
        lines = subprocess.check_output([folder / "all"], text=True).splitlines()
        (folder / "all").unlink()
        return {
            name: (result, int(peak)) for name, result, peak in map(str.split, lines)
        }

    def expect(
        self, folder: Path, found: dict[str, list[str]], bugs: dict[str, list[str]]
    ) -> None:
        for name, wanted in {"harness": [], **bugs}.items():
            if found.get(name, []) != wanted:
                self.faults.append(
                    f"{folder}: {name} has {wanted}, and gave {found.get(name, [])}"
                )

    def judge_fixes(self, seeds: range) -> None:
        """Even seeds give programs with known bugs, and odd ones mixtures."""
        known = {
            f"p{seed}": phases.generate(Random(seed)) for seed in seeds if seed % 2 == 0
        }
        programs = {name: body for name, (body, _) in known.items()}
        programs |= {
            f"p{seed}": mixtures.generate(Random(seed)) for seed in seeds if seed % 2
        }
        bugs = {name: checks for name, (_, checks) in known.items()}
        style = replace(
            Random(seeds.start).choice(STYLES[3:]),
            while_loops=seeds.start % (3 * BATCH) == BATCH,
        )

        before = self.run(
            self.lay_out(f"{seeds.start}-written", programs, style), [*programs]
        )
        fixed = self.lay_out(f"{seeds.start}-fixed", programs, style)
        found = self.check(fixed, "--fix")
        self.expect(fixed, found, bugs)
        after = self.run(fixed, [*programs])

        self.counts.update(
            programs=len(programs), findings=sum(map(len, found.values()))
        )
        self.counts["known to be clean"] += sum(not checks for checks in bugs.values())
        for name in programs:
            (old, old_peak), (new, new_peak) = before[name], after[name]
            if old == "threw":
                self.counts["threw as written"] += 1
            elif new != old:
                self.faults.append(
                    f"{fixed}: {name} changed its result from {old} to {new}"
                )
            elif new_peak > old_peak:
                self.faults.append(
                    f"{fixed}: {name} peaks at {new_peak} bytes, up from {old_peak}"
                )
            self.counts["with a lower peak"] += new_peak < old_peak

    def judge_styles(self, seeds: range) -> None:
        """The findings must not depend on how a program is written."""
        known = {f"p{seed}": phases.generate(Random(seed)) for seed in seeds}
        for index, style in enumerate([Style(), *STYLES]):
            programs = {name: body for name, (body, _) in known.items()}
            folder = self.lay_out(f"{seeds.start}-style{index}", programs, style)
            self.expect(
                folder,
                self.check(folder),
                {name: bugs for name, (_, bugs) in known.items()},
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the tensorlife program")
    parser.add_argument("compiler")
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--programs", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--flags", type=shlex.split, required=True)
    parser.add_argument("--link", type=shlex.split, required=True)
    args = parser.parse_args()

    flags = [*args.flags, f"-I{HERE}", f"-I{HERE.parents[1] / 'support'}"]
    judge = Judge(args.command, args.compiler, flags, args.link, args.scratch.resolve())
    seeds = range(args.first_seed, args.first_seed + args.programs)
    judge.judge_styles(seeds[:BATCH])
    for start in range(0, len(seeds), BATCH):
        judge.judge_fixes(seeds[start : start + BATCH])
    print(*judge.faults, sep="\n")
    print(
        *(f"{count} {what}" for what, count in judge.counts.items()),
        f"{len(judge.faults)} faults",
        sep=", ",
    )
    return 1 if judge.faults else 0


if __name__ == "__main__":
    sys.exit(main())
