"""What scripts/test-gpu runs.

Most are the programs that the other tests run on the test doubles, with the same
expectations. So a failure may also mean that a double is unlike the real thing.
"""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from toolchain import HERE, TESTS

CLEAN, FINDINGS, INCOMPLETE = range(3)


@dataclass
class Case:
    name: str
    command: list[object]
    # The report's status, or None if it does not matter.
    verdict: int | None = CLEAN
    # The file and the prefix of what FileCheck would expect.
    expectations: tuple[Path, str] | None = None
    variables: dict[str, str] = field(default_factory=dict)
    # The program's own.
    status: int = 0
    why_skipped: str = ""


def _raw_cases(folder: Path, devices: int, needs_device: str) -> Iterator[Case]:
    prefixes = {
        "clean": "",
        "leak": "LEAK",
        "reset": "RESET",
        "faults": "FAULTS",
        "overlap": "OVERLAP",
        "exhaust": "EXHAUSTED",
        "second-device": "SECOND",
    }
    for linking in ("shared", "static"):
        for name, prefix in prefixes.items():
            case = Case(f"{linking} runtime: {name}", [folder / f"raw-{linking}", name])
            if prefix:
                case.verdict = FINDINGS
                case.expectations = (TESTS / "Inputs/raw.cu", prefix)
            if name == "second-device" and devices < 2:
                case.why_skipped = "needs two devices"
            elif linking == "static":
                case.why_skipped = needs_device
            yield case


def _python(script: Path, *arguments: object, mebibytes: int = 0) -> list[object]:
    cap = [HERE / "capped.py", mebibytes] if mebibytes else []
    return [sys.executable, *cap, script, *arguments]


def _allocator_cases(needs_device: str) -> Iterator[Case]:
    count, sizes = (_python(HERE / "training.py", name) for name in ("count", "sizes"))
    yield Case("totals: the caching allocator", count)
    yield Case(
        "totals: expandable segments",
        count,
        variables={"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"},
        why_skipped=needs_device,
    )
    yield Case(
        "totals: cudaMallocAsync",
        sizes,
        variables={"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"},
    )
    yield Case(
        "totals: no cache", sizes, variables={"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"}
    )


def _shared_cases() -> Iterator[Case]:
    def case(
        script: str, words: str, prefix: str, verdict: int, mebibytes: int = 0
    ) -> Case:
        source = TESTS / "Inputs" / script
        command = _python(source, *words.split(), mebibytes=mebibytes)
        return Case(f"{script}: {words}", command, verdict, (source, prefix))

    yield case("programs.py", "holders cuda", "HOLDERS", FINDINGS)
    yield case("programs.py", "cuda_fragments", "FRAGMENTS", FINDINGS, 250)
    yield case("programs.py", "cuda_slack", "SLACK", FINDINGS, 250)
    yield case("programs.py", "cuda_uncached", "UNCACHED", INCOMPLETE)
    dies = case("programs.py", "cuda_leak", "CUDA-LEAK", FINDINGS, 250)
    dies.status = 1
    yield dies
    yield case("cuda_stack.py", "correct", "CORRECT", CLEAN)
    yield case("cuda_stack.py", "faulty", "FAULTY", FINDINGS, 1000)
    yield case("cuda_stack.py", "graph_pool", "POOL", FINDINGS, 250)
    yield case("cuda_stack.py", "beside_workspace", "BESIDE", FINDINGS)
    yield case("cuda_stack.py", "after_search", "SEARCH", FINDINGS)
    yield case("cuda_stack.py", "moved_back plain", "MOVED", CLEAN)


def _use_cases(folder: Path) -> Iterator[Case]:
    script = HERE / "uses.py"
    yield Case("uses: unread", _python(script, "unread"), FINDINGS, (script, "UNREAD"))
    for name in ("replayed", "through_table"):
        yield Case(f"uses: {name}", _python(script, name, folder / "libkernels.so"))


def _training_cases(needs_device: str) -> Iterator[Case]:
    script = HERE / "training.py"
    needs_triton = needs_device or (
        "" if importlib.util.find_spec("triton") else "needs Triton"
    )
    for name, mebibytes, obstacle in (
        ("convolutions", 400, ""),
        ("mixed_precision", 0, needs_device),
        ("compiled_graphs", 0, needs_triton),
    ):
        command = _python(script, name, mebibytes=mebibytes)
        yield Case(f"training: {name}", command, why_skipped=obstacle)
    yield Case(
        "training: compiled_outputs",
        _python(script, "compiled_outputs"),
        FINDINGS,
        (script, "OUTPUTS"),
        why_skipped=needs_triton,
    )


def all_cases(folder: Path, devices: int, on_doubles: bool) -> list[Case]:
    needs_device = "needs a real device" if on_doubles else ""
    streams = _python(HERE / "streams.py", folder / "libkernels.so")
    return [
        *_raw_cases(folder, devices, needs_device),
        *_allocator_cases(needs_device),
        # Its releases are wrong on purpose, so the report on it proves nothing.
        Case("streams: reuse", [*streams, "--no-values"], verdict=None),
        Case("streams: values", streams, verdict=None, why_skipped=needs_device),
        *_use_cases(folder),
        *_shared_cases(),
        *_training_cases(needs_device),
    ]
