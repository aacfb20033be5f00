//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds steps in marks, backward calls and repeated allocations.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Steps.h"

using namespace tensorlife;
using namespace tensorlife::trace;
using format::SiteId;

Steps::Steps(const Trace &Run, Symbolizer &Symbols)
    : Run(Run), Symbols(Symbols), Allocations(Run.Sites.size()),
      Changes(Run.Sites.size()) {
  for (size_t I = 0; I < Run.Events.size(); ++I) {
    const format::Event &Each = Run.Events[I];
    if (Each.Kind == format::EventKind::MarkedStep)
      Marked.push_back(I);
    else if (Each.Kind == format::EventKind::BackwardStep)
      Backward.push_back(I);
    else if (Each.Kind == format::EventKind::Allocate)
      Allocations[Each.Site].push_back(I);
    if (changesMemory(Each))
      Changes[Each.Site].push_back(I);
  }
}

static bool callsModel(const SourceFrame &Frame) {
  return Frame.Function == "forward" || Frame.Function == "_call_impl" ||
         endsWith(Frame.Function, "::forward");
}

bool trace::isInModel(const SourceStack &Stack) {
  return anyOf(Stack, [](auto *Frame) { return callsModel(*Frame); });
}

const SourceFrame &trace::callerOfModel(Symbolizer &Symbols,
                                        format::StackId Stack) {
  const SourceStack &Frames = Symbols.frames(Stack);
  const SourceFrame *Caller = nullptr;
  for (auto Frame = Frames.rbegin();
       Frame != Frames.rend() && !callsModel(**Frame); ++Frame)
    if ((*Frame)->IsUser && !(*Frame)->File.empty())
      Caller = *Frame;
  return Caller ? *Caller : Symbols.line(Stack);
}

void Steps::findModelCalls() {
  ModelCallOf.resize(Run.Sites.size());
  for (SiteId Site = 0; Site < Run.Sites.size(); ++Site) {
    const SourceStack &Stack = Symbols.frames(Run.Sites[Site].Stack);
    std::string Callers;
    for (auto Frame = Stack.rbegin(); Frame != Stack.rend(); ++Frame) {
      if (callsModel(**Frame)) {
        ModelCalls[Callers].push_back(Site);
        ModelCallOf[Site] = &ModelCalls[Callers];
        break;
      }
      Callers += (*Frame)->File.empty()
                     ? std::to_string((*Frame)->Address)
                     : (*Frame)->File + std::to_string((*Frame)->Line);
      Callers += '\n';
    }
  }
}

bool Steps::isInModel(SiteId Site) {
  if (ModelCallOf.empty())
    findModelCalls();
  return ModelCallOf[Site] != nullptr;
}

/// A loop over a model's layers makes no steps. So this picks the site of the
/// same model call that allocates least often, and kept doing so to the end.
SiteId Steps::anchorOf(SiteId Site) {
  const EventList &Own = Allocations[Site];
  SiteId Anchor = Site;
  if (!isInModel(Site))
    return Anchor;
  for (SiteId Other : *ModelCallOf[Site]) {
    const EventList &Its = Allocations[Other];
    if (Its.empty() || Its.size() >= Allocations[Anchor].size())
      continue;
    // A single allocation ahead of the loop may be the first call's set-up.
    size_t LastCall = Its.size() == 1 ? 0 : (Own.size() - 1) / Its.size() + 1;
    if (Its.back() > Own[Own.size() - 1 - LastCall])
      Anchor = Other;
  }
  return callerOf(Anchor).value_or(Anchor);
}

/// A model may be nothing but equal layers. Then the loop around it shows in a
/// site outside the model, such as its input, that comes once to so many
/// layers.
std::optional<SiteId> Steps::callerOf(SiteId Site) {
  const EventList &Own = Allocations[Site];
  std::optional<SiteId> Caller;
  for (SiteId Other = 0; Other < Run.Sites.size(); ++Other) {
    const EventList &Its = Allocations[Other];
    if (Its.size() < 2 || Own.size() % Its.size() || isInModel(Other) ||
        (Caller && Its.size() <= Allocations[*Caller].size()))
      continue;
    size_t Layers = Own.size() / Its.size(), Call = 1;
    while (Call < Its.size() &&
           countBefore(Own, Its[Call]) - countBefore(Own, Its[Call - 1]) ==
               Layers)
      ++Call;
    if (Call == Its.size())
      Caller = Other;
  }
  return Caller;
}

Loop Steps::loopOf(SiteId Site) {
  if (Run.Done.MarkedSteps)
    return {StepKind::Marked, &Marked};
  size_t Visited = 0, Last = SIZE_MAX;
  for (size_t Event : Allocations[Site]) {
    size_t Step = countBefore(Backward, Event);
    if (Step != Last && ++Visited == MinSteps)
      return {StepKind::Backward, &Backward};
    Last = Step;
  }
  return {StepKind::Inferred, &Allocations[anchorOf(Site)]};
}

std::optional<Loop> Steps::mainLoop() {
  if (Run.Done.MarkedSteps)
    return Loop{StepKind::Marked, &Marked};
  if (Run.Done.BackwardSteps)
    return Loop{StepKind::Backward, &Backward};

  std::optional<SiteId> Busiest;
  auto Rank = [&](SiteId Site) {
    return std::pair(isInModel(Site), Allocations[Site].size());
  };
  for (SiteId Site = 0; Site < Run.Sites.size(); ++Site)
    if (Allocations[Site].size() >= MinSteps &&
        (!Busiest || Rank(Site) > Rank(*Busiest)))
      Busiest = Site;
  if (!Busiest)
    return std::nullopt;
  return loopOf(*Busiest);
}
