//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes a comparison for a terminal.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/compare/Comparison.h"
#include "tools/trace/findings/Lines.h"
#include "tools/trace/formats/Table.h"
#include <cmath>
#include <ostream>

using namespace tensorlife;
using namespace tensorlife::trace;

constexpr size_t MaxLines = 10;

static std::string describeMove(uint64_t Before, uint64_t After) {
  if (Before == After)
    return "stayed at " + formatBytes(After);
  if (formatBytes(Before) == formatBytes(After))
    return "stayed near " + formatBytes(After) + " (" +
           formatChange(Before, After) + ')';
  std::string Text = (After > Before ? "rose from " : "fell from ") +
                     formatBytes(Before) + " to " + formatBytes(After) + " (" +
                     formatChange(Before, After);
  if (long Percent =
          Before ? std::lround(100 * double(After) / double(Before)) - 100 : 0)
    Text += (Percent > 0 ? ", +" : ", ") + std::to_string(Percent) + '%';
  return Text + ')';
}

static std::string describeLine(const Comparison::Line &Line) {
  if (!Line.After)
    return describeFrame(Line.Before->Frame) + " (gone)";
  const SourceFrame &Now = Line.After->Frame;
  if (!Line.Before)
    return describeFrame(Now) + " (new)";
  unsigned Was = Line.Before->Frame.Line;
  return describeFrame(Now) +
         (Was == Now.Line ? "" : " (was line " + std::to_string(Was) + ')');
}

static void writeDevice(const Comparison::Device &Device, std::ostream &Out) {
  Out << Device.Name << ": " << (Device.regressed() ? "regression: " : "")
      << "the peak "
      << describeMove(Device.Before->PeakBytes, Device.After->PeakBytes);
  if (Device.After->PeakBytes > Device.Before->PeakBytes)
    Out << ", and " << formatChange(0, Device.AllowedRise) << " is allowed";
  Out << '\n';
  if (Device.Before->FloorBytes && Device.After->FloorBytes)
    Out << "    the floor "
        << describeMove(*Device.Before->FloorBytes, *Device.After->FloorBytes)
        << '\n';

  Table Rows = {{"change", "before", "after", "allocated at"}};
  auto AddRow = [&](uint64_t Before, uint64_t After, const std::string &Name) {
    Rows.push_back({formatChange(Before, After), formatBytes(Before),
                    formatBytes(After), Name});
  };
  uint64_t RestBefore = 0, RestAfter = 0;
  for (const Comparison::Line &Each : Device.Lines) {
    if (Rows.size() <= MaxLines) {
      AddRow(Each.bytesBefore(), Each.bytesAfter(), describeLine(Each));
    } else {
      RestBefore += Each.bytesBefore();
      RestAfter += Each.bytesAfter();
    }
  }
  if (Device.Lines.size() > MaxLines)
    AddRow(RestBefore, RestAfter,
           formatCount(Device.Lines.size() - MaxLines, "other line"));
  if (Device.Lines.empty())
    Out << '\n';
  else
    writeTable(Rows, Out, "    ");
}

static void writeFindings(std::string_view State,
                          const std::vector<const Profile::Finding *> &Findings,
                          std::ostream &Out) {
  for (const Profile::Finding *Each : Findings)
    Out << Each->Frame.location() << ": " << State << ": " << Each->Kind << ": "
        << Each->Message << '\n';
  if (!Findings.empty())
    Out << '\n';
}

static void writeDoubts(std::string_view When, const Profile &Run,
                        std::ostream &Out) {
  if (!Run.Ended)
    Out << "tensorlife: warning: " << When
        << ": the program is still running, or was killed\n";
  for (const std::string &Warning : Run.Warnings)
    Out << "tensorlife: warning: " << When << ": " << Warning << '\n';
  for (const std::string &Gap : Run.Gaps)
    Out << "tensorlife: error: " << When << ": " << Gap << '\n';
}

void trace::writeComparison(const Comparison &Change, std::ostream &Out) {
  for (const Comparison::Device &Each : Change.Devices)
    writeDevice(Each, Out);
  writeFindings("regression", Change.New, Out);
  writeFindings("remains", Change.Remaining, Out);
  writeFindings("gone", Change.Gone, Out);
  if (Change.Before.Steps != Change.After.Steps)
    Out << "tensorlife: note: the program took "
        << formatCount(Change.Before.Steps, "step") << " before, and "
        << Change.After.Steps << " after\n";
  writeDoubts("before", Change.Before, Out);
  writeDoubts("after", Change.After, Out);

  Verdict Outcome = Change.verdict();
  Out << "tensorlife: "
      << (Outcome == Verdict::Clean ? "no regression"
          : Outcome == Verdict::Findings
              ? formatCount(Change.countRegressions(), "regression")
              : "no verdict; a run was not fully observed")
      << '\n';
}
