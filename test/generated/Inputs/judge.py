"""Generates programs, checks and fixes them, and lets libtorch judge the fixes."""

from __future__ import annotations

import argparse
import difflib
import re
import shlex
import shutil
import sys
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from assembly import GUARD, Program, generate
from checker import CheckerError, Project
from sanitizer import Outcome, Sanitizer
from syntax import Style, Text

REPOSITORY = Path(__file__).resolve().parents[3]
BATCH = 200
ONLY_SUGGESTED = "tensor-carried-graph"
STYLES = [
    Style(),
    Style(renamed=True),
    Style(while_loops=True),
    Style(aliases=True),
    Style(parts="helpers"),
    Style(parts="other file"),
]


def lines(text: Text) -> list[str]:
    return "".join(text.values()).splitlines()


@dataclass
class Trial:
    """One program, and what became of it."""

    program: Program
    written: Text
    fixed: Text
    harm: str = ""
    """What the fix did wrong to the program."""
    faults: list[str] = field(default_factory=list)
    """Everything else that fell short."""
    compiles: bool = True

    @property
    def edited(self) -> bool:
        return self.fixed != self.written

    def adds(self, pattern: str) -> bool:
        """Whether the fix wrote a line that matches, and did not only indent one."""
        old, new = (
            Counter(map(str.strip, lines(t))) for t in (self.written, self.fixed)
        )
        return any(re.search(pattern, line) for line in new - old)

    def describe(self) -> str:
        program = self.program
        diff = difflib.unified_diff(
            lines(self.written), lines(self.fixed), "written", "fixed", lineterm=""
        )
        return "\n".join(
            [
                f"FAULT in seed {program.seed} ({', '.join(sorted(program.features))}): "
                + "; ".join(filter(None, [self.harm, *self.faults])),
                *lines(self.written),
                *diff,
                "",
            ]
        )


@dataclass
class Judge:
    command: str
    flags: list[str]
    sanitizer: Sanitizer
    scratch: Path
    run_all: bool
    counts: Counter[str] = field(default_factory=Counter)
    trials: list[Trial] = field(default_factory=list)

    def project(self, texts: dict[str, Text]) -> Project:
        project = Project(self.command, self.flags, self.scratch / "project")
        project.write(texts)
        return project

    def fix(self, programs: list[Program]) -> list[Trial]:
        written = {program.name: program.text() for program in programs}
        project = self.project(written)
        found = project.check() if programs[0].bugs is not None else {}
        project.run("--fix")
        fixed = project.read()
        trials = [Trial(p, written[p.name], fixed[p.name]) for p in programs]
        for trial in trials:
            program = trial.program
            if program.protected and trial.adds(program.protected):
                trial.harm = f"an edit matches '{program.protected}'"
            self.expect(trial, found, program.bugs, "as written")
        return trials

    def expect(
        self,
        trial: Trial,
        found: dict[str, list[str]],
        bugs: list[str] | None,
        when: str,
    ) -> None:
        if bugs is not None and (given := found.get(trial.program.name, [])) != bugs:
            trial.faults.append(f"{when} it has {bugs}, and gave {given}")

    def fix_again(self, trials: list[Trial]) -> None:
        """Nothing may be left to do, and the known bugs that have a fix must be gone."""
        project = self.project({trial.program.name: trial.fixed for trial in trials})
        found = project.check() if trials[0].program.bugs is not None else {}
        project.run("--fix")
        again = project.read()
        for trial in trials:
            bugs = trial.program.bugs
            left = bugs and [check for check in bugs if check == ONLY_SUGGESTED]
            self.expect(trial, found, left, "after --fix")
            if again[trial.program.name] != trial.fixed:
                added = {*lines(again[trial.program.name])} - {*lines(trial.fixed)}
                trial.faults.append(
                    f"a second --fix writes {sorted(map(str.strip, added))}"
                )

    def vary_style(self, trials: list[Trial]) -> None:
        """The findings must not depend on how a program is written."""
        for style in STYLES:
            texts = {
                t.program.name: replace(t.program, style=style).text() for t in trials
            }
            found = self.project(texts).check()
            for trial in trials:
                self.expect(trial, found, trial.program.bugs, f"in {style}")

    def run(self, trials: list[Trial]) -> None:
        """Compiles what was edited, and runs both forms of what needs no GPU."""
        to_run: dict[str, Text] = {}
        to_parse: dict[str, Text] = {}
        for trial in trials:
            name = trial.program.name
            if trial.edited:
                into = to_parse if trial.program.needs_gpu else to_run
                into[f"fixed::{name}"] = trial.fixed
            if (trial.edited or self.run_all) and not trial.program.needs_gpu:
                to_run[f"written::{name}"] = trial.written
        outcomes, errors = self.sanitizer.run(to_run)
        if to_parse:
            errors |= self.sanitizer.errors(to_parse, "-fsyntax-only")
        for trial in trials:
            written, fixed = (
                f"{f}::{trial.program.name}" for f in ("written", "fixed")
            )
            if written in errors:
                trial.faults.append(f"the generator is at fault: {errors[written]}")
            elif fixed in errors:
                trial.harm = f"it does not compile after --fix: {errors[fixed]}"
            elif written in outcomes:
                self.compare(
                    trial, outcomes[written], outcomes.get(fixed, outcomes[written])
                )
            trial.compiles = fixed not in errors

    def compare(self, trial: Trial, old: Outcome, new: Outcome) -> None:
        program = trial.program
        if old.crashed:
            trial.faults.append(f"the generator is at fault: {old.result}")
        elif old.result == "threw":
            self.counts["threw as written"] += 1
        elif new.result != old.result:
            trial.harm = f"its result went from {old.result} to {new.result}"
        elif new.peak > old.peak:
            trial.faults.append(f"its peak rose from {old.peak} to {new.peak} bytes")
        elif program.workers_waste and trial.adds(GUARD) and new.nodes_on_workers:
            trial.faults.append("the guard does not cover the other threads")
        elif new.peak < old.peak:
            self.counts["with a lower peak"] += 1
        elif program.peaks_at_bug:
            trial.faults.append(f"its peak stays at {old.peak} bytes")

    def judge(self, seeds: range) -> None:
        programs = [generate(seed) for seed in seeds]
        # The checker may rightly doubt a whole project for what one program does.
        groups: dict[tuple[bool, bool], list[Program]] = {}
        for program in programs:
            groups.setdefault((program.bugs is None, program.needs_gpu), []).append(
                program
            )
        projects = [self.fix(group) for group in groups.values()]
        trials = sorted(
            (t for each in projects for t in each), key=lambda t: t.program.seed
        )
        self.run(trials)
        for project in projects:
            if sound := [trial for trial in project if trial.compiles]:
                self.fix_again(sound)
        known = [trial for trial in trials if trial.program.bugs is not None]
        if known and not self.trials:
            self.vary_style(known)
        self.counts["known to be clean"] += sum(not t.program.bugs for t in known)
        self.trials += trials
        for trial in trials:
            if trial.harm or trial.faults:
                print(trial.describe(), flush=True)


def print_features(trials: list[Trial]) -> None:
    """A program counts under each of its features, and in the last column if it has one."""
    print(f"{'feature':<20} programs edited harmed harmed-alone")
    for feature in sorted({each for t in trials for each in t.program.features}):
        having = [trial for trial in trials if feature in trial.program.features]
        harmed = [trial for trial in having if trial.harm]
        alone = sum(len(trial.program.features) == 1 for trial in harmed)
        edited = sum(trial.edited for trial in having)
        print(f"{feature:<20} {len(having):8} {edited:6} {len(harmed):6} {alone:12}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checker", required=True, help="the tensorlife program")
    parser.add_argument("--compiler", required=True, help="clang++")
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--programs", type=int, required=True)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--flags", type=shlex.split, required=True)
    parser.add_argument("--link", type=shlex.split, required=True)
    parser.add_argument(
        "--run-all",
        action="store_true",
        help="also run the programs that got no edit, to test the generator itself",
    )
    args = parser.parse_args()
    if not (checker := shutil.which(args.checker)):
        parser.error(f"'{args.checker}' is not a program")

    scratch = args.scratch.resolve()
    # A libtorch without CUDA has the headers of c10/cuda, but not their configuration.
    flags = [*args.flags, "-fopenmp", "-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE"]
    # Debian's packages of omp.h conflict with each other, so the stand-in serves.
    flags += ["-idirafter", str(REPOSITORY / "tools/tensorlife/include")]
    sanitizer = Sanitizer(args.compiler, flags, args.link, scratch / "build")
    judge = Judge(
        str(Path(checker).absolute()), flags, sanitizer, scratch, args.run_all
    )
    seeds = range(args.first_seed, args.first_seed + args.programs)
    try:
        for start in range(0, len(seeds), BATCH):
            judge.judge(seeds[start : start + BATCH])
    except CheckerError as error:
        sys.exit(f"the checker failed: {error}")

    trials = judge.trials
    harmed = sum(bool(trial.harm) for trial in trials)
    others = sum(bool(trial.faults) and not trial.harm for trial in trials)
    print_features(trials)
    print(
        f"{len(trials)} programs",
        f"{sum(trial.edited for trial in trials)} edited",
        *(f"{count} {what}" for what, count in sorted(judge.counts.items())),
        f"{harmed} harmed",
        f"{others} with other faults",
        sep=", ",
    )
    return 1 if harmed or others else 0


if __name__ == "__main__":
    sys.exit(main())
