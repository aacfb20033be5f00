//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Leads from a trace's stacks to source lines.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_SYMBOLIZER_H
#define TENSORLIFE_TOOLS_TRACE_SYMBOLIZER_H

#include "tools/trace/Binary.h"
#include "tools/trace/Trace.h"
#include <map>
#include <optional>
#include <set>

namespace tensorlife::trace {

/// Keeps binaries open, for any number of traces.
class BinaryCache {
public:
  /// Returns null if the file is missing or not ELF.
  Binary *open(const std::string &Path);

private:
  std::map<std::string, std::unique_ptr<Binary>> Binaries;
};

/// From the innermost frame on.
using SourceStack = std::vector<const SourceFrame *>;

/// Resolves one trace's stacks as they are asked for. What it returns lives as
/// long as it does. A binary that has changed since the run is not used.
class Symbolizer {
public:
  Symbolizer(const Trace &Run, BinaryCache &Binaries);

  /// With inlined calls, and for an autograd thread with the backward call.
  const SourceStack &frames(format::StackId Stack);

  /// The frame that stands for a stack: the innermost of the user's own, or
  /// else the innermost outside PyTorch.
  const SourceFrame &line(format::StackId Stack);

  /// The libtorch operator that the user's line called, as in "addmm" or
  /// "to_dtype". It is empty if there is none.
  std::string_view operatorName(format::StackId Stack);

  /// Why some of the lines asked for so far are missing.
  const std::set<std::string> &warnings() const { return Warnings; }

private:
  Binary *binaryOf(format::ModuleId Module);
  std::vector<SourceFrame> resolve(const format::FrameRecord &Record);

  const Trace &Run;
  BinaryCache &Binaries;
  std::vector<std::optional<Binary *>> Modules;
  std::vector<std::vector<SourceFrame>> Frames;
  std::vector<std::optional<SourceStack>> Stacks;
  std::set<std::string> Warnings, Unusable;
};

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_SYMBOLIZER_H
