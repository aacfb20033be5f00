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

#ifndef TENSORLIFE_SUPPORT_COMPONENTS_H
#define TENSORLIFE_SUPPORT_COMPONENTS_H

#include "llvm/ADT/ArrayRef.h"
#include <vector>

namespace tensorlife {

using IndexList = llvm::SmallVector<unsigned, 2>;

/// Node N has an edge to each of \p Edges[N]. A component comes after all those
/// that it leads to.
std::vector<IndexList> componentsOf(llvm::ArrayRef<IndexList> Edges);

} // namespace tensorlife

#endif // TENSORLIFE_SUPPORT_COMPONENTS_H
