//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// One way to parse one file.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_CXX_COMMANDS_COMPILATION_H
#define TENSORLIFE_FRONTEND_CXX_COMMANDS_COMPILATION_H

#include "matchers/Vocabulary.h"
#include "support/Disk.h"

namespace tensorlife {

struct Compilation {
  std::string File; ///< An absolute path.
  std::string Directory;
  /// A command line for Clang's driver, the program's name included.
  std::vector<std::string> Arguments;
  /// Those of \c Arguments that were written for the project's own compiler.
  /// It is no mistake if Clang does not know one.
  std::vector<std::string> ForeignArguments;
  Vocabulary Words;
  /// No database gave the flags, so headers may be missing and errors are
  /// worked around.
  bool IsGuessed = false;
  /// Macros that are defined after the headers that -include names.
  std::vector<std::string> Switches = {};
  /// Texts to read in place of their files. May be null.
  const Drafts *Edited = nullptr;

  /// Covers all that decides the parse but the content of files.
  Digest key() const;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_CXX_COMMANDS_COMPILATION_H
