//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// One process's trace in memory, and how to read it.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_TRACE_H
#define TENSORLIFE_TOOLS_TRACE_TRACE_H

#include "runtime/TraceFormat.h"
#include "tools/trace/Support.h"
#include <functional>
#include <optional>
#include <vector>

namespace tensorlife::trace {

struct Stack {
  /// The backward call that this stack of an autograd thread continues.
  format::StackId Parent = 0;
  /// From the innermost on.
  std::vector<format::FrameId> Frames;
};

struct Checkpoint : format::Checkpoint {
  /// In the order of the sites.
  std::vector<format::CheckpointEntry> Entries;

  uint64_t bytesOf(format::SiteId Site) const;
};

/// Every ID in it is a valid index. The tables that are numbered from 1 have an
/// empty entry at 0.
struct Trace {
  std::string Path;
  format::Identity Id = {};
  format::Progress Done = {};
  /// Whether the file ends before the data that its header promises.
  bool Truncated = false;

  std::vector<format::Pool> Pools;
  std::vector<format::Site> Sites;
  std::vector<std::string> Strings = {""};
  std::vector<format::ModuleRecord> Modules = {{}};
  std::vector<format::FrameRecord> Frames = {{}};
  std::vector<Stack> Stacks = {{}};
  std::vector<format::FaultRecord> Faults;
  std::vector<format::HolderRecord> Holders;
  std::vector<format::NameRecord> ModuleNames, Cells;

  format::Window Watched = {};
  /// The latest window. It is empty unless the shim could see uses.
  std::vector<format::Life> Lives;
  uint64_t MappedBytes = 0;
  format::StackId GraphInGradients = 0;

  /// The latest events, without a gap. FirstEvent came before them.
  std::vector<format::Event> Events;
  uint64_t FirstEvent = 0;
  /// Totals from the whole run, in the order of time.
  std::vector<Checkpoint> Checkpoints;

  /// Whether Events holds the whole run, so that it can be replayed.
  bool hasAllEvents() const { return FirstEvent == 0 && !Truncated; }
  /// Whether Lives holds the whole run, as far as it has come.
  bool hasAllLives() const {
    return !Lives.empty() && Watched.Number == 1 && Watched.IsOpen;
  }
  bool has(format::ProcessFlags Flag) const { return Done.Flags & Flag; }

  /// Each site's live bytes before the first of Events.
  std::vector<uint64_t> bytesBeforeEvents() const;
  /// The site's live bytes at its pool's peak, and at its last failure.
  uint64_t bytesAtPeak(format::SiteId Site) const;
  uint64_t bytesAtFailure(format::SiteId Site) const;

  std::string host() const;
  /// The program and its script, or with HasArguments all that was recorded.
  std::string commandLine() const;
  /// As in "cpu", "cuda:1" and "pinned".
  std::string poolName(unsigned Pool) const;
};

inline bool changesMemory(const format::Event &Each) {
  return Each.Kind == format::EventKind::Allocate ||
         Each.Kind == format::EventKind::Free;
}

/// Reads a trace, which its process may still be writing. A truncated one is
/// read as far as it goes.
Result<Trace> readTrace(const std::string &Path);

/// Returns up to the given number of bytes from the given offset.
using ByteSource = std::function<std::string(uint64_t Offset, uint64_t Bytes)>;
Result<Trace> parseTrace(const ByteSource &Read);

bool startsLikeTrace(const std::string &Path);
/// Identity::Run, or nothing if the file does not start as a trace does.
std::optional<uint32_t> runOfTrace(const std::string &Path);

/// The files that the shim may have written for \p Path, in any run.
std::vector<std::string> findTracesOfAllRuns(const std::string &Path);

/// The files that a path stands for: the traces in a folder, or a file and the
/// traces that the other processes of its run put beside it.
std::vector<std::string> findTraces(const std::string &Path);

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_TRACE_H
