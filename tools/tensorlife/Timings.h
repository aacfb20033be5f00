//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What each phase of a run costs, with the workers that it starts.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TENSORLIFE_TIMINGS_H
#define TENSORLIFE_TOOLS_TENSORLIFE_TIMINGS_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"
#include <chrono>

namespace tensorlife {

/// LLVM's timers leave out other processes, which do nearly all of the work.
class Timings {
public:
  /// Charges the time since the last call to \p Phase, which must be a literal.
  void finish(llvm::StringRef Phase);
  void print(llvm::raw_ostream &OS) const;

private:
  using Seconds = std::chrono::duration<double>;
  struct Cost {
    Seconds Wall = {}, CPU = {};
    long PeakKibibytes = 0;
  };
  static Cost soFar();

  Cost Last = soFar();
  llvm::MapVector<llvm::StringRef, Cost> Phases;
};

} // namespace tensorlife

#endif // TENSORLIFE_TOOLS_TENSORLIFE_TIMINGS_H
