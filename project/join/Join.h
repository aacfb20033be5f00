//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs the checks on the facts of many units together.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_JOIN_JOIN_H
#define TENSORLIFE_PROJECT_JOIN_JOIN_H

#include "frontend/UnitFacts.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace tensorlife {

class Notebooks;
class Program;

/// Gives a source's text, or nothing if it is no longer what was parsed.
using TextLookup =
    llvm::function_ref<std::optional<llvm::StringRef>(const UnitSource &)>;

class Join {
public:
  /// \p ListsEveryFile says that the project has no file beyond \p Units. Their
  /// order does not matter, nor does a unit that comes twice.
  Join(llvm::ArrayRef<const UnitFacts *> Units, bool ListsEveryFile);

  /// Returns the findings of \p Checks. If \p Focus lists files, those in
  /// others may be missing. Both lists are sorted. The result comes from \p
  /// Source if it is there, and else goes into \p Sink.
  llvm::Expected<Reports> run(const std::vector<std::string> &Checks,
                              const std::vector<std::string> &Focus,
                              TextLookup TextOf, const Cache &Source,
                              const Cache &Sink, unsigned Jobs = 1) const;

  llvm::Expected<Program> linkUnits(TextLookup TextOf, Notebooks &Cells) const;

private:
  std::vector<const UnitFacts *> Units;
  std::vector<Digest> Digests;
  bool IsWhole;
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_JOIN_JOIN_H
