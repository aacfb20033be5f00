"""Compiles many programs into one binary, and runs them under AddressSanitizer."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from syntax import Text

HERE = Path(__file__).resolve().parent
ENVIRONMENT = {
    # Freed memory is overwritten, so that libtorch's own reads of it show in the result.
    "ASAN_OPTIONS": "max_free_fill_size=8000000:detect_stack_use_after_return=1:"
    "detect_leaks=0:symbolize=0:malloc_context_size=0",
    "OMP_NUM_THREADS": "1",
    "OMP_WAIT_POLICY": "passive",
}


@dataclass(frozen=True)
class Outcome:
    result: str
    """A number, "threw", or what ended the program."""
    peak: int = 0
    nodes_on_workers: int = 0
    crashed: bool = False


def read_outcome(name: str, output: str) -> Outcome:
    if match := re.search(rf"^{name} (\S+) (\d+)\n(\d+)$", output, re.M):
        return Outcome(match[1], int(match[2]), int(match[3]))
    if "terminate called after throwing" in output:
        return Outcome("threw")
    match = re.search(r"AddressSanitizer: [\w-]+", output)
    return Outcome(match[0] if match else output.strip(), crashed=True)


class Sanitizer:
    """A program's key is its qualified namespace, such as `written::p7`."""

    def __init__(self, compiler: str, flags: list[str], link: list[str], folder: Path):
        self.folder = folder
        # LLVM's OpenMP goes first, so that libtorch's threads are its too.
        self.link = ["Runner.o", "-fsanitize=address", "-l:libomp.so.5", *link]
        self.compiler = compiler
        self.compile = [compiler, *flags, "-w", "-fsanitize=address", f"-I{HERE}"]
        self.compile += [f"-I{HERE.parents[1] / 'support'}"]
        self.build_harness()
        self.compile += ["-include-pch", "Harness.pch"]

    def build_harness(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        source = str(HERE).replace(" ", "$ ")
        (self.folder / "build.ninja").write_text(
            f"rule compile\n"
            f"  command = {shlex.join(self.compile)} $flags -MD -MF $out.d $in -o $out\n"
            f"  depfile = $out.d\n"
            f"build Harness.pch: compile {source}/Harness.h\n"
            f"  flags = -fpch-instantiate-templates -x c++-header\n"
            f"build Runner.o: compile {source}/Runner.cpp | Harness.pch\n"
            f"  flags = -include-pch Harness.pch -c\n"
        )
        subprocess.run(["ninja", "--quiet"], cwd=self.folder, check=True)

    def errors(self, programs: dict[str, Text], *options: str) -> dict[str, str]:
        """Compiles the programs, and gives the first error of each that has one."""
        source = ['#include "Runner.h"\n']
        for key, text in programs.items():
            outer = key.split("::")[0]
            source += [
                f'#line 1 "{key}"\nnamespace {outer} {{\n',
                *text.values(),
                "}\n",
            ]
        rows = "".join(f'{{"{key}", {key}::run}},' for key in programs)
        source += [f'#line 1 "list"\nconst std::vector<Program> Programs{{{rows}}};\n']
        (self.folder / "all.cpp").write_text("".join(source))
        done = subprocess.run(
            [*self.compile, "-ferror-limit=0", "all.cpp", *options],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        found = re.findall(r"^(\w+::p\d+):\d+:\d+: (error: .*)", done.stderr, re.M)
        if done.returncode and not found:
            raise RuntimeError(f"{done.stderr}{self.folder}/all.cpp does not compile")
        return dict(reversed(found))

    def run(
        self, programs: dict[str, Text]
    ) -> tuple[dict[str, Outcome], dict[str, str]]:
        """Gives the outcomes of the programs that compile, and the errors of the rest."""
        errors: dict[str, str] = {}
        while more := self.errors(programs, "-c", "-o", "all.o"):
            errors |= more
            programs = {key: text for key, text in programs.items() if key not in more}
        link = [self.compiler, "all.o", *self.link, "-o", "all"]
        subprocess.run(link, cwd=self.folder, check=True)
        output = subprocess.check_output(
            [self.folder / "all"],
            env=os.environ | ENVIRONMENT,
            stderr=subprocess.STDOUT,
            text=True,
        )
        _, *parts = re.split(r"^== (\S+)\n", output, flags=re.M)
        pairs = zip(parts[::2], parts[1::2])
        return {key: read_outcome(key, printed) for key, printed in pairs}, errors
