//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Sets the peaks, lines and findings of two runs side by side.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/compare/Comparison.h"
#include "runtime/Settings.h"
#include "tools/trace/compare/Pairing.h"

using namespace tensorlife;
using namespace tensorlife::trace;

std::optional<Tolerance> trace::parseTolerance(std::string_view Text) {
  if (!endsWith(Text, "%")) {
    std::optional<uint64_t> Bytes = parseSize(Text);
    return Bytes ? std::optional(Tolerance{0, *Bytes}) : std::nullopt;
  }
  std::string Number(Text.substr(0, Text.size() - 1));
  char *End;
  double Percent = strtod(Number.c_str(), &End);
  if (Number.empty() || *End || !(Percent >= 0 && Percent <= 1e4))
    return std::nullopt;
  return Tolerance{Percent, 0};
}

static std::vector<Landmark> landmarksOf(const Profile::Device &Device) {
  std::vector<Landmark> Marks;
  Marks.reserve(Device.Lines.size());
  for (const Profile::Line &Each : Device.Lines)
    Marks.push_back({&Each.Frame, Each.Operator, Each.AllocatedBytes});
  return Marks;
}

static std::vector<Comparison::Line>
changedLines(const Profile::Device &Before, const Profile::Device &After) {
  std::vector<Comparison::Line> Lines;
  for (auto [Old, New] : pairLines(landmarksOf(Before), landmarksOf(After))) {
    Comparison::Line Both = {Old ? &Before.Lines[*Old] : nullptr,
                             New ? &After.Lines[*New] : nullptr};
    if (Both.bytesBefore() != Both.bytesAfter())
      Lines.push_back(Both);
  }
  sortBy(Lines, [](const Comparison::Line &Each) {
    return -std::abs(int64_t(Each.bytesAfter() - Each.bytesBefore()));
  });
  return Lines;
}

static const Profile::Device &deviceOf(const Profile &Run,
                                       const std::string &Name) {
  static const Profile::Device Unused;
  auto Found = Run.Devices.find(Name);
  return Found == Run.Devices.end() ? Unused : Found->second;
}

namespace {
/// The findings of one kind in one run.
struct FindingList {
  FindingList(const Profile &Run, std::string_view Kind) {
    for (const Profile::Finding &Each : Run.Findings) {
      if (Each.Kind != Kind)
        continue;
      Findings.push_back(&Each);
      Marks.push_back({&Each.Frame, Kind, Each.Bytes});
    }
  }

  std::vector<const Profile::Finding *> Findings;
  std::vector<Landmark> Marks;
};
} // namespace

Comparison::Comparison(const Profile &Before, const Profile &After,
                       const Tolerance &Allowed)
    : Before(Before), After(After) {
  std::set<std::string> Names, Kinds;
  for (const Profile *Run : {&Before, &After}) {
    for (const auto &Entry : Run->Devices)
      Names.insert(Entry.first);
    for (const Profile::Finding &Each : Run->Findings)
      Kinds.insert(Each.Kind);
  }

  for (const std::string &Name : Names) {
    const Profile::Device &Old = deviceOf(Before, Name),
                          &Now = deviceOf(After, Name);
    Devices.push_back({Name, &Old, &Now, Allowed.bytesAbove(Old.PeakBytes),
                       changedLines(Old, Now)});
  }

  for (const std::string &Kind : Kinds) {
    FindingList Old(Before, Kind), Now(After, Kind);
    for (auto [From, To] : pairLines(Old.Marks, Now.Marks)) {
      if (To)
        (From ? Remaining : New).push_back(Now.Findings[*To]);
      else
        Gone.push_back(Old.Findings[*From]);
    }
  }
}

size_t Comparison::countRegressions() const {
  size_t Count = New.size();
  for (const Device &Each : Devices)
    Count += Each.regressed();
  return Count;
}

Verdict Comparison::verdict() const {
  // What the first run misses would pass for a regression.
  if (!Before.Gaps.empty())
    return Verdict::Incomplete;
  if (countRegressions())
    return Verdict::Findings;
  return After.Gaps.empty() ? Verdict::Clean : Verdict::Incomplete;
}
