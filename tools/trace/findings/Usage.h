//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Says until when each block of the watched window was needed.
///
/// A block is needless from its last use until its free. Any doubt about a use
/// counts as one.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_USAGE_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_USAGE_H

#include "tools/trace/Symbolizer.h"

namespace tensorlife::trace {

using format::Tick;

/// A life that would end earlier than it did.
struct Release {
  Tick Life, At;
};

/// A life is known by the tick of its allocation.
class Usage {
public:
  Usage(const Trace &Run, Symbolizer &Symbols);

  Tick size() const { return Run.Lives.size(); }
  const format::Life &operator[](Tick Life) const { return Run.Lives[Life]; }
  unsigned poolOf(Tick Life) const {
    return Run.Sites[Run.Lives[Life].Site].Pool;
  }
  /// In the order of their allocation.
  const std::vector<Tick> &livesOf(format::SiteId Site) const {
    return BySite[Site];
  }
  /// The next life of the same site, or else size().
  Tick successorOf(Tick Life) const;
  /// The first tick after the end of the next backward call, or else size().
  Tick afterBackward(Tick Now) const;

  Tick endOf(Tick Life) const { return std::min(Run.Lives[Life].End, size()); }
  /// Until its last use that was seen.
  Tick usedUntil(Tick Life) const {
    return std::min(Run.Lives[Life].LastUse, endOf(Life));
  }
  /// Until its last use that there may have been.
  Tick neededUntil(Tick Life) const { return Needed[Life]; }
  /// Whether an autograd graph was the last to hold it.
  bool isHeldByGraph(Tick Life) const { return HeldByGraph[Life]; }
  /// Whether it may be read at any time, or is meant to stay.
  bool isOffLimits(Tick Life) const;
  /// Whether it was allocated before a window that began in mid-run.
  bool isInherited(Tick Life) const;

  /// At how many ticks before \p End code ran that may have read any block.
  size_t countBlindBefore(Tick End) const {
    return countLeading(BlindTicks, [&](Tick At) { return At < End; });
  }
  /// Whether each is the work of another Python module, as a model's layers
  /// are.
  bool areLayers(const std::vector<Tick> &Lives) const;

  /// Frees each block of the pool after its last possible use.
  std::vector<Release> releaseAll(unsigned Pool) const;
  /// Does without the workspaces of cuDNN's search for algorithms.
  std::vector<Release> releaseSearches(unsigned Pool) const;

private:
  bool isDoubtful(Tick Life) const;

  const Trace &Run;
  std::vector<std::vector<Tick>> BySite;
  std::vector<Tick> Needed, BlindTicks, Searches;
  std::vector<bool> HeldByGraph;
};

/// A number of bytes for each tick.
class Curve {
public:
  /// A pool's live bytes. They are zero at the ticks of other pools.
  Curve(const Usage &Uses, unsigned Pool);
  /// The bytes that \p Releases would free.
  Curve(const Usage &Uses, const std::vector<Release> &Releases);

  Curve &operator+=(const Curve &Other);
  Curve &operator-=(const Curve &Other);
  friend Curve operator+(Curve A, const Curve &B) { return std::move(A += B); }
  friend Curve operator-(Curve A, const Curve &B) { return std::move(A -= B); }

  uint64_t at(Tick Now) const { return std::max<int64_t>(Bytes[Now], 0); }
  /// The last of the highest ticks.
  Tick topTick() const;
  uint64_t top() const { return Bytes.empty() ? 0 : at(topTick()); }

private:
  std::vector<int64_t> Bytes;
};

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_USAGE_H
