#!/usr/bin/env python3
"""Measures tensorlife beside stock clang-tidy, on any compilation database.

Stock clang-tidy runs one trivial check, so it measures the parse. All work is
done on copies of the project's sources, with caches that start empty.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SOURCES = {".c", ".cc", ".cpp", ".cu", ".cuh", ".cxx", ".h", ".hh", ".hpp", ".hxx"}
SOURCES |= {".inc", ".inl", ".ipp", ".rsp", ".tpp"}
PARTS = ["project", "cores", "file", "edit", "plugin", "scale"]


@dataclass
class Cost:
    cpu: float
    wall: float
    mebibytes: float
    """Of the largest process."""

    def __str__(self) -> str:
        return (
            f"{self.cpu:8.2f} s CPU {self.wall:8.2f} s wall {self.mebibytes:5.0f} MiB"
        )


def measure(*command: str | Path, cache: Path | None = None) -> Cost:
    environment = {**os.environ, "TENSORLIFE_CACHE_DIR": str(cache or os.devnull)}
    with tempfile.TemporaryFile() as log:
        start = time.monotonic()
        child = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read().decode(errors="replace")
    # A function past the analysis's limits costs more than one within them.
    is_complete = child.returncode in (0, 1) or "not analysed: " in output
    if not is_complete or "[clang-diagnostic-error]" in output:
        sys.exit(f"{output}\nerror: {command[0]} failed, so its cost means nothing")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def median(samples: Iterable[Cost]) -> Cost:
    costs = list(samples)
    return Cost(
        statistics.median(cost.cpu for cost in costs),
        statistics.median(cost.wall for cost in costs),
        statistics.median(cost.mebibytes for cost in costs),
    )


def show(title: str, cost: Cost, remark: str = "") -> None:
    print(f"{title:44}{cost}  {remark}", flush=True)


def versus(stock: Cost, ours: Cost) -> str:
    return (
        f"{stock.cpu / ours.cpu:.1f} times faster by CPU, "
        f"{stock.wall / ours.wall:.1f} by wall; "
        f"{ours.mebibytes / stock.mebibytes:.0%} of the memory"
    )


class Benchmark:
    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args, self.scratch = args, scratch
        self.command = args.build / "bin/tensorlife"
        self.entries = json.loads((args.database / "compile_commands.json").read_text())
        self.database, self.files = self.copy(1)
        # Evenly spaced, so that they are not all of one kind.
        step = max(1, len(self.files) // args.samples)
        self.samples = self.files[step // 2 :: step][: args.samples]
        self.stock_costs: dict[Path, Cost] = {}
        self.stock_total: Cost | None = None
        self.cold_costs: dict[int, Cost] = {}

    def copy(self, times: int) -> tuple[Path, list[Path]]:
        """Returns the folder of a database for that many copies, and its files."""
        folder, root = self.scratch / f"x{times}", self.args.root.resolve()
        entries = []
        for index in range(times):
            target = folder / str(index)
            shutil.copytree(
                root,
                target,
                ignore=lambda at, names: [
                    name
                    for name in names
                    if Path(at, name).is_file() and Path(name).suffix not in SOURCES
                ],
            )
            old, new = (json.dumps(str(path))[1:-1] for path in (root, target))
            entries += json.loads(json.dumps(self.entries).replace(old, new))
        files = sorted({Path(entry["directory"], entry["file"]) for entry in entries})
        if strays := [file for file in files if not file.is_relative_to(folder)]:
            sys.exit(f"error: '{strays[0]}' is outside --root; name a folder above it")
        (folder / "compile_commands.json").write_text(json.dumps(entries))
        return folder, files

    def tidy(self, file: Path, *flags: str, cache: Path | None = None) -> Cost:
        common = ["--config={}", "-p", str(self.database), str(file)]
        return measure(self.args.clang_tidy, *flags, *common, cache=cache)

    def stock(self, file: Path) -> Cost:
        if file not in self.stock_costs:
            checks = "--checks=-*,misc-unused-alias-decls"
            self.stock_costs[file] = self.tidy(file, checks)
        return self.stock_costs[file]

    def check(self, cache: str, *words: str | Path) -> Cost:
        command = (self.command, "check", "--config={}")
        return measure(*command, *words, cache=self.scratch / cache)

    def cold(self, jobs: int) -> Cost:
        if jobs not in self.cold_costs:
            words = ("-p", self.database, f"-j{jobs}")
            self.cold_costs[jobs] = self.check(f"cache{jobs}", *words)
        return self.cold_costs[jobs]

    def project(self) -> None:
        files = self.files[self.args.every // 2 :: self.args.every]
        start = time.monotonic()
        with ThreadPoolExecutor(self.args.jobs) as pool:
            costs = list(pool.map(self.stock, files))
        scale = len(self.files) / len(files)
        self.stock_total = stock = Cost(
            scale * sum(cost.cpu for cost in costs),
            scale * (time.monotonic() - start),
            max(cost.mebibytes for cost in costs),
        )
        remark = f"scaled up from {len(files)}" if scale > 1 else ""
        show(f"stock, {len(self.files)} files", stock, remark)
        cold = self.cold(self.args.jobs)
        show("cold", cold, versus(stock, cold))

    def cores(self) -> None:
        one, two = self.cold(1), self.cold(2)
        show("cold, one core", one)
        show("cold, two cores", two, f"{one.wall / two.wall:.2f} times faster")

    def edited(self, file: Path, *named: Path) -> Cost:
        """The cost of a check after an edit of the file."""
        costs = []
        for _ in range(self.args.runs):
            # At the top, the line moves every fact in the file.
            file.write_bytes(b"// An edit.\n" + file.read_bytes())
            cache = f"cache{self.args.jobs}"
            costs.append(self.check(cache, "-p", self.database, *named))
        return median(costs)

    def edit(self) -> None:
        self.cold(self.args.jobs)
        for file in self.samples:
            stock, whole = self.stock(file), self.edited(file)
            show(f"stock, {file.parent.name}/{file.name}", stock)
            show("  edited, all findings", whole, versus(stock, whole))

    def file(self) -> None:
        self.cold(self.args.jobs)
        for index, file in enumerate(self.samples):
            stock = self.stock(file)
            show(f"stock, {file.parent.name}/{file.name}", stock)
            named = self.edited(file, file)
            show("  edited, warm", named, versus(stock, named))

            alone = self.scratch / f"alone{index}"
            alone.mkdir()
            entries = json.loads((self.database / "compile_commands.json").read_text())
            own = [e for e in entries if Path(e["directory"], e["file"]) == file]
            (alone / "compile_commands.json").write_text(json.dumps(own))
            cold = self.check(f"alone{index}/cache", "-p", alone, file)
            show("  alone, cold", cold, versus(stock, cold))

    def plugin(self) -> None:
        jobs = self.args.jobs
        self.cold(jobs)
        self.check(f"cache{jobs}", "-p", self.database)
        load = f"--load={self.args.build.resolve() / 'lib/libtensorlife-tidy.so'}"
        for file in self.samples:
            for title, cache in ("alone", "none"), ("with facts", f"cache{jobs}"):
                profile = Path(tempfile.mkdtemp(dir=self.scratch))
                cost = self.tidy(
                    file,
                    load,
                    "--checks=-*,tensor-*",
                    "--enable-check-profile",
                    f"--store-check-profile={profile}",
                    cache=self.scratch / cache,
                )
                own = sum(
                    seconds
                    for report in profile.iterdir()
                    for key, seconds in json.loads(report.read_text())[
                        "profile"
                    ].items()
                    if key.endswith((".user", ".sys"))
                )
                remark = f"{own / cost.cpu:.2%} in our checks"
                show(f"plugin {title}, {file.name}", cost, remark)

    def scale(self) -> None:
        small = self.cold(self.args.jobs)
        database, files = self.copy(10)
        large = self.check("large", "-p", database, f"-j{self.args.jobs}")
        remark = f"{large.cpu / small.cpu:.1f} times the CPU time of one copy"
        show(f"cold, {len(files)} files", large, remark)

        idle = median(self.check("large", "-p", database) for _ in range(5))
        remark = ""
        if self.stock_total:
            stock = 10 * self.stock_total.cpu
            remark = f"{idle.cpu / stock:.4%} of ten times stock's CPU time"
        show("  nothing changed", idle, remark)

        facts, flags = self.scratch / "all.facts", ("--config={}", "-p", database)
        cache = self.scratch / "large"
        measure(self.command, "extract", *flags, "-o", facts, cache=cache)
        show("  the join", measure(self.command, "join", "--no-cache", *flags, facts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("-p", dest="database", type=Path, required=True, help="the database's folder")
    add("--root", type=Path, required=True, help="the folder with the sources")
    add("--build", type=Path, default=Path("build"), help="tensorlife's build folder")
    add("--clang-tidy", default="clang-tidy-22")
    add("--jobs", type=int, default=os.cpu_count())
    add("--every", type=int, default=1, help="run stock on every Nth file only")
    add("--samples", type=int, default=3, help="files to measure one by one")
    add("--runs", type=int, default=5, help="edits to each of those")
    add("--only", action="append", choices=PARTS, help="may be repeated")
    args = parser.parse_args()
    if min(args.jobs, args.every, args.samples, args.runs) < 1:
        parser.error("--jobs, --every, --samples and --runs must be at least 1")
    if not (args.build / "bin/tensorlife").exists():
        parser.error(f"'{args.build}' holds no build; name one with --build")
    if not (args.database / "compile_commands.json").exists():
        parser.error(f"'{args.database}' holds no compile_commands.json")

    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(args, Path(scratch).resolve())
        for part in PARTS:
            if part in (args.only or PARTS):
                getattr(benchmark, part)()


if __name__ == "__main__":
    main()
