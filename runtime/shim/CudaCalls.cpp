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
#include "runtime/shim/Session.h"
#include <cerrno>
#include <cstdlib>
#include <unistd.h>

using namespace tensorlife::format;
using namespace tensorlife::shim;

/// Whether the call came from libtorch's CUDA allocator. Only the shim, the
/// runtime or a pluggable allocator lie in between.
static bool comesFromAllocator(const CallStack &Stack) {
  static AddressRange Allocator;
  static uint64_t LoadsSearched;
  if (uint64_t Loads = countLoads().Loads; Loads != LoadsSearched) {
    LoadsSearched = Loads;
    std::optional<LoadedModule> Module =
        moduleAt(findSymbol("_ZN3c104cuda12device_countEv").Begin);
    Allocator = Module ? Module->extent() : AddressRange();
  }
  const uintptr_t *First = Stack.Native.Frames;
  return std::any_of(First, First + std::min(Stack.Native.Depth, 24U),
                     [](uintptr_t Frame) { return Allocator.contains(Frame); });
}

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

  if (From != Source::Pinned && comesFromAllocator(Open.stack())) {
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
  if (Block *New = Address ? Open->allocate(addressOf(Address), Bytes, Kind,
                                            Index, From, Open.stack())
                           : nullptr) {
    New->FromRuntime = true;
    New->Device = Device;
  }
}

static void recordFault(Session &Open, FaultKind Kind, const char *Call,
                        uintptr_t Address, const FreedRange &Subject) {
  StackId Stack = Open->intern(Open.stack());
  bool *Reported = Open->ReportedFaults.insert(uint64_t(Stack) << 8 |
                                               uint64_t(Kind) << 1 | 1);
  if (!Reported || *Reported)
    return;
  *Reported = true;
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
    if (!Open->Segments.find(Address))
      return {Call, Address, PendingFree::NotLive};
    Open->Segments.erase(Address);
    return {Call, Address, PendingFree::Settled};
  }
  bool IsPinned = Open->Totals.poolOf(*Held).Kind == Memory::Pinned;
  if (!Held->FromRuntime || IsPinned != (Where == Side::Host)) {
    recordFault(Open, FaultKind::WrongFree, Call, Address,
                describe(Address, *Held));
    return {Call, Address, PendingFree::WrongKind};
  }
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

static bool isMapped(uintptr_t Address) {
  unsigned char Resident;
  uintptr_t Page = Address & -uintptr_t(getpagesize());
  return mincore(pointerAt<void>(Page), 1, &Resident) == 0 || errno != ENOMEM;
}

void cuda::recordAccess(const char *Call,
                        std::initializer_list<Operand> Operands) {
  Session Open(Session::ExistingTrace);
  if (!Open)
    return;
  for (const Operand &Each : Operands) {
    uintptr_t Address = addressOf(Each.Address);
    if (Block *Held = Open->Live.find(Address); Held && Each.IsRead)
      Open->Totals.read(*Held);
    const FreedRange *Old =
        Each.Bytes ? Open->Freed.find(Address, Address + Each.Bytes) : nullptr;
    if (!Old)
      continue;
    // malloc may have taken over the addresses unseen.
    bool MayBeHeap = Each.Where == Side::Host ||
                     (Each.Where == Side::Unknown &&
                      Open->File.site(Old->Site).From == Source::Pinned);
    if (!MayBeHeap || !isMapped(std::max(Address, Old->Begin)))
      recordFault(Open, FaultKind::UseAfterFree, Call, Address, *Old);
  }
}

void cuda::recordReset(int Device) {
  if (Session Open{Session::ExistingTrace})
    Open->resetDevice(Device);
}
