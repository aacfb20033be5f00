//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Compares the floor of random runs with a plain model's.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/Ledger.h"
#include "runtime/shim/UseLog.h"
#include "test/runtime/unit/Exercise.h"
#include <fstream>
#include <random>
#include <unistd.h>

#include <gtest/gtest.h>

using namespace tensorlife;
using namespace tensorlife::trace;

namespace {

/// Operators that use random blocks, make one, and are followed by frees.
class RandomOperators {
public:
  RandomOperators(unsigned Seed, size_t Count) : Random(Seed) {
    std::string Path = testing::TempDir() + "uses-" + std::to_string(getpid());
    EXPECT_TRUE(File.create(Path.c_str(), format::MinTraceBytes, 0, 0));
    Totals.site(0, *Totals.pool(format::Memory::Cpu, 0), format::Source::Tensor,
                0);
    File.setFlag(format::SeesUses);
    Uses.open();
    for (size_t Now = 0; Now < Count; ++Now)
      operate(Now);
    File.finish(format::State::Exited);
    File.abandon();
    Totals.clear();
    Live.clear();
    std::ostringstream Contents;
    Contents << std::ifstream(Path, std::ios::binary).rdbuf();
    Bytes = Contents.str();
    unlink(Path.c_str());
  }

  /// The peak of the first operators, if each block went after its last use.
  uint64_t floor(size_t Count) const {
    uint64_t Floor = 0;
    for (size_t Now = 0; Now < Count; ++Now) {
      uint64_t Needed = 0;
      for (size_t Block = 0; Block <= Now; ++Block)
        Needed += Blocks[Block].LastUse >= Now ? Blocks[Block].Bytes : 0;
      Floor = std::max(Floor, Needed);
    }
    return Floor;
  }

  std::string Bytes;

private:
  struct Modelled {
    uint64_t Bytes;
    size_t LastUse;
    bool IsExposed;
  };

  /// Operator N makes the block N, at the address N + 1.
  void operate(size_t Now) {
    bool IsCompiled = Random() % 40 == 0;
    if (!IsCompiled)
      Uses.beginOperator(this);
    for (size_t Each : Alive) {
      bool IsArgument = Random() % 12 == 0;
      if (IsArgument && !IsCompiled)
        Uses.use(*Live.find(Each + 1), 1, true);
      if (IsArgument || IsCompiled || Blocks[Each].IsExposed)
        Blocks[Each].LastUse = Now;
    }
    shim::Block &New = *Live.insert(Now + 1);
    New.Bytes = format::ScalarBytes + 1 + Random() % 100'000;
    Totals.add(Now + 1, New, 0);
    Uses.add(New, 0);
    Uses.endOperator(0);
    shim::ThisThread.Operator = {};
    Blocks.push_back({New.Bytes, Now, Random() % 30 == 0});
    if (Blocks.back().IsExposed)
      Uses.expose(New);
    Alive.push_back(Now);

    while (Random() % 32 < Alive.size() / 2) {
      std::swap(Alive[Random() % Alive.size()], Alive.back());
      uintptr_t Address = Alive.back() + 1;
      Uses.end(*Live.find(Address), 0);
      Totals.remove(Address, *Live.find(Address), 0, 0);
      Live.erase(Address);
      Alive.pop_back();
    }
  }

  std::mt19937 Random;
  std::vector<Modelled> Blocks;
  std::vector<size_t> Alive;
  shim::TraceFile File;
  shim::Ledger Totals{File};
  shim::HashMap<shim::Block> Live;
  shim::UseLog Uses{File, Live};
};

} // namespace

static PoolSummary summarize(const std::string &Bytes) {
  Result<Trace> Run = parseBytes(Bytes);
  EXPECT_TRUE(Run) << Run.error().Message;
  BinaryCache Binaries;
  return Process(std::move(*Run), Binaries, {}, {}).Summaries.front();
}

TEST(Floor, IsThatOfTheModel) {
  for (unsigned Seed = 0; Seed < 100; ++Seed) {
    size_t Count = 1 + 3 * size_t(Seed);
    RandomOperators Model(Seed, Count);
    EXPECT_EQ(summarize(Model.Bytes).Floor, Model.floor(Count)) << Seed;
  }
}

TEST(Floor, OfAWindowIsNeverBelowTheModels) {
  for (unsigned Seed = 0; Seed < 5; ++Seed) {
    RandomOperators Model(Seed, 4000);
    Result<Trace> Run = parseBytes(Model.Bytes);
    ASSERT_FALSE(Run->hasAllLives());
    PoolSummary Summary = summarize(Model.Bytes);
    EXPECT_GE(Summary.Floor, Model.floor(Run->Lives.size())) << Seed;
    EXPECT_LE(Summary.Floor, Summary.WatchedPeak) << Seed;
  }
}

TEST(Lives, AreRefusedOrSurvivedWhenDamaged) {
  RandomOperators Model(1, 40);
  uint64_t Begin = parseBytes(Model.Bytes)->Watched.Lives.Offset;
  std::mt19937 Random(1);
  int Refused = 0;
  for (int Trial = 0; Trial < 2000; ++Trial) {
    char &Byte = Model.Bytes[Begin + Random() % (40 * sizeof(format::Life))];
    char Old = std::exchange(Byte, char(Byte ^ 1 << Random() % 8));
    Refused += !exercise(Model.Bytes);
    Byte = Old;
  }
  EXPECT_GT(Refused, 400);
}
