//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Inserted statements must fit the file, however it is laid out.
///
//===----------------------------------------------------------------------===//

#include "repair/Speller.h"
#include "llvm/ADT/Twine.h"
#include "gtest/gtest.h"
#include <random>

using namespace llvm;
using namespace tensorlife;

/// Inserts `x.reset();` before `x = f();`, which follows the token \p Previous.
static std::string insertInto(std::string Text, StringRef Previous,
                              bool NeedsBraces) {
  Program P;
  const FileId File = P.Files.add({"test.cpp", Text});
  Statement S;
  S.Text.Begin = {File, static_cast<unsigned>(Text.find("x = f();"))};
  S.Text.End = S.Text.Begin.Offset + 8;
  S.HeaderStart = Text.find(Previous);
  S.PreviousEnd = S.HeaderStart + Previous.size();
  S.Editable = true;
  S.NeedsBraces = NeedsBraces;
  Edits Changes = insertBefore(P, S, "x.reset();");
  sort(Changes, [](const Edit &A, const Edit &B) { return B.At < A.At; });
  for (const Edit &Change : Changes)
    Text.replace(Change.At.Offset, Change.Length, Change.Text);
  return Text;
}

TEST(InsertBefore, KeepsLineEndingsIndentationAndComments) {
  std::mt19937 Random(1);
  auto Pick = [&](ArrayRef<const char *> Choices) {
    return std::string(Choices[Random() % Choices.size()]);
  };
  for (unsigned Round = 0; Round != 500; ++Round) {
    const std::string Newline = Pick({"\n", "\r\n", "\r"});
    const std::string Outer = Pick({"", "  ", "\t"});
    const std::string Inner = Outer + Pick({"  ", "    ", "\t"});
    auto Line = [&](const Twine &Indent, const Twine &Code) {
      return (Indent + Code + Newline).str();
    };
    std::string Preamble;
    for (unsigned Left = Random() % 3; Left != 0; --Left)
      Preamble +=
          Random() % 4 == 0
              ? Line(Inner, "/* one") + Line(Inner, "   two */")
              : Line(Inner, Pick({"// NOLINTNEXTLINE", "/* caf\xe9 */"}));
    const std::string Remark = Pick({"", " // why", "  "});
    const std::string Body =
        (Twine(Preamble) + Line(Inner, "x = f();" + Remark)).str();
    const std::string Inserted = Line(Inner, "x.reset();");

    const std::string Before = Line(Inner, "g();" + Remark);
    ASSERT_EQ(insertInto(Before + Body, "g();", false),
              (Twine(Before) + Inserted + Body).str());
    ASSERT_EQ(
        insertInto(Line(Outer, "if (c)" + Remark).append(Body), "if (c)", true),
        (Line(Outer, "if (c) {" + Remark) + Twine(Inserted) + Body +
         Line(Outer, "}"))
            .str());
  }
}

TEST(InsertBefore, StaysOnTheLineOfAOneLineBody) {
  EXPECT_EQ(insertInto("if (c) x = f(); else g();\n", "if (c)", true),
            "if (c) { x.reset(); x = f(); } else g();\n");
}

TEST(InsertBefore, GoesAboveAPragma) {
  EXPECT_EQ(insertInto("g();\n#pragma omp single\nx = f();\n", "g();", false),
            "g();\nx.reset();\n#pragma omp single\nx = f();\n");
}

TEST(InsertBefore, GoesAboveAllTheLinesOfAPragma) {
  const std::string Rest = "#pragma omp single \\\n  nowait\nx = f();\n";
  EXPECT_EQ(insertInto("g();\n" + Rest, "g();", false),
            "g();\nx.reset();\n" + Rest);
}

TEST(InsertBefore, NeverPartsAPragmaFromItsStatement) {
  const std::string Text =
      "g();\n#if A\n#pragma omp single\n#endif\nx = f();\n";
  EXPECT_EQ(insertInto(Text, "g();", false), Text);
}

TEST(InsertBefore, AddsNoBracesAcrossADirective) {
  const std::string Text = "if (c)\n#if A\n  x = f();\n#endif\n";
  EXPECT_EQ(insertInto(Text, "if (c)", true), Text);
}
