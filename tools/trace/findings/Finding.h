//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// What a report says about a process.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_FINDING_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_FINDING_H

#include "tools/trace/Symbolizer.h"

namespace tensorlife::trace {

/// In the order in which a report lists them.
enum class FindingKind {
  OutOfMemory,
  DoubleFree,
  WrongFree,
  UnknownFree,
  UseAfterFree,
  Limit,
  Growth,
  Leak,
  Escape,
  Cycle,
  UnusedGraph,
  SummedLoss,
  Overlap,
  Idle,
};

/// The names in reports and suppressions, by FindingKind.
constexpr std::string_view FindingNames[] = {
    "out-of-memory",  "double-free", "wrong-free",   "unknown-free",
    "use-after-free", "limit",       "growth",       "leak",
    "escape",         "cycle",       "unused-graph", "summed-loss",
    "overlap",        "idle"};

inline std::string nameOf(FindingKind Kind) {
  return std::string(FindingNames[static_cast<size_t>(Kind)]);
}

/// What kind of edit frees the memory.
enum class Change {
  Release,
  Detach,
  Guard,
  SplitBackward,
  Clone,
  BreakCycle,
  Reduce
};

inline std::string nameOf(Change Kind) {
  constexpr const char *Names[] = {"release",  "detach", "guard",
                                   "backward", "clone",  "break-cycle",
                                   "reduce"};
  return Names[static_cast<size_t>(Kind)];
}

/// Its texts are printable.
struct Finding {
  FindingKind Kind;
  /// The faulty call, or the allocation that accounts for most of the bytes.
  format::StackId Stack = 0;
  std::optional<unsigned> Pool;
  std::string Message;
  std::vector<std::string> Notes;
  uint64_t Bytes = 0;
  /// The sites that the bytes belong to.
  std::vector<format::SiteId> Sites;
  /// When it was at its worst, if that is known.
  std::optional<uint64_t> Nanos;
  /// It takes source lines to confirm it, so it counts as a gap.
  bool LacksLines = false;
  /// For growth only.
  uint64_t BytesPerStep = 0;
  std::string Holder;

  std::optional<Change> Cure;
  /// The line to edit, if it is known.
  std::optional<SourceFrame> EditAt;
  /// What the change takes off the peak alone, and after all other changes.
  std::optional<uint64_t> SavedBytes, SavedBytesTogether;
  /// It is worth knowing, and no fault.
  bool IsNote = false;
};

struct FindingOptions {
  /// Smaller growth, overlap, cycles and idle memory are not reported.
  uint64_t MinBytes = 256 << 10;
  /// The highest peak that any one device may have.
  std::optional<uint64_t> Limit;
  /// Whether a growing store that is read again is only a note.
  bool ExcusesLiveStores = false;
};

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_FINDING_H
