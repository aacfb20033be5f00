//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Pairs functions by name and path, and then aligns their lines as diff does.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/compare/Pairing.h"
#include "tools/trace/Support.h"
#include <map>
#include <set>

using namespace tensorlife;
using namespace tensorlife::trace;

namespace {
struct Function {
  std::string_view Name, Path;
  /// Indices of its landmarks, from the top down.
  std::vector<size_t> Lines;
  bool IsPaired = false;
};
} // namespace

static std::string_view pathOf(const SourceFrame &Frame) {
  return Frame.File.empty() ? Frame.Module : Frame.File;
}

static uint64_t positionOf(const Landmark &Mark) {
  return Mark.Frame->File.empty() ? Mark.Frame->Address : Mark.Frame->Line;
}

static std::vector<Function> functionsOf(const std::vector<Landmark> &Marks) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<size_t>>
      Groups;
  for (size_t I = 0; I < Marks.size(); ++I)
    Groups[{Marks[I].Frame->Function, pathOf(*Marks[I].Frame)}].push_back(I);
  std::vector<Function> Functions;
  for (auto &[Key, Lines] : Groups) {
    sortBy(Lines, [&](size_t Line) { return positionOf(Marks[Line]); });
    Functions.push_back({Key.first, Key.second, std::move(Lines)});
  }
  return Functions;
}

static std::set<std::string_view>
fileNamesOf(const std::vector<Function> &Functions) {
  std::set<std::string_view> Names;
  for (const Function &Each : Functions)
    Names.insert(fileNameOf(Each.Path));
  return Names;
}

static size_t lengthOfCommonEnd(std::string_view A, std::string_view B) {
  return std::mismatch(A.rbegin(), A.rend(), B.rbegin(), B.rend()).first -
         A.rbegin();
}

/// Zero if they cannot be the same line.
static unsigned likeness(const Landmark &A, const Landmark &B) {
  bool SameAction = A.Action == B.Action,
       SamePosition = positionOf(A) == positionOf(B);
  if (!SameAction && !SamePosition)
    return 0;
  return 2 * SameAction + 3 * (A.Bytes == B.Bytes) + SamePosition;
}

/// Appends the pairs that keep the order and have the most likeness in all.
template <typename Measure>
static void align(const std::vector<size_t> &Old,
                  const std::vector<size_t> &New, Measure Likeness,
                  std::vector<LinePair> &Pairs) {
  // Best[I][J] is for the lines from I and from J on.
  std::vector Best(Old.size() + 1, std::vector<unsigned>(New.size() + 1));
  for (size_t I = Old.size(); I-- > 0;)
    for (size_t J = New.size(); J-- > 0;)
      Best[I][J] = std::max({Best[I + 1][J], Best[I][J + 1],
                             Best[I + 1][J + 1] + Likeness(Old[I], New[J])});

  for (size_t I = 0, J = 0; I < Old.size() || J < New.size();) {
    if (I < Old.size() && Best[I][J] == Best[I + 1][J])
      Pairs.push_back({Old[I++], std::nullopt});
    else if (Best[I][J] == Best[I][J + 1])
      Pairs.push_back({std::nullopt, New[J++]});
    else
      Pairs.push_back({Old[I++], New[J++]});
  }
}

std::vector<LinePair> trace::pairLines(const std::vector<Landmark> &Before,
                                       const std::vector<Landmark> &After) {
  std::vector<Function> Old = functionsOf(Before), New = functionsOf(After);
  std::set<std::string_view> OldFiles = fileNamesOf(Old),
                             NewFiles = fileNamesOf(New);
  std::vector<std::pair<Function *, Function *>> Candidates;
  for (Function &A : Old) {
    for (Function &B : New) {
      if (A.Name != B.Name)
        continue;
      std::string_view From = fileNameOf(A.Path), To = fileNameOf(B.Path);
      bool MayBeRenamed = !NewFiles.count(From) && !OldFiles.count(To);
      if (From == To || MayBeRenamed)
        Candidates.emplace_back(&A, &B);
    }
  }
  sortBy(Candidates, [](const auto &Each) {
    return ~lengthOfCommonEnd(Each.first->Path, Each.second->Path);
  });

  std::vector<LinePair> Pairs;
  auto Likeness = [&](size_t A, size_t B) {
    return likeness(Before[A], After[B]);
  };
  for (auto [A, B] : Candidates) {
    if (A->IsPaired || B->IsPaired)
      continue;
    A->IsPaired = B->IsPaired = true;
    align(A->Lines, B->Lines, Likeness, Pairs);
  }
  for (const Function &Gone : Old)
    if (!Gone.IsPaired)
      align(Gone.Lines, {}, Likeness, Pairs);
  for (const Function &Added : New)
    if (!Added.IsPaired)
      align({}, Added.Lines, Likeness, Pairs);
  return Pairs;
}
