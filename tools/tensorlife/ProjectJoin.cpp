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

#include "tools/tensorlife/ProjectJoin.h"
#include "store/Join.h"
#include "llvm/Support/Threading.h"
#include <set>

using namespace llvm;
using namespace tensorlife;

/// Returns the named files and their headers, sorted.
static std::vector<std::string> focusOf(const Project &P) {
  std::set<std::string> Paths;
  for (const ProjectFile &File : P.Files)
    if (File.Role == ProjectFile::Named)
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
  return Join(Units, P.Guessed ? P.Guessed->isWhole()
                               : P.Commands.origin() && Unlisted.empty());
}

Expected<Reports>
tensorlife::joinProject(const Project &P,
                        const std::vector<std::string> &Checks,
                        const Cache &Store, Disk &Files, unsigned Jobs) {
  return joinOf(P).run(
      Checks, focusOf(P),
      [&](const UnitSource &Source) {
        return Files.textOf(Source.Path, Source.Content);
      },
      Store, Store, hardware_concurrency(Jobs).compute_thread_count());
}
