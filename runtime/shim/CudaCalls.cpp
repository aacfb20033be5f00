//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Records the CUDA runtime's blocks, and the faults made with them.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/CudaCalls.h"
#include "runtime/shim/OperatorHooks.h"
#include "runtime/shim/Session.h"
#include <cerrno>
#include <cstdlib>
#include <unistd.h>
#include <utility>

using namespace tensorlife::format;
using namespace tensorlife::shim;

namespace {

/// One of libtorch's binaries, known by a function that it exports.
class Library {
public:
  constexpr explicit Library(const char *Symbol) : Symbol(Symbol) {}

  /// Only the shim, the runtime or a pluggable allocator lie in between.
  bool isCallerIn(const CallStack &Stack) {
    if (uint64_t Loads = countLoads().Loads; Loads != LoadsSearched) {
      LoadsSearched = Loads;
      std::optional<LoadedModule> Module = moduleAt(findSymbol(Symbol).Begin);
      Extent = Module ? Module->extent() : AddressRange();
    }
    const uintptr_t *First = Stack.Native.Frames;
    return std::any_of(First, First + std::min(Stack.Native.Depth, 24U),
                       [&](uintptr_t Frame) { return Extent.contains(Frame); });
  }

private:
  const char *Symbol;
  AddressRange Extent;
  uint64_t LoadsSearched = 0;
};

} // namespace

static Library DeviceAllocator("_ZN3c104cuda12device_countEv");
static Library HostAllocator("_ZN2at4cuda26getCurrentDevicePropertiesEv");

static bool cachingIsOff() {
  const char *Value = getenv("PYTORCH_NO_CUDA_MEMORY_CACHING");
  return Value && std::string_view(Value) != "0";
}

void cuda::recordAllocation(Source From, int Result, void *Address,
                            uint64_t Bytes, int Device) {
  if (!Bytes)
    return;
  Session Open(Session::StackAndTrace);
  if (!Open)
    return;
  Memory Kind = From == Source::Pinned ? Memory::Pinned : Memory::Cuda;
  uint32_t Index = From == Source::Pinned ? 0 : Device;

  if (From != Source::Pinned && DeviceAllocator.isCallerIn(Open.stack())) {
    // The allocator reports each block that it cuts from a segment, and a
    // failure once it has emptied its cache and tried again.
    // libtorch reads its variable once, so a later change is to no effect.
    if (From != Source::Async && (Open->sawCachedBlock() || !cachingIsOff())) {
      if (Address)
        Open->addSegment(addressOf(Address), Bytes);
      return;
    }
    From = Source::Tensor;
  }

  if (Result == OutOfMemory)
    return Open->fail(Kind, Index, {0, Bytes, 0, 0, 0, 0, 0, 0}, Open.stack());
  if (!Address)
    return;
  bool FillsCache = From == Source::Pinned &&
                    HostAllocator.isCallerIn(Open.stack()) &&
                    !Open->Pinned.addBlock(Bytes);
  ThisThread.KeepDepth += FillsCache;
  if (Block *New = Open->allocate(addressOf(Address), Bytes, Kind, Index, From,
                                  Open.stack())) {
    New->FromRuntime = true;
    New->Device = Device;
  }
  ThisThread.KeepDepth -= FillsCache;
}

static bool isFirstFault(Recorder &State, FaultKind Kind, StackId Stack) {
  bool *Reported = State.ReportedFaults.insert(uint64_t(Stack) << 8 |
                                               uint64_t(Kind) << 1 | 1);
  return Reported && !std::exchange(*Reported, true);
}

static void recordFault(Session &Open, FaultKind Kind, const char *Call,
                        uintptr_t Address, const FreedRange &Subject) {
  StackId Stack = Open->intern(Open.stack());
  if (!isFirstFault(*Open, Kind, Stack))
    return;
  FaultRecord Record = {Kind,
                        Stack,
                        Open->Names.string(Call),
                        Subject.FreeStack,
                        Address,
                        Subject.End - Subject.Begin,
                        Subject.Site,
                        0};
  Open->File.appendRecord(RecordKind::Fault, &Record, sizeof(Record));
}

static FreedRange describe(uintptr_t Address, const Block &Held) {
  return {Address, Address + Held.Bytes, 0, Held.Site, 0};
}

cuda::PendingFree cuda::beginFree(const char *Call, void *Pointer, Side Where) {
  uintptr_t Address = addressOf(Pointer);
  Session Open(Session::StackAndTrace);
  if (!Open)
    return {Call, Address, PendingFree::Settled};

  const Block *Held = Open->Live.find(Address);
  if (!Held) {
    const uint64_t *Bytes = Open->Segments.find(Address);
    if (!Bytes)
      return {Call, Address, PendingFree::NotLive};
    Open->Freed.uncache(Address, Address + *Bytes);
    Open->Graphs.release({Address, Address + *Bytes});
    Open->Segments.erase(Address);
    return {Call, Address, PendingFree::Settled};
  }
  bool IsPinned = Open->Totals.poolOf(*Held).Kind == Memory::Pinned;
  if (!Held->FromRuntime || IsPinned != (Where == Side::Host)) {
    recordFault(Open, FaultKind::WrongFree, Call, Address,
                describe(Address, *Held));
    return {Call, Address, PendingFree::WrongKind};
  }
  if (IsPinned && HostAllocator.isCallerIn(Open.stack()))
    Open->Pinned.removeBlock(Held->Bytes);
  // Before the call, or another thread could be given the address while it is
  // on record. The call may still fail, but only over an earlier error.
  Open->release(Address, &Open.stack());
  return {Call, Address, PendingFree::Settled};
}

void cuda::endFree(const PendingFree &Free, int Result) {
  if (Free.Finding == PendingFree::WrongKind && Result == Success) {
    if (Session Open{Session::StackAndTrace})
      if (Open->Live.find(Free.Address))
        Open->release(Free.Address, &Open.stack());
    return;
  }
  // A pointer that the runtime accepts came from a call that has no hook.
  if (Free.Finding != PendingFree::NotLive || Result != InvalidValue)
    return;
  Session Open(Session::StackAndTrace);
  if (!Open)
    return;
  const FreedRange *Old = Open->Freed.find(Free.Address, Free.Address + 1);
  if (Old && Old->Begin == Free.Address)
    return recordFault(Open, FaultKind::DoubleFree, Free.Call, Free.Address,
                       *Old);
  uintptr_t Start = Open->startOfBlockAt(Free.Address);
  recordFault(Open, FaultKind::UnknownFree, Free.Call, Free.Address,
              Start ? describe(Start, *Open->Live.find(Start)) : FreedRange());
}

/// Whether malloc has taken over \p Address.
static bool isMapped(uintptr_t Address) {
  unsigned char Resident;
  uintptr_t Page = Address & -uintptr_t(getpagesize());
  return mincore(pointerAt<void>(Page), 1, &Resident) == 0 || errno != ENOMEM;
}

/// Whether the driver has handed out \p Address again, as it does for IPC, for
/// cuMemMap, and through functions that a program found with dlsym.
static bool isDeviceMemory(uintptr_t Address) {
  constexpr int MemoryType = 2;
  auto *Ask = hidden<int(void *, int, uintptr_t)>("cuPointerGetAttribute");
  unsigned Type = 0;
  return Ask && cuda::callUnobserved([&] {
                  return Ask(&Type, MemoryType, Address);
                }) == cuda::Success;
}

namespace {
/// An access that is a fault unless the memory has found another owner.
struct Suspicion {
  FreedRange Old;
  bool MayBeHeap, MayBeReallocated;
};
} // namespace

static std::optional<Suspicion> noteAccess(const cuda::Operand &Used) {
  Session Open(Session::ExistingTrace);
  if (!Open)
    return std::nullopt;
  uintptr_t Address = addressOf(Used.Address);
  if (Block *Held = Open->Live.find(Address); Held && Used.IsRead)
    Open->Uses.useNow(*Held);
  const FreedRange *Old =
      Used.Bytes ? Open->Freed.find(Address, Address + Used.Bytes) : nullptr;
  if (!Old || Open->Graphs.contains(Address))
    return std::nullopt;
  Source From = Open->File.site(Old->Site).From;
  // A stream-ordered pool keeps its addresses, as libtorch's cache does.
  return Suspicion{
      *Old,
      Used.Where == cuda::Side::Host ||
          (Used.Where == cuda::Side::Unknown && From == Source::Pinned),
      !Old->IsCached && From != Source::Async};
}

void cuda::recordAccess(const char *Call,
                        std::initializer_list<Operand> Operands) {
  int SavedErrno = errno;
  for (const Operand &Each : Operands) {
    std::optional<Suspicion> Found = noteAccess(Each);
    if (!Found)
      continue;
    // The driver has locks of its own, so it is asked outside a session.
    uintptr_t Address = addressOf(Each.Address);
    uintptr_t First = std::max(Address, Found->Old.Begin);
    if ((Found->MayBeHeap && isMapped(First)) ||
        (Found->MayBeReallocated && isDeviceMemory(First)))
      continue;
    if (Session Open{Session::ExistingTrace})
      recordFault(Open, FaultKind::UseAfterFree, Call, Address, Found->Old);
  }
  errno = SavedErrno;
}

void cuda::recordReset(int Device) {
  if (Session Open{Session::ExistingTrace})
    Open->resetDevice(Device);
}

void cuda::recordLaunch() {
  if (areOperatorsWatched() && !ThisThread.Operator.Call)
    if (Session Open{Session::ExistingTrace})
      Open->Uses.markBlind();
}

void cuda::recordCapture(bool Begins) {
  Session Open(Session::StackAndTrace);
  if (Open && Begins)
    Open->Graphs.beginCapture();
  else if (Open)
    Open->Graphs.endCapture();
}

void cuda::claimForGraph(Recorder &State, AddressRange Range, Source From,
                         uint8_t Device) {
  if (From != Source::Tensor && From != Source::Async)
    return;
  // The whole segment belongs to the graph's pool.
  if (!State.Graphs.contains(Range.Begin))
    State.Segments.forEach([&](uintptr_t Begin, uint64_t Bytes) {
      if (AddressRange Segment = {Begin, Begin + Bytes};
          Segment.contains(Range.Begin))
        Range = Segment;
    });
  State.Graphs.claim(Range, Device);
}

void cuda::noteFailure(Recorder &State, uint8_t Pool, Failure &Details) {
  uint32_t Device = State.File.header().Pools[Pool].Index;
  uint64_t Free = State.Graphs.bytesOn(Device);
  if (Free)
    State.Live.forEach([&](uintptr_t Address, const Block &Held) {
      if (State.File.site(Held.Site).Pool == Pool &&
          State.Graphs.contains(Address))
        Free -= std::min(Free, Held.Bytes);
    });
  Details.GraphPoolKiB = Free >> 10;

  // A pool keeps only its last failure, which may be one that libtorch expects.
  if (isFirstFault(State, FaultKind::Refusal, Details.Stack)) {
    FaultRecord Record = {FaultKind::Refusal,
                          Details.Stack,
                          0,
                          0,
                          Details.RequestedBytes,
                          0,
                          0,
                          Device};
    State.File.appendRecord(RecordKind::Fault, &Record, sizeof(Record));
  }
}
