//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Which functions a file may call, judged from its text alone.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_FRONTEND_UNPARSEDCALLERS_H
#define TENSORLIFE_FRONTEND_UNPARSEDCALLERS_H

#include "ir/Program.h"

namespace tensorlife {

/// Whether \p Text has a word that belongs to libtorch or CUDA.
bool mentionsLibrary(llvm::StringRef Text);

/// The word that a caller of \p F, or a header of that caller's, must hold. It
/// is empty if no other file can call \p F by name.
llvm::StringRef wordToCall(const Function &F);

/// Takes each mention of a function's name for a call of it.
class UnparsedCallers {
public:
  explicit UnparsedCallers(const Program &P);

  /// Notes that \p Text is part of the unit \p Caller.
  void add(llvm::StringRef Caller, llvm::StringRef Text);

  /// Returns a unit from which the code at \p L may be reached, or nothing.
  llvm::StringRef reaching(Location L) const;

private:
  const Program &P;
  llvm::StringMap<std::vector<const Function *>> UnreachedByWord;
  std::vector<std::pair<Range, llvm::StringRef>> Reached;
};

} // namespace tensorlife

#endif // TENSORLIFE_FRONTEND_UNPARSEDCALLERS_H
