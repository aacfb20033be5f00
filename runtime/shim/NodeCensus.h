//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Counts the autograd nodes that are alive.
///
/// A loss that is kept after backward holds no tensor but its own, and still
/// keeps every node of its graph on the heap.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_NODECENSUS_H
#define TENSORLIFE_RUNTIME_SHIM_NODECENSUS_H

#include "runtime/shim/Containers.h"
#include "runtime/shim/TraceFile.h"
#include <algorithm>
#include <utility>

namespace tensorlife::shim {

class NodeCensus {
public:
  constexpr explicit NodeCensus(TraceFile &File) : File(File) {}

  /// \p Site is that of the node's result. A node may have several.
  void add(uintptr_t Address, format::SiteId Site) {
    remove(Address);
    Node *New = Nodes.insert(Address);
    if (!New)
      return;
    *New = {Site, Step};
    ++Young[Step % 2];
    format::Site &Totals = File.site(Site);
    Totals.MostNodes = std::max(Totals.MostNodes, ++Totals.LiveNodes);
  }

  void remove(uintptr_t Address) {
    const Node *Dead = Nodes.find(Address);
    if (!Dead)
      return;
    --(Step - Dead->Step < 2 ? Young[Dead->Step % 2] : Old);
    --File.site(Dead->Site).LiveNodes;
    Nodes.erase(Address);
  }

  /// Returns how many nodes are older than this step and the one before.
  uint64_t endStep() {
    uint64_t Before = Old;
    Old += std::exchange(Young[++Step % 2], 0);
    return Before;
  }

  void clear() {
    Nodes.clear();
    Young[0] = Young[1] = Old = 0;
  }

private:
  struct Node {
    format::SiteId Site;
    uint32_t Step;
  };

  TraceFile &File;
  HashMap<Node> Nodes;
  uint32_t Step = 0;
  uint64_t Young[2] = {}, Old = 0;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_NODECENSUS_H
