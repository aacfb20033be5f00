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
constexpr uint32_t Version = 1;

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
  /// The program tells which blocks its operators read.
  WatchesReads = 8,
  /// libtorch's CUDA allocator took a segment from the runtime.
  SawSegments = 16,
  /// Python's cyclic collector is being timed.
  WatchesCollector = 32,
  /// libtorch's CUDA allocator took memory, and reported no block in it.
  BypassedCache = 64,
  /// The user asked for the whole command line.
  HasArguments = 128,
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

struct Header {
  char Magic[8];
  uint32_t Version;
  uint32_t IdentityChecksum;
  Identity Id;
  Progress Done;
  Pool Pools[MaxPools];
};

/// What made a block. All but the first are calls of the CUDA runtime.
enum class Source : uint8_t { Tensor, Plain, Pitched, Async, Managed, Pinned };

enum SiteFlags : uint8_t {
  /// The program said that it means to keep these blocks.
  Kept = 1,
  MadeInBackward = 2,
  /// Blocks move here just before a reset of their device frees them.
  LeftAtReset = 4,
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
  uint8_t Unused;
  uint64_t LiveBytes;
  uint64_t LiveBlocks;
  uint64_t Allocations;
  uint64_t AllocatedBytes;
  /// The live bytes at the pool's peak and at its last failure. They are saved
  /// when the site next changes, so with an older epoch, LiveBytes is the
  /// value.
  Dated AtPeak, AtFailure;
  /// The part of AtPeak that was read afterwards. Zero with an older epoch.
  Dated ReadAfterPeak;
  uint64_t EscapedBytes;
  uint64_t EscapedBlocks;
  /// What Python's cyclic collector freed.
  uint64_t CollectedBytes;
  /// The scope that a block last escaped from.
  StringId EscapedScope;
  uint32_t Unused2;
};

enum class EventKind : uint8_t {
  Allocate = 1,
  Free,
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

/// A Python variable or attribute that held blocks of a growing site.
struct HolderRecord {
  StringId Name;
  SiteId Site;
  uint64_t Bytes;
  /// Whether it held them through a tensor's autograd graph.
  uint32_t ThroughGraph;
  uint32_t Unused;
};

static_assert(sizeof(Identity) == 152 && sizeof(Progress) == 80 &&
              sizeof(Pool) == 136 && sizeof(Header) <= HeaderBytes &&
              sizeof(Site) == 120 && sizeof(Event) == 40);

} // namespace tensorlife::format

#endif // TENSORLIFE_RUNTIME_TRACEFORMAT_H
