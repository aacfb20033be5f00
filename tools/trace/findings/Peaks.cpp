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
#include "tools/trace/findings/Lines.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

/// An overlap or idle memory has to be this part of the peak to matter.
constexpr uint64_t OverlapShare = 20, IdleShare = 10;
constexpr size_t MaxListedLines = 5;

static void listHolders(const FinderContext &Context,
                        const std::vector<LineTotal> &Lines, Finding &About) {
  for (size_t I = 0; I < std::min(Lines.size(), MaxListedLines); ++I) {
    About.Notes.push_back(formatBytes(Lines[I].Bytes) + " is held from " +
                          describeFrame(Context.Symbols.line(Lines[I].Stack)));
    About.Sites.insert(About.Sites.end(), Lines[I].Sites.begin(),
                       Lines[I].Sites.end());
  }
}

static bool isOneOf(std::string_view Operator,
                    std::initializer_list<std::string_view> Names) {
  // An overload's name follows an underscore.
  return anyOf(Names, [&](std::string_view Name) {
    return Operator == Name ||
           (startsWith(Operator, Name) && Operator[Name.size()] == '_');
  });
}

static SourceStack userFrames(Symbolizer &Symbols, format::StackId Stack) {
  SourceStack Outermost;
  const SourceStack &All = Symbols.frames(Stack);
  for (auto Frame = All.rbegin(); Frame != All.rend(); ++Frame)
    if ((*Frame)->IsUser)
      Outermost.push_back(*Frame);
  return Outermost;
}

/// Whether the free belongs to the statement that allocated, as in an
/// assignment, or lies at most \p Slack lines below it. Without lines, whether
/// it may.
static bool freesInSameStatement(Symbolizer &Symbols,
                                 format::StackId Allocation,
                                 format::StackId Free, unsigned Slack) {
  SourceStack Made = userFrames(Symbols, Allocation),
              Freed = userFrames(Symbols, Free);
  size_t Depth = 0;
  for (; Depth < std::min(Made.size(), Freed.size()); ++Depth) {
    const SourceFrame &A = *Made[Depth], &B = *Freed[Depth];
    // One statement called both a constructor and a destructor.
    if (A.Function != B.Function)
      break;
    if (A.File != B.File || A.Line != B.Line)
      return A.File == B.File && B.Line - A.Line <= Slack;
  }
  return Depth > 0;
}

/// Whether the new block cannot have been computed from the old one.
static bool isReplacement(const FinderContext &Context,
                          const format::Handover &Pair) {
  const format::Site &Old = Context.Run.Sites[Pair.OldSite];
  const format::Site &New = Context.Run.Sites[Pair.NewSite];
  Symbolizer &Symbols = Context.Symbols;
  if (New.From != format::Source::Tensor)
    return freesInSameStatement(Symbols, New.Stack, Pair.FreeStack,
                                /*Slack=*/1);
  if (!freesInSameStatement(Symbols, New.Stack, Pair.FreeStack, /*Slack=*/0))
    return false;

  // A function that returns frees its variables at its caller's line.
  if (Pair.OldSite != Pair.NewSite &&
      userFrames(Symbols, Pair.FreeStack).size() <
          userFrames(Symbols, New.Stack).size())
    return false;

  std::string_view Operator = Symbols.operatorName(New.Stack);
  // A conversion does not read its own earlier result.
  if (Pair.OldSite == Pair.NewSite && isOneOf(Operator, {"to", "_to_copy"}))
    return true;
  bool OldIsTemporary =
      Pair.OldSite != Pair.NewSite &&
      Symbols.line(Old.Stack).location() == Symbols.line(New.Stack).location();
  return !OldIsTemporary &&
         isOneOf(Operator, {"empty", "zeros", "ones", "full", "rand", "randn",
                            "randint", "arange", "eye"}) &&
         !contains(Operator, "_like");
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
        !isReplacement(Context, Pair))
      continue;
    Finding &New = Context.add(
        FindingKind::Overlap, Run.Sites[Pair.NewSite].Stack, Id, Bytes,
        formatBytes(Pair.NewBytes) + " is allocated just before the " +
            formatBytes(Pair.OldBytes) +
            " that it replaces is freed, which sets the peak of " +
            formatBytes(Pool.PeakBytes) + " on " + Run.poolName(Id));
    New.Sites = {Pair.OldSite};
    New.LacksLines = !Context.Symbols.line(New.Stack).Line ||
                     !Context.Symbols.line(Pair.FreeStack).Line;
    New.Nanos = Pool.PeakNanos;
    New.Notes = {
        "the old block came from " +
            describeFrame(Context.Symbols.line(Run.Sites[Pair.OldSite].Stack)),
        "freeing it first takes up to " + formatBytes(Bytes) + " off the peak"};
  }
}

void trace::findIdleMemory(const FinderContext &Context) {
  const Trace &Run = Context.Run;
  // In a run that was cut short, the next read may just not have come yet.
  if (!Run.has(format::WatchesReads) || Run.Done.Ending == format::State::Open)
    return;
  auto IdleBytes = [&](SiteId Id) -> uint64_t {
    // Kernels read the runtime's blocks unseen.
    if (Context.isKept(Id) || Run.Sites[Id].From != format::Source::Tensor)
      return 0;
    return Run.bytesAtPeak(Id) - Run.bytesReadAfterPeak(Id);
  };
  for (LineTotal &Line : totalsByLine(Run, Context.Symbols, IdleBytes)) {
    const format::Pool &Pool = Run.Pools[Line.Pool];
    bool IsOverlap = anyOf(Context.Findings, [&](const Finding &Other) {
      return Other.Kind == FindingKind::Overlap &&
             Other.Sites.front() == Line.Sites.front();
    });
    if (IsOverlap || Line.Bytes < std::max(Context.Options.MinBytes,
                                           Pool.PeakBytes / IdleShare))
      continue;
    Finding &New = Context.add(
        FindingKind::Idle, Line.Stack, Line.Pool, Line.Bytes,
        formatBytes(Line.Bytes) + " allocated here is held at the peak of " +
            formatBytes(Pool.PeakBytes) + " on " + Run.poolName(Line.Pool) +
            ", and no operator reads it again");
    New.Sites = std::move(Line.Sites);
    New.Nanos = Pool.PeakNanos;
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
  return "libtorch had " + formatBytes(Failed.AllocatedBytes) +
         " allocated and " + formatBytes(Failed.ReservedBytes) + " reserved" +
         (ForGraphs ? ", with " + formatBytes(ForGraphs) +
                          " set aside for captured graphs: "
                    : ": ") +
         (Unused >= Failed.RequestedBytes
              ? "the " + formatBytes(Unused) +
                    " that is free would be enough, but lies in smaller "
                    "pieces, so this is "
                    "fragmentation"
              : "too little is free in its cache, so this is not "
                "fragmentation");
}

void trace::explainFailures(const FinderContext &Context) {
  const Trace &Run = Context.Run;
  for (unsigned Id = 0; Id < Run.Pools.size(); ++Id) {
    const format::Failure &Failed = Run.Pools[Id].LastFailure;
    if (!Failed.Count || isProbe(Context.Symbols, Failed.Stack))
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
    listHolders(Context,
                totalsByLine(Run, Context.Symbols,
                             [&](SiteId Site) {
                               return Run.Sites[Site].Pool == Id
                                          ? Run.bytesAtFailure(Site)
                                          : 0;
                             }),
                New);
  }
}
