//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells tests from the code that they test.
///
//===----------------------------------------------------------------------===//

#include "checks/Weighing.h"
#include "analysis/calls/CallGraph.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tensorlife {

static bool isTest(const Program &P, const Function &F) {
  auto IsInTestFolder = [](StringRef Path) {
    return is_contained(
        {"tests", "testing", "unittests"},
        sys::path::filename(sys::path::parent_path(Path)).lower());
  };
  return F.IsTest ||
         (F.IsMain && IsInTestFolder(P.Files[F.Text.Begin.File].Path));
}

/// The text of the tests, and of what they call in their own files.
static std::vector<Range> findTestCode(const Program &P) {
  FunctionList Tests;
  DenseSet<FileId> Files;
  for (const FunctionId F : P.Functions.ids())
    if (isTest(P, P.Functions[F])) {
      Tests.push_back(F);
      Files.insert(P.Functions[F].Text.Begin.File);
    }
  std::vector<Range> Code;
  if (!Tests.empty())
    for (const FunctionId F : CallGraph(P).below(Tests))
      if (Files.contains(P.Functions[F].Text.Begin.File))
        Code.push_back(P.Functions[F].Text);
  return Code;
}

void weighTogether(const Program &P, Findings &Found) {
  if (Found.empty())
    return;
  const std::vector<Range> TestCode = findTestCode(P);
  for (Finding &F : Found) {
    // A test is soon over, so only a size that is in sight makes its waste
    // matter.
    if (sizeOfElements(F.Bytes / sizeof(float)) != Size::Large &&
        any_of(TestCode, [&](Range Text) { return Text.contains(F.At); }))
      F.Weighs = Weight::Minor;
    constexpr double Mebibyte = 1 << 20;
    if (const double Count = double(F.Bytes) / Mebibyte; Count >= 1)
      F.note(F.At,
             formatv("constants show an allocation of {0:F1} MiB", Count));
  }
}

} // namespace tensorlife
