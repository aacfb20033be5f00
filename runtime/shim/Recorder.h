//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The process's live blocks and its trace, behind one lock.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_RECORDER_H
#define TENSORLIFE_RUNTIME_SHIM_RECORDER_H

#include "runtime/shim/Catalog.h"
#include "runtime/shim/CudaGraphMemory.h"
#include "runtime/shim/CudaPinnedCache.h"
#include "runtime/shim/FreedRanges.h"
#include "runtime/shim/Ledger.h"
#include "runtime/shim/NodeCensus.h"
#include "runtime/shim/Suspects.h"
#include "runtime/shim/UseLog.h"

namespace tensorlife::shim {

/// What a thread's allocations inherit from the marks around them.
struct MarkContext {
  uint32_t Scope;
  bool Keeping;
};

/// Storage that libtorch has mapped, with its at::MappedAllocatorModes.
struct Mapping {
  uintptr_t Address;
  uint64_t Bytes;
  int Modes;
};

/// It is reached through a Session.
class Recorder {
public:
  /// Returns null if the block could not be recorded.
  Block *allocate(uintptr_t Address, uint64_t Bytes, format::Memory Kind,
                  uint32_t Index, format::Source From, const CallStack &Stack,
                  uint8_t SiteFlags = 0);
  /// Takes the address of a live block. \p Stack may be null.
  void release(uintptr_t Address, const CallStack *Stack);
  /// Releases the blocks that a reset of the device frees.
  void resetDevice(uint32_t Device);
  void fail(format::Memory Kind, uint32_t Index, format::Failure Details,
            const CallStack &Stack);
  /// The live block that holds \p Address, by its start, or zero.
  uintptr_t startOfBlockAt(uintptr_t Address);
  /// The live block of a c10::TensorImpl, or null.
  Block *blockOf(uintptr_t Tensor);
  /// Stops watching operators for good, since their arguments cannot be read.
  void giveUpOnUses();
  /// A forked child may read what it inherits.
  void prepareFork();
  /// Ends the trace of a process that goes on. What is still live has not
  /// leaked, and may yet be used.
  void finishEarly();

  void markStep();
  void beginBackward(const CallStack &Stack, bool KeepsGraph);
  void endBackward(format::StackId Call);
  void endScope(uint32_t Serial, const char *Name);
  void keep(uintptr_t Address);
  void endCollection(uint64_t Nanos);

  /// libtorch's CUDA allocator takes a segment only to report a block in it at
  /// once. With its cache switched off, it reports none.
  void addSegment(uintptr_t Address, uint64_t Bytes);
  void noteCachedBlock(uintptr_t Address);
  bool sawCachedBlock() const { return SawCachedBlock; }

  format::StackId intern(const CallStack &Stack);
  void clear();

  TraceFile File;
  Catalog Names{File};
  Ledger Totals{File};
  HashMap<Block> Live;
  UseLog Uses{File, Live};
  NodeCensus Nodes{File};
  /// By their allocators, and the total of those that are files.
  HashMap<Mapping> Mappings;
  uint64_t MappedBytes = 0;
  FreedRanges Freed;
  /// The sizes of the segments of libtorch's CUDA allocator. They are no
  /// blocks.
  HashMap<uint64_t> Segments;
  GraphMemory Graphs;
  PinnedCache Pinned;
  /// The places from which a static CUDA runtime has allocated.
  HashMap<bool> StaticRuntimes;
  HashMap<bool> ReportedFaults;
  Suspects Searches;

  /// The latest backward call, which autograd's threads work for.
  format::StackId BackwardCall = 0;
  MarkContext BackwardContext = {};
  bool BackwardKeepsGraph = false;

private:
  void watch(Block &New, const CallStack &Stack);
  uintptr_t runningModule(const python::Stack &Frames);
  void endStep(format::EventKind Kind);
  void leaveScope(Block &Held);
  /// Moves a live block to the site that differs from its own by \p Flag.
  void relabel(uintptr_t Address, format::SiteFlags Flag);

  enum class Operators { Unasked, Visible, Hidden } Watchable = {};
  /// Whether each place in Python's code is in the call of a module.
  HashMap<bool> CallsModule;
  /// Whether a backward call of this step kept its graph.
  bool StepKeptGraph = false;
  uint64_t UnusedSegments = 0;
  bool SawCachedBlock = false;
  /// How many live blocks each scope has.
  HashMap<uint64_t> ScopeSizes;
  /// The backward call that ends steps, and when each call was last seen.
  format::StackId Pacemaker = 0;
  HashMap<uint64_t> StepOfBackward;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_RECORDER_H
