//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Properties of the replay, on seeded random traces.
///
//===----------------------------------------------------------------------===//

#include "report/savings/Sharing.h"
#include "gtest/gtest.h"
#include <map>
#include <random>

using namespace tensorlife;
using namespace tensorlife::savings;
using format::EventKind;

namespace {

constexpr SiteId SiteCount = 4;

class Recorder {
public:
  Recorder() {
    Run.Pools.resize(1);
    Run.Sites.resize(SiteCount);
  }

  void allocate(SiteId Site, uint64_t Address, uint64_t Bytes) {
    record(EventKind::Allocate, Site, Address, Bytes);
    Live[Address] = Run.Events.back();
  }
  void free(uint64_t Address) {
    const format::Event Made = Live.extract(Address).mapped();
    record(EventKind::Free, Made.Site, Address, Made.Bytes);
  }
  /// As the ring does in a long run.
  void forget(size_t Count) {
    Run.Events.erase(Run.Events.begin(), Run.Events.begin() + Count);
    Run.FirstEvent = Count;
  }

  trace::Trace Run;
  std::map<uint64_t, format::Event> Live;

private:
  void record(EventKind Kind, SiteId Site, uint64_t Address, uint64_t Bytes) {
    uint64_t &Total = Run.Sites[Site].LiveBytes;
    Total += Kind == EventKind::Free ? -Bytes : Bytes;
    Run.Events.push_back({0, Address, Bytes, Total, Site, Kind, 0, 0});
  }
};

} // namespace

static trace::Trace randomTrace(unsigned Seed) {
  std::mt19937 Random(Seed);
  Recorder Out;
  for (unsigned Left = 1 + Random() % 120; Left; --Left) {
    const uint64_t Address = Random() % 12, Bytes = 256 << Random() % 5;
    if (Out.Live.count(Address))
      Out.free(Address);
    else
      Out.allocate(Random() % SiteCount, Address, Bytes);
  }
  if (Seed % 2)
    Out.forget(Random() % Out.Run.Events.size());
  return Out.Run;
}

/// Sums all blocks anew at each time.
static uint64_t peakOf(const Replay &Run, const EarlyFrees &Frees) {
  const std::map<const Block *, Time> Ends(Frees.begin(), Frees.end());
  uint64_t Peak = 0;
  for (Time Now = 0; Now < Run.end(); ++Now) {
    uint64_t Live = 0;
    for (const Block &Each : Run.blocks())
      if (Each.Begin <= Now &&
          Now < (Ends.count(&Each) ? Ends.at(&Each) : Each.End))
        Live += Each.Bytes;
    Peak = std::max(Peak, Live);
  }
  return Peak;
}

TEST(Replay, AgreesWithAPlainSumForEveryRepair) {
  for (const Remedy Cure :
       {Remedy::Guard, Remedy::Detach, Remedy::DropEntry, Remedy::Clone,
        Remedy::Release, Remedy::FreeFirst, Remedy::FreeOriginal}) {
    uint64_t Saved = 0;
    for (unsigned Seed = 0; Seed < 300; ++Seed) {
      SCOPED_TRACE(Seed);
      const trace::Trace Traced = randomTrace(Seed);
      const Replay Run(Traced);
      const EarlyFrees Frees = simulateRepair(Run, {Cure, {0, 1}, {{1}}, {2}});
      for (const unsigned Pool : Run.poolsOf(Frees)) {
        const Saving Found = Run.measure(Frees, Pool);
        ASSERT_EQ(Found.OffPeakBytes, peakOf(Run, {}) - peakOf(Run, Frees));
        ASSERT_LE(Found.OffPeakBytes, Found.HeldBytes);
        Saved += Found.OffPeakBytes;
      }
    }
    EXPECT_GT(Saved, 0U);
  }
}

TEST(Replay, CountsAPileThatIsOlderThanTheEvents) {
  constexpr uint64_t Steps = 100, Bytes = 1024;
  Recorder Out;
  for (uint64_t Step = 0; Step < Steps; ++Step)
    Out.allocate(0, Step, Bytes);
  Out.forget(Steps - 10);
  const Replay Run(Out.Run);
  const Saving Found =
      Run.measure(simulateRepair(Run, {Remedy::DropEntry, {0}, {}, {}}), 0);
  EXPECT_EQ(Found.OffPeakBytes, (Steps - 1) * Bytes);
}

/// Each step leaves a block of each site behind.
static trace::Trace piles(uint64_t Steps, uint64_t Bytes) {
  Recorder Out;
  for (uint64_t Address = 0; Address < Steps * SiteCount; ++Address)
    Out.allocate(Address % SiteCount, Address, Bytes);
  return Out.Run;
}

TEST(JointRepairs, CountASharedBlockOnlyTogether) {
  const trace::Trace Traced = piles(11, 1024);
  const Replay Run(Traced);
  const JointRepairs Repairs(Run, {{Remedy::DropEntry, {0, 1}, {}, {}},
                                   {Remedy::DropEntry, {1}, {}, {}},
                                   {Remedy::DropEntry, {2}, {}, {}}});
  EXPECT_EQ(Repairs.partnersOf(0), std::vector<unsigned>{1});
  EXPECT_EQ(Repairs.measure(0, 0).OffPeakBytes, 10 * 1024U);
  EXPECT_EQ(Repairs.measure(1, 0).OffPeakBytes, 0U);
  EXPECT_EQ(Repairs.measure(1, 0).OffPeakTogetherBytes, 20 * 1024U);
  EXPECT_TRUE(Repairs.partnersOf(2).empty());
  EXPECT_EQ(Repairs.measure(2, 0).OffPeakBytes, 10 * 1024U);
}

TEST(JointRepairs, LeaveASavedTensorThatAnotherFindingStores) {
  const trace::Trace Traced = piles(11, 1024);
  const Replay Run(Traced);
  const JointRepairs Repairs(Run, {{Remedy::Detach, {0}, {{0}}, {}},
                                   {Remedy::Detach, {0, 1}, {{1}}, {}}});
  EXPECT_EQ(Repairs.measure(1, 0).OffPeakTogetherBytes, 0U);
}
