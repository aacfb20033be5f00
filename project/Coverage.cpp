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

#include "project/Coverage.h"
#include "frontend/cxx/CodeWords.h"
#include "ir/NotAnalysed.h"
#include "project/Project.h"
#include "support/Paths.h"
#include "support/SourceTexts.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tensorlife;

void Coverage::addGap(const Position &At, const Twine &Cause) {
  Gaps.try_emplace({At.Path, At.Offset}, Cause.str());
  const auto After = Functions.upper_bound({At.Path, At.Offset});
  if (After == Functions.begin())
    return;
  auto &[Begin, Around] = *std::prev(After);
  Around.IsPartial |= Begin.first == At.Path && At.Offset < Around.End;
}

/// Whether a unit of \p P reads the file of \p At with that place switched on.
static bool isActive(const Project &P, const Position &At) {
  auto Covers = [&](const Span &Branch) {
    return Branch.Begin.Path == At.Path && Branch.Begin.Offset <= At.Offset &&
           At.Offset < Branch.End;
  };
  return any_of(P.Files, [&](const ProjectFile &File) {
    return any_of(File.Units, [&](const UnitFacts &Unit) {
      return Unit.findSource(At.Path) && none_of(Unit.Inactive, Covers);
    });
  });
}

static bool isRead(const Project &P, StringRef Path) {
  return any_of(P.Files, [&](const ProjectFile &File) {
    return any_of(File.Units,
                  [&](const UnitFacts &Unit) { return Unit.findSource(Path); });
  });
}

void Coverage::addInactiveCode(const Project &P, const ProjectFile &File) {
  SourceTexts Texts;
  for (const UnitFacts &Unit : File.Units)
    for (const Span &Branch : Unit.Inactive) {
      const Position &At = Branch.Begin;
      if (!P.isAskedFor(At.Path) || isActive(P, At))
        continue;
      const StringRef Rest = Texts.textOf(At.Path).substr(At.Offset);
      addGap(At, "'" + Rest.take_front(Rest.find_first_of("\r\n")).rtrim() +
                     "' is off");
    }
  for (const std::string &Header : P.Guessed->headersOf(File.Path))
    if (const std::string Path = realPath(Header);
        P.isAskedFor(Path) && !isRead(P, Path) &&
        anyCodeWord(Texts.textOf(Path), isLibraryWord))
      addGap({Path, 0}, "its #include is off");
}

/// Whether the project has tensor code, but only other files of it were named,
/// as a hook does for a commit that leaves that code alone.
static bool namesOnlyPlainFiles(const Project &P) {
  return P.Guessed && !P.Guessed->isWhole() &&
         all_of(P.Folders, [](StringRef Path) {
           return sys::fs::is_regular_file(Path) &&
                  !anyCodeWord(SourceTexts().textOf(Path), isLibraryWord);
         });
}

void Coverage::add(const Project &P) {
  ExpectsCode |= !P.Folders.empty() && !namesOnlyPlainFiles(P);
  if (P.LacksParser) {
    for (const ProjectFile &File : P.Files)
      if (File.Role != ProjectFile::Evidence)
        Unread.insert(File.Path);
    return;
  }
  if (!P.Guessed) {
    HasWholeFile |= P.hasWork();
    return;
  }
  if (P.hasWork())
    Libtorch = P.Guessed->libtorch();
  auto Reported = make_filter_range(
      P.Files, [](const ProjectFile &File) { return File.isReported(); });
  for (const ProjectFile &File : Reported)
    for (const UnitFacts &Unit : File.Units)
      for (const FunctionCoverage &F : Unit.Coverage) {
        if (!P.isAskedFor(F.Begin.Path))
          continue;
        FunctionCoverage &Known = Functions[{F.Begin.Path, F.Begin.Offset}];
        if (!Known.IsPartial)
          Known = F;
      }
  for (const FunctionCoverage &F : make_second_range(Functions))
    if (F.IsPartial && F.Lacks.empty() && P.isAskedFor(F.Begin.Path))
      addGap(F.Begin, "--verbose says what Clang did not understand");
  for (const ProjectFile &File : Reported)
    if (File.hasFailed())
      addGap({File.Path, 0}, "it could not be parsed");
    else
      addInactiveCode(P, File);
}

void Coverage::absorbGaps(const Project &P, Reports &Found) {
  if (!P.Guessed)
    return;
  erase_if(Found, [&](const Report &R) {
    const Position &At = R.Message.At;
    if (R.StandsFor == Gap::None)
      return false;
    if (P.isAskedFor(At.Path)) {
      // This says more than any guess at the cause.
      Gaps.erase({At.Path, At.Offset});
      addGap(At,
             StringRef(R.Message.Text).drop_front(NotAnalysedPrefix.size()));
    }
    return true;
  });
}

size_t Coverage::partialFunctions() const {
  return count_if(make_second_range(Functions),
                  [](const FunctionCoverage &F) { return F.IsPartial; });
}

/// Lists the first few of \p Items after \p Title, or gives nothing.
static std::string abridged(StringRef Title, ArrayRef<std::string> Items) {
  constexpr size_t Shown = 5;
  if (Items.empty())
    return {};
  std::string Line = Title.str() + join(Items.take_front(Shown), ", ");
  if (Items.size() > Shown)
    Line += ", and " + utostr(Items.size() - Shown) + " more";
  return Line;
}

std::string Coverage::missingHeaders() const {
  std::map<StringRef, unsigned> Costs;
  for (const FunctionCoverage &F : make_second_range(Functions))
    for (const StringRef Header : F.Lacks)
      ++Costs[Header];
  std::vector<std::pair<StringRef, unsigned>> Worst(Costs.begin(), Costs.end());
  stable_sort(Worst, [](auto A, auto B) { return A.second > B.second; });
  std::vector<std::string> Items;
  Items.reserve(Worst.size());
  for (const auto &[Header, Count] : Worst)
    Items.push_back(formatv("{0} ({1})", Header, Count));
  return abridged("missing headers, and the functions that need them: ", Items);
}

std::string Coverage::otherGaps() const {
  const std::string Current = currentFolder();
  SourceTexts Texts;
  std::vector<std::string> Items;
  Items.reserve(Gaps.size());
  for (const auto &[At, Cause] : Gaps)
    Items.push_back(formatv("{0}:{1} ({2})",
                            pathWithin(Current, At.first).value_or(At.first),
                            Texts.locate(At.first, At.second).Line, Cause));
  return abridged(NotAnalysedPrefix, Items);
}

std::string Coverage::unreadFiles() const {
  const std::string Current = currentFolder();
  std::vector<std::string> Items;
  Items.reserve(Unread.size());
  for (const std::string &Path : Unread)
    Items.emplace_back(pathWithin(Current, Path).value_or(Path));
  return abridged(
      "not checked, because only the full tensorlife package reads C++: ",
      Items);
}

std::vector<std::string> Coverage::summary() const {
  std::vector<std::string> Lines;
  if (!Functions.empty())
    Lines.push_back(
        formatv("with no compilation database, {0} of {1} functions "
                "that touch tensors were fully analysed{2}",
                Functions.size() - partialFunctions(), Functions.size(),
                Libtorch.empty() ? "" : ", against " + Libtorch));
  Lines.insert(Lines.end(), {missingHeaders(), otherGaps(), unreadFiles()});
  erase(Lines, "");
  return Lines;
}

Error Coverage::verify(GapPolicy Policy, bool HasFindings) const {
  if (!Unread.empty())
    return Policy == GapPolicy::Never
               ? Error::success()
               : createStringError(
                     "this program checks only Python; install the full "
                     "tensorlife package to check the C++ files, leave them "
                     "out with --exclude, or accept this with --allow-partial");
  const bool IsEmpty = ExpectsCode && !HasWholeFile && Functions.empty();
  if (IsEmpty && Gaps.empty())
    return createStringError(
        "nothing was analysed, because no function that uses libtorch or CUDA "
        "was found; check the path, or name a compilation database with -p");

  std::string Steps;
  if (!missingHeaders().empty())
    Steps += "install the missing headers, ";
  if (!Gaps.empty())
    Steps += "give the flags that it needs with --extra-arg, ";
  Steps += "or name a compilation database with -p";
  if (IsEmpty)
    return createStringError("nothing was analysed; " + Steps);
  if (isPartial() && Policy == GapPolicy::Always)
    return createStringError(
        "part of the code was not analysed, which --strict forbids; " + Steps);
  if (isPartial() && Policy == GapPolicy::WithoutFindings && !HasFindings)
    return createStringError(
        "part of the code was not analysed, so it may hold findings; " + Steps +
        "; --allow-partial accepts this");
  return Error::success();
}
