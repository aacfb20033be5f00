# RUN: %tools_python %s
"""The recipes of docs/integrations.md, on a small CUDA project."""

import shutil
import unittest

import yaml
from installation import PROJECT, TOOLS, CudaProjectTest, code_block

FINDING = r"train\.cpp:6:\d+: .*tensor-cuda-leak"
PASSED = r"tensorlife\.+Passed"

GROWING = """\
#include <c10/core/CPUAllocator.h>
#include <tensorlife/marks.h>
int main() {
  for (int step = 0; step < 20; ++step) {
    c10::GetCPUAllocator()->raw_allocate(1 << 20);
    tensorlife_step();
  }
}
"""


def recipe(heading: str) -> str:
    return code_block("integrations.md", heading)


class IntegrationsTest(CudaProjectTest):
    def test_cmake_package(self) -> None:
        self.write_project(recipe("CMake"))
        self.shell("cmake -S . -B build -G Ninja")
        self.assertRegex(self.shell("cmake --build build", 1), FINDING)
        self.repair()
        self.shell("cmake --build build")

    def test_the_package_has_the_function_for_whole_projects(self) -> None:
        self.write_project(recipe("CMake") + "tensorlife_add_check(lint)")
        self.shell("cmake -S . -B build -G Ninja")
        self.assertRegex(self.shell("ninja -C build lint", 1), FINDING)

    def test_the_linked_runtime_records_even_when_named_last(self) -> None:
        self.write("grow.cpp", GROWING)
        self.write_project("""
            find_package(tensorlife REQUIRED)
            find_library(C10 c10 HINTS "$ENV{TORCH_DIR}/lib" REQUIRED)
            add_executable(grow grow.cpp)
            target_compile_options(grow PRIVATE -g)
            target_link_options(grow PRIVATE -Wl,--as-needed)
            target_link_libraries(grow PRIVATE ${C10} tensorlife::runtime)""")
        self.shell("cmake -S . -B build -G Ninja && cmake --build build && build/grow")
        self.shell("TENSORLIFE_TRACE=trace TENSORLIFE_TRACE_SIZE=4MiB build/grow")
        self.assertIn("grow.cpp:5: growth", self.shell("tensorlife report trace", 1))

    def install_hook(self, arguments: str) -> str:
        """Returns a command that commits what is staged."""
        self.environment["PRE_COMMIT_HOME"] = f"{self.root}/.pre-commit"
        commit = "git -c user.name=test -c user.email=test@localhost commit -qm test"
        (self.root / "hooks").mkdir()
        shutil.copy(PROJECT / ".pre-commit-hooks.yaml", self.root / "hooks")
        revision = self.shell(
            f"cd hooks && git init -qb main && git add . && {commit} && git rev-parse @"
        )
        settings = recipe("pre-commit").replace("COMMIT", f"'{revision.strip()}'")
        settings = settings.replace("TENSORLIFE-REPOSITORY", f"{self.root}/hooks")
        self.write(".pre-commit-config.yaml", settings.replace("-p, build", arguments))
        self.shell(f"git init -qb main && {TOOLS}/pre-commit install")
        return f"git add .pre-commit-config.yaml && {commit}"

    def test_pre_commit(self) -> None:
        self.shell("cmake -S . -B build")
        commit = "git add train.cpp && " + self.install_hook("-p, build")
        self.assertRegex(self.shell(commit, 1), FINDING)
        self.repair()
        self.assertRegex(self.shell(commit), PASSED)

    def test_pre_commit_without_a_database(self) -> None:
        commit = self.install_hook("")
        self.write("plain.cpp", "int twice(int number) { return 2 * number; }\n")
        self.assertRegex(self.shell(f"git add plain.cpp && {commit}"), PASSED)

        self.repair()
        hidden = "#ifdef LARGE\n  cudaMalloc(&block, 1 << 30);\n#endif\n}"
        self.source.write_text(self.source.read_text().replace("}", hidden, 1))
        commit = f"git add train.cpp && {commit}"
        self.assertIn("--allow-partial accepts this", self.shell(commit, 1))
        self.shell(
            r"sed -i 's/args: .*/args: [--allow-partial]/' .pre-commit-config.yaml"
        )
        self.assertRegex(self.shell(commit), PASSED)

    def test_run_clang_tidy(self) -> None:
        self.shell("cmake -S . -B build")
        self.assertRegex(self.shell(recipe("run-clang-tidy"), 1), FINDING)
        self.repair()
        self.shell(recipe("run-clang-tidy"))

    def test_cmake_cxx_clang_tidy(self) -> None:
        self.environment["CMAKE_GENERATOR"] = "Ninja"
        self.assertRegex(self.shell(recipe("CMAKE_CXX_CLANG_TIDY"), 1), FINDING)
        self.repair()
        self.shell(recipe("CMAKE_CXX_CLANG_TIDY"))

    def test_the_action_saves_its_cache_after_a_failed_check(self) -> None:
        action = yaml.safe_load((PROJECT / "action.yml").read_text())
        *_, restore, _, save = action["runs"]["steps"]
        self.assertRegex(save["uses"], "^actions/cache/save@")
        self.assertIn("!cancelled()", save["if"])
        self.assertEqual(save["with"]["path"], restore["with"]["path"])

    def test_the_services_files_fit_their_schemas(self) -> None:
        for schema, file in [
            ("github-actions", PROJECT / "action.yml"),
            ("github-workflows", self.write("workflow.yml", recipe("GitHub Actions"))),
            ("gitlab-ci", self.write("gitlab-ci.yml", recipe("GitLab"))),
        ]:
            self.execute(
                TOOLS / "check-jsonschema", f"--builtin-schema=vendor.{schema}", file
            )


if __name__ == "__main__":
    unittest.main()
