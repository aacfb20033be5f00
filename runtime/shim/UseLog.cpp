//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Keeps the lives of a window up to date.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/UseLog.h"
#include <algorithm>

using namespace tensorlife::format;
using namespace tensorlife::shim;

/// A window also ends after so many calls of operators for each life that it
/// has room for, or a program of tiny tensors would be watched for ever.
constexpr uint64_t CallsPerLife = 16;
/// A later window gets this part of the room.
constexpr uint64_t LaterShare = 4;
/// Views are small while together they have less than this part of a block.
constexpr uint64_t ViewShare = 8;

static uint64_t capacityOf(const Window &Watched) {
  return std::min<uint64_t>(Watched.Lives.Bytes / sizeof(Life), Never - 1);
}

static void countUp(uint8_t &Count) { Count += Count != UINT8_MAX; }

bool UseLog::isDue(uint8_t Pool, uint64_t LiveBytes) const {
  constexpr uint64_t LeastRise = 1 << 20;
  uint64_t Watched = WatchedPeaks[Pool];
  return !Open && (!File.header().Watched.Number ||
                   LiveBytes > Watched + std::max(Watched / 4, LeastRise));
}

void UseLog::open() {
  Window &Watched = File.header().Watched;
  uint64_t Capacity = capacityOf(Watched), Present = 0;
  Live.forEach(
      [&](uintptr_t, Block &Held) { Present += Held.Bytes > ScalarBytes; });
  if (!NextUsed)
    NextUsed = mapArray<Tick>(Capacity);
  LivesLeft = Present + (Watched.Number ? Capacity / LaterShare : Capacity);
  if (!NextUsed || (Watched.Number && LivesLeft > Capacity))
    return close();

  LivesLeft = std::min(LivesLeft, Capacity);
  CallsLeft = LivesLeft * CallsPerLife;
  Watched.LifeCount = 0;
  ++Watched.Number;
  ++Openings;
  Watched.IsOpen = Open = true;
  Live.forEach([&](uintptr_t, Block &Held) {
    if (Held.Bytes > ScalarBytes && LivesLeft)
      append(Held, Earlier | (Held.Saves ? Saved | InGraph : 0));
  });
  for (Tick Number = 0; Number < now(); ++Number)
    File.life(Number).LastUse = File.life(Number).LastWholeUse = now();
}

void UseLog::close() {
  Header &Head = File.header();
  Head.Watched.IsOpen = Open = false;
  for (uint32_t Pool = 0; Pool < Head.Done.PoolCount; ++Pool)
    WatchedPeaks[Pool] = Head.Pools[Pool].PeakBytes;
  Live.forEach([](uintptr_t, Block &Held) { Held.Watched = {}; });
}

Life *UseLog::lifeOf(const Block &Held) {
  return Held.Watched.Life == Never ? nullptr : &File.life(Held.Watched.Life);
}

bool UseLog::isInOperator() const {
  return Open && ThisThread.Operator.Call &&
         ThisThread.Operator.Window == Openings;
}

void UseLog::append(Block &New, uint16_t Flags) {
  const Site &Origin = File.site(New.Site);
  Life Begun = {};
  Begun.Nanos = File.now();
  Begun.Bytes = New.Bytes;
  Begun.PoolBytes = File.header().Pools[Origin.Pool].LiveBytes;
  Begun.Site = New.Site;
  Begun.Backwards = Backwards;
  Begun.Reach = New.Watched.Life = now();
  Begun.LastUse = Begun.LastWholeUse = now() + 1;
  Begun.End = Never;
  Begun.UseStack = Origin.Stack;
  Begun.Flags = Flags;
  File.appendLife(Begun);
  --LivesLeft;
}

/// Until its operator ends, a life's last use is Never.
void UseLog::link(Tick Number) {
  File.life(Number).LastUse = Never;
  NextUsed[Number] = ThisThread.Operator.Used;
  ThisThread.Operator.Used = Number;
}

void UseLog::add(Block &New, uintptr_t Module) {
  if (!Open || New.Bytes <= ScalarBytes)
    return;
  if (!LivesLeft)
    return close();
  const Site &Origin = File.site(New.Site);
  // A tensor that no operator makes is the work of a compiled kernel.
  bool IsBlind = !isInOperator() && Origin.From == Source::Tensor &&
                 !(Origin.Flags & Shared);
  append(New, IsBlind ? Blind : 0);
  setModule(New, Module);
  if (isInOperator()) {
    lifeOf(New)->LastWholeUse = Never;
    link(New.Watched.Life);
    ThisThread.Operator.Stack = Origin.Stack;
  }
}

bool UseLog::isStale(const Block &Held) {
  const Life *Its = lifeOf(Held);
  return Its && (Its->LastUse < now() || (Its->Flags & InGraph));
}

void UseLog::end(const Block &Old, StackId FreeStack) {
  if (Life *Its = lifeOf(Old)) {
    Its->FreeStack = FreeStack;
    Its->Flags |= (ThisThread.CollectorStart ? Collected : 0) |
                  (isInBackward() ? FreedInBackward : 0);
    Its->End = now();
  }
}

void UseLog::moveSite(const Block &Moved) {
  if (Life *Its = lifeOf(Moved))
    Its->Site = Moved.Site;
}

bool UseLog::beginOperator(const void *Call) {
  if (Open && !CallsLeft--)
    close();
  if (!Open || isInOperator())
    return false;
  const Header &Head = File.header();
  ThisThread.Operator = {Call,  Openings, Head.Done.EventCount,
                         Never, 0,        Never,
                         Never, false,    false};
  return true;
}

void UseLog::use(Block &Used, uint64_t Elements, bool IsOutermost) {
  Life *Its = lifeOf(Used);
  if (!Its || !isInOperator())
    return;
  bool IsFirst = Its->LastUse != Never;
  if (IsFirst) {
    countUp(Its->Uses);
    link(Used.Watched.Life);
  }
  // An operator takes views of its own arguments, which must not count again.
  Block::Watch &Views = Used.Watched;
  Views.Elements = std::max(Views.Elements, Elements);
  if (!IsFirst && !IsOutermost)
    return;
  Views.PartElements += Elements;
  if (Views.PartElements >= Views.Elements / ViewShare) {
    Views.PartElements = 0;
    Its->LastWholeUse = Never;
  }
}

bool UseLog::operatorNeedsStack() const {
  return isInOperator() && ThisThread.Operator.Used != Never &&
         !ThisThread.Operator.Stack;
}

void UseLog::endOperator(StackId Stack) {
  if (!isInOperator())
    return;
  const RunningOperator &Ended = ThisThread.Operator;
  for (Tick Number = Ended.Used; Number != Never; Number = NextUsed[Number]) {
    Life &Used = File.life(Number);
    Used.UseStack = Stack ? Stack : Ended.Stack;
    Used.LastUse = std::min(now(), Used.End);
    Used.LastWholeUse = std::min(Used.LastWholeUse, Used.LastUse);
  }
  if (Ended.IsBlind)
    markBlind();
}

void UseLog::markBlind() {
  if (Open && now())
    File.life(now() - 1).Flags |= Blind;
}

void UseLog::useNow(Block &Used) {
  if (Life *Its = lifeOf(Used); Its && Its->LastUse != Never) {
    countUp(Its->Uses);
    Its->LastUse = Its->LastWholeUse = now();
  }
}

void UseLog::expose(const Block &Held) {
  // The threads that share an operator's work are in no operator themselves.
  if (Life *Its = lifeOf(Held); Its && Its->LastUse != Never)
    Its->Flags |= Exposed;
}

void UseLog::flag(const Block &Held, LifeFlags Flag) {
  if (Life *Its = lifeOf(Held))
    Its->Flags |= Flag;
}

bool UseLog::has(const Block &Held, LifeFlags Flag) {
  const Life *Its = lifeOf(Held);
  return Its && (Its->Flags & Flag);
}

void UseLog::save(Block &Held) {
  File.site(Held.Site).Traits |= SavedForBackward;
  ++Held.Saves;
  flag(Held, LifeFlags(Saved | InGraph));
}

void UseLog::unpack(Block &Held, bool KeepsGraph) {
  Held.Saves -= Held.Saves && !KeepsGraph;
  Life *Its = lifeOf(Held);
  if (!Its)
    return;
  if (!Held.Saves)
    Its->Flags &= ~InGraph;
  if (Held.Watched.Pass != Backwards + 1)
    countUp(Its->Passes);
  Held.Watched.Pass = Backwards + 1;
  useNow(Held);
}

bool UseLog::addHistory(Block &Result) {
  const RunningOperator &Maker = ThisThread.Operator;
  // The inputs of a custom autograd function are unknown.
  bool IsKnown = isInOperator(), Sums = IsKnown && Maker.Sums;
  if (!Open || !now())
    return false;
  Life &Latest = File.life(now() - 1);
  if (!Sums)
    Latest.Reach = std::min(Latest.Reach, IsKnown ? Maker.Origin : 0);

  Block::Watch &Its = Result.Watched;
  // A view of a weight gets an edge too, but an older block gets a graph only
  // by being written.
  bool IsWritten = Its.Life != Never && Its.Life == Maker.Written;
  if (IsKnown && !Sums && !IsWritten && Result.Born < Maker.FirstEvent &&
      Its.Origin == Never)
    return false;
  Its.Origin =
      std::min({Its.Origin, Its.Life, now() - 1, Sums ? Maker.Origin : Never});
  Its.IsSum = Sums;
  flag(Result, HasHistory);
  return true;
}

void UseLog::setModule(const Block &Held, uintptr_t Module) {
  Life *Its = lifeOf(Held);
  if (uint32_t *Number = Its && Module ? Modules.insert(Module) : nullptr)
    Its->Module = *Number = *Number ? *Number : ++ModuleCount;
}

uint32_t UseLog::numberOfModule(uintptr_t Module) {
  const uint32_t *Number = Modules.find(Module);
  return Number ? *Number : 0;
}

void UseLog::clear() {
  Open = false;
  Backwards = ModuleCount = 0;
  Modules.clear();
  std::fill_n(WatchedPeaks, MaxPools, 0);
  ThisThread.Operator = {};
}
