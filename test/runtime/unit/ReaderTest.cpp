//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes random traces with the shim's own code, and reads them back whole,
/// cut short and damaged.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Ledger.h"
#include "test/runtime/unit/Exercise.h"
#include "tools/trace/findings/Trend.h"
#include <fstream>
#include <numeric>
#include <random>
#include <unistd.h>

#include <gtest/gtest.h>

using namespace tensorlife;
using namespace tensorlife::trace;

constexpr uint32_t SiteCount = 12;

namespace {

/// A random run, and a plain model of what its trace has to say.
struct RandomRun {
  RandomRun(unsigned Seed, size_t EventCount) {
    std::string Path = testing::TempDir() + "trace-" + std::to_string(getpid());
    shim::TraceFile File;
    shim::Ledger Totals(File);
    EXPECT_TRUE(File.create(Path.c_str(), format::MinTraceBytes, 0, 0));
    for (format::StackId Stack = 1, Parent = 0; Stack <= SiteCount; ++Stack) {
      File.appendRecord(format::RecordKind::Stack, &Parent, sizeof(Parent));
      Totals.site(Stack, *Totals.pool(format::Memory::Cpu, 0),
                  format::Source::Tensor, 0);
    }

    std::mt19937 Random(Seed);
    std::vector<std::pair<uintptr_t, shim::Block>> Blocks;
    for (size_t Event = 0; Event < EventCount; ++Event) {
      History.push_back(Live);
      if (Random() % 64 >= Blocks.size()) {
        shim::Block New;
        New.Bytes = 1 + Random() % 100'000;
        New.Site = Random() % SiteCount;
        Totals.add(Event + 1, New, 0);
        Blocks.emplace_back(Event + 1, New);
        Live[New.Site] += New.Bytes;
      } else {
        std::swap(Blocks[Random() % Blocks.size()], Blocks.back());
        Totals.remove(Blocks.back().first, Blocks.back().second, 0, 0);
        Live[Blocks.back().second.Site] -= Blocks.back().second.Bytes;
        Blocks.pop_back();
      }
      if (sum(Live) > sum(AtPeak))
        AtPeak = Live;
    }
    History.push_back(Live);
    File.finish(format::State::Exited);
    File.abandon();
    Totals.clear();
    std::ostringstream Contents;
    Contents << std::ifstream(Path, std::ios::binary).rdbuf();
    Bytes = Contents.str();
    unlink(Path.c_str());
  }

  static uint64_t sum(const std::vector<uint64_t> &Sizes) {
    return std::reduce(Sizes.begin(), Sizes.end());
  }

  std::vector<uint64_t> Live = std::vector<uint64_t>(SiteCount), AtPeak = Live;
  /// Each site's bytes before each event.
  std::vector<std::vector<uint64_t>> History;
  std::string Bytes;
};

} // namespace

TEST(Reader, AgreesWithTheModelAtAnyLength) {
  constexpr size_t Slots =
      format::MinTraceBytes / 8 * 3 / sizeof(format::Event);
  unsigned Seed = 0;
  for (size_t Events :
       {size_t(1), size_t(300), Slots, Slots + 1, 2 * Slots, 40 * Slots + 7}) {
    SCOPED_TRACE(Events);
    RandomRun Model(++Seed, Events);
    Result<Trace> Run = parseBytes(Model.Bytes);
    ASSERT_TRUE(Run) << Run.error().Message;
    EXPECT_EQ(Run->Events.size(), std::min(Events, Slots));
    EXPECT_EQ(Run->hasAllEvents(), Events <= Slots);
    EXPECT_EQ(Run->bytesBeforeEvents(), Model.History[Run->FirstEvent]);
    EXPECT_EQ(Run->Pools[0].PeakBytes, RandomRun::sum(Model.AtPeak));
    for (format::SiteId Site = 0; Site < SiteCount; ++Site) {
      EXPECT_EQ(Run->Sites[Site].LiveBytes, Model.Live[Site]);
      EXPECT_EQ(Run->bytesAtPeak(Site), Model.AtPeak[Site]);
      for (const Checkpoint &Each : Run->Checkpoints)
        ASSERT_EQ(Each.bytesOf(Site), Model.History[Each.Event][Site]);
    }
    if (Events > 20 * Slots) {
      ASSERT_GE(Run->Checkpoints.size(), 100U);
      EXPECT_LT(Run->Checkpoints.front().Event, Events / 50);
      EXPECT_GT(Run->Checkpoints.back().Event, Events - Events / 50);
    }
  }
}

TEST(Reader, OpensATruncatedTraceAndNeverCallsItClean) {
  std::mt19937 Random(1);
  for (size_t Events : {200, 15'000}) {
    RandomRun Model(1, Events);
    format::Identity Id = parseBytes(Model.Bytes)->Id;
    for (const format::Region &Part :
         {Id.Catalog, Id.Sites, Id.Checkpoints, Id.Events}) {
      for (int Trial = 0; Trial < 5; ++Trial) {
        size_t Size = Part.Offset + Random() % (Trial ? 2000 : 100);
        std::optional<Verdict> Said =
            exercise(std::string_view(Model.Bytes).substr(0, Size));
        ASSERT_TRUE(Said) << Size;
        EXPECT_NE(*Said, Verdict::Clean) << Size;
      }
    }
  }
}

TEST(Reader, RefusesOrSurvivesDamage) {
  RandomRun Model(2, 60);
  format::Identity Id = parseBytes(Model.Bytes)->Id;
  const format::Region Used[] = {{0, 400},
                                 {Id.Catalog.Offset, 144},
                                 {Id.Sites.Offset, 1440},
                                 {Id.Events.Offset, 2400}};
  std::mt19937 Random(2);
  int Refused = 0;
  for (int Trial = 0; Trial < 2000; ++Trial) {
    const format::Region &Part = Used[Trial % 4];
    char &Byte = Model.Bytes[Part.Offset + Random() % Part.Bytes];
    char Old = std::exchange(Byte, char(Byte ^ 1 << Random() % 8));
    bool Accepted = exercise(Model.Bytes).has_value();
    EXPECT_FALSE(Accepted && Part.Offset == Id.Catalog.Offset);
    Refused += !Accepted;
    Byte = Old;
  }
  EXPECT_GT(Refused, 1000);
}

TEST(Trend, FindsASlopeUnderNoiseAndNoneInNoiseAlone) {
  std::mt19937 Random(3);
  for (int Trial = 0; Trial < 500; ++Trial) {
    std::vector<uint64_t> Level(40 + Random() % 400), Sloped;
    for (uint64_t &Value : Level) {
      Value = Random() % 3000;
      Sloped.push_back(Value + 1000 * Sloped.size());
    }
    EXPECT_FALSE(findRise(Level)) << Trial;
    std::optional<Rise> Found = findRise(Sloped);
    ASSERT_TRUE(Found) << Trial;
    EXPECT_GE(Found->length() + 6, Sloped.size());
  }
}

TEST(Trend, TellsAnEpochFromAShortBuffer) {
  auto Saw = [](size_t Period) {
    std::vector<uint64_t> Series(10 * Period);
    for (size_t I = 0; I < Series.size(); ++I)
      Series[I] = I % Period;
    return Series;
  };
  EXPECT_FALSE(findRise(Saw(16)));
  EXPECT_TRUE(findRise(Saw(200)));
  EXPECT_FALSE(findRise({}));
}
