//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells pinned tensors that pile up from a cache that fills.
///
/// libtorch does not report when a pinned tensor comes or goes. But its cache
/// takes a new block only when all of its blocks of that size are in use.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_CUDAPINNEDCACHE_H
#define TENSORLIFE_RUNTIME_SHIM_CUDAPINNEDCACHE_H

#include "runtime/shim/Containers.h"
#include <algorithm>

namespace tensorlife::shim {

class PinnedCache {
public:
  /// Returns whether the block shows more tensors in use at once than any
  /// block before it. The first one shows nothing.
  bool addBlock(uint64_t Bytes) {
    uint64_t *Count = BlocksOfSize.insert(Bytes);
    if (!Count || ++*Count <= std::max<uint64_t>(MostInUse, 1))
      return false;
    MostInUse = *Count;
    return true;
  }

  void removeBlock(uint64_t Bytes) {
    if (uint64_t *Count = BlocksOfSize.find(Bytes); Count && --*Count == 0)
      BlocksOfSize.erase(Bytes);
  }

  void clear() {
    BlocksOfSize.clear();
    MostInUse = 0;
  }

private:
  HashMap<uint64_t> BlocksOfSize;
  uint64_t MostInUse = 0;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_CUDAPINNEDCACHE_H
