//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The options that all checks share, as clang-tidy's CheckOptions hold them.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_OPTIONS_H
#define TENSORLIFE_FRONTEND_OPTIONS_H

#include "ir/Weight.h"
#include "matchers/Vocabulary.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace tensorlife {

/// Stands where an option's key usually has a check's name.
constexpr llvm::StringLiteral OptionScope = "tensorlife";

constexpr llvm::StringLiteral MinWeightOption = "MinWeight";

/// An option that lists names of the project's.
struct NameOption {
  llvm::StringLiteral Key;
  std::vector<std::string> Vocabulary::*Names;
  bool ListsTypes = false; ///< Otherwise it lists functions.
};
llvm::ArrayRef<NameOption> nameOptions();

struct SharedOptions {
  Vocabulary Words;
  Weight MinWeight = DefaultMinWeight;
  bool SkipLibraryBodies = false;

  /// The options' names, without their scope.
  static std::vector<llvm::StringRef> names();

  /// Leaves the option as it was if \p Value is invalid or \p Name is unknown.
  llvm::Error set(llvm::StringRef Name, llvm::StringRef Value);
  std::string get(llvm::StringRef Name) const;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_OPTIONS_H
