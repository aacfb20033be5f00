"""Puts each fault into the trainer, finds it, measures it, and repairs it."""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median, stdev

from catalogue import FAULTS, HOOK, Fault
from runs import Output, Runner
from timelines import Timeline
from workshop import SOURCES, Failure, Finding, Workshop, hunk_lines

REPAIRED_PEAK_TOLERANCE = 0.02
PREDICTION_TOLERANCE = 0.10
STOP_AT_STEP = "5"


@dataclass(frozen=True)
class Programs:
    clean: Path
    faulty: Path
    repaired: Path
    repair: str


def mib(size: int) -> str:
    return f"{size / (1 << 20):.2f}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    if not rows:
        return
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    print()
    for row in (header, ["-" * width for width in widths], *rows):
        print("|", " | ".join(map(str.ljust, row, widths)), "|")


class Loop:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self._options = options
        self._shop = Workshop(options.build, scratch)
        self._clean = options.build / "bin" / "reference-trainer"
        self._cpu = Runner(options.build, scratch)
        self._memory_runners = [self._cpu]
        if options.cuda_double:
            self._memory_runners.append(Runner(options.build, scratch, "cuda"))
        self._memory_rows: list[list[str]] = []
        self._speed_rows: list[list[str]] = []
        self._collector_rows: list[list[str]] = []
        self.problems: list[str] = []

    def check_clean_trainer(self) -> None:
        findings, _ = self._shop.check()
        self._expect(not findings, f"the clean trainer has findings: {findings}")

    def close(self, fault: Fault) -> None:
        flags = (fault.small_flags if self._options.small else fault.flags).split()
        patch = SOURCES / "faults" / f"{fault.name}.patch"
        self._shop.reset()
        self._shop.apply(patch)
        faulty = self._shop.compile(f"{fault.name}-faulty")
        findings, _ = self._shop.check()
        self._expect_only(fault, patch, findings)

        # A trace is joined to the sources before the repair moves their lines.
        runners = self._memory_runners if fault.wastes_memory else []
        before = [runner.trace(faulty, flags) for runner in runners]
        predictions = [self._predict(output) for output in before]

        repair = self._repair(fault, patch, findings)
        repaired = self._shop.compile(f"{fault.name}-repaired")
        programs = Programs(self._clean, faulty, repaired, repair)
        for runner, output, predicted in zip(runners, before, predictions):
            self._compare_memory(fault, programs, runner, flags, output, predicted)
        if not fault.wastes_memory:
            flags.append(f"--hook={HOOK}")
            self._compare_exits(fault, programs, flags)
            self._compare_collectors(flags)
            flags.append("--gc-every=1")
        self._compare_speed(fault, programs, flags)

    def print_tables(self) -> None:
        sizes = ["Faulty MiB", "Repaired", "Clean", "Saved", "Predicted", "Error"]
        print_table(["Fault", "Device", "Repair", *sizes], self._memory_rows)
        print_table(
            ["--gc-every", "Median step, ms", "Mean", "Standard deviation", "Slowest"],
            self._collector_rows,
        )
        print_table(
            ["Fault", "Clean step, ms", "Faulty", "Clean / faulty", "Range of pairs"],
            self._speed_rows,
        )

    def _expect(self, holds: bool, problem: str) -> None:
        if not holds:
            self.problems.append(problem)

    def _expect_only(self, fault: Fault, patch: Path, findings: list[Finding]) -> None:
        for found in findings:
            print("  {}:{}: {}".format(*found.places[0], found.check))
        checks = tuple(sorted(found.check for found in findings))
        self._expect(checks == fault.checks, f"{fault.name}: found {checks}")
        patched = hunk_lines(patch)
        self._expect(
            all(patched.intersection(found.places) for found in findings),
            f"{fault.name}: a finding names no line of the patch",
        )

    def _predict(self, output: Output) -> int:
        findings, unexplained = self._shop.check(f"--trace={output.traces}")
        for growth in unexplained:
            print(f"  no finding explains {growth}")
        return sum(found.off_peak_bytes for found in findings)

    def _repair(self, fault: Fault, patch: Path, findings: list[Finding]) -> str:
        """What has no safe fix is repaired as its note says: the patch goes back."""
        ways = []
        if any(found.has_fix for found in findings):
            self._shop.check("--fix")
            ways.append("--fix")
        if not all(found.has_fix for found in findings):
            self._shop.revert(patch)
            ways.append("revert")
        left, _ = self._shop.check()
        self._expect(not left, f"{fault.name}: left after the repair: {left}")
        return ", ".join(ways)

    def _expect_same_losses(self, fault: Fault, *outputs: Output) -> None:
        self._expect(
            len({tuple(output.losses) for output in outputs}) == 1,
            f"{fault.name}: the losses differ",
        )

    def _compare_memory(
        self,
        fault: Fault,
        programs: Programs,
        runner: Runner,
        flags: list[str],
        faulty: Output,
        predicted: int,
    ) -> None:
        clean = runner.trace(programs.clean, flags)
        repaired = runner.trace(programs.repaired, flags)
        if runner is self._cpu:
            self._expect_same_losses(fault, clean, faulty, repaired)
        name = f"{fault.name} on {runner.device}"
        for rank, timeline in repaired.stages.items():
            self._expect(
                abs(timeline.peak / clean.stages[rank].peak - 1)
                <= REPAIRED_PEAK_TOLERANCE,
                f"{name}: stage {rank}'s repaired peak is not the clean one",
            )

        # Like the prediction, this is for the stage that saves the most.
        saved, rank = max(
            (timeline.peak - repaired.stages[rank].peak, rank)
            for rank, timeline in faulty.stages.items()
        )
        error = predicted / saved - 1 if saved > 0 else float("inf")
        self._expect(
            abs(error) <= PREDICTION_TOLERANCE,
            f"{name}: predicted {predicted} bytes, saved {saved}",
        )
        peaks = [output.stages[rank].peak for output in (faulty, repaired, clean)]
        device = "CPU" if runner is self._cpu else "CUDA double"
        sizes = map(mib, (*peaks, saved, predicted))
        self._memory_rows.append(
            [fault.name, device, programs.repair, *sizes, f"{error:+.1%}"]
        )
        if runner is self._cpu:
            title = f"{fault.name}: {mib(predicted)} MiB predicted, {mib(saved)} saved"
            self._plot_memory(fault, title, faulty.stages[rank], repaired.stages[rank])

    def _plot_memory(self, fault: Fault, title: str, *runs: Timeline) -> None:
        if self._options.plots:
            from plots import plot_memory

            plot_memory(self._options.plots / f"{fault.name}.png", title, *runs)

    def _compare_exits(
        self, fault: Fault, programs: Programs, flags: list[str]
    ) -> None:
        states = {"clean": "on", "faulty": "off", "repaired": "on"}
        outputs = []
        for which, expected in states.items():
            output = self._cpu.trace(
                getattr(programs, which),
                [*flags, "--gc-every=1"],
                STOP_AT_STEP=STOP_AT_STEP,
            )
            outputs.append(output)
            state = output.text.split("collector ")[-1].split()[0]
            print(f"  {which}: after an early stop, the collector is {state}")
            self._expect(state == expected, f"{fault.name}: {which} leaves it {state}")
        self._expect_same_losses(fault, *outputs)

    def _take_turns(self, *runs: tuple[Path, list[str]]) -> list[list[list[float]]]:
        """Each run's step times in each turn."""
        turns = [self._cpu.race(*runs) for _ in range(self._options.turns)]
        return [[output.step_milliseconds for output in run] for run in zip(*turns)]

    def _compare_collectors(self, flags: list[str]) -> None:
        settings = ["-1", "1"]
        times = self._take_turns(
            *((self._clean, [*flags, f"--gc-every={every}"]) for every in settings)
        )
        for every, turns in zip(settings, times):
            by_turn = [(median(run), mean(run), stdev(run), max(run)) for run in turns]
            figures = [median(figure) for figure in zip(*by_turn)]
            self._collector_rows.append([every, *(f"{ms:.1f}" for ms in figures)])
        if self._options.plots:
            from plots import plot_times

            last = {f"--gc-every {n}": turns[-1] for n, turns in zip(settings, times)}
            title = "collector: the time of each step, with a Python hook"
            plot_times(self._options.plots / "collector.png", title, last)

    def _compare_speed(
        self, fault: Fault, programs: Programs, flags: list[str]
    ) -> None:
        """Only reports, since a busy machine must not fail the loop."""
        times = self._take_turns((programs.clean, flags), (programs.faulty, flags))
        clean, faulty = ([median(run) for run in each] for each in times)
        ratios = [ours / theirs for ours, theirs in zip(clean, faulty)]
        self._speed_rows.append(
            [
                fault.name,
                *(f"{median(each):.2f}" for each in (clean, faulty, ratios)),
                f"{min(ratios):.2f} to {max(ratios):.2f}",
            ]
        )


def parse_arguments() -> argparse.Namespace:
    names = [fault.name for fault in FAULTS]
    parser = argparse.ArgumentParser(prog="scripts/faults", description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=", ".join(names))
    parser.add_argument("--small", action="store_true", help="tiny models, as in CI")
    parser.add_argument(
        "--turns", type=int, default=3, help="pairs of runs in each timing (3)"
    )
    parser.add_argument(
        "--cuda-double",
        action="store_true",
        help="also count device memory, on the test double that scripts/test builds",
    )
    parser.add_argument("--plots", type=Path, metavar="DIR", help="draw the runs")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.faults).difference(names):
        parser.error(f"there is no fault {unknown.pop()!r}; try {', '.join(names)}")
    if options.turns < 1:
        parser.error("--turns has to be 1 or more")
    return options


def main() -> int:
    options = parse_arguments()
    try:
        if options.plots:
            options.plots.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="faults-") as scratch:
            loop = Loop(options, Path(scratch).resolve())
            loop.check_clean_trainer()
            for fault in FAULTS:
                if fault.name in options.faults or not options.faults:
                    print(fault.name, flush=True)
                    loop.close(fault)
    except (Failure, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    loop.print_tables()
    for problem in loop.problems:
        print(f"failed: {problem}")
    return 1 if loop.problems else 0


if __name__ == "__main__":
    sys.exit(main())
