//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The trace file, as the shim writes it and the reader finds it.
///
/// docs/trace-format.md describes it. A change to any structure here needs a
/// new Version, unless it gives a meaning to bits that were zero.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_TRACEFORMAT_H
#define TENSORLIFE_RUNTIME_TRACEFORMAT_H

#include <cstddef>
#include <cstdint>

namespace tensorlife::format {

constexpr char Magic[8] = {'T', 'L', 'T', 'R', 'A', 'C', 'E', '\n'};
constexpr uint32_t Version = 2;

constexpr uint64_t HeaderBytes = 8192;
constexpr uint64_t MinTraceBytes = uint64_t(1) << 20;
constexpr uint64_t DefaultTraceBytes = uint64_t(64) << 20;
constexpr uint32_t MaxPools = 48;

/// Blocks up to this size count as scalars. It is the least that libtorch's
/// CUDA allocator hands out.
constexpr uint64_t ScalarBytes = 512;

/// Strings, modules, frames and stacks are each numbered from 1, in the order
/// of their records. Zero stands for none.
using StringId = uint32_t;
using ModuleId = uint32_t;
using FrameId = uint32_t;
using StackId = uint32_t;
/// Sites are numbered from 0.
using SiteId = uint32_t;

/// FNV-1a.
inline uint32_t checksum(const void *Data, size_t Size) {
  uint32_t Sum = 2166136261U;
  for (size_t I = 0; I < Size; ++I)
    Sum = (Sum ^ static_cast<const unsigned char *>(Data)[I]) * 16777619U;
  return Sum;
}

struct Region {
  uint64_t Offset;
  uint64_t Bytes;
};

/// The part of the header that never changes.
struct Identity {
  Region Catalog, Sites, Checkpoints, Events;
  uint64_t StartUnixNanos;
  uint32_t Pid;
  /// The process that this one was forked from without an exec, or zero.
  uint32_t ForkedFrom;
  /// The rank in a distributed job, or -1.
  int32_t Rank;
  /// The same in all processes of one 'tensorlife run', or zero.
  uint32_t Run;
  char Host[64];
};

enum class State : uint32_t {
  /// Still running, or ended by a signal.
  Open,
  /// Ended through exit(), so destructors have run.
  Exited,
  /// Ended through _exit(), as forked workers do.
  Quit,
};

enum ProcessFlags : uint32_t {
  /// A table filled up, so some blocks have no stack.
  LostStacks = 1,
  /// The shim ran out of memory, so some blocks are missing.
  LostBlocks = 2,
  /// The process runs a Python whose frames the shim cannot read.
  UnknownPython = 4,
  /// libtorch's CUDA allocator took a segment from the runtime.
  SawSegments = 16,
  /// Python's cyclic collector is being timed.
  WatchesCollector = 32,
  /// libtorch's CUDA allocator took memory, and reported no block in it.
  BypassedCache = 64,
  /// The user asked for the whole command line.
  HasArguments = 128,
  /// An operator's argument led to a block, so libtorch's layout is known.
  SeesUses = 256,
  /// libtorch's operators ran, or would have, in a way that the shim cannot
  /// see.
  UnknownLayout = 512,
  /// Python's collector was found switched off.
  CollectorOff = 1024,
};

struct Progress {
  State Ending;
  uint32_t Flags;
  uint32_t PoolCount;
  StringId CommandLine;
  uint64_t CatalogBytes;
  uint64_t SiteCount;
  /// Event N lies in slot N modulo the capacity of the events' region.
  uint64_t EventCount;
  /// The checkpoints are the bytes of their region up to here, from its start
  /// or, if this lies beyond the middle, from the middle.
  uint64_t CheckpointsEnd;
  uint64_t MarkedSteps;
  uint64_t BackwardSteps;
  uint64_t Collections;
  uint64_t CollectorNanos;
};

enum class Memory : uint32_t { Cpu, Cuda, Pinned };

/// A large block that was freed just after another one had set the peak.
struct Handover {
  /// Zero if there was no such block.
  uint64_t OldBytes;
  uint64_t NewBytes;
  SiteId OldSite, NewSite;
  StackId FreeStack;
  uint32_t Unused;
};

/// The latest request that a pool could not meet.
struct Failure {
  /// How many there were. It is also the epoch of Site::AtFailure.
  uint64_t Count;
  uint64_t RequestedBytes;
  uint64_t LiveBytes;
  /// As libtorch's CUDA allocator counted them, or zero.
  uint64_t AllocatedBytes, ReservedBytes;
  uint64_t Nanos;
  StackId Stack;
  /// The free memory that only captured graphs can use.
  uint32_t GraphPoolKiB;
};

/// The memory of one device.
struct Pool {
  Memory Kind;
  uint32_t Index;
  uint64_t LiveBytes;
  uint64_t PeakBytes;
  /// How often the peak has risen. It is the epoch of Site::AtPeak.
  uint64_t PeakEpoch;
  uint64_t PeakEvent;
  uint64_t PeakNanos;
  Handover AtPeak;
  Failure LastFailure;
};

/// Operators are watched in one window of the run at a time. It is zero in
/// version 1.
struct Window {
  Region Lives;
  uint64_t LifeCount;
  /// How many windows were opened. Each takes the place of the one before.
  uint32_t Number;
  uint32_t IsOpen;
};

struct Header {
  char Magic[8];
  uint32_t Version;
  uint32_t IdentityChecksum;
  Identity Id;
  Progress Done;
  Pool Pools[MaxPools];
  Window Watched;
  /// The most that libtorch had mapped from files at once.
  uint64_t MappedBytes;
  /// The latest backward call that gave the gradients a graph of their own.
  StackId GraphInGradients;
  uint32_t Unused;
};

/// What made a block. All but the first are calls of the CUDA runtime.
enum class Source : uint8_t { Tensor, Plain, Pitched, Async, Managed, Pinned };

enum SiteFlags : uint8_t {
  /// The program said that it means to keep these blocks.
  Kept = 1,
  MadeInBackward = 2,
  /// Blocks move here just before a reset of their device frees them.
  LeftAtReset = 4,
  /// Shared memory, in which a loader's workers hand over their batches.
  Shared = 8,
};

/// What has been seen of any of a site's blocks.
enum SiteTraits : uint8_t {
  SavedForBackward = 1,
  /// An operator gave it a place in an autograd graph.
  Differentiable = 2,
  /// A graph accumulates its gradient.
  Leaf = 4,
  /// A Python module has it as a parameter or a buffer.
  ModuleState = 8,
};

/// A count that holds only while its epoch is the pool's.
struct Dated {
  uint64_t Epoch;
  uint64_t Bytes;
};

/// The totals of one stack in one pool.
struct Site {
  StackId Stack;
  uint8_t Pool;
  Source From;
  uint8_t Flags;
  uint8_t Traits;
  uint64_t LiveBytes;
  uint64_t LiveBlocks;
  uint64_t Allocations;
  uint64_t AllocatedBytes;
  /// The live bytes at the pool's peak and at its last failure. They are saved
  /// when the site next changes, so with an older epoch, LiveBytes is the
  /// value.
  Dated AtPeak, AtFailure;
  /// The autograd nodes that made its blocks. Version 1 has other data here.
  uint64_t LiveNodes, MostNodes;
  uint64_t EscapedBytes;
  uint64_t EscapedBlocks;
  /// What Python's cyclic collector freed.
  uint64_t CollectedBytes;
  /// The scope that a block last escaped from.
  StringId EscapedScope;
  uint32_t Unused;
};

/// The clock of a window: the number of lives that it has so far. So tick N is
/// the moment just after the allocation of life N.
using Tick = uint32_t;
constexpr Tick Never = UINT32_MAX;

enum LifeFlags : uint16_t {
  /// It was allocated before the window.
  Earlier = 1,
  /// Its address was handed out, so it may be read at any time.
  Exposed = 2,
  /// Its uses are not all known: a child was forked, or a request failed.
  Doubtful = 4,
  /// Code that bypasses the dispatcher ran at this tick, and may have read any
  /// block.
  Blind = 8,
  Saved = 16,
  /// A graph has saved it, and no backward call has let go of it.
  InGraph = 32,
  HasHistory = 64,
  /// Python's cyclic collector freed it.
  Collected = 128,
  FreedInBackward = 256,
};

/// A block larger than a scalar, within a window. It is updated in place.
struct Life {
  uint64_t Nanos;
  uint64_t Bytes;
  /// The pool's live bytes with it.
  uint64_t PoolBytes;
  SiteId Site;
  /// How many backward calls had ended before it.
  uint32_t Backwards;
  /// It is needed at the ticks before LastUse, and live at those before End.
  /// From LastWholeUse on, only small views of it were used.
  Tick LastUse, LastWholeUse, End;
  /// The oldest tick whose results a graph was built on during this one. Sums
  /// of scalars do not count.
  Tick Reach;
  /// A free right after the last use has no stack.
  StackId UseStack, FreeStack;
  /// The Python module that made it or has it, numbered from 1.
  uint32_t Module;
  uint16_t Flags;
  /// The operators that used it after the one that made it, and the backward
  /// calls that unpacked it. Both stop at 255.
  uint8_t Uses, Passes;
};

enum class EventKind : uint8_t {
  Allocate = 1,
  Free,
  /// For both, Bytes holds the live autograd nodes that are older than the last
  /// two steps.
  MarkedStep,
  BackwardStep,
  /// The end of a pause of Python's collector. Bytes holds its nanoseconds.
  Collection,
};

enum EventFlags : uint8_t {
  InBackward = 1,
  InCollector = 2,
  /// One of a Free and an Allocate that move a block to another site.
  Relabel = 4,
  /// A step in which a backward call kept its graph.
  KeptGraph = 8,
};

struct Event {
  /// Since the trace began.
  uint64_t Nanos;
  uint64_t Address;
  uint64_t Bytes;
  /// The site's live bytes afterwards, so a reader can start at any event.
  uint64_t SiteBytes;
  SiteId Site;
  EventKind Kind;
  uint8_t Flags;
  uint16_t Unused;
};

/// Followed by a CheckpointEntry for each site that has live bytes.
struct Checkpoint {
  uint64_t Event;
  uint64_t Nanos;
  uint64_t MarkedSteps;
  uint64_t BackwardSteps;
  uint64_t EntryCount;
};

struct CheckpointEntry {
  uint64_t Site;
  uint64_t LiveBytes;
};

enum class RecordKind : uint16_t {
  /// The bytes, without a terminator.
  String = 1,
  Module,
  Frame,
  /// The StackId of the backward call that it continues, then the FrameIds
  /// from the innermost on.
  Stack,
  Fault,
  Holder,
  ModuleName,
  Cell,
};

/// Starts each record of the catalog. The payload follows, unaligned.
struct RecordHeader {
  RecordKind Kind;
  uint16_t Bytes;
  uint32_t Checksum;
};

struct ModuleRecord {
  StringId Path;
  /// In hexadecimal, or zero.
  StringId BuildId;
  uint64_t FileBytes;
  uint64_t ModifiedUnixNanos;
};

/// A Python frame has a File. Any other is native.
struct FrameRecord {
  /// The address of the call as the module's file numbers it, or the line.
  uint64_t Position;
  ModuleId Module;
  StringId File, Function;
  uint32_t Unused;
};

enum class FaultKind : uint32_t {
  DoubleFree,
  WrongFree,
  UnknownFree,
  UseAfterFree,
  /// A device refused a request, whose size stands in for the address.
  Refusal,
};

/// Written once for each kind and stack.
struct FaultRecord {
  FaultKind Kind;
  StackId Stack;
  /// The name of the faulty call.
  StringId Call;
  /// Where the block was freed before, if that is known.
  StackId FreeStack;
  uint64_t Address;
  /// The block's size and site. With a size of zero, there is no site.
  uint64_t Bytes;
  SiteId Site;
  /// For a refusal only.
  uint32_t Device;
};

enum class Hold : uint32_t {
  Directly,
  /// Through a tensor's autograd graph.
  ThroughGraph,
  /// No variable leads to the holder, which refers back to itself.
  InCycle,
  /// It held the nodes of a graph. Bytes counts them, and the site is that of
  /// the tensors that it has.
  Nodes,
};

/// A Python variable or attribute that held blocks of a site.
struct HolderRecord {
  StringId Name;
  SiteId Site;
  uint64_t Bytes;
  Hold How;
  /// Zero in version 1.
  uint32_t Blocks;
};

/// Names a Life::Module, or gives a notebook's cell its number.
struct NameRecord {
  /// The module's path, or the file that stands for the cell.
  StringId Name;
  uint32_t Number;
};

static_assert(sizeof(Identity) == 152 && sizeof(Progress) == 80 &&
              sizeof(Pool) == 136 && sizeof(Header) <= HeaderBytes &&
              sizeof(Site) == 120 && sizeof(Event) == 40 && sizeof(Life) == 64);

} // namespace tensorlife::format

#endif // TENSORLIFE_RUNTIME_TRACEFORMAT_H
