//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a file includes and defines, read without preprocessing it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_NOBUILD_DIRECTIVES_H
#define TENSORLIFE_FRONTEND_CXX_NOBUILD_DIRECTIVES_H

#include "llvm/ADT/StringRef.h"
#include <string>
#include <vector>

namespace tensorlife {

struct Directives {
  struct Include {
    std::string Name;
    bool IsAngled = false;
    /// Macros that must all be on for the preprocessor to get here.
    std::vector<std::string> Requires;
  };

  /// Those of every branch, since the flags are not known.
  std::vector<Include> Includes;
  std::vector<std::string> Defined;

  static Directives of(llvm::StringRef Text);
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_NOBUILD_DIRECTIVES_H
