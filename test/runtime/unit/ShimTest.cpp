//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Compares the shim's containers and its unwinder with the standard ones.
///
//===----------------------------------------------------------------------===//

#include "runtime/shim/FreedRanges.h"
#include "runtime/shim/RuleCache.h"
#include "runtime/shim/Unwinder.h"
#include <alloca.h>
#include <execinfo.h>
#include <map>
#include <memory>
#include <random>
#include <thread>

#include <gtest/gtest.h>

using namespace tensorlife::shim;

TEST(HashMap, BehavesLikeAMap) {
  std::mt19937_64 Random(1);
  HashMap<uint64_t> Ours;
  std::map<uint64_t, uint64_t> Model;
  for (uint64_t Turn = 0; Turn < 200'000; ++Turn) {
    uint64_t Key = (1 + Random() % 3000) * 64;
    const uint64_t *Found = Ours.find(Key);
    ASSERT_EQ(Found != nullptr, Model.count(Key) != 0);
    if (!Found) {
      *Ours.insert(Key) = Model[Key] = Turn;
      continue;
    }
    ASSERT_EQ(*Found, Model[Key]);
    Ours.erase(Key);
    Model.erase(Key);
  }
  std::map<uint64_t, uint64_t> Visited;
  Ours.forEach([&](uint64_t Key, uint64_t Value) { Visited[Key] = Value; });
  EXPECT_EQ(Visited, Model);
  Ours.clear();
}

TEST(FreedRanges, NeverBlamesMemoryThatWasHandedOutAgain) {
  std::mt19937 Random(1);
  static FreedRanges Ours;
  std::vector<bool> Freed(1 << 16);
  for (uint64_t Turn = 0; Turn < 50'000; ++Turn) {
    uintptr_t Begin = Random() % (Freed.size() - 16),
              End = Begin + 1 + Random() % 16;
    if (const FreedRange *Found = Ours.find(Begin, End)) {
      ASSERT_TRUE(Freed[std::max(Begin, Found->Begin)]);
    }
    bool Frees = Random() % 3;
    for (uintptr_t Address = Begin; Address < End; ++Address)
      Freed[Address] = Frees;
    if (Frees)
      Ours.insert({Begin, End, Turn, 0, 0});
    else
      Ours.reuse(Begin, End);
    ASSERT_EQ(Ours.find(End - 1, End) != nullptr, Frees);
  }
}

/// Walks from address to address, and returns how many rules had to be read.
static unsigned walk(RuleCache &Cache, int32_t First, int32_t Last,
                     int32_t Generation = 0) {
  unsigned Reads = 0;
  RuleCache::Cursor At = 0;
  for (int32_t Address = First; Address <= Last; ++Address) {
    FrameRule Rule = Cache.find(Address, At, [&] {
      ++Reads;
      return FrameRule{FrameRule::FromStackPointer, 0, Address + Generation};
    });
    EXPECT_EQ(Rule.Offset, Address + Generation);
  }
  return Reads;
}

TEST(RuleCache, ReadsEachRuleOnceUntilItForgets) {
  auto Cache = std::make_unique<RuleCache>();
  EXPECT_EQ(walk(*Cache, 5001, 9000), 4000u);
  EXPECT_EQ(walk(*Cache, 1, 9000), 5000u);
  // There are more addresses than hints.
  for (int32_t Address = 1; Address <= 9000; ++Address)
    ASSERT_EQ(walk(*Cache, Address, Address), 0u);
  EXPECT_TRUE(Cache->knows(9000));
  EXPECT_FALSE(Cache->knows(9001));

  Cache->forget();
  EXPECT_FALSE(Cache->knows(9000));
  EXPECT_EQ(walk(*Cache, 1, 9000, 1), 9000u);
  EXPECT_EQ(walk(*Cache, 1, 9000, 1), 0u);
}

TEST(RuleCache, StaysRightWhenFull) {
  auto Cache = std::make_unique<RuleCache>();
  constexpr int32_t Last = RuleCache::Capacity + 100;
  walk(*Cache, 1, Last);
  EXPECT_EQ(walk(*Cache, 1, Last), 100u);
  EXPECT_FALSE(Cache->knows(Last));
}

TEST(RuleCache, IsSharedByThreads) {
  auto Cache = std::make_unique<RuleCache>();
  auto Wander = [&](unsigned Seed) {
    std::minstd_rand Random(Seed);
    for (int Trial = 0; Trial < 20'000; ++Trial) {
      auto First = static_cast<int32_t>(1 + Random() % 30'000);
      walk(*Cache, First, First + 20);
    }
  };
  std::thread Other(Wander, 1);
  Wander(2);
  Other.join();
}

[[gnu::noinline]] static void compareWithLibc() {
  NativeStack Ours;
  unwind(Ours, {});
  void *Theirs[NativeStack::MaxDepth];
  unsigned Depth = backtrace(Theirs, NativeStack::MaxDepth);
  // The first frame is this function's, at two different calls.
  ASSERT_EQ(Ours.Depth, Depth);
  for (unsigned I = 1; I < Depth; ++I)
    ASSERT_EQ(Ours.Frames[I], addressOf(Theirs[I])) << I;
}

static void descend(uint64_t Path);

static void use(void *Memory) {
  __asm__ volatile("" : : "r"(Memory) : "memory");
}

[[gnu::noinline]] static void withLargeFrame(uint64_t Path) {
  char Buffer[70'000];
  descend(Path);
  use(Buffer);
}

[[gnu::noinline]] static void withFramePointer(uint64_t Path) {
  void *Buffer = alloca(1 + Path % 999);
  descend(Path);
  use(Buffer);
}

[[gnu::noinline]] static void withRealignedFrame(uint64_t Path) {
  alignas(256) char Aligned[256];
  void *Buffer = alloca(1 + Path % 999);
  descend(Path);
  use(Aligned);
  use(Buffer);
}

[[gnu::noinline]] static void throughLibc(uint64_t Path) {
  uint64_t Pair[] = {Path, Path};
  qsort(Pair, 2, sizeof(Path), [](const void *First, const void *) {
    descend(*static_cast<const uint64_t *>(First));
    return 0;
  });
}

static void descend(uint64_t Path) {
  constexpr void (*Ways[])(uint64_t) = {withLargeFrame, withFramePointer,
                                        withRealignedFrame, throughLibc};
  if (Path)
    Ways[Path % 4](Path / 4);
  else
    compareWithLibc();
}

TEST(Unwinder, AgreesWithLibcOnRandomStacks) {
  std::mt19937 Random(1);
  for (int Trial = 0; Trial < 300; ++Trial)
    descend(Random());
  std::thread(descend, Random()).join();
}
