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

#include "report/Results.h"
#include "report/Formats.h"
#include "support/Paths.h"
#include "tools/trace/Support.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace tensorlife;

std::string tensorlife::describe(const Saving &Cost) {
  const std::string Held =
      "held " + trace::formatBytes(Cost.HeldBytes) + " in the traced run";
  const std::string Alone =
      trace::formatBytes(Cost.OffPeakBytes) + " off the peak";
  if (Cost.SharedWith.empty())
    return Held + "; the fix takes " + Alone;
  std::string Others;
  for (const FindingLine &At : Cost.SharedWith)
    Others += (Others.empty() ? "" : ", ") +
              trace::printable(trace::fileNameOf(At.Path)) + ':' +
              std::to_string(At.Line);
  return Held + ", and shares blocks with " +
         counted(Cost.SharedWith.size(), "other finding") + " (" + Others +
         "); this fix alone takes " + Alone + ", and the fixes together " +
         trace::formatBytes(Cost.OffPeakTogetherBytes);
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

StringRef Result::level(StringRef Low, StringRef Middle, StringRef High) const {
  if (IsError || Detail.Weighs == Weight::Unbounded)
    return High;
  return Detail.Weighs == Weight::Minor ? Low : Middle;
}

bool Result::hasSuggestedFix() const {
  return any_of(Detail.Notes,
                [](const Remark &Note) { return !Note.Edits.empty(); });
}

StringRef tensorlife::pathInProject(StringRef Root, StringRef Path) {
  return pathWithin(Root, Path).value_or(Path);
}

bool tensorlife::fitsInJson(ArrayRef<TextEdit> Edits) {
  return all_of(Edits, [](const TextEdit &E) { return json::isUTF8(E.Text); });
}
