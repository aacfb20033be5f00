//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a program that links the clang-tidy module may change about it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_TIDY_TIDYMODULE_H
#define TENSORLIFE_TOOLS_TENSORLIFE_TIDY_TIDYMODULE_H

#include "ir/Report.h"

namespace clang {
class ASTContext;
namespace tidy {
struct ClangTidyOptions;
} // namespace tidy
} // namespace clang

namespace tensorlife {

class UnitRecorder;
struct UnitFacts;
struct Vocabulary;

/// A translation unit that compiled, and how it is to be checked.
struct ParsedUnit {
  clang::ASTContext &AST;
  UnitRecorder &Recorder;
  const Vocabulary &Words;
  const std::vector<std::string> &Checks; ///< Those that are enabled, sorted.
  const clang::tidy::ClangTidyOptions &Options;
};

/// Gives the findings that the module shows for a unit.
using UnitAnalyser = Reports(const ParsedUnit &);

/// Must be called before the first file is checked.
void replaceUnitAnalyser(UnitAnalyser &Analyse);

/// Checks \p Own, the facts of \p Unit, together with those that the command
/// stored for the project's other files. If they are out of date, \p Own is
/// checked alone. All findings lie in the unit's own sources.
Reports analyseFacts(const ParsedUnit &Unit, const UnitFacts &Own);

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_TIDY_TIDYMODULE_H
