//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The files that a fix may edit.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_PROJECT_FIXES_TERRITORY_H
#define TENSORLIFE_PROJECT_FIXES_TERRITORY_H

#include "llvm/Support/Error.h"
#include <set>

namespace tensorlife {

struct Project;

/// Include folders, links and a database can all lead to other people's code.
class Territory {
public:
  /// Adds the source tree of \p P, and the files that the user named.
  void add(const Project &P);

  /// Says why the file at the real \p Path is not the project's alone, if so.
  llvm::Error verify(llvm::StringRef Path) const;

private:
  bool holdsEveryLinkTo(llvm::StringRef Path) const;

  /// Real paths.
  std::set<std::string> Folders, Named;
};

} // namespace tensorlife

#endif // TENSORLIFE_PROJECT_FIXES_TERRITORY_H
