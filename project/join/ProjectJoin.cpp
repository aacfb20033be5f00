//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Chooses the units that are joined, and the files whose findings count.
///
//===----------------------------------------------------------------------===//

#include "project/join/ProjectJoin.h"
#include "ir/Program.h"
#include "project/join/Join.h"
#include "llvm/Support/Threading.h"
#include <set>

using namespace llvm;
using namespace tensorlife;

/// Returns the named files and their headers, sorted.
static std::vector<std::string> focusOf(const Project &P) {
  std::set<std::string> Paths;
  for (const ProjectFile &File : P.Files)
    if (File.Role == ProjectFile::Named || (P.IsPython && File.isReported()))
      for (const UnitFacts &Unit : File.Units)
        for (const UnitSource &Source : Unit.Sources)
          Paths.insert(Source.Path);
  return {Paths.begin(), Paths.end()};
}

/// A named header that the project includes is judged as part of its includers.
static Join joinOf(const Project &P) {
  std::vector<const UnitFacts *> Units, Unlisted;
  for (const ProjectFile &File : P.Files)
    append_range(File.IsListed ? Units : Unlisted,
                 make_pointer_range(File.Units));
  erase_if(Unlisted, [&](const UnitFacts *Header) {
    return any_of(Units, [&](const UnitFacts *Unit) {
      return Unit->State == UnitFacts::Lowered &&
             Unit->findSource(Header->MainFile);
    });
  });
  append_range(Units, Unlisted);
  append_range(Units, P.Neighbours);
  return Join(Units, P.Guessed ? P.Guessed->isWhole()
                               : P.IsPython ||
                                     (P.Commands.origin() && Unlisted.empty()));
}

std::vector<const UnitFacts *> tensorlife::neighboursOf(const Project &P,
                                                        ArrayRef<Project> All) {
  StringMap<const Project *> Owners;
  std::vector<const UnitFacts *> Units;
  for (const Project &Other : concat<const Project>(ArrayRef(P), All))
    for (const ProjectFile &File : Other.Files)
      for (const UnitFacts &Unit : File.Units)
        if (Owners.try_emplace(Unit.MainFile, &Other).first->second == &Other &&
            &Other != &P && File.IsListed && Other.IsPython == P.IsPython)
          Units.push_back(&Unit);
  return Units;
}

static auto textsOn(Disk &Files) {
  return [&Files](const UnitSource &Source) {
    return Files.textOf(Source.Path, Source.Content);
  };
}

Expected<Reports>
tensorlife::joinProject(const Project &P,
                        const std::vector<std::string> &Checks,
                        const Cache &Store, Disk &Files, unsigned Jobs) {
  return joinOf(P).run(Checks, focusOf(P), textsOn(Files), Store, Store,
                       hardware_concurrency(Jobs).compute_thread_count());
}

Expected<Program> tensorlife::linkProject(const Project &P, Disk &Files,
                                          Notebooks &Cells) {
  return joinOf(P).linkUnits(textsOn(Files), Cells);
}
