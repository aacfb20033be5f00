//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The finders, each of which appends to a list.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_FINDERS_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_FINDERS_H

#include "tools/trace/findings/Finding.h"
#include "tools/trace/findings/Roles.h"
#include "tools/trace/findings/Usage.h"

namespace tensorlife::trace {

struct FinderContext {
  const Trace &Run;
  Symbolizer &Symbols;
  Steps &Loops;
  const Usage &Uses;
  Roles &Purposes;
  const FindingOptions &Options;
  std::vector<Finding> &Findings;

  Finding &add(FindingKind Kind, format::StackId Stack,
               std::optional<unsigned> Pool, uint64_t Bytes,
               std::string Message) const {
    Finding &New = Findings.emplace_back();
    New.Kind = Kind;
    New.Stack = Stack;
    New.Pool = Pool;
    New.Bytes = Bytes;
    New.Message = std::move(Message);
    return New;
  }

  bool isKept(format::SiteId Site) const {
    return Run.Sites[Site].Flags & format::Kept;
  }
};

/// Memory that is held after its last use or grows, by its causes.
void findWaste(const FinderContext &Context);
/// Autograd nodes that pile up from step to step.
void findKeptNodes(const FinderContext &Context);

/// What is wrong at a pool's peak: an overlap that findWaste() cannot see, or
/// its height.
void findOverlaps(const FinderContext &Context);
void checkLimit(const FinderContext &Context);
void explainFailures(const FinderContext &Context);

/// Blocks that were freed too late or never.
void findEscapes(const FinderContext &Context);
/// Where uses are seen, findWaste() does this.
void findCycles(const FinderContext &Context);
void findLeaks(const FinderContext &Context);

/// Wrong calls of the CUDA runtime.
void describeFaults(const FinderContext &Context);
/// A warning for each line where libtorch did without a workspace of cuDNN.
std::set<std::string> describeProbes(const Trace &Run, Symbolizer &Symbols);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_FINDERS_H
