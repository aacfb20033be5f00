"""Gives each test a trace, and fails it on what `tensorlife report` says."""

from __future__ import annotations

import json
import os
import re
import shlex
import tempfile
import zlib
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from typing import Any

import pytest

from ._recording import TRACE_VARIABLE, record_into, remove_traces

_LISTED_PEAKS = 5
_PEAK_PROPERTY = "tensorlife_peak_bytes"


@dataclass
class _Verdict:
    passed: bool
    text: str = ""
    peak: int = 0


def _flags_of_markers(item: pytest.Item) -> list[str]:
    """The nearest marker's sizes come last, and so they count."""
    flags = []
    for marker in reversed(list(item.iter_markers("tensorlife"))):
        options = dict(marker.kwargs)
        rules = options.pop("suppress", ())
        for rule in [rules] if isinstance(rules, str) else rules:
            flags.append(f"--suppress={rule}")
        for name in ("limit", "min_bytes"):
            if (size := options.pop(name, None)) is not None:
                flags.append(f"--{name.replace('_', '-')}={size}")
        if marker.args or options:
            pytest.fail(
                "the marker 'tensorlife' takes only the keywords limit, min_bytes and"
                " suppress",
                pytrace=False,
            )
    return flags


def _folder_name(test: str) -> str:
    readable = re.sub(r"[^\w.]+", "-", test, flags=re.ASCII)[-100:].strip("-.")
    return f"{readable}-{zlib.crc32(test.encode(errors='replace')):08x}"


class Judge:
    def __init__(self, config: pytest.Config, program: Path) -> None:
        record_into(None)
        self.command = [str(program), "report"]
        # A test may change the folder and the environment.
        self.start = config.invocation_params.dir
        self.environment = dict(os.environ)
        if suppressions := config.getoption("tensorlife_suppressions"):
            self.command.append(f"--suppressions={self.start / suppressions}")
        self.scratch = Path(os.environ[TRACE_VARIABLE])
        kept = config.getoption("tensorlife_traces")
        self.keeps_all = kept is not None
        self.root = self.start / kept if self.keeps_all else self.scratch
        self.flags: dict[pytest.Item, list[str]] = {}
        self.peaks: list[tuple[int, str]] = []

        # --help reads the suppressions, and needs no trace.
        status, text = self.report("--help")
        if status:
            raise pytest.UsageError(text.strip())
        try:
            self.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise pytest.UsageError(f"--tensorlife-traces: {error}") from None

    def report(self, *arguments: str) -> tuple[int, str]:
        # A test's mock of `subprocess` is still in place, and does not reach this name.
        with Popen(
            [*self.command, *arguments],
            stdout=PIPE,
            stderr=STDOUT,
            cwd=self.start,
            env=self.environment,
            encoding="utf-8",
        ) as process:
            text = process.communicate()[0]
        return process.returncode, text

    def folder_of(self, item: pytest.Item) -> Path:
        return self.root / _folder_name(item.nodeid)

    def judge(self, folder: Path, flags: list[str]) -> _Verdict:
        if not any(folder.glob("*.tltrace")):
            return _Verdict(passed=True)
        with tempfile.TemporaryDirectory() as scratch:
            output = Path(scratch, "report.json")
            status, text = self.report(*flags, f"--json={output}", str(folder))
            if not output.exists():
                return _Verdict(False, text)
            processes = json.loads(output.read_bytes())["processes"]
        peaks = [each["peak_bytes"] for one in processes for each in one["devices"]]
        # Freeing an older CUDA block starts a trace too.
        is_idle = status == 2 and bool(processes) and not peaks
        passed = status == 0 or is_idle
        # pytest's summary shows only the first line.
        if kinds := {each["kind"] for one in processes for each in one["findings"]}:
            text = f"tensorlife found: {', '.join(sorted(kinds))}\n\n{text}"
        return _Verdict(passed, text, max(peaks, default=0))

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.flags[item] = _flags_of_markers(item)

    # As the innermost wrapper, it records no other plugin's work.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        folder = self.folder_of(item)
        remove_traces(folder)
        folder.mkdir(parents=True, exist_ok=True)
        os.environ[TRACE_VARIABLE] = str(folder)
        record_into(folder)
        yield
        record_into(None)
        os.environ[TRACE_VARIABLE] = str(self.scratch)

    # A failure that is set here counts for xfail, as the test's own would.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> None:
        if call.when != "call":
            return
        folder = self.folder_of(item)
        verdict = self.judge(folder, self.flags.pop(item, []))
        if verdict.peak:
            item.user_properties.append((_PEAK_PROPERTY, verdict.peak))
        if verdict.passed:
            if not (self.keeps_all and verdict.peak):
                remove_traces(folder)
            return

        text = (
            f"{verdict.text}tensorlife: for charts, run: tensorlife report --html"
            f" report.html {shlex.quote(str(folder))}"
        )
        # The test's own error comes first, and the report may explain it.
        if call.excinfo is not None:
            item.add_report_section("call", "tensorlife", text)
            return
        try:
            pytest.fail(text, pytrace=False)
        except pytest.fail.Exception:
            call.excinfo = pytest.ExceptionInfo.from_current()

    # With pytest-xdist, this also gets the workers' reports.
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        peak = dict(report.user_properties).get(_PEAK_PROPERTY)
        if report.when == "call" and isinstance(peak, int):
            self.peaks.append((peak, report.nodeid))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("tensorlife: the highest peaks")
        for peak, test in sorted(self.peaks, reverse=True)[:_LISTED_PEAKS]:
            terminalreporter.line(f"{peak / (1 << 20):10.1f} MiB  {test}")
        if not self.peaks:
            terminalreporter.line("No test allocated a tensor or CUDA memory.")
