"""Runs a build of the trainer, and reads what it prints."""

import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from timelines import Timeline, read_timeline
from workshop import PROJECT, Failure, run


@dataclass(frozen=True)
class Output:
    text: str
    traces: Path | None = None
    stages: dict[int, Timeline] = field(default_factory=dict)

    @property
    def losses(self) -> list[str]:
        """With nine digits, equal texts are equal floats."""
        return re.findall(r"loss (\S+)", self.text)

    @property
    def step_milliseconds(self) -> list[float]:
        """CPU time, without the first step, which sets libtorch up."""
        return [float(took) for took in re.findall(r"(\S+) ms cpu", self.text)][1:]


@dataclass(frozen=True)
class Runner:
    build: Path
    scratch: Path
    device: str = "cpu"

    def race(self, *runs: tuple[Path, list[str]]) -> list[Output]:
        """Runs them at once on one core, so that they meet the same noise."""
        pinned = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
        with ThreadPoolExecutor() as pool:
            started = [
                pool.submit(self._start, [*pinned, str(program)], flags, {})
                for program, flags in runs
            ]
        return [Output(each.result()) for each in started]

    def trace(self, program: Path, flags: list[str], **variables: str) -> Output:
        traces = Path(tempfile.mkdtemp(prefix="traces-", dir=self.scratch))
        tensorlife = str(self.build / "bin" / "tensorlife")
        command = [tensorlife, "run", f"--trace={traces}", "--", str(program)]
        text = self._start(command, flags, variables)
        stages = dict(read_timeline(path, self.device) for path in traces.iterdir())
        return Output(text, traces, stages)

    def _start(
        self, command: list[str], flags: list[str], variables: dict[str, str]
    ) -> str:
        environment = {**os.environ, "OMP_NUM_THREADS": "1", **variables}
        if self.device == "cuda":
            environment |= self._test_double()
        common = [f"--data={PROJECT / 'LICENSE'}", f"--device={self.device}"]
        command = [*command, *common, "--print-every=1", *flags]
        # A status of 1 is either findings or an error, and only the end tells.
        text = run(command, env=environment, highest_status=1)
        if "peak memory" not in text:
            raise Failure(f"this run did not finish: {' '.join(command)}")
        return text

    def _test_double(self) -> dict[str, str]:
        runtime = self.build / "test" / "runtime"
        libraries = [
            self.build / "test" / "trainer" / "libcublas-fake.so",
            runtime / "libcudart-fake.so",
        ]
        if not all(library.exists() for library in libraries):
            raise Failure("the CUDA test double is missing; scripts/test builds it")
        return {
            "LD_LIBRARY_PATH": str(runtime),
            "LD_PRELOAD": ":".join(map(str, libraries)),
        }
