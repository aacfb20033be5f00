//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds the loop that each site allocates in.
///
//===----------------------------------------------------------------------===//

#ifndef TENSORLIFE_TOOLS_TRACE_FINDINGS_STEPS_H
#define TENSORLIFE_TOOLS_TRACE_FINDINGS_STEPS_H

#include "tools/trace/Symbolizer.h"

namespace tensorlife::trace {

/// Ascending indices into Trace::Events.
using EventList = std::vector<size_t>;

/// How many of the events come before \p Limit.
inline size_t countBefore(const EventList &Events, size_t Limit) {
  return countLeading(Events, [&](size_t Event) { return Event < Limit; });
}

/// Fewer steps than this show no trend.
constexpr size_t MinSteps = 5;

/// The user's innermost frame outside the outermost call of a model, or else
/// the stack's own line.
const SourceFrame &callerOfModel(Symbolizer &Symbols, format::StackId Stack);
bool isInModel(const SourceStack &Stack);

enum class StepKind { Marked, Backward, Inferred };

struct Loop {
  StepKind Kind;
  /// One event of each step, at the same point in all of them.
  const EventList *Ticks;
};

/// The program's marks rule. Without them, a site that allocates between many
/// backward calls has those as its steps. For any other, a step is a call of
/// the model that it lies in, or else one of its own allocations.
class Steps {
public:
  Steps(const Trace &Run, Symbolizer &Symbols);

  Loop loopOf(format::SiteId Site);
  /// The loop that the process spent most of its allocations in, if any.
  std::optional<Loop> mainLoop();

  const EventList &allocations(format::SiteId Site) const {
    return Allocations[Site];
  }
  /// Both allocations and frees.
  const EventList &changes(format::SiteId Site) const { return Changes[Site]; }
  const EventList &backwardSteps() const { return Backward; }

  /// Whether the site lies inside a module's forward().
  bool isInModel(format::SiteId Site);

private:
  void findModelCalls();
  format::SiteId anchorOf(format::SiteId Site);
  std::optional<format::SiteId> callerOf(format::SiteId Site);

  const Trace &Run;
  Symbolizer &Symbols;
  EventList Marked, Backward;
  std::vector<EventList> Allocations, Changes;
  /// The sites inside each outermost call of a model, and each site's call.
  std::map<std::string, std::vector<format::SiteId>> ModelCalls;
  std::vector<const std::vector<format::SiteId> *> ModelCallOf;
};

} // namespace tensorlife::trace

#endif // TENSORLIFE_TOOLS_TRACE_FINDINGS_STEPS_H
