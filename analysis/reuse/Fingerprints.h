//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Digests of all that a context, and the finders that read it, depend on.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_ANALYSIS_REUSE_FINGERPRINTS_H
#define TENSORLIFE_ANALYSIS_REUSE_FINGERPRINTS_H

#include "analysis/calls/CallGraph.h"
#include "analysis/reuse/StableNames.h"
#include "support/Digest.h"

namespace tensorlife {

/// A function's fingerprint covers its facts, the text of their files, the
/// classes, globals and members that they name, and the fingerprints of the
/// functions that they name. So an edit changes those of what can reach it.
///
/// Whatever else an analysis reads of the program must be covered here.
class Fingerprints {
public:
  /// \p Layers are the functions that get summaries.
  Fingerprints(const Program &P, const StableNames &Names,
               llvm::ArrayRef<FunctionList> Layers);

  Digest of(const Function &Driver) const;

private:
  class Hasher;

  void coverFiles(const Program &P);
  void coverFunctions(const Program &P, llvm::ArrayRef<FunctionList> Layers);

  /// A function's name until coverFunctions() is done, and else fingerprints.
  StableNames Prints;
  Digest Surroundings; ///< What every context depends on.
};

} // namespace tensorlife

#endif // TENSORLIFE_ANALYSIS_REUSE_FINGERPRINTS_H
