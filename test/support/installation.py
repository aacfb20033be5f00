"""Installs tensorlife outside the checkout, and follows its manual there."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

from language_client import Editor, findings

PROJECT = Path(__file__).parents[2]
BUILD, DIST = Path(os.environ["BUILD"]), Path(os.environ["DIST"])
TOOLS = Path(sys.executable).parent
TORCH_FLAGS = os.environ["TORCH_FLAGS"].split("\n")

# <stddef.h> is one of Clang's built-in headers, and <omp.h> may be a stand-in.
LEAKING_SOURCE = """\
#include <cuda_runtime_api.h>
#include <omp.h>
#include <stddef.h>
void forget() {
  void *block;
  cudaMalloc(&block, 1 << 24);
}
"""


def code_block(page: str, heading: str) -> str:
    """Returns the first block of code under a heading of the manual."""
    text = (PROJECT / "docs" / page).read_text()
    pattern = rf"^#+ {re.escape(heading)}\n.*?```\w+\n(.*?)^ *```"
    found = re.search(pattern, text, re.MULTILINE | re.DOTALL)
    assert found, f"docs/{page} has no code under '{heading}'"
    return textwrap.dedent(found[1])


def package(pattern: str) -> Path:
    (found,) = DIST.glob(pattern)
    return found


class InstallationTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.environment = {**os.environ, "TENSORLIFE_CACHE_DIR": f"{self.root}/.cache"}
        del self.environment["PYTHONPATH"]

    def shell(self, script: str, status: int = 0, **variables: str) -> str:
        """Returns what the script writes to both streams."""
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=self.root,
            env={**self.environment, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, f"{script}\n{done.stdout}")
        return done.stdout

    def execute(self, *command: str | Path, status: int = 0) -> str:
        return self.shell(shlex.join(map(str, command)), status)

    def write(self, name: str, text: str) -> Path:
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def put_on_path(self, folder: Path) -> None:
        self.environment["PATH"] = f"{folder}:{self.environment['PATH']}"

    def cmake_install(self) -> Path:
        """Returns a prefix that has been moved since."""
        self.execute("cmake", "--install", BUILD, "--prefix", self.root / "first")
        return (self.root / "first").rename(self.root / "my préfix")

    def pip_install(self, *arguments: str | Path) -> Path:
        prefix = self.root / "environment"
        self.execute(sys.executable, "-m", "venv", "--without-pip", prefix)
        pip = [sys.executable, "-m", "pip", "--python", str(prefix / "bin/python")]
        self.execute(*pip, "install", *arguments)
        return prefix

    def loaded_libraries(self, program: Path) -> dict[str, Path]:
        found = re.findall(r"(\S+) => (.+) \(0x", self.execute("ldd", program))
        return {name.split(".so")[0]: Path(path).resolve() for name, path in found}

    def assert_runs_programs(self, prefix: Path) -> None:
        command, program = prefix / "bin/tensorlife", BUILD / "test/runtime/tensors"
        flags = ["--trace-size=8MiB", "--trace=run.tltrace"]
        output = self.execute(command, "run", *flags, "--", program, "metric", status=1)
        self.assertRegex(output, r"tensors\.cpp:\d+: growth")
        output = self.execute(command, "report", "run.tltrace", status=1)
        self.assertRegex(output, r"tensors\.cpp:\d+: growth")

    def assert_works(self, prefix: Path) -> None:
        self.assert_runs_programs(prefix)
        self.put_on_path(prefix / "bin")
        self.assertRegex(self.shell("tensorlife --version"), r"^tensorlife \d.*LLVM \d")
        self.assertNotIn(str(BUILD), self.shell('ldd "$(which tensorlife-clangd)"'))

        source = self.write("source/leak.cpp", LEAKING_SOURCE)
        self.write("source/compile_flags.txt", "\n".join(TORCH_FLAGS))
        self.assertIn("[tensor-cuda-leak]", self.shell(f"tensorlife check {source}", 1))

        plugin = Path(self.shell("tensorlife --plugin-path").strip())
        self.assertEqual(plugin, prefix / "lib/tensorlife/libtensorlife-tidy.so")
        listed = self.shell("tensorlife-clang-tidy --checks='tensor-*' --list-checks")
        self.assertIn("tensor-cuda-leak", listed)

        with Editor(prefix / "bin/tensorlife-clangd") as editor:
            (found,) = findings(editor.show(source))
        page = prefix / "share/tensorlife/docs/checks/tensor-cuda-leak.md"
        self.assertEqual(found["codeDescription"]["href"], page.as_uri())
        self.assertTrue(page.is_file())


class CudaProjectTest(InstallationTest):
    """A CMake project with one leak, and an installation on PATH."""

    def setUp(self) -> None:
        super().setUp()
        self.put_on_path(self.cmake_install() / "bin")
        self.environment["CXXFLAGS"] = shlex.join(TORCH_FLAGS)
        # The program is never run, and there may be no CUDA library to link.
        self.environment["LDFLAGS"] = "-Wl,--unresolved-symbols=ignore-in-object-files"
        source = (
            LEAKING_SOURCE.replace("omp.h", "stdio.h")
            + "int main() { for (int i = 0; i < 100; ++i) forget(); }\n"
        )
        self.source = self.write("train.cpp", source)
        self.write_project(
            "set(CMAKE_EXPORT_COMPILE_COMMANDS ON)\nadd_executable(train train.cpp)"
        )

    def write_project(self, body: str) -> None:
        head = "cmake_minimum_required(VERSION 3.20)\nproject(train CXX)\n"
        self.write("CMakeLists.txt", f"{head}{body}\n")

    def repair(self) -> None:
        text = self.source.read_text()
        self.source.write_text(text.replace("24);", "24);\n  cudaFree(block);"))
