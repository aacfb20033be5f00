//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Decides when to ask Python what holds its blocks.
///
/// Only the report decides what is needless, but by then the holders are gone.
/// Each reason for a search comes at growing distances, so a steady program
/// soon pays nothing.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_SUSPECTS_H
#define TENSORLIFE_RUNTIME_SHIM_SUSPECTS_H

#include "runtime/TraceFormat.h"
#include "runtime/shim/Containers.h"
#include <algorithm>
#include <utility>

namespace tensorlife::shim {

/// In the order of their claims on the time that searches may take.
enum class Urgency { None, Routine, Growth };

class Suspects {
public:
  void prefetch(format::SiteId Id) const { Sites.prefetch(Id + uint64_t(1)); }

  void noteAllocation(format::SiteId Id, const format::Site &Site,
                      const format::Pool &Pool) {
    uint64_t &Searched = SearchedPeaks[Site.Pool];
    if (Pool.LiveBytes > Searched + std::max(Searched / 4, LeastRise)) {
      Searched = Pool.LiveBytes;
      raise(Urgency::Routine);
    }

    History *Past = Sites.insert(Id + uint64_t(1));
    if (!Past || Site.LiveBytes <= Past->HighestBytes)
      return;
    Past->HighestBytes = Site.LiveBytes;
    if (++Past->Highs >= Past->nextSearch() && Site.LiveBytes >= LeastGrowth)
      raise(Urgency::Growth);
  }

  void noteStep(uint64_t OldNodes) {
    ++Steps;
    if (Steps <= LastRoutineStep && (Steps & (Steps - 1)) == 0)
      raise(Urgency::Routine);
    if (OldNodes >= std::max(2 * SearchedNodes, LeastNodes)) {
      SearchedNodes = OldNodes;
      raise(Urgency::Growth);
    }
  }

  void demand() { raise(Urgency::Growth); }
  Urgency takeDue() { return std::exchange(Due, Urgency::None); }

  /// One search serves all sites that are due or about to be.
  void beginSearch() {
    Sites.forEach([](uint64_t, History &Past) {
      if (Past.Highs + 1 >= Past.nextSearch())
        Past.HighsAtSearch = Past.Highs + 1;
    });
  }

  /// Whether a holder has notably more than it was last recorded with.
  bool isNews(uint64_t Key, uint64_t Amount) {
    uint64_t *Recorded = Holders.insert(Key | 1);
    if (!Recorded || Amount <= *Recorded + *Recorded / 8)
      return false;
    *Recorded = Amount;
    return true;
  }

  void clear() {
    Sites.clear();
    Holders.clear();
    *this = Suspects();
  }

private:
  static constexpr uint64_t FirstSearch = 5, LastRoutineStep = 8;
  static constexpr uint64_t LeastRise = 512 << 10, LeastGrowth = 16 << 10,
                            LeastNodes = 128;

  struct History {
    uint64_t HighestBytes, Highs, HighsAtSearch;

    uint64_t nextSearch() const {
      return std::max(FirstSearch, 2 * HighsAtSearch);
    }
  };

  void raise(Urgency Reason) { Due = std::max(Due, Reason); }

  HashMap<History> Sites;
  HashMap<uint64_t> Holders;
  uint64_t SearchedPeaks[format::MaxPools] = {};
  uint64_t Steps = 0, SearchedNodes = 0;
  Urgency Due = Urgency::None;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_SUSPECTS_H
