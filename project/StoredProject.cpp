//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Links each file to its database, and each database to its units.
///
//===----------------------------------------------------------------------===//

#include "project/StoredProject.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tensorlife;

static Digest membershipKey(StringRef MainFile) {
  return keyFor("membership", MainFile);
}

void StoredProject::publish(const Cache &Store) const {
  const Digest Key = keyFor("project", Database.Path);
  Store.store(Key, *this);
  for (const Member &M : Members)
    Store.store(membershipKey(M.MainFile), Key);
}

std::optional<StoredProject>
StoredProject::find(StringRef MainFile, const Cache &Store, Disk &Files) {
  const std::optional<Digest> Key = Store.load<Digest>(membershipKey(MainFile));
  std::optional<StoredProject> Project =
      Key ? Store.load<StoredProject>(*Key) : std::nullopt;
  if (!Project || !Files.isCurrent(Project->Database) ||
      none_of(Project->Members,
              [&](const Member &M) { return M.MainFile == MainFile; }))
    return std::nullopt;
  return Project;
}

static bool agreeOnText(const UnitFacts &A, const UnitFacts &B) {
  return all_of(A.Sources, [&](const UnitSource &Source) {
    const UnitSource *Same = B.findSource(Source.Path);
    return !Same || Same->Content == Source.Content;
  });
}

std::optional<std::vector<UnitFacts>>
StoredProject::loadOthers(const UnitFacts &Own, const Cache &Store,
                          Disk &Files) const {
  std::vector<UnitFacts> Others;
  std::vector<std::string> KnownWords;
  for (const Member &M : Members) {
    if (M.MainFile == Own.MainFile) {
      if (std::optional<UnitFacts> Before = Store.load<UnitFacts>(M.Key))
        KnownWords = std::move(Before->FunctionWords);
      continue;
    }
    std::optional<UnitFacts> Unit = UnitFacts::loadCurrent(M.Key, Store, Files);
    if (!Unit || !agreeOnText(*Unit, Own))
      return std::nullopt;
    Others.push_back(std::move(*Unit));
  }
  for (const UnitFacts &Unit : Unparsed)
    if (Unit.MainFile != Own.MainFile)
      Others.push_back(Unit);
  // A file that was skipped may matter now that this one has changed.
  if (any_of(Others,
             [](const UnitFacts &Unit) {
               return Unit.State == UnitFacts::Skipped;
             }) &&
      !all_of(Own.FunctionWords, [&](const std::string &Word) {
        return binary_search(KnownWords, Word);
      }))
    return std::nullopt;
  return Others;
}
