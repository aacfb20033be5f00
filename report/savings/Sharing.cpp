//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Groups findings by the blocks that their repairs would free.
///
//===----------------------------------------------------------------------===//

#include "report/savings/Sharing.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tensorlife::savings {

JointRepairs::JointRepairs(const Replay &Run, ArrayRef<Claim> Findings)
    : Run(Run), Groups(Findings.size()) {
  DenseSet<const Block *> Stored;
  for (const Claim &Finding : Findings) {
    const EarlyFrees &Frees =
        Claimed.emplace_back(simulateRepair(Run, Finding));
    Stored.insert(Frees.kept().begin(), Frees.kept().end());
  }

  for (unsigned Finding = 0; Finding < Findings.size(); ++Finding) {
    // Dropping a graph does not free a saved tensor that is stored as well.
    if (Findings[Finding].Cure == Remedy::Detach)
      for (const Block *Held : Stored)
        Claimed[Finding].cancel(Held);
    for (const auto &[Freed, End] : Claimed[Finding]) {
      const auto [Entry, IsNew] =
          HoldersOf.try_emplace(Freed, Holders{Finding, false, End});
      Holders &All = Entry->second;
      All.AreSeveral = !IsNew;
      All.End = std::max(All.End, End);
      Groups.join(All.First, Finding);
    }
  }
  Groups.compress();
}

std::vector<unsigned> JointRepairs::partnersOf(unsigned Finding) const {
  std::vector<unsigned> Partners;
  for (unsigned Other = 0; Other < Claimed.size(); ++Other)
    if (Other != Finding && Groups[Other] == Groups[Finding])
      Partners.push_back(Other);
  return Partners;
}

Saving JointRepairs::measure(unsigned Finding, unsigned Pool) const {
  Saving Result = Run.measure(Claimed[Finding], Pool);
  if (partnersOf(Finding).empty())
    return Result;
  EarlyFrees Alone, Together;
  for (const auto &[Freed, All] : HoldersOf) {
    if (Groups[All.First] == Groups[Finding])
      Together.free(Freed, All.End);
    if (All.First == Finding && !All.AreSeveral)
      Alone.free(Freed, All.End);
  }
  Result.OffPeakBytes = Run.measure(Alone, Pool).OffPeakBytes;
  Result.OffPeakTogetherBytes = Run.measure(Together, Pool).OffPeakBytes;
  return Result;
}

} // namespace tensorlife::savings
