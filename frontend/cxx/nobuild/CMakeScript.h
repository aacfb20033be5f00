//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a project's CMake scripts define by default, read without running them.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_NOBUILD_CMAKESCRIPT_H
#define TENSORLIFE_FRONTEND_CXX_NOBUILD_CMAKESCRIPT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include <string>
#include <vector>

namespace tensorlife {

/// Follows options, variables and conditions. Any other command has no effect,
/// and the body of a loop or a function counts as run once where it stands.
class CMakeScript {
public:
  CMakeScript();

  /// Reads one more script, which sees the variables of those before it.
  void read(llvm::StringRef Text);

  /// As `NAME` or `NAME=VALUE`.
  const std::vector<std::string> &macros() const { return Macros; }
  llvm::StringRef valueOf(llvm::StringRef Variable) const;
  bool isOn(llvm::StringRef Variable) const;

private:
  using Words = llvm::ArrayRef<std::string>;

  std::string expand(llvm::StringRef Word) const;
  bool evaluate(Words Condition) const;
  void run(llvm::StringRef Command, Words Args);

  llvm::StringMap<std::string> Variables;
  std::vector<std::string> Macros;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_NOBUILD_CMAKESCRIPT_H
