//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The macros that a project's build files define, whatever its build system.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_NOBUILD_BUILDFILES_H
#define TENSORLIFE_FRONTEND_CXX_NOBUILD_BUILDFILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <string>
#include <vector>

namespace tensorlife {

bool isBuildFile(llvm::StringRef Path);

struct BuildSettings {
  /// As `NAME` or `NAME=VALUE`: those of a build with the default options, and
  /// those under a condition that is not followed.
  std::vector<std::string> Macros, DoubtfulMacros;
  /// As `@NAME=VALUE`: what the templates of generated headers ask for.
  std::vector<std::string> Substitutions;

  /// Nothing is run.
  static BuildSettings read(std::vector<std::string> BuildFiles,
                            llvm::ArrayRef<std::string> Templates);
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_NOBUILD_BUILDFILES_H
