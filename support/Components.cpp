//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The strongly connected components of a graph of indices.
///
//===----------------------------------------------------------------------===//

#include "support/Components.h"
#include "llvm/ADT/SCCIterator.h"

using namespace llvm;
using namespace tensorlife;

namespace {

struct Node {
  SmallVector<Node *, 2> Next;
};

} // namespace

template <> struct llvm::GraphTraits<Node *> {
  using NodeRef = Node *;
  using ChildIteratorType = NodeRef *;

  static NodeRef getEntryNode(NodeRef N) { return N; }
  // NOLINTBEGIN(readability-identifier-naming): LLVM looks for these names.
  static NodeRef *child_begin(NodeRef N) { return N->Next.begin(); }
  static NodeRef *child_end(NodeRef N) { return N->Next.end(); }
  // NOLINTEND(readability-identifier-naming)
};

std::vector<IndexList> tensorlife::componentsOf(ArrayRef<IndexList> Edges) {
  std::vector<Node> Nodes(Edges.size());
  Node Root;
  for (auto [From, Targets] : zip_equal(Nodes, Edges)) {
    Root.Next.push_back(&From);
    for (const unsigned To : Targets)
      From.Next.push_back(&Nodes[To]);
  }

  std::vector<IndexList> Components;
  for (auto Found = scc_begin(&Root); (*Found).front() != &Root; ++Found) {
    IndexList &Members = Components.emplace_back();
    for (const Node *Member : *Found)
      Members.push_back(Member - Nodes.data());
  }
  return Components;
}
