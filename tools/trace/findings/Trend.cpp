//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds a steady rise in a series.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Trend.h"
#include "tools/trace/findings/Steps.h"

using namespace tensorlife;
using namespace tensorlife::trace;

/// A buffer that fills for fewer samples than this and is emptied at least so
/// many times is bounded. One that fills for a whole epoch is not.
constexpr size_t LongRise = 50, ManyRises = 3;

/// Each quarter's least value has to lie above the last one's, which one step's
/// temporaries cannot bring about.
static bool isSteady(const uint64_t *Begin, size_t Count) {
  auto Quarter = [&](size_t Number) { return Begin + Count * Number / 4; };
  auto Floor = [&](size_t Number) {
    return *std::min_element(Quarter(Number), Quarter(Number + 1));
  };
  uint64_t Top = Begin[Count - 1];
  bool LevelsOff = Top - *Quarter(2) < (Top - *Begin) / 8;
  return Floor(0) < Floor(1) && Floor(1) < Floor(2) && Floor(2) < Floor(3) &&
         Floor(3) > *std::max_element(Begin, Quarter(1)) && !LevelsOff;
}

static size_t countRises(const std::vector<uint64_t> &Series, uint64_t Bottom,
                         uint64_t Top) {
  uint64_t Margin = (Top - Bottom) / 4;
  size_t Count = 0;
  bool IsLow = false;
  for (uint64_t Value : Series) {
    Count += IsLow && Value >= Top - Margin;
    IsLow = Value <= Bottom + Margin || (IsLow && Value < Top - Margin);
  }
  return Count;
}

std::optional<Rise> trace::findAnyRise(const std::vector<uint64_t> &Series) {
  Rise Found = {0, 0, 0};
  for (size_t I = 0; I < Series.size(); ++I)
    if (Series[I] > Series[Found.Last])
      Found.Last = I;
  for (size_t I = 0; I < Found.Last; ++I)
    if (Series[I] <= Series[Found.First])
      Found.First = I;
  if (Found.length() + 1 < MinSteps ||
      !isSteady(&Series[Found.First], Found.length() + 1))
    return std::nullopt;

  for (size_t High = Found.First, I = High + 1; I <= Found.Last; ++I) {
    if (Series[I] > Series[High]) {
      Found.LongestPause = std::max(Found.LongestPause, I - High);
      High = I;
    }
  }
  return Found;
}

std::optional<Rise> trace::findRise(const std::vector<uint64_t> &Series) {
  std::optional<Rise> Found = findAnyRise(Series);
  if (Found && Found->length() < LongRise &&
      countRises(Series, Series[Found->First], Series[Found->Last]) >=
          ManyRises)
    return std::nullopt;
  return Found;
}
