//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Follows blocks through steps, scopes and backward calls.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Recorder.h"
#include "runtime/shim/CudaCalls.h"
#include "runtime/shim/OperatorHooks.h"
#include "runtime/shim/TorchLayout.h"
#include <utility>

using namespace tensorlife::format;
using namespace tensorlife::shim;

static MarkContext contextOf(const ThreadState &Thread) {
  uint32_t Depth = std::min(Thread.ScopeDepth, ThreadState::MaxScopes);
  return {Depth ? Thread.Scopes[Depth - 1].Serial : 0, Thread.KeepDepth != 0};
}

static uint8_t eventFlags() {
  return (isInBackward() ? InBackward : 0) |
         (ThisThread.CollectorStart ? InCollector : 0);
}

StackId Recorder::intern(const CallStack &Stack) {
  return Names.stack(Stack, ThisThread.ServesAutograd ? BackwardCall : 0);
}

Block *Recorder::allocate(uintptr_t Address, uint64_t Bytes, Memory Kind,
                          uint32_t Index, Source From, const CallStack &Stack,
                          uint8_t SiteFlags) {
  // The last kernel has evicted the tables, so their misses should overlap.
  Live.prefetch(Address);
  MarkContext Context =
      ThisThread.ServesAutograd ? BackwardContext : contextOf(ThisThread);
  Context.Keeping |= ThisThread.KeepDepth != 0;
  uint8_t Flags = eventFlags();
  std::optional<SiteId> Site;
  if (std::optional<uint8_t> Pool = Totals.pool(Kind, Index))
    Site = Totals.site(intern(Stack), *Pool, From,
                       SiteFlags | (Context.Keeping ? Kept : 0) |
                           (Flags & InBackward ? MadeInBackward : 0));
  if (Site) {
    __builtin_prefetch(&File.site(*Site));
    Searches.prefetch(*Site);
  }

  // Its last owner freed it in a way that the shim does not see.
  if (Live.find(Address))
    release(Address, nullptr);
  Freed.reuse(Address, Address + Bytes);
  if (Kind == Memory::Cuda && Graphs.isCapturing())
    cuda::claimForGraph(*this, {Address, Address + Bytes}, From, Index);

  Block *New = Site ? Live.insert(Address) : nullptr;
  if (!New) {
    File.setFlag(LostBlocks);
    return nullptr;
  }

  New->Bytes = Bytes;
  New->Site = *Site;
  if (Context.Scope && !Context.Keeping) {
    if (uint64_t *Size = ScopeSizes.insert(Context.Scope)) {
      ++*Size;
      New->Scope = Context.Scope;
    }
  }
  Totals.add(Address, *New, Flags);
  watch(*New, Stack);
  if (Stack.Python.Depth && Bytes > ScalarBytes && !Context.Keeping)
    Searches.noteAllocation(*Site, File.site(*Site), Totals.poolOf(*New));
  return New;
}

void Recorder::watch(Block &New, const CallStack &Stack) {
  const Site &Origin = File.site(New.Site);
  if (Watchable == Operators::Unasked && Origin.From == Source::Tensor) {
    Watchable = canWatchOperators() ? Operators::Visible : Operators::Hidden;
    if (Watchable == Operators::Hidden && hasOperators())
      File.setFlag(UnknownLayout);
  }
  if (Uses.isOpen()) {
    Uses.add(New, New.Bytes > ScalarBytes ? runningModule(Stack.Python) : 0);
    if (Graphs.isCapturing())
      Uses.flag(New, Exposed);
  } else if (Watchable == Operators::Visible &&
             Uses.isDue(Origin.Pool, Totals.poolOf(New).LiveBytes)) {
    Uses.open();
  }
}

uintptr_t Recorder::runningModule(const python::Stack &Frames) {
  static python::TextBuffer Buffer;
  for (unsigned I = 0; I < Frames.Depth; ++I) {
    const python::Frame &Each = Frames.Frames[I];
    bool *Calls = CallsModule.find(Each.Key | 1);
    if (!Calls) {
      Calls = CallsModule.insert(Each.Key | 1);
      if (Calls)
        *Calls = python::functionOf(Each, Buffer) == "_wrapped_call_impl";
    }
    if (Calls && *Calls)
      return Each.FirstVariable;
  }
  return 0;
}

Block *Recorder::blockOf(uintptr_t Tensor) {
  return Live.find(torch::dataOf(Tensor));
}

void Recorder::giveUpOnUses() {
  Watchable = Operators::Hidden;
  Uses.close();
  File.clearFlag(SeesUses);
  File.setFlag(UnknownLayout);
}

void Recorder::finishEarly() {
  Live.forEach([&](uintptr_t, const Block &Held) {
    if (!Held.Saves)
      Uses.flag(Held, Doubtful);
  });
  File.finish(State::Quit);
}

void Recorder::prepareFork() {
  if (!Uses.isOpen())
    return;
  Live.forEach([&](uintptr_t, const Block &Held) {
    if (!Held.Saves && Totals.poolOf(Held).Kind == Memory::Cpu)
      Uses.flag(Held, Doubtful);
  });
}

void Recorder::leaveScope(Block &Held) {
  if (uint64_t *Size = ScopeSizes.find(Held.Scope); Size && --*Size == 0)
    ScopeSizes.erase(Held.Scope);
  Held.Scope = 0;
}

/// Autograd's thread holds the gradients that it returns until it next gets to
/// run, which may be after the caller has left its scope. The search for
/// holders may meet one meanwhile, and be the last to let go of it.
static void excuseLateGradient(const Block &Old, Site &Origin) {
  if (!Old.Escaped ||
      !(ThisThread.ServesAutograd || ThisThread.SearchesHolders) ||
      !(Origin.Flags & MadeInBackward))
    return;
  Origin.EscapedBytes -= Old.Bytes;
  --Origin.EscapedBlocks;
}

void Recorder::release(uintptr_t Address, const CallStack *Stack) {
  Block &Old = *Live.find(Address);
  StackId FreeStack = Stack ? intern(*Stack) : 0;
  if (Totals.poolOf(Old).Kind != Memory::Cpu)
    Freed.insert({Address, Address + Old.Bytes, File.header().Done.EventCount,
                  Old.Site, FreeStack, !Old.FromRuntime});
  Uses.end(Old, FreeStack);
  Totals.remove(Address, Old, eventFlags(), FreeStack);
  leaveScope(Old);
  excuseLateGradient(Old, File.site(Old.Site));
  Live.erase(Address);
}

void Recorder::resetDevice(uint32_t Device) {
  HashMap<bool> Left;
  Live.forEach([&](uintptr_t Address, const Block &Held) {
    // Stream-ordered blocks survive a reset.
    if (Held.FromRuntime && Held.Device == Device &&
        File.site(Held.Site).From != Source::Async)
      Left.insert(Address);
  });
  Left.forEach([&](uintptr_t Address, bool) {
    relabel(Address, LeftAtReset);
    release(Address, nullptr);
  });
  Left.clear();
}

void Recorder::fail(Memory Kind, uint32_t Index, Failure Details,
                    const CallStack &Stack) {
  std::optional<uint8_t> Id = Totals.pool(Kind, Index);
  if (!Id)
    return;
  Pool &Exhausted = File.header().Pools[*Id];
  Details.Count = Exhausted.LastFailure.Count + 1;
  Details.LiveBytes = Exhausted.LiveBytes;
  Details.Nanos = File.now();
  Details.Stack = intern(Stack);
  if (Kind == Memory::Cuda)
    cuda::noteFailure(*this, *Id, Details);
  Exhausted.LastFailure = Details;
  // The work that failed would have gone on to use its blocks.
  Live.forEach(
      [&](uintptr_t, const Block &Held) { Uses.flag(Held, Doubtful); });
  Searches.demand();
}

uintptr_t Recorder::startOfBlockAt(uintptr_t Address) {
  if (Live.find(Address))
    return Address;
  uintptr_t Start = 0;
  Live.forEach([&](uintptr_t Begin, const Block &Held) {
    if (Address - Begin < Held.Bytes)
      Start = Begin;
  });
  return Start;
}

void Recorder::endStep(EventKind Kind) {
  uint64_t OldNodes = 0;
  // A program that marks its steps has no others.
  if (Kind == EventKind::MarkedStep || !File.header().Done.MarkedSteps) {
    OldNodes = Nodes.endStep();
    Searches.noteStep(OldNodes);
  }
  uint8_t Flags = std::exchange(StepKeptGraph, false) ? KeptGraph : 0;
  File.appendEvent({File.now(), 0, OldNodes, 0, 0, Kind, Flags, 0});
}

void Recorder::markStep() {
  ++File.header().Done.MarkedSteps;
  endStep(EventKind::MarkedStep);
}

void Recorder::beginBackward(const CallStack &Stack, bool KeepsGraph) {
  BackwardCall = intern(Stack);
  BackwardContext = contextOf(ThisThread);
  StepKeptGraph |= BackwardKeepsGraph = KeepsGraph;
}

/// A step may call backward from several places. The first of them ends steps,
/// until another one comes twice without it.
void Recorder::endBackward(StackId Call) {
  Uses.endBackward();
  uint64_t &Steps = File.header().Done.BackwardSteps;
  uint64_t *LastStep = StepOfBackward.insert(Call + uint64_t(1));
  if (!LastStep)
    return;
  if (*LastStep == Steps || Call == Pacemaker) {
    // A call that takes over had ended a step the time before, too.
    Steps += Steps && Call != Pacemaker ? 2 : 1;
    Pacemaker = Call;
    endStep(EventKind::BackwardStep);
  }
  *LastStep = Steps;
}

void Recorder::endScope(uint32_t Serial, const char *Name) {
  if (!ScopeSizes.find(Serial))
    return;
  StringId Scope = Names.string(Name ? Name : "");
  Live.forEach([&](uintptr_t, Block &Held) {
    if (Held.Scope != Serial)
      return;
    Site &Origin = File.site(Held.Site);
    Origin.EscapedScope = Scope;
    Origin.EscapedBytes += Held.Bytes;
    ++Origin.EscapedBlocks;
    Held.Escaped = true;
    leaveScope(Held);
  });
}

void Recorder::keep(uintptr_t Address) {
  Address = startOfBlockAt(Address);
  Block *Held = Live.find(Address);
  if (!Held)
    return;
  leaveScope(*Held);
  relabel(Address, Kept);
}

void Recorder::relabel(uintptr_t Address, SiteFlags Flag) {
  Block *Held = Live.find(Address);
  const Site &Old = File.site(Held->Site);
  std::optional<SiteId> New =
      Totals.site(Old.Stack, Old.Pool, Old.From, Old.Flags | Flag);
  if (New && *New != Held->Site) {
    Totals.relabel(Address, *Held, *New);
    Held->Escaped = false;
  }
  Uses.moveSite(*Held);
}

void Recorder::endCollection(uint64_t Nanos) {
  ++File.header().Done.Collections;
  File.header().Done.CollectorNanos += Nanos;
  File.appendEvent({File.now(), 0, Nanos, 0, 0, EventKind::Collection, 0, 0});
}

void Recorder::addSegment(uintptr_t Address, uint64_t Bytes) {
  if (uint64_t *Size = Segments.insert(Address))
    *Size = Bytes;
  Freed.reuse(Address, Address + Bytes);
  ThisThread.FreshSegment = {Address, Address + Bytes};
  ++UnusedSegments;
  File.setFlag(SawSegments);
  File.setFlag(BypassedCache);
}

void Recorder::noteCachedBlock(uintptr_t Address) {
  SawCachedBlock = true;
  if (std::exchange(ThisThread.FreshSegment, {}).contains(Address) &&
      --UnusedSegments == 0)
    File.clearFlag(BypassedCache);
}

void Recorder::clear() {
  File.abandon();
  Names.clear();
  Totals.clear();
  Live.clear();
  Uses.clear();
  Nodes.clear();
  Mappings.clear();
  Freed.clear();
  Segments.clear();
  Graphs.clear();
  Pinned.clear();
  ReportedFaults.clear();
  Searches.clear();
  ScopeSizes.clear();
  StepOfBackward.clear();
  MappedBytes = 0;
  ThisThread.FreshSegment = {};
  UnusedSegments = 0;
  BackwardCall = Pacemaker = 0;
  Watchable = Operators::Unasked;
}
