//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Links units, runs the checks, and restates their findings by path.
///
//===----------------------------------------------------------------------===//

#include "project/join/Join.h"
#include "checks/Checks.h"
#include "frontend/UnparsedCallers.h"
#include "ir/Linker.h"
#include "ir/Serialization.h"
#include "project/join/Focus.h"
#include "project/python/PythonFiles.h"
#include "support/Identifiers.h"
#include "support/SourceNames.h"
#include <set>

using namespace llvm;
using namespace tensorlife;

Join::Join(ArrayRef<const UnitFacts *> Given, bool ListsEveryFile)
    : IsWhole(ListsEveryFile) {
  std::map<std::pair<StringRef, Digest>, const UnitFacts *> InOrder;
  for (const UnitFacts *Unit : Given)
    if (Unit->State != UnitFacts::Skipped)
      InOrder.try_emplace({Unit->MainFile, Unit->digest()}, Unit);
  for (const auto &[Identity, Unit] : InOrder) {
    Units.push_back(Unit);
    Digests.push_back(Identity.second);
    IsWhole &= Unit->State == UnitFacts::Lowered;
  }
}

static Error changed(const UnitSource &Source) {
  return createStringError("'" + Source.Name +
                           "' changed after it was parsed; run again");
}

static Expected<Program> restore(const UnitFacts &Unit, TextLookup TextOf) {
  Expected<Program> P = readFacts(Unit.Facts);
  if (!P)
    return P;
  for (const FileId Id : P->Files.ids()) {
    SourceFile &File = P->Files[Id];
    const UnitSource *Source = Unit.findSource(File.Path);
    if (!Source)
      continue;
    const std::optional<StringRef> Text = TextOf(*Source);
    if (!Text)
      return changed(*Source);
    File.Text = *Text;
  }
  return P;
}

static Position positionOf(Location L, const Program &P) {
  return L ? Position{P.Files[L.File].Path, L.Offset} : Position();
}

static Remark remarkOf(Location At, StringRef Text, const Edits &Changes,
                       const Program &P) {
  Remark Result{positionOf(At, P), Text.str(), {}};
  for (const Edit &Change : Changes)
    Result.Edits.push_back(
        {positionOf(Change.At, P), Change.Length, Change.Text});
  return Result;
}

/// Names the outermost function around \p L, since a lambda has no name.
static std::string functionAt(Location L, const Program &P) {
  const Function *Outermost = nullptr;
  for (const Function &F : P.Functions)
    if (!F.IsLambda && !StringRef(F.Spelling).starts_with("<") &&
        F.Text.contains(L) &&
        (!Outermost || F.Text.size() > Outermost->Text.size()))
      Outermost = &F;
  if (!Outermost)
    return {};
  const Location Class =
      Outermost->Owner ? P.Classes[Outermost->Owner].Link.Defined : Location();
  if (!Class)
    return Outermost->Spelling;
  const StringRef Name =
      P.Files[Class.File].Text.substr(Class.Offset).take_while(isWordCharacter);
  return (Name + "::" + Outermost->Spelling).str();
}

static Report reportOf(const Finding &F, const Program &P) {
  Report Result{F.Check, remarkOf(F.At, F.Message, F.Fix, P), {}, {}};
  for (const Note &N : F.Notes)
    Result.Notes.push_back(remarkOf(N.At, N.Text, N.Suggestion, P));
  for (const Location Allocation : F.Allocations)
    Result.Allocations.push_back(positionOf(Allocation, P));
  Result.Weighs = F.Weighs;
  Result.Bytes = F.Bytes;
  Result.FixTitle = F.FixTitle;
  Result.StandsFor = F.StandsFor;
  Result.Cure = F.Cure;
  for (const Range Lines : F.Within)
    Result.Within.push_back({positionOf(Lines.Begin, P), Lines.End});
  for (const Range Lines : F.Work)
    Result.Work.push_back({positionOf(Lines.Begin, P), Lines.End});
  for (const Location Survivor : F.Survivors)
    Result.Survivors.push_back(positionOf(Survivor, P));
  Result.Function = functionAt(F.At, P);
  std::set<Location> Sites(F.Stores.begin(), F.Stores.end());
  Sites.insert(F.Exits.begin(), F.Exits.end());
  Result.Rank = {F.Severity, unsigned(Sites.size())};
  return Result;
}

/// Replaces \p F by a warning that it is in doubt, if an unparsed file may hold
/// the guard or the use that makes the code correct.
static void withholdIfInDoubt(Finding &F, const UnparsedCallers &Unparsed) {
  StringRef Caller = Unparsed.reaching(F.At);
  for (const Edit &Change : F.Fix)
    if (Caller.empty())
      Caller = Unparsed.reaching(Change.At);
  if (Caller.empty() || F.StandsFor != Gap::None)
    return;
  const std::string Check = F.Check;
  F = Finding::gap(Gap::UnparsedCaller, F.At,
                   "this code, because '" + Caller +
                       "' may call it and could not be parsed");
  F.Check = Check;
}

/// No edit is sure to be safe in a function that was understood only in part.
static void withholdFixIfInDoubt(Finding &F, const Program &P) {
  if (F.Fix.empty())
    return;
  // A module's text holds that of its functions.
  SmallVector<Location> Places{F.At};
  for (const Edit &Change : F.Fix)
    Places.push_back(Change.At);
  for (const Location At : Places) {
    unsigned Innermost = UINT_MAX;
    for (const Function &In : P.Functions)
      if (In.Text.contains(At))
        Innermost = std::min(Innermost, In.Text.size());
    for (const Function &In : P.Functions)
      if (In.Text.contains(At) &&
          (In.IsPartial ||
           (!In.Caveat.empty() && In.Text.size() == Innermost))) {
        const Location First = F.Fix.front().At;
        return F.repair(First, "make this change", std::exchange(F.Fix, {}),
                        In.IsPartial
                            ? "part of the function could not be parsed"
                            : StringRef(In.Caveat));
      }
  }
}

Expected<Program> Join::linkUnits(TextLookup TextOf, Notebooks &Cells) const {
  std::vector<Program> Programs;
  // Growing would copy them, since moving one is not noexcept.
  Programs.reserve(Units.size());
  std::vector<const UnitFacts *> Python;
  std::vector<StringRef> Texts;
  for (const UnitFacts *Unit : Units) {
    if (Unit->State != UnitFacts::Lowered || Unit->Facts.empty())
      continue;
    if (!isPythonFile(Unit->MainFile)) {
      if (Error E = restore(*Unit, TextOf).moveInto(Programs.emplace_back()))
        return E;
      continue;
    }
    const std::optional<StringRef> Text = TextOf(Unit->Sources[0]);
    if (!Text)
      return changed(Unit->Sources[0]);
    Python.push_back(Unit);
    Texts.push_back(Cells.codeOf(Unit->MainFile, *Text));
  }
  if (!Python.empty())
    Programs.push_back(lowerPython(Python, Texts));
  return link(std::move(Programs), IsWhole);
}

Expected<Reports> Join::run(const std::vector<std::string> &Checks,
                            const std::vector<std::string> &Focus,
                            TextLookup TextOf, const Cache &Source,
                            const Cache &Sink, unsigned Jobs) const {
  const Digest WholeKey = keyFor("join", Digests, IsWhole, Checks);
  const Digest FocusKey = keyFor("focus", WholeKey, Focus);
  for (const Digest Earlier : {WholeKey, FocusKey})
    if (std::optional<Reports> Known = Source.load<Reports>(Earlier))
      return std::move(*Known);

  Notebooks Cells;
  Expected<Program> Linked = linkUnits(TextOf, Cells);
  if (!Linked)
    return Linked.takeError();
  auto IsEnabled = [&](StringRef Name) { return is_contained(Checks, Name); };
  const bool HasOthers = any_of(Units, [&](const UnitFacts *Unit) {
    return !binary_search(Focus, Unit->MainFile);
  });
  std::optional<Findings> Found;
  if (!Focus.empty() && HasOthers)
    Found = findInFocus(*Linked, Focus, IsEnabled, Jobs);
  const Digest Key = Found ? FocusKey : WholeKey;
  if (!Found) {
    // Any project's memo is safe to use, so its first file will do for a name.
    const Digest MemoKey =
        keyFor("memo", Checks, Units.empty() ? "" : Units[0]->MainFile);
    std::optional<Memo> Earlier;
    if (Source.isEnabled())
      Earlier.emplace(*Linked, Source.load<std::string>(MemoKey).value_or(""));
    Found = runChecks(*Linked, IsEnabled,
                      {Jobs, nullptr, Earlier ? &*Earlier : nullptr});
    if (Earlier)
      Sink.store(MemoKey, Earlier->save());
  }

  UnparsedCallers Unparsed(*Linked);
  for (const UnitFacts *Unit : Units) {
    if (Unit->State != UnitFacts::Failed)
      continue;
    for (const UnitSource &File : Unit->Sources) {
      const std::optional<StringRef> Text = TextOf(File);
      if (!Text)
        return changed(File);
      Unparsed.add(Unit->MainFile, *Text);
    }
  }

  Reports Result;
  for (Finding &F : *Found) {
    withholdIfInDoubt(F, Unparsed);
    withholdFixIfInDoubt(F, *Linked);
    Result.push_back(reportOf(F, *Linked));
    Cells.translate(Result.back());
  }
  Sink.store(Key, Result);
  return Result;
}
