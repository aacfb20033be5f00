# RUN: %python %s
# END.
"""The editor on real libtorch. Each test pays for one preamble."""

import random
import re
import unittest
from pathlib import Path
from urllib.parse import unquote, urlparse

from editor_project import ProjectTest
from language_client import Editor, Json, errors, findings, line_of
from markers import Source

TESTS = Path(__file__).parents[1]
LOG = "tensor-undetached-log"

HELPERS = """\
#pragma once
#include <torch/torch.h>
inline void remember(std::vector<torch::Tensor> &all, torch::Tensor loss) {
  all.push_back(loss);
}
template <typename Work> double withoutGrad(Work work) {
  torch::NoGradGuard guard;
  return work();
}
inline void describe(const std::vector<torch::Tensor> &all) {
#ifdef VERBOSE
  torch::stack(all).sum().backward();
#endif
}
#define TRACE(code)
inline void trace(const std::vector<torch::Tensor> &all) {
  TRACE(torch::stack(all).sum().backward());
}
inline void ignore(const std::vector<torch::Tensor> &all) {}
"""
TRAINING = """\
#include "helpers.h"
double train(torch::nn::Linear &model) {
  std::vector<torch::Tensor> losses;
  for (int step = 0; step < 100; ++step) {
    torch::Tensor loss = model(torch::randn({64, 64})).mean();
    loss.backward();
    /* größe 📈 */ losses.push_back(loss);
  }
  return torch::stack(losses).mean().item<double>();
}
"""
SCORING = """\
#include "helpers.h"
double score(torch::nn::Linear &model) {
  model->eval();
  return withoutGrad([&] { return model(torch::randn({64, 64})).mean().item<double>(); });
}
"""


def is_proven(fix: Json) -> bool:
    return not fix["title"].startswith("Suggested: ")


class LibtorchTest(ProjectTest):
    def test_typing_in_a_source_file(self) -> None:
        self.write("helpers.h", HELPERS)
        file, editor = self.write("train.cpp", TRAINING), self.start()
        with self.subTest("a finding has notes, a page and a fix"):
            self.check_finding(editor, file, TRAINING)
        with self.subTest("CRLF"):
            first, rest = TRAINING.split("\n", 1)
            self.check_finding(editor, file, first + "\n" + rest.replace("\n", "\r\n"))
        with self.subTest("a suggested repair"):
            self.check_suggestion(editor, file)
        with self.subTest("bodies in headers"):
            self.check_headers(editor, file)
        with self.subTest("code in headers that this build leaves out"):
            self.check_unseen_code(editor, file)
        with self.subTest("half-typed code"):
            self.check_random_edits(editor, file)

    def check_finding(self, editor: Editor, file: Path, text: str) -> None:
        (found,) = findings(editor.show(file, text))
        self.assertEqual((line_of(found), found["code"]), (7, LOG))
        notes = {
            line_of(n["location"]): n["message"] for n in found["relatedInformation"]
        }
        self.assertIn("graph starts here", notes[5])
        page = Path(unquote(urlparse(found["codeDescription"]["href"]).path))
        self.assertTrue(page.read_text().startswith(f"# {LOG}"))

        (fix,) = editor.quick_fixes(file, found)
        self.assertEqual(fix["title"], "Detach the stored copy")
        fixed = editor.edited(file, fix)
        self.assertEqual(fixed, text.replace("(loss);", "(loss.detach());"))
        self.assertEqual(self.summary(editor.show(file, fixed)), [])

    def check_suggestion(self, editor: Editor, file: Path) -> None:
        text = (TESTS / "tools/Inputs/suggestion.cpp").read_text()
        text = text.replace("<torch/torch.h>", '"helpers.h"')
        (found,) = findings(editor.show(file, text))
        (fix,) = editor.quick_fixes(file, found)
        self.assertRegex(fix["title"], "^Suggested: .*not applied: ")
        self.assertIn("not applied: ", str(found["relatedInformation"]))
        self.assertEqual(self.summary(editor.show(file, editor.edited(file, fix))), [])

    def check_headers(self, editor: Editor, file: Path) -> None:
        self.assertEqual(self.summary(editor.show(file, SCORING)), [])
        unguarded = SCORING.replace("withoutGrad(", "(").replace("});\n", "})();\n")
        self.assertEqual(
            self.summary(editor.show(file, unguarded)), [(4, "tensor-missing-no-grad")]
        )

        text = TRAINING.replace("losses.push_back(loss)", "remember(losses, loss)")
        self.assertEqual(self.summary(editor.show(file, text)), [(7, LOG)])

    def check_unseen_code(self, editor: Editor, file: Path) -> None:
        for helper, is_safe in ("ignore", True), ("describe", False), ("trace", False):
            text = TRAINING.replace("  return", f"  {helper}(losses);\n  return")
            (found,) = findings(editor.show(file, text))
            (fix,) = editor.quick_fixes(file, found)
            self.assertEqual(is_proven(fix), is_safe, helper)

    def check_random_edits(self, editor: Editor, file: Path) -> None:
        generator, start = random.Random(7), TRAINING.index("{")
        for _ in range(12):
            cut = generator.randrange(start, len(TRAINING))
            text = TRAINING[:cut] + TRAINING[cut + generator.choice([1, 3, 30, 300]) :]
            diagnostics = editor.show(file, text)
            self.assertFalse(errors(diagnostics) and findings(diagnostics), text)
        self.assertEqual(self.summary(editor.show(file, TRAINING)), [(7, LOG)])

    def test_an_open_header(self) -> None:
        self.write("compile_flags.txt", "\n".join(["-xc++-header", *self.flags]))
        text = TRAINING.replace('"helpers.h"', "<torch/torch.h>")
        file, editor = self.write("train.h", text), self.start()
        self.check_finding(
            editor, file, text.replace("double train", "inline double train")
        )

        # Another file may train through add(), so the guard belongs in its caller.
        history = """#include <torch/torch.h>
            struct History {
              std::vector<torch::Tensor> all;
              void add(torch::nn::Linear &model) { all.push_back(model(torch::randn({64, 64})).mean()); }
            };
            inline double score(torch::nn::Linear &model) {
              History history;
              for (int step = 0; step < 100; ++step) history.add(model);
              return torch::stack(history.all).mean().item<double>();
            }"""
        shown = editor.show(file, history)
        self.assertEqual(self.summary(shown), [(8, "tensor-missing-no-grad")])

    def test_agrees_with_the_tests_of_the_checks(self) -> None:
        """Each file follows the same preamble, on which the command would agree."""
        folders = [f"-I{TESTS}/support", f"-I{TESTS}/checks/Inputs"]
        self.write("compile_flags.txt", "\n".join([*folders, *self.flags]))
        self.write(".clang-tidy", "CheckOptions: {tensorlife.MinWeight: minor}")
        preamble = '#include "Torch.h"\n#include "Training.h"\n;'
        file, editor = self.write("case.cpp", preamble), self.start()
        compared = 0
        for case in sorted(TESTS.glob("checks/*.cpp")):
            source = case.read_text()
            if not source.startswith("// RUN: %check_tensorlife %s\n") or re.search(
                r'REQUIRES:|#include "(?!Training\.h)', source
            ):
                continue
            with self.subTest(case.name):
                expected = {
                    (e.line + 2, e.check) for e in Source(source).expectations()
                }
                shown = editor.show(file, preamble + source)
                self.assertEqual(
                    set(self.summary(shown)), {e for e in expected if e[1]}
                )
                safe_fixes = [
                    fix
                    for found in findings(shown)
                    for fix in editor.quick_fixes(file, found)
                    if is_proven(fix)
                ]
                self.assertEqual(
                    Source(
                        editor.edited(file, *safe_fixes)[len(preamble) :]
                    ).code_lines(),
                    Source(source).fixed_code_lines(),
                )
                compared += 1
        self.assertGreater(compared, 10)


if __name__ == "__main__":
    unittest.main()
