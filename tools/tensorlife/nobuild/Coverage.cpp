//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Counts the functions that were analysed, and blames the missing headers.
///
//===----------------------------------------------------------------------===//

#include "tools/tensorlife/nobuild/Coverage.h"
#include "checks/NotAnalysed.h"
#include "tools/tensorlife/Project.h"

using namespace llvm;
using namespace tensorlife;

void Coverage::add(const Project &P) {
  // A folder may also have a database that lists nothing in it.
  IsIdle |= !P.Folders.empty() && none_of(P.Files, [](const ProjectFile &File) {
    return File.Role != ProjectFile::Evidence;
  });
  HasProject |= P.Guessed.has_value();
  for (const ProjectFile &File : P.Files) {
    if (!File.IsGuessed || !File.isReported())
      continue;
    HasGap |= File.hasFailed();
    for (const UnitFacts &Unit : File.Units)
      for (const FunctionCoverage &F : Unit.Coverage) {
        if (!P.isAskedFor(F.Begin.Path))
          continue;
        FunctionCoverage &Known = Functions[{F.Begin.Path, F.Begin.Offset}];
        if (!Known.IsPartial)
          Known = F;
      }
  }
}

void Coverage::absorbGaps(const Project &P, Reports &Found) {
  if (!P.Guessed)
    return;
  erase_if(Found, [&](const Report &R) {
    const Position &At = R.Message.At;
    if (!StringRef(R.Message.Text).starts_with(NotAnalysedPrefix))
      return false;
    HasGap = true;
    const auto After = Functions.upper_bound({At.Path, At.Offset});
    if (After == Functions.begin())
      return true;
    auto &[Begin, Around] = *std::prev(After);
    Around.IsPartial |= Begin.first == At.Path && At.Offset < Around.End;
    return true;
  });
}

size_t Coverage::partialFunctions() const {
  return count_if(make_second_range(Functions),
                  [](const FunctionCoverage &F) { return F.IsPartial; });
}

std::string Coverage::summary() const {
  if (Functions.empty())
    return {};
  return ("with no compilation database, " +
          Twine(Functions.size() - partialFunctions()) + " of " +
          Twine(Functions.size()) +
          " functions that touch tensors were fully analysed")
      .str();
}

std::string Coverage::missingHeaders() const {
  std::map<StringRef, unsigned> Costs;
  for (const FunctionCoverage &F : make_second_range(Functions))
    for (const StringRef Header : F.Lacks)
      ++Costs[Header];
  std::vector<std::pair<StringRef, unsigned>> Worst(Costs.begin(), Costs.end());
  stable_sort(Worst, [](auto A, auto B) { return A.second > B.second; });
  constexpr size_t Shown = 5;
  if (Worst.empty())
    return {};
  std::string Line = "missing headers, and the functions that need them: ";
  raw_string_ostream OS(Line);
  interleaveComma(ArrayRef(Worst).take_front(Shown), OS, [&](auto Cost) {
    OS << Cost.first << " (" << Cost.second << ')';
  });
  if (Worst.size() > Shown)
    OS << ", and " << Worst.size() - Shown << " more";
  return Line;
}

Error Coverage::verify(bool IsStrict) const {
  if (IsIdle || (HasProject && Functions.empty()))
    return createStringError(
        "nothing was analysed, because no function that uses libtorch or CUDA "
        "was found; check the path, or name a compilation database with -p");
  if (IsStrict && isPartial())
    return createStringError(
        "part of the code was not analysed, which --strict forbids; install "
        "the missing headers, or name a compilation database with -p");
  return Error::success();
}
