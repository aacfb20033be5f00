//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Decides when to ask Python what holds the blocks of growing sites.
///
/// Only the report decides what grows, but by then the holders are gone.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_RUNTIME_SHIM_SUSPECTS_H
#define TENSORLIFE_RUNTIME_SHIM_SUSPECTS_H

#include "runtime/TraceFormat.h"
#include "runtime/shim/Containers.h"
#include <algorithm>

namespace tensorlife::shim {

class Suspects {
public:
  /// Returns whether a search is due. A site is searched for each time that
  /// its number of new highs has doubled, so a steady program pays nothing.
  bool noteAllocation(format::SiteId Site, uint64_t SiteBytes) {
    History *Past = Sites.insert(Site + uint64_t(1));
    if (!Past || SiteBytes <= Past->HighestBytes)
      return false;
    Past->HighestBytes = SiteBytes;
    ++Past->Highs;
    return Past->Highs >= Past->nextSearch();
  }

  /// One search serves all sites that are due or about to be.
  void beginSearch() {
    Sites.forEach([](uint64_t, History &Past) {
      if (Past.Highs + 1 >= Past.nextSearch())
        Past.HighsAtSearch = Past.Highs + 1;
    });
  }

  bool contains(format::SiteId Site) {
    const History *Past = Sites.find(Site + uint64_t(1));
    return Past && Past->HighsAtSearch;
  }

  void clear() { Sites.clear(); }

private:
  static constexpr uint64_t FirstSearch = 5;

  struct History {
    uint64_t HighestBytes, Highs, HighsAtSearch;

    uint64_t nextSearch() const {
      return std::max(FirstSearch, 2 * HighsAtSearch);
    }
  };

  HashMap<History> Sites;
};

} // namespace tensorlife::shim

#endif // TENSORLIFE_RUNTIME_SHIM_SUSPECTS_H
