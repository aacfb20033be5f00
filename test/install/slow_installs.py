# REQUIRES: slow
# RUN: %tools_python %s
"""What takes minutes, or the package registries."""

import unittest
from pathlib import Path

import out_of_memory
from installation import PROJECT, CudaProjectTest, InstallationTest, code_block, package

URL = f"git+{PROJECT.as_uri()}"


class SourceTest(InstallationTest):
    """pip clones the checkout, so these test its last commit."""

    def test_pip_builds_from_a_git_url(self) -> None:
        self.assert_works(self.pip_install(URL))

    def test_pip_builds_the_small_wheel_without_llvm(self) -> None:
        self.environment["CMAKE_ARGS"] = "-DCMAKE_DISABLE_FIND_PACKAGE_LLVM=ON"
        self.assert_runs_programs(
            self.pip_install(f"{URL}#subdirectory=packaging/runtime")
        )

    def test_pip_builds_the_small_wheel_with_the_checker(self) -> None:
        prefix = self.pip_install(
            f"{URL}#subdirectory=packaging/runtime",
            "--config-settings=cmake.define.TENSORLIFE_ENABLE_CHECKER=ON",
        )
        self.write("train.py", (PROJECT / "examples/python/train.py").read_text())
        output = self.execute(prefix / "bin/tensorlife", "check", "train.py", status=1)
        self.assertIn("[tensor-undetached-log]", output)


class WheelWalkThroughTest(out_of_memory.WalkThroughTest):
    def install(self, example: str) -> Path:
        return self.pip_install("--no-index", package("tensorlife-*.whl"))


class DebianWalkThroughTest(out_of_memory.WalkThroughTest):
    def install(self, example: str) -> Path:
        self.execute("dpkg-deb", "--extract", package("tensorlife_*.deb"), "system")
        return self.root / "system/usr"


class CodeCheckerTest(CudaProjectTest):
    def test_codechecker(self) -> None:
        # It pins its own dependencies, so it gets its own environment.
        self.put_on_path(self.pip_install("codechecker==6.29.1") / "bin")
        self.shell("cmake -S . -B build")
        recipe = code_block("integrations.md", "CodeChecker")
        self.assertRegex(self.shell(recipe, 2), r"train\.cpp:6:.*tensor-cuda-leak")
        self.repair()
        self.shell(recipe)


if __name__ == "__main__":
    unittest.main()
