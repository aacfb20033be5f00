# RUN: %python %s
"""Configuration, commands and headers, on CUDA code, which parses quickly."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from editor_project import ProjectTest
from language_client import errors, findings, line_of

LEAK, STOCK = "tensor-cuda-leak", "bugprone-integer-division"
SOURCE = """\
#include <cuda_runtime_api.h>
void forget() {
  void *block;
  cudaMalloc(&block, 1 << 24);
}
double half(int number) { return 1.0 * (number / 2); }
"""
TEMPLATE = """\
#include <cuda_runtime_api.h>
template <typename T> void forget() {
  void *block;
  cudaMalloc(&block, sizeof(T) << 24);
}
"""
INCLUDER = '#include <cstddef>\n#include "forget.h"\nint main() { forget<int>(); }\n'
POOL = """\
#include "pool.h"
#include <cuda_runtime_api.h>
void *acquire() {
  void *block;
  cudaMalloc(&block, 1 << 24);
  return block;
}
"""
POOL_USER = """\
#include "pool.h"
#include <cuda_runtime_api.h>
void work() {
  void *block = acquire();
  cudaMemset(block, 0, 1 << 24);
}
"""


class SettingsTest(ProjectTest):
    def checks_shown(self, folder: str, *flags: str) -> set[str]:
        diagnostics = self.start(*flags).show(self.write(f"{folder}/a.cpp", SOURCE))
        return {diagnostic["code"] for diagnostic in diagnostics}

    def test_clang_tidy_files_are_read_as_the_command_reads_them(self) -> None:
        cases = [
            (None, {LEAK, STOCK}),
            ("-*,bugprone-*", {LEAK, STOCK}),
            ("-*,tensor-*", {LEAK}),
            ("-*,bugprone-*,tensor-undetached-log", {STOCK}),
            (f"bugprone-*,-{LEAK}", {STOCK}),
            ("-tensor-undetached-log", {LEAK}),
            ("-tensor-*", set()),
        ]
        for index, (checks, expected) in enumerate(cases):
            with self.subTest(checks):
                if checks:
                    self.write(f"{index}/.clang-tidy", f"Checks: '{checks}'")
                self.assertEqual(self.checks_shown(str(index)), expected)

    def test_clangd_files_have_the_last_word(self) -> None:
        self.write(".clang-tidy", "Checks: '-*,bugprone-*'")
        cases = [
            ("{ClangTidy: {Remove: tensor-*}}", {STOCK}),
            ("{ClangTidy: {Remove: '*'}}", set()),
            (f"{{Suppress: {LEAK}}}", {STOCK}),
            ("{ClangTidy: {FastCheckFilter: Strict}}", {LEAK, STOCK}),
        ]
        for index, (setting, expected) in enumerate(cases):
            with self.subTest(setting):
                self.write(f"{index}/.clangd", f"Diagnostics: {setting}")
                self.assertEqual(self.checks_shown(str(index)), expected)

    def test_the_flag_switches_all_checks_off(self) -> None:
        self.assertEqual(self.checks_shown("a", "--clang-tidy=false"), set())

    def test_options_and_warnings_as_errors(self) -> None:
        self.write(
            ".clang-tidy",
            "WarningsAsErrors: tensor-*\nCheckOptions:\n"
            "  tensorlife.AllocationFunctions: grab\n"
            "  tensorlife.DeallocationFunctions: drop\n",
        )
        text = """void *grab(int);
            void drop(void *);
            void forget(bool early) {
              void *block = grab(1 << 24);
              if (early) return;
              drop(block);
            }"""
        (found,) = errors(self.start().show(self.write("a.cpp", text)))
        self.assertEqual(found["code"], LEAK)

    def test_nolint(self) -> None:
        text = SOURCE.replace("24);", f"24); // NOLINT({LEAK})")
        self.assertEqual(self.summary(self.start().show(self.write("a.cpp", text))), [])

    def test_a_header_template_shows_in_the_file_that_uses_it(self) -> None:
        self.write("forget.h", TEMPLATE)
        (found,) = findings(self.start().show(self.write("a.cpp", INCLUDER)))
        self.assertEqual(line_of(found), 2)
        self.assertRegex(found["message"], "(?i)^in included file: ")
        place = found["relatedInformation"][0]["location"]
        self.assertEqual(place["uri"], (self.root / "forget.h").as_uri())
        self.assertEqual(line_of(place), 4)

    def test_a_header_can_be_silenced(self) -> None:
        editor = self.start()
        self.write("comment/forget.h", TEMPLATE.replace("24);", "24); // NOLINT"))
        self.write("filter/forget.h", TEMPLATE)
        self.write("filter/.clang-tidy", "HeaderFilterRegex: other")
        for folder in ("comment", "filter"):
            shown = editor.show(self.write(f"{folder}/a.cpp", INCLUDER))
            self.assertEqual(self.summary(shown), [], folder)

    def test_a_header_changes_under_an_open_file(self) -> None:
        header = self.write("forget.h", TEMPLATE)
        file, editor = self.write("a.cpp", INCLUDER), self.start()
        for change in (lambda: header.write_text("//"), header.unlink):
            header.write_text(TEMPLATE)
            while not findings(
                editor.show(file, editor.texts.get(file, INCLUDER) + " ")
            ):
                pass
            change()
            # The old preamble serves until the new one is ready.
            while not errors(shown := editor.show(file, editor.texts[file] + " ")):
                self.assertLessEqual(set(self.summary(shown)), {(2, LEAK)})
            self.assertNotIn("cannot open", str(shown).lower())

    @unittest.skipUnless(os.path.exists("/usr/local/cuda/bin/nvcc"), "needs nvcc")
    def test_nvcc_commands(self) -> None:
        (self.root / "compile_flags.txt").unlink()
        command = (
            "/usr/local/cuda/bin/nvcc -forward-unknown-to-host-compiler -DSIZE=1 "
            "--generate-code=arch=compute_80,code=[compute_80,sm_80] "
            "-Xcompiler=-fPIC -x cu -c a.cu -o a.o"
        )
        entry = {"directory": str(self.root), "file": "a.cu", "command": command}
        self.write("compile_commands.json", json.dumps([entry]))
        kernel = "__global__ void fill(float *data) { data[threadIdx.x] = SIZE; }\n"
        # The headers borrow the command.
        for name in ("a.cu", "a.cuh", "a.h"):
            shown = self.start().show(self.write(name, SOURCE + kernel))
            self.assertEqual(self.summary(shown), [(4, LEAK)], name)

    def test_stored_facts_count_while_they_are_current(self) -> None:
        self.write("pool.h", "void *acquire();\n")
        pool = self.write("pool.cpp", POOL)
        user = self.write("user.cpp", POOL_USER)
        entries = [
            {
                "directory": str(self.root),
                "file": file.name,
                "arguments": ["clang++", *self.flags, "-c", file.name],
            }
            for file in (pool, user)
        ]
        (self.root / "compile_flags.txt").unlink()
        self.write("compile_commands.json", json.dumps(entries))
        editor = self.start()
        self.assertEqual(self.summary(editor.show(user)), [])

        command = Path(os.environ["SERVER"]).with_name("tensorlife")
        checked = subprocess.run([command, "check", "-p", self.root], check=False)
        self.assertEqual(checked.returncode, 1)
        unsaved = "// A new line.\n" + POOL_USER
        self.assertEqual(self.summary(editor.show(user, unsaved)), [(5, LEAK)])
        repaired = POOL_USER.replace("}", "  cudaFree(block);\n}")
        self.assertEqual(self.summary(editor.show(user, repaired)), [])

        self.write("pool.cpp", POOL + "// Changed.\n")
        self.assertEqual(self.summary(editor.show(user, unsaved)), [])

    def test_it_is_still_clangd(self) -> None:
        file, editor = self.write("a.cpp", "auto number = 1;\n"), self.start()
        editor.show(file)
        keyword = {
            "start": {"line": 0, "character": 0},
            "end": {"line": 0, "character": 4},
        }
        titles = [action["title"] for action in editor.actions(file, keyword, [])]
        self.assertIn("Replace with deduced type", titles)
        version = subprocess.check_output(
            [os.environ["SERVER"], "--version"], text=True
        )
        self.assertRegex(
            version, r"^tensorlife [\d.]+ \(LLVM [\d.]+\)\n.*clangd version"
        )


if __name__ == "__main__":
    unittest.main()
