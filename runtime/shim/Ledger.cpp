//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Books allocations and frees into the trace.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Ledger.h"

using namespace tensorlife::format;
using namespace tensorlife::shim;

/// The last sites are left to blocks without a stack, so that totals stay true.
constexpr uint64_t ReservedSites = 128;

static bool isLarge(const Block &Held, const Pool &Owner) {
  return Held.Bytes >= Owner.LiveBytes / 32;
}

/// Saves what a site held at a past moment, before it changes.
static void preserve(Dated &Saved, uint64_t Epoch, uint64_t LiveBytes) {
  if (Saved.Epoch != Epoch) {
    Saved.Bytes = LiveBytes;
    Saved.Epoch = Epoch;
  }
}

std::optional<uint8_t> Ledger::pool(Memory Kind, uint32_t Index) {
  Header &Head = File.header();
  uint32_t Count = Head.Done.PoolCount;
  for (uint32_t Id = 0; Id < Count; ++Id)
    if (Head.Pools[Id].Kind == Kind && Head.Pools[Id].Index == Index)
      return Id;
  if (Count == MaxPools)
    return std::nullopt;
  Head.Pools[Count].Kind = Kind;
  Head.Pools[Count].Index = Index;
  __atomic_store_n(&Head.Done.PoolCount, Count + 1, __ATOMIC_RELEASE);
  return Count;
}

std::optional<SiteId> Ledger::site(StackId Stack, uint8_t Pool, Source From,
                                   uint8_t Flags) {
  uint64_t Key = uint64_t(Stack) << 32 | uint64_t(Pool) << 24 |
                 uint64_t(From) << 16 | uint64_t(Flags) << 8 | 1;
  if (const SiteId *Id = Sites.find(Key))
    return *Id;
  if (Stack && File.sitesLeft() <= ReservedSites) {
    File.setFlag(LostStacks);
    return site(0, Pool, From, Flags);
  }
  SiteId *Id = File.sitesLeft() ? Sites.insert(Key) : nullptr;
  if (!Id)
    return std::nullopt;
  Site New = {};
  New.Stack = Stack;
  New.Pool = Pool;
  New.From = From;
  New.Flags = Flags;
  return *Id = File.appendSite(New);
}

void Ledger::change(uintptr_t Address, const Block &Changed, EventKind Kind,
                    uint8_t EventFlags, uint64_t Nanos) {
  Site &Totals = File.site(Changed.Site);
  Pool &Owner = poolOf(Changed);
  preserve(Totals.AtPeak, Owner.PeakEpoch, Totals.LiveBytes);
  preserve(Totals.AtFailure, Owner.LastFailure.Count, Totals.LiveBytes);
  if (Kind == EventKind::Allocate) {
    Totals.LiveBytes += Changed.Bytes;
    Owner.LiveBytes += Changed.Bytes;
    ++Totals.LiveBlocks;
    ++Totals.Allocations;
    Totals.AllocatedBytes += Changed.Bytes;
  } else {
    Totals.LiveBytes -= Changed.Bytes;
    Owner.LiveBytes -= Changed.Bytes;
    --Totals.LiveBlocks;
  }
  File.appendEvent({Nanos, Address, Changed.Bytes, Totals.LiveBytes,
                    Changed.Site, Kind, EventFlags, 0});
}

void Ledger::add(uintptr_t Address, Block &New, uint8_t EventFlags) {
  uint64_t Nanos = File.now();
  New.Born = File.header().Done.EventCount;
  change(Address, New, EventKind::Allocate, EventFlags, Nanos);

  Pool &Owner = poolOf(New);
  Newcomer &Latest = Newcomers[File.site(New.Site).Pool];
  if (isLarge(New, Owner))
    Latest = {New.Born, New.Bytes, New.Site, false};
  if (Owner.LiveBytes > Owner.PeakBytes) {
    Owner.PeakBytes = Owner.LiveBytes;
    Owner.PeakEvent = New.Born;
    Owner.PeakNanos = Nanos;
    Owner.AtPeak = {};
    ++Owner.PeakEpoch;
    Latest.SetPeak = Latest.Bytes != 0;
  }
}

bool Ledger::isHandover(const Block &Old) {
  const Newcomer &Latest = Newcomers[File.site(Old.Site).Pool];
  const Pool &Owner = poolOf(Old);
  return Latest.SetPeak && isLarge(Old, Owner) && Old.Born < Latest.Born;
}

void Ledger::remove(uintptr_t Address, const Block &Old, uint8_t EventFlags,
                    StackId FreeStack) {
  Pool &Owner = poolOf(Old);
  Newcomer &Latest = Newcomers[File.site(Old.Site).Pool];
  if (FreeStack && isHandover(Old))
    Owner.AtPeak = {Old.Bytes,   Latest.Bytes, Old.Site,
                    Latest.Site, FreeStack,    0};
  if (isLarge(Old, Owner))
    Latest = {};
  if (EventFlags & InCollector)
    File.site(Old.Site).CollectedBytes += Old.Bytes;
  change(Address, Old, EventKind::Free, EventFlags, File.now());
}

void Ledger::relabel(uintptr_t Address, Block &Moved, SiteId To) {
  uint64_t Nanos = File.now();
  change(Address, Moved, EventKind::Free, Relabel, Nanos);
  Moved.Site = To;
  change(Address, Moved, EventKind::Allocate, Relabel, Nanos);
}

void Ledger::clear() {
  Sites.clear();
  for (Newcomer &Latest : Newcomers)
    Latest = {};
}
