//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// All that is kept of one parse of one file.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_UNITFACTS_H
#define TENSORLIFE_FRONTEND_UNITFACTS_H

#include "frontend/Options.h"
#include "ir/Report.h"
#include "support/Disk.h"

namespace tensorlife {

struct UnitSource {
  std::string Path; ///< The real path, which is the same from every unit.
  std::string Name; ///< The absolute path by which this unit reached it.
  Digest Content;
  bool IsSystem = false;

  template <typename IO> void map(IO &Fields) {
    Fields(Path, Name, Content, IsSystem);
  }
};

/// How well Clang understood a function that touches libtorch or CUDA.
struct FunctionCoverage {
  Position Begin;
  unsigned End = 0;
  bool IsPartial = false;
  std::vector<std::string> Lacks; ///< The missing headers that it may need.

  template <typename IO> void map(IO &Fields) {
    Fields(Begin, End, IsPartial, Lacks);
  }
};

struct UnitFacts {
  enum StateType : uint8_t {
    Failed, ///< There are no facts, and the file may hold anything.
    Lowered,
    Skipped ///< Not parsed, because it uses neither libtorch nor CUDA.
  };
  StateType State = Failed;
  std::string MainFile; ///< A real path.
  /// The user's files, and any others that the facts point into, by path.
  std::vector<UnitSource> Sources;
  /// A serialised \c Program for C++. For Python it is the syntax tree, since
  /// what a function means depends on the other files.
  std::string Facts;
  /// The \c wordToCall of each function in the facts, sorted.
  std::vector<std::string> FunctionWords;
  Reports Errors;
  /// Empty unless the file's flags were guessed.
  std::vector<FunctionCoverage> Coverage;
  /// Likewise: the branches with tensor code that those flags leave off.
  std::vector<Span> Inactive;
  /// Those of the options' names that it declares.
  Vocabulary Declared;
  /// The keys of the \c Inputs that the parse depended on.
  std::vector<Digest> InputKeys;

  /// Returns the unit that is stored as \p Key, if a parse would give it again.
  static std::optional<UnitFacts> loadCurrent(Digest Key, const Cache &Store,
                                              Disk &Files);

  const UnitSource *findSource(llvm::StringRef Path) const;

  /// Covers all that a join reads, however the unit was come by.
  Digest digest() const;

  template <typename IO> void map(IO &Fields) {
    Fields(State, MainFile, Sources, Facts, FunctionWords, Errors, Coverage,
           Inactive, InputKeys);
    for (const NameOption &Option : nameOptions())
      Fields(Declared.*Option.Names);
  }
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_UNITFACTS_H
