//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds blocks that outlived a scope, waited for Python's collector, or were
/// never freed.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/Libraries.h"
#include "tools/trace/findings/Finders.h"
#include "tools/trace/findings/Lines.h"
#include "tools/trace/findings/Workspaces.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

static std::string describeBlocks(const Trace &Run, const LineTotal &Line,
                                  uint64_t format::Site::*Count) {
  uint64_t Blocks = 0;
  for (SiteId Site : Line.Sites)
    Blocks += Run.Sites[Site].*Count;
  return formatBytes(Line.Bytes) + " in " + formatCount(Blocks, "block") +
         " on " + Run.poolName(Line.Pool);
}

/// Whether libtorch or one of NVIDIA's libraries made the call, for a cache or
/// a handle that it keeps until the end on purpose.
static bool belongsToLibrary(const SourceStack &Stack) {
  // Python's own calls come through ctypes.
  const SourceFrame *Caller = callerOfCuda(Stack);
  if (Caller && isLibraryModule(Caller->Module) &&
      libraryName(Caller->Module) != "libffi")
    return true;
  // A pluggable allocator.
  return anyOf(Stack, [](const SourceFrame *Frame) {
    return isLibraryModule(Frame->Module) &&
           startsWith(libraryName(Frame->Module), "libtorch_cuda") &&
           startsWith(Frame->Function, "torch::cuda::");
  });
}

static void report(const FinderContext &Context, FindingKind Kind,
                   const LineTotal &Line, std::string Message) {
  Context.add(Kind, Line.Stack, Line.Pool, Line.Bytes, std::move(Message))
      .Sites = Line.Sites;
}

void trace::findEscapes(const FinderContext &Context) {
  const Trace &Run = Context.Run;
  auto Escaped = [&](SiteId Id) -> uint64_t {
    const format::Site &Site = Run.Sites[Id];
    return Site.EscapedBytes &&
                   (Site.From == format::Source::Tensor ||
                    !belongsToLibrary(Context.Symbols.frames(Site.Stack)))
               ? Site.EscapedBytes
               : 0;
  };
  for (const LineTotal &Line : totalsByLine(Run, Context.Symbols, Escaped))
    report(
        Context, FindingKind::Escape, Line,
        describeBlocks(Run, Line, &format::Site::EscapedBlocks) +
            " outlived the scope '" +
            printable(Run.Strings[Run.Sites[Line.Sites.front()].EscapedScope]) +
            "'");
}

void trace::findCycles(const FinderContext &Context) {
  const Trace &Run = Context.Run;
  if (!Run.Lives.empty())
    return;
  auto Collected = [&](SiteId Site) {
    return Context.isKept(Site) ? 0 : Run.Sites[Site].CollectedBytes;
  };
  for (const LineTotal &Line : totalsByLine(Run, Context.Symbols, Collected))
    if (Line.Bytes >= Context.Options.MinBytes)
      report(Context, FindingKind::Cycle, Line,
             formatBytes(Line.Bytes) + " allocated here on " +
                 Run.poolName(Line.Pool) +
                 " hung on a reference cycle until Python's collector freed "
                 "it");
}

void trace::findLeaks(const FinderContext &Context) {
  using format::Site;
  const Trace &Run = Context.Run;
  auto Find = [&](auto BytesOf, uint64_t Site::*Blocks, const char *Fate) {
    auto Leaked = [&](SiteId Id) -> uint64_t {
      const Site &Origin = Run.Sites[Id];
      return BytesOf(Origin) && Origin.From != format::Source::Tensor &&
                     !Context.isKept(Id) &&
                     !belongsToLibrary(Context.Symbols.frames(Origin.Stack))
                 ? BytesOf(Origin)
                 : 0;
    };
    for (const LineTotal &Line : totalsByLine(Run, Context.Symbols, Leaked))
      report(Context, FindingKind::Leak, Line,
             describeBlocks(Run, Line, Blocks) + Fate);
  };
  Find(
      [](const Site &Origin) {
        return Origin.Flags & format::LeftAtReset ? Origin.AllocatedBytes : 0;
      },
      &Site::Allocations, " was still allocated when its device was reset");
  if (Run.Done.Ending == format::State::Exited)
    Find([](const Site &Origin) { return Origin.LiveBytes; }, &Site::LiveBlocks,
         " was never freed");
}
