//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Stops a clang-tidy of another version as soon as it loads the plugin.
///
//===----------------------------------------------------------------------===//

#include "clang/Basic/Version.h"
#include <cstdio>
#include <cstdlib>

namespace clang {
// NOLINTNEXTLINE(readability-redundant-declaration)
[[gnu::weak]] std::string getClangFullVersion();
} // namespace clang

/// Runs before the constructors that register the module, and calls nothing
/// else of LLVM's.
[[gnu::constructor(101)]] static void checkHost() {
  const std::string Host = clang::getClangFullVersion
                               ? clang::getClangFullVersion()
                               : "a program that exports no Clang to plugins";
  if (Host.find("version " CLANG_VERSION_MAJOR_STRING ".") != std::string::npos)
    return;
  fprintf(stderr,
          "tensorlife: error: this plugin is for clang-tidy %d, but was loaded "
          "into %s; run clang-tidy-%d, or build tensorlife against that LLVM\n",
          CLANG_VERSION_MAJOR, Host.c_str(), CLANG_VERSION_MAJOR);
  // A plugin that merely fails to load is ignored, and the code looks clean.
  std::_Exit(2);
}
