//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Finds autograd nodes that pile up from step to step.
///
/// They lie on the heap, so no device's peak shows them.
///
//===----------------------------------------------------------------------===//

#include "tools/trace/findings/Lines.h"
#include "tools/trace/findings/Trend.h"
#include "tools/trace/findings/Waste.h"

using namespace tensorlife;
using namespace tensorlife::trace;

/// Less than any node takes, with its edges and the shapes of its inputs.
constexpr uint64_t NodeBytes = 384;

static const format::HolderRecord *largestHolder(const Trace &Run) {
  const format::HolderRecord *Largest = nullptr;
  for (const format::HolderRecord &Each : Run.Holders)
    if (Each.How == format::Hold::Nodes &&
        (!Largest || Each.Bytes > Largest->Bytes))
      Largest = &Each;
  return Largest;
}

void trace::findKeptNodes(const FinderContext &Context) {
  const Trace &Run = Context.Run;
  // A graph that keeps tensors has its finding already.
  if (Run.Done.BackwardSteps < MinSteps ||
      anyOf(
          Context.Findings,
          [](const Finding &Other) {
            return !Other.IsNote && Other.BytesPerStep && Other.Cure &&
                   Other.Cure != Change::Clone && Other.Cure != Change::Reduce;
          }))
    return;

  std::vector<uint64_t> Counts, Times;
  bool KeptGraph = false;
  for (const format::Event &Each : Run.Events) {
    if (Each.Kind != (Run.Done.MarkedSteps ? format::EventKind::MarkedStep
                                           : format::EventKind::BackwardStep))
      continue;
    Counts.push_back(Each.Bytes);
    Times.push_back(Each.Nanos);
    KeptGraph |= (Each.Flags & format::KeptGraph) != 0;
  }
  // An inner loop may keep its graphs for the outer one's backward.
  std::optional<Rise> Found =
      KeptGraph ? findRise(Counts) : findAnyRise(Counts);
  uint64_t Nodes = Found ? Counts[Found->Last] - Counts[Found->First] : 0;
  std::vector<LineTotal> Lines =
      Nodes && Nodes * NodeBytes >= Context.Options.MinBytes
          ? totalsByLine(Run, Context.Symbols,
                         [&](format::SiteId Site) {
                           return Context.isKept(Site)
                                      ? 0
                                      : Run.Sites[Site].MostNodes;
                         })
          : std::vector<LineTotal>();
  if (Lines.empty())
    return;

  // Where the holder is known, its tensor is nearer to the fault.
  const format::HolderRecord *Largest = largestHolder(Run);
  if (Largest && Largest->Bytes < Nodes / 4)
    Largest = nullptr;
  format::SiteId Site = Largest ? Largest->Site : Lines.front().Sites.front();
  if (Context.isKept(Site))
    return;
  Finding &New =
      Context.add(FindingKind::Growth, Run.Sites[Site].Stack, std::nullopt,
                  Nodes * NodeBytes,
                  "the autograd graphs of earlier steps stay, with " +
                      formatCount(Nodes / Found->length(), "more node") +
                      " a step (" + std::to_string(Nodes) + " in " +
                      formatCount(Found->length(), "step") + ")");
  New.Sites = {Site};
  New.Nanos = Times[Found->Last];
  New.BytesPerStep = New.Bytes / Found->length();
  New.Cure = Change::Detach;
  if (const SourceFrame &Maker = Context.Symbols.line(Lines.front().Stack);
      Maker.location() != Context.Symbols.line(New.Stack).location())
    New.Notes.push_back("the most are made at " + describeFrame(Maker));
  if (Largest) {
    Holder Keeper = {printable(Run.Strings[Largest->Name]), Largest->How};
    New.Holder = Keeper.Name;
    New.Notes.push_back(describeHolder(Keeper));
    New.EditAt = findStore(Keeper, Context.Symbols.frames(New.Stack));
  }
  New.Notes.push_back(nameOf(Change::Detach) +
                      ": store .detach() or .item() instead" +
                      (New.EditAt ? " at " + New.EditAt->location() : ""));
  New.Notes.push_back("this frees at least " + formatBytes(New.Bytes) +
                      " of the host's heap, which is no part of any peak here");
}
