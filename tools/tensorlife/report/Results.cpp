//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What the formats share.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/report/Results.h"
#include "tools/tensorlife/report/Formats.h"
#include "tools/tensorlife/report/Paths.h"
#include "tools/trace/Support.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace tensorlife;

std::string tensorlife::describe(const Saving &Cost) {
  return "held " + trace::formatBytes(Cost.HeldBytes) +
         " in the traced run; the fix takes " +
         trace::formatBytes(Cost.OffPeakBytes) + " off the peak";
}

std::string tensorlife::describe(const UnexplainedGrowth &Growth) {
  return "no finding explains this growth: " + Growth.Description;
}

std::string tensorlife::counted(size_t Count, StringRef Noun) {
  return trace::formatCount(Count, Noun);
}

bool Results::isComplete() const {
  return none_of(Problems, [](const Problem &P) { return P.IsError; });
}

StringRef tensorlife::pathInProject(StringRef Root, StringRef Path) {
  return pathWithin(Root, Path).value_or(Path);
}

bool tensorlife::fitsInJson(ArrayRef<TextEdit> Edits) {
  return all_of(Edits, [](const TextEdit &E) { return json::isUTF8(E.Text); });
}
