"""Builds the shim, a judge of its traces and the CUDA programs, without CMake."""

from __future__ import annotations

import os
import platform
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
TESTS = HERE.parent
ROOT = TESTS.parents[1]
CXX = shlex.split(os.getenv("CXX", "c++"))
NVCC = os.getenv("NVCC") or shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"

Command = list[object]


def toolkit() -> Path:
    return Path(shutil.which(NVCC) or NVCC).resolve().parents[1]


def _run_all(commands: list[Command]) -> None:
    def run(command: Command) -> None:
        subprocess.run([str(word) for word in command], check=True)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(run, commands))


def _judge_sources() -> list[Path]:
    """All that leads from a trace to the text, which needs no library."""
    return [HERE / "BinutilsBinary.cpp", HERE / "Judge.cpp"] + [
        source
        for source in sorted((ROOT / "tools/trace").rglob("*.cpp"))
        if source.parent.name not in ("commands", "compare", "page")
        and not re.search("#include <(elfutils|nlohmann)/", source.read_text("utf-8"))
    ]


def _shim_flags(folder: Path) -> Command:
    """Those of runtime/CMakeLists.txt that matter on the machine that builds it."""
    for script in (ROOT / "runtime/shim").glob("*.py"):
        text = f'R"python({script.read_text("utf-8")})python"\n'
        (folder / f"{script.name}.inc").write_text(text, "utf-8")
    glibc = "2.2.5" if platform.machine() == "x86_64" else "2.17"
    return [
        *("-O2", "-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden"),
        *("-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics"),
        *("-fasynchronous-unwind-tables", "-U_GLIBCXX_ASSERTIONS"),
        f'-DTENSORLIFE_FIRST_GLIBC="GLIBC_{glibc}"',
        *(f"-I{folder}", f"-I{ROOT / 'runtime/include'}"),
    ]


def _doubles(folder: Path) -> list[Command]:
    shared: Command = [*CXX, "-std=c++17", "-shared", "-fPIC", f"-I{toolkit()}/include"]
    support = TESTS / "support"
    runtime = [support / "FakeRuntime.cpp", support / "FakeLibraries.cpp"]
    return [
        [
            *shared,
            f"-I{ROOT}",
            support / "FakeDriver.cpp",
            "-o",
            folder / "libcuda.so.1",
        ],
        [
            *shared,
            *runtime,
            "-Wl,-Bsymbolic",
            "-ldl",
            "-o",
            folder / "libcudart-fake.so",
        ],
    ]


def _cuda_programs(folder: Path, on_doubles: bool) -> list[Command]:
    nvcc: Command = [NVCC, "-g", "-std=c++17"]
    shared = ["-cudart=shared", "-Xlinker", f"-rpath={toolkit()}/lib64"]
    raw = TESTS / "Inputs/raw.cu"
    # Only a shared runtime can give way to its double.
    library = ["-shared", "-Xcompiler=-fPIC", *(shared if on_doubles else [])]
    return [
        [*nvcc, raw, "-o", folder / "raw-static"],
        [*nvcc, *shared, raw, "-o", folder / "raw-shared"],
        [*nvcc, *library, HERE / "kernels.cu", "-o", folder / "libkernels.so"],
    ]


def build(folder: Path, on_doubles: bool) -> None:
    compilations = _cuda_programs(folder, on_doubles)
    if on_doubles:
        compilations += _doubles(folder)

    def objects_of(sources: list[Path], flags: Command) -> list[Path]:
        objects = []
        for source in sources:
            objects.append(folder / f"{len(compilations)}-{source.stem}.o")
            start: Command = [*CXX, "-std=c++17", f"-I{ROOT}", *flags]
            compilations.append([*start, "-c", source, "-o", objects[-1]])
        return objects

    shim_sources = sorted((ROOT / "runtime/shim").glob("*.cpp"))
    shim = objects_of(shim_sources, _shim_flags(folder))
    judge = objects_of(_judge_sources(), ["-O1", "-fno-exceptions"])
    _run_all(compilations)
    as_shim = ["-shared", "-static-libgcc", "-Wl,-z,now,-z,nodelete,--as-needed"]
    library = folder / "libtensorlife-rt.so"
    _run_all(
        [
            [*CXX, *as_shim, *shim, "-ldl", "-lpthread", "-o", library],
            [*CXX, *judge, "-o", folder / "judge"],
        ]
    )
