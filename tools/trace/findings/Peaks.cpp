//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds what is wrong at a pool's peak, or when it ran out.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Finders.h"
#include "tools/trace/findings/Holders.h"
#include "tools/trace/findings/Lines.h"
#include "tools/trace/findings/Replacement.h"
#include "tools/trace/findings/Workspaces.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

/// An overlap has to be this part of the peak to matter.
constexpr uint64_t OverlapShare = 20;
/// Any full cache has gaps of up to about this part of its size.
constexpr uint64_t UsualSlack = 20;
constexpr size_t MaxListedLines = 5;

static void listHolders(const FinderContext &Context,
                        const std::vector<LineTotal> &Lines, Finding &About) {
  Holders Known(Context.Run);
  for (size_t I = 0; I < std::min(Lines.size(), MaxListedLines); ++I) {
    std::string Name = Known.of(Lines[I].Sites.front()).Name;
    About.Notes.push_back(formatBytes(Lines[I].Bytes) + " is held from " +
                          describeFrame(Context.Symbols.line(Lines[I].Stack)) +
                          (Name.empty() ? "" : ", by " + Name));
    About.Sites.insert(About.Sites.end(), Lines[I].Sites.begin(),
                       Lines[I].Sites.end());
  }
}

void trace::findOverlaps(const FinderContext &Context) {
  const Trace &Run = Context.Run;
  for (unsigned Id = 0; Id < Run.Pools.size(); ++Id) {
    const format::Pool &Pool = Run.Pools[Id];
    const format::Handover &Pair = Pool.AtPeak;
    uint64_t Bytes = std::min(Pair.OldBytes, Pair.NewBytes);
    if (!Bytes ||
        Bytes <
            std::max(Context.Options.MinBytes, Pool.PeakBytes / OverlapShare) ||
        !isReplacement(Run, Context.Symbols, Pair.OldSite, Pair.NewSite,
                       Pair.FreeStack, /*Slack=*/0))
      continue;
    if (!Run.Lives.empty() &&
        Run.Sites[Pair.NewSite].From == format::Source::Tensor)
      continue;
    Finding &New = Context.add(
        FindingKind::Overlap, Run.Sites[Pair.NewSite].Stack, Id, Bytes,
        formatBytes(Pair.NewBytes) + " is allocated just before the " +
            formatBytes(Pair.OldBytes) +
            " that it replaces is freed, which sets the peak of " +
            formatBytes(Pool.PeakBytes) + " on " + Run.poolName(Id));
    New.Sites = {Pair.OldSite};
    New.Cure = Change::Release;
    New.LacksLines = !Context.Symbols.line(New.Stack).Line ||
                     !Context.Symbols.line(Pair.FreeStack).Line;
    New.Nanos = Pool.PeakNanos;
    New.Notes = {
        "the old block came from " +
            describeFrame(Context.Symbols.line(Run.Sites[Pair.OldSite].Stack)),
        "freeing it first takes up to " + formatBytes(Bytes) + " off the peak"};
  }
}

void trace::checkLimit(const FinderContext &Context) {
  const Trace &Run = Context.Run;
  for (unsigned Id = 0; Id < Run.Pools.size(); ++Id) {
    uint64_t Peak = Run.Pools[Id].PeakBytes;
    if (!Context.Options.Limit || Peak <= *Context.Options.Limit)
      continue;
    std::vector<LineTotal> Lines = linesAtPeak(Run, Context.Symbols, Id);
    Finding &New = Context.add(
        FindingKind::Limit, Lines.empty() ? 0 : Lines.front().Stack, Id, Peak,
        "the peak of " + formatBytes(Peak) + " on " + Run.poolName(Id) +
            " is " + formatBytes(Peak - *Context.Options.Limit) +
            " above the limit of " + formatBytes(*Context.Options.Limit));
    New.Nanos = Run.Pools[Id].PeakNanos;
    listHolders(Context, Lines, New);
  }
}

static std::string diagnoseCache(const format::Failure &Failed) {
  uint64_t Unused = Failed.ReservedBytes -
                    std::min(Failed.AllocatedBytes, Failed.ReservedBytes);
  uint64_t ForGraphs = std::min(Unused, uint64_t(Failed.GraphPoolKiB) << 10);
  Unused -= ForGraphs;
  bool IsFragmented = Unused >= std::max(Failed.RequestedBytes,
                                         Failed.ReservedBytes / UsualSlack);
  return "libtorch had " + formatBytes(Failed.AllocatedBytes) +
         " allocated and " + formatBytes(Failed.ReservedBytes) + " reserved" +
         (ForGraphs ? ", with " + formatBytes(ForGraphs) +
                          " set aside for captured graphs: "
                    : ": ") +
         (IsFragmented
              ? "the " + formatBytes(Unused) +
                    " that is free would be enough, but lies in smaller "
                    "pieces, so this is fragmentation"
              : "too little is free in its cache, so this is not "
                "fragmentation");
}

void trace::explainFailures(const FinderContext &Context) {
  const Trace &Run = Context.Run;
  for (unsigned Id = 0; Id < Run.Pools.size(); ++Id) {
    const format::Failure &Failed = Run.Pools[Id].LastFailure;
    if (!Failed.Count || isProbe(Context.Symbols.frames(Failed.Stack)))
      continue;
    Finding &New = Context.add(
        FindingKind::OutOfMemory, Failed.Stack, Id, Failed.RequestedBytes,
        "a request for " + formatBytes(Failed.RequestedBytes) + " failed on " +
            Run.poolName(Id) + " while " + formatBytes(Failed.LiveBytes) +
            " was live" +
            (Failed.Count > 1
                 ? " (the last of " + formatCount(Failed.Count, "failure") + ")"
                 : ""));
    New.Nanos = Failed.Nanos;
    if (Failed.ReservedBytes)
      New.Notes.push_back(diagnoseCache(Failed));
    auto BytesOf = [&](SiteId Site) {
      return Run.Sites[Site].Pool == Id ? Run.bytesAtFailure(Site) : 0;
    };
    if (Failed.LiveBytes)
      New.Notes.push_back("live then: " +
                          describeSplit(Context.Purposes.split(Id, BytesOf)));
    listHolders(Context, totalsByLine(Run, Context.Symbols, BytesOf), New);
  }
}
