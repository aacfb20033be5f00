//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Writes a report as one page, with its charts in SVG.
///
/// Every text passes through escape(), and the page's policy forbids scripts
/// and requests as well.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Lines.h"
#include "tools/trace/formats/Formats.h"
#include "tools/trace/formats/Timeline.h"
#include "tools/trace/formats/Wording.h"
#include <iomanip>
#include <ostream>

using namespace tensorlife;
using namespace tensorlife::trace;

constexpr char Head[] = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tensorlife report</title>
<style>
:root { color-scheme: light dark; --faint: #8885; --bad: #d1342b; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; } h2 { font-size: 1.15rem; margin: 2rem 0 .3rem; }
code { font: 13px ui-monospace, monospace; overflow-wrap: anywhere; }
table { border-collapse: collapse; display: block; overflow-x: auto; }
th, td { text-align: left; padding: .15rem 1.4rem .15rem 0; border-bottom: 1px solid var(--faint); }
.finding { margin: .8rem 0; } .finding:target { background: var(--faint); }
.finding b, .gap { color: var(--bad); }
.finding ul { list-style: none; padding: 0; opacity: .75; overflow-wrap: anywhere; }
svg { width: 100%; } svg text { font-size: 12px; fill: currentColor; }
.grid, .step { stroke: var(--faint); } .peak { stroke: currentColor; stroke-dasharray: 4 3; }
.mark circle { fill: var(--bad); } .mark line { stroke: var(--bad); }
.mark text { fill: #fff; font-weight: bold; }
.swatch { display: inline-block; width: .8em; height: .8em; margin-right: .5em; }
</style>
)";

/// Paul Tol's muted colours, which colour-blind readers can tell apart, and
/// grey.
constexpr const char *Colours[] = {"#cc6677", "#ddcc77", "#88ccee",
                                   "#44aa99", "#aa4499", "#999933",
                                   "#332288", "#117733", "#aaaaaa"};

static std::string escape(std::string_view Text) {
  std::string Escaped;
  for (char Letter : Text) {
    if (contains("&<>\"'", {&Letter, 1}))
      Escaped += "&#" + std::to_string(Letter) + ';';
    else
      Escaped += Letter;
  }
  return Escaped;
}

namespace {

class Chart {
public:
  Chart(const Process &Owner, unsigned Pool, std::ostream &Out)
      : Owner(Owner), Pool(Pool), Totals(Owner.Run.Pools[Pool]),
        Drawn(timelineOf(Owner, Pool)), Out(Out) {
    if (!Drawn.Points.empty())
      EndNanos = Drawn.Points.back().Nanos;
    EndNanos = std::max(
        {EndNanos, Totals.PeakNanos, Totals.LastFailure.Nanos, uint64_t(1)});
  }

  void write(const std::vector<FindingGroup> &Groups);

private:
  static constexpr double Left = 76, Right = 970, Top = 56, Bottom = 330;
  static constexpr size_t MaxStepLines = 100;

  double x(uint64_t Nanos) const {
    return Left +
           (Right - Left) * std::min(double(Nanos) / double(EndNanos), 1.0);
  }
  double y(uint64_t Bytes) const {
    return Bottom - (Bottom - Top) * double(Bytes) /
                        std::max(double(Totals.PeakBytes), 1.0);
  }

  void line(const char *Class, double X1, double Y1, double X2, double Y2);
  void text(const char *Anchor, double X, double Y, const std::string &Text);
  void writeBands();
  void writeAxes();
  void writeSteps();
  void writeMarks(const std::vector<FindingGroup> &Groups);
  void writeLegend();

  const Process &Owner;
  unsigned Pool;
  const format::Pool &Totals;
  Timeline Drawn;
  std::ostream &Out;
  uint64_t EndNanos = 0;
};

} // namespace

void Chart::line(const char *Class, double X1, double Y1, double X2,
                 double Y2) {
  Out << "<line class='" << Class << "' x1='" << X1 << "' y1='" << Y1
      << "' x2='" << X2 << "' y2='" << Y2 << "'/>";
}

void Chart::text(const char *Anchor, double X, double Y,
                 const std::string &Text) {
  Out << "<text text-anchor='" << Anchor << "' x='" << X << "' y='" << Y << "'>"
      << escape(Text) << "</text>";
}

/// Each band is drawn down to the axis, and the lower ones cover it.
void Chart::writeBands() {
  for (size_t Band = Drawn.Bands.size(); Band-- > 0;) {
    Out << "<path class='band' fill='" << Colours[Band] << "' d='M" << Left
        << ' ' << Bottom;
    for (size_t I = 0; I < Drawn.Points.size(); ++I) {
      uint64_t Bytes = 0;
      for (size_t Below = 0; Below <= Band; ++Below)
        Bytes += Drawn.Points[I].Bytes[Below];
      bool IsExact = I > Drawn.FirstExact || !Drawn.FirstExact;
      Out << (IsExact ? 'H' : 'L') << x(Drawn.Points[I].Nanos)
          << (IsExact ? 'V' : ' ') << y(Bytes);
    }
    Out << 'H' << Right << 'V' << Bottom << "Z'><title>"
        << escape(Drawn.Bands[Band]) << "</title></path>\n";
  }
}

void Chart::writeAxes() {
  uint64_t Tick = 1;
  while (Tick * 6 < Totals.PeakBytes)
    Tick *= 2;
  for (uint64_t Bytes = 0; Bytes <= Totals.PeakBytes; Bytes += Tick) {
    line("grid", Left, y(Bytes), Right, y(Bytes));
    text("end", Left - 6, y(Bytes) + 4, formatBytes(Bytes));
  }
  for (uint64_t Part = 0; Part <= 5; ++Part) {
    uint64_t Nanos = EndNanos / 5 * Part;
    text("middle", x(Nanos), Bottom + 24, Part ? formatDuration(Nanos) : "0");
  }

  double At = x(Totals.PeakNanos);
  bool OnRight = At > (Left + Right) / 2;
  line("peak", Left, Top, Right, Top);
  Out << "<circle r='3.5' fill='currentColor' cx='" << At << "' cy='" << Top
      << "'/>";
  text(OnRight ? "end" : "start", At + (OnRight ? -6 : 6), Top - 7,
       "peak " + formatBytes(Totals.PeakBytes));
}

void Chart::writeSteps() {
  const std::vector<Step> &Steps = Owner.LatestSteps;
  size_t Stride = Steps.size() / MaxStepLines + 1;
  for (size_t I = 0; I < Steps.size(); I += Stride) {
    Out << "<g><title>end of step " << Owner.StepCount - Steps.size() + I + 1;
    if (Steps[I].CollectorNanos)
      Out << ", which the collector paused for "
          << formatDuration(Steps[I].CollectorNanos);
    Out << "</title>";
    line("step", x(Steps[I].EndNanos), Top, x(Steps[I].EndNanos), Bottom + 8);
    Out << "</g>\n";
  }
}

void Chart::writeMarks(const std::vector<FindingGroup> &Groups) {
  std::vector<std::pair<double, size_t>> Marks;
  for (size_t I = 0; I < Groups.size(); ++I)
    for (auto [Struck, Found] : Groups[I])
      if (Struck == &Owner && Found->Pool == Pool)
        Marks.emplace_back(x(Found->Nanos.value_or(EndNanos)), I);
  sortBy(Marks,
         [](const auto &Mark) { return std::pair(-Mark.first, ~Mark.second); });

  double Free = Right + 10;
  for (auto [At, Index] : Marks) {
    double Badge = std::min(At, Free);
    Free = Badge - 22;
    Out << "<a class='mark' href='#finding-" << Index + 1 << "'><title>"
        << escape(Groups[Index].front().second->Message) << "</title>";
    line("", Badge, 22, At, 36);
    line("", At, 36, At, Bottom);
    Out << "<circle r='10' cx='" << Badge << "' cy='13'/>";
    text("middle", Badge, 17, std::to_string(Index + 1));
    Out << "</a>\n";
  }
}

void Chart::writeLegend() {
  std::vector<uint64_t> AtPeak(Drawn.Bands.size());
  for (const LineTotal &Line : linesAtPeak(Owner.Run, Owner.Symbols, Pool)) {
    std::string Name = describeFrame(Owner.Symbols.line(Line.Stack));
    size_t Band = 0;
    while (Band + 1 < Drawn.Bands.size() && Drawn.Bands[Band] != Name)
      ++Band;
    AtPeak[Band] += Line.Bytes;
  }
  Out << "<table class='legend'><tr><th>allocated at<th>at the peak\n";
  for (size_t Band = Drawn.Bands.size(); Band-- > 0;)
    Out << "<tr><td><span class='swatch' style='background:" << Colours[Band]
        << "'></span><code>" << escape(Drawn.Bands[Band]) << "</code><td>"
        << formatBytes(AtPeak[Band]) << '\n';
  Out << "</table>\n";
}

void Chart::write(const std::vector<FindingGroup> &Groups) {
  Out << "<h2>" << Owner.Run.poolName(Pool) << " in " << Owner.label()
      << "</h2>\n<code>" << escape(Owner.Run.commandLine())
      << "</code>\n<svg viewBox='0 0 1000 362' role='img' aria-label='Live "
         "memory over time'>\n";
  writeBands();
  writeSteps();
  writeAxes();
  writeMarks(Groups);
  Out << "</svg>\n";
  if (!Owner.LatestSteps.empty())
    Out << "<p>Grey vertical lines mark the ends of "
        << (Owner.LatestSteps.size() < MaxStepLines && !Drawn.FirstExact
                ? "the"
                : "some")
        << " steps.\n";
  writeLegend();
}

static void writeFindings(const Report &Whole,
                          const std::vector<FindingGroup> &Groups,
                          std::ostream &Out) {
  Out << "<ol>\n";
  for (size_t I = 0; I < Groups.size(); ++I) {
    auto [Owner, Found] = Groups[I].front();
    Out << "<li class='finding' id='finding-" << I + 1 << "'><b>"
        << nameOf(Found->Kind) << "</b> <code>"
        << escape(Owner->Symbols.line(Found->Stack).location())
        << "</code>: " << escape(Found->Message) << "<ul>";
    for (const std::string &Detail : detailsOf(Groups[I], Whole))
      Out << "<li>" << escape(Detail);
    Out << "</ul>\n";
  }
  Out << "</ol>\n";
}

void trace::writeHtml(const Report &Whole, std::ostream &Out) {
  Out << std::fixed << std::setprecision(1) << Head
      << "<h1>tensorlife: " << escape(Whole.summary()) << "</h1>\n";
  for (const std::string &Gap : Whole.gaps())
    Out << "<p class='gap'>" << escape(Gap) << '\n';

  const char *Cell = "<th>";
  Out << "<table class='processes'>\n";
  for (const std::vector<std::string> &Row : processTable(Whole)) {
    Out << "<tr>";
    for (const std::string &Text : Row)
      Out << Cell << escape(Text);
    Out << '\n';
    Cell = "<td>";
  }
  Out << "</table>\n";

  std::vector<FindingGroup> Groups = Whole.groups();
  writeFindings(Whole, Groups, Out);
  for (const std::unique_ptr<Process> &Each : Whole.processes())
    for (unsigned Pool = 0; Pool < Each->Run.Pools.size(); ++Pool)
      if (!isQuietWorker(*Each, Whole))
        Chart(*Each, Pool, Out).write(Groups);
  for (const std::string &Note : collectorNotes(Whole))
    Out << "<p>" << escape(Note) << ".\n";
  for (const std::string &Warning : Whole.warnings())
    Out << "<p>Warning: " << escape(Warning) << ".\n";
  Out << "</html>\n";
}

bool trace::startsLikeHtml(std::string_view Start) {
  return startsWith(Start, "<!DOCTYPE html>") &&
         contains(Start, "<title>tensorlife report</title>");
}
