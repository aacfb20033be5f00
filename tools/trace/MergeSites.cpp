//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Joins the sites that differ only in machine code.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/MergeSites.h"
#include "tools/trace/Libraries.h"
#include <utility>

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

/// A watched operator takes another way through the dispatcher. In a stripped
/// libtorch, part of that way has no names.
static bool isDispatcher(const SourceFrame &Frame) {
  return startsWith(Frame.Function, "c10::Dispatcher::") ||
         startsWith(Frame.Function, "at::_ops::") ||
         (Frame.Function.empty() &&
          startsWith(libraryName(Frame.Module), "libtorch"));
}

static std::vector<SiteId> findFirstOfEach(const Trace &Run,
                                           Symbolizer &Symbols) {
  std::map<std::pair<std::string_view, uint64_t>, uint32_t> Places;
  std::map<const SourceFrame *, uint32_t> PlaceOf;
  auto NumberOf = [&](const SourceFrame *Frame) {
    auto [Entry, IsNew] = PlaceOf.try_emplace(Frame);
    if (IsNew && !isInterpreter(Frame->Module) && !isDispatcher(*Frame)) {
      decltype(Places)::key_type Place = {Frame->File, Frame->Line};
      if (Frame->File.empty())
        Place = {Frame->Module, Frame->Address};
      Entry->second =
          Places.try_emplace(Place, Places.size() + 1).first->second;
    }
    return Entry->second;
  };

  std::map<std::vector<uint32_t>, SiteId> Firsts;
  std::vector<SiteId> FirstOf;
  for (const format::Site &Site : Run.Sites) {
    std::vector<uint32_t> Key = {Site.Pool, uint32_t(Site.From), Site.Flags};
    for (const SourceFrame *Frame : Symbols.frames(Site.Stack))
      if (uint32_t Number = NumberOf(Frame))
        Key.push_back(Number);
    // Unknown stacks need not be the same.
    SiteId Own = FirstOf.size();
    FirstOf.push_back(
        Key.size() > 3 ? Firsts.try_emplace(Key, Own).first->second : Own);
  }
  return FirstOf;
}

static void moveTotals(Trace &Run, SiteId FromId, SiteId ToId) {
  format::Site &From = Run.Sites[FromId], &To = Run.Sites[ToId];
  const format::Pool &Pool = Run.Pools[To.Pool];
  To.AtPeak = {Pool.PeakEpoch, Run.bytesAtPeak(ToId) + Run.bytesAtPeak(FromId)};
  To.AtFailure = {Pool.LastFailure.Count,
                  Run.bytesAtFailure(ToId) + Run.bytesAtFailure(FromId)};
  From.AtPeak = From.AtFailure = {};
  To.Traits |= From.Traits;
  To.EscapedScope = std::max(To.EscapedScope, From.EscapedScope);

  using format::Site;
  for (uint64_t Site::*Count :
       {&Site::LiveBytes, &Site::LiveBlocks, &Site::Allocations,
        &Site::AllocatedBytes, &Site::EscapedBytes, &Site::EscapedBlocks,
        &Site::CollectedBytes, &Site::LiveNodes, &Site::MostNodes})
    To.*Count += std::exchange(From.*Count, 0);
}

static void renumberCheckpoint(Checkpoint &Taken,
                               const std::vector<SiteId> &FirstOf) {
  std::map<uint64_t, uint64_t> Sums;
  for (const format::CheckpointEntry &Entry : Taken.Entries)
    Sums[FirstOf[Entry.Site]] += Entry.LiveBytes;
  Taken.Entries.clear();
  for (auto [Site, Bytes] : Sums)
    Taken.Entries.push_back({Site, Bytes});
  Taken.EntryCount = Sums.size();
}

void trace::mergeSites(Trace &Run, Symbolizer &Symbols) {
  std::vector<SiteId> FirstOf = findFirstOfEach(Run, Symbols);
  std::vector<uint64_t> Bytes = Run.bytesBeforeEvents();
  for (SiteId Site = 0; Site < Run.Sites.size(); ++Site) {
    if (FirstOf[Site] != Site) {
      moveTotals(Run, Site, FirstOf[Site]);
      Bytes[FirstOf[Site]] += Bytes[Site];
    }
  }

  for (format::Event &Each : Run.Events) {
    if (!changesMemory(Each))
      continue;
    Each.Site = FirstOf[Each.Site];
    Each.SiteBytes = Bytes[Each.Site] +=
        Each.Kind == format::EventKind::Free ? -Each.Bytes : Each.Bytes;
  }
  for (Checkpoint &Each : Run.Checkpoints)
    renumberCheckpoint(Each, FirstOf);
  for (format::Life &Each : Run.Lives)
    Each.Site = FirstOf[Each.Site];
  for (format::HolderRecord &Each : Run.Holders)
    Each.Site = FirstOf[Each.Site];
  for (format::FaultRecord &Each : Run.Faults)
    if (Each.Bytes)
      Each.Site = FirstOf[Each.Site];
  for (format::Pool &Each : Run.Pools)
    if (Each.AtPeak.OldBytes)
      for (SiteId *Site : {&Each.AtPeak.OldSite, &Each.AtPeak.NewSite})
        *Site = FirstOf[*Site];
}
