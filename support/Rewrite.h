//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Gives a file new text, and changes nothing else about it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_REWRITE_H
#define TENSORLIFE_SUPPORT_REWRITE_H

#include "llvm/Support/Error.h"
#include <csignal>

namespace tensorlife {

/// Holds back Ctrl-C, and every other signal that can wait, while it lives.
class Uninterrupted {
public:
  Uninterrupted();
  ~Uninterrupted();
  Uninterrupted(const Uninterrupted &) = delete;
  Uninterrupted &operator=(const Uninterrupted &) = delete;

private:
  sigset_t Before;
};

/// Changes the text of the file at the real path \p Path from \p Old to \p New.
/// On an error it still holds \p Old.
llvm::Error rewriteFile(llvm::StringRef Path, llvm::StringRef Old,
                        llvm::StringRef New);

/// Makes a file with all of \p Text at \p Path, or makes none.
llvm::Error createFile(llvm::StringRef Path, llvm::StringRef Text);

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_REWRITE_H
