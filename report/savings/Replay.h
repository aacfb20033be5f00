//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A trace as blocks with lifetimes, and its peaks when some end earlier.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_REPORT_SAVINGS_REPLAY_H
#define TENSORLIFE_REPORT_SAVINGS_REPLAY_H

#include "report/savings/Savings.h"
#include "tools/trace/Trace.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include <set>

namespace tensorlife::savings {

using format::SiteId;

/// Counts a trace's events from 1. Zero is all the time before them.
using Time = size_t;

/// It is live from Begin up to, but not at, End.
struct Block {
  SiteId Site;
  uint64_t Bytes;
  Time Begin, End;
  bool FreedInBackward = false;
};

/// In the order of their allocation, unless said otherwise.
using Blocks = std::vector<const Block *>;

/// The new ends of the blocks that a repair frees earlier.
class EarlyFrees {
public:
  /// Does nothing to a block that has gone by then.
  void free(const Block *Freed, Time End);

  /// Notes a block that the finding's holder still has after the repair.
  void keep(const Block *Held) { Kept.insert(Held); }
  const llvm::DenseSet<const Block *> &kept() const { return Kept; }
  /// Takes back the early free of a block.
  void cancel(const Block *Held) { Ends.erase(Held); }

  auto begin() const { return Ends.begin(); }
  auto end() const { return Ends.end(); }

private:
  llvm::DenseMap<const Block *, Time> Ends;
  llvm::DenseSet<const Block *> Kept;
};

class Replay {
public:
  explicit Replay(const trace::Trace &Run);
  Replay(const Replay &) = delete;

  llvm::ArrayRef<Block> blocks() const { return All; }
  Blocks blocksOf(llvm::ArrayRef<SiteId> Sites) const;
  /// The blocks that end between two times, in the order of their ends.
  llvm::ArrayRef<const Block *> freedBetween(Time After, Time Before) const;
  /// The first allocation after \p Now, or else end().
  Time nextAllocation(Time Now) const;
  /// The end of the blocks that are never freed.
  Time end() const { return Run.Events.size() + 1; }

  unsigned poolOf(const Block &Of) const { return Run.Sites[Of.Site].Pool; }
  format::Memory memoryOf(const Block &Of) const {
    return Run.Pools[poolOf(Of)].Kind;
  }

  std::set<unsigned> poolsOf(const EarlyFrees &Frees) const;
  Saving measure(const EarlyFrees &Frees, unsigned Pool) const;

private:
  const trace::Trace &Run;
  std::vector<Block> All;
  Blocks ByEnd;
  std::vector<Blocks> BySite;
};

} // namespace tensorlife::savings

#endif // TENSORLIFE_REPORT_SAVINGS_REPLAY_H
