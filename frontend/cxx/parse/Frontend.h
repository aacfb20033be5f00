//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Runs Clang's frontend, and records what it read and what went wrong.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_PARSE_FRONTEND_H
#define TENSORLIFE_FRONTEND_CXX_PARSE_FRONTEND_H

#include "frontend/cxx/commands/Compilation.h"
#include "ir/Report.h"
#include "support/Disk.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include <memory>

namespace clang {
class CompilerInvocation;
class Diagnostic;
class FrontendAction;
class Preprocessor;
} // namespace clang

namespace tensorlife {

class RecordingFileSystem;
struct UnitFacts;

/// One use of Clang. It leaks the AST, so it belongs in a worker process.
class Frontend {
public:
  /// Runs the driver. Files in \p Store are not recorded as inputs.
  Frontend(const Compilation &Job, const Cache &Store);
  ~Frontend();

  /// Null if the driver rejected the command line.
  clang::CompilerInvocation *invocation() const { return Invocation.get(); }

  /// Returns whether \p Action ran without an error. \p Recorded is the unit
  /// that it fills, if any.
  bool run(std::unique_ptr<clang::FrontendAction> Action,
           UnitFacts *Recorded = nullptr);

  /// Makes \p Path absolute, as the compiler would.
  std::string absolute(llvm::StringRef Path) const;

  Inputs inputs() const;

  std::function<void(const clang::Diagnostic &)> OnError;
  Reports Errors;
  bool LacksHeader = false;
  /// The foreign arguments that the driver does not know, and went without.
  std::vector<std::string> IgnoredArguments;

private:
  class ErrorCollector;

  const Compilation &Job;
  llvm::IntrusiveRefCntPtr<RecordingFileSystem> Files;
  std::shared_ptr<clang::CompilerInvocation> Invocation;
};

/// Defines the switches of \p Job where shared headers are not affected.
void defineSwitches(clang::Preprocessor &PP, const Compilation &Job);

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_PARSE_FRONTEND_H
