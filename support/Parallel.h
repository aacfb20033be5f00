//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A parallel loop with a given number of threads.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_SUPPORT_PARALLEL_H
#define TENSORLIFE_SUPPORT_PARALLEL_H

#include "llvm/Support/ThreadPool.h"

namespace tensorlife {

/// llvm::parallelForEach has one pool for the process, which does not survive a
/// fork.
template <typename Range, typename Callable>
void forEachInParallel(Range &&Items, unsigned Jobs, Callable Visit) {
  if (Jobs <= 1 || llvm::size(Items) <= 1) {
    llvm::for_each(Items, Visit);
    return;
  }
  llvm::DefaultThreadPool Pool(llvm::hardware_concurrency(Jobs));
  for (auto &Item : Items)
    Pool.async([&] { Visit(Item); });
  Pool.wait();
}

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_PARALLEL_H
