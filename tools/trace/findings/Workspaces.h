//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Tells the memory that NVIDIA's libraries work in from the program's own.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_WORKSPACES_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_WORKSPACES_H

#include "tools/trace/Symbolizer.h"

namespace tensorlife::trace {

/// The frame that asked CUDA's runtime or driver for a block, or null.
const SourceFrame *callerOfCuda(const SourceStack &Stack);

/// Whether such a library took the memory, or libtorch took it for one.
bool isWorkspace(const SourceStack &Stack);

/// Whether a request is for a workspace of cuDNN that libtorch can do without.
bool isProbe(const SourceStack &Stack);

/// Whether it serves only to time cuDNN's algorithms. That search takes what
/// the largest of them wants, and less if less is free.
bool isSearch(const SourceStack &Stack);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_WORKSPACES_H
