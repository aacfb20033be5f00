//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Puts values and silences into words.
///
//===----------------------------------------------------------------------===//

#include "checks/Explanation.h"
#include "ir/Printer.h"
#include "support/SourceTexts.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"
#include <mutex>
#include <set>

using namespace llvm;

namespace tensorlife {

/// The unknown code that \p S stands for, if it has a name.
static std::optional<Doubt> unknownCodeAt(const Context &Ctx, StepId S) {
  if (!S)
    return std::nullopt;
  if (const Doubt *Code = Ctx.Flow.doubtAt(S))
    return *Code;
  if (!Ctx.Flow[S].Opaque)
    return std::nullopt;
  const FunctionId Callee = Ctx.Flow.instruction(S).Callee;
  return Callee ? Doubt{Doubt::Summary, Ctx.Flow.P.Functions[Callee].Spelling}
                : Doubt{Doubt::Indirect};
}

namespace {

class LineExplainer {
public:
  LineExplainer(const Program &P, Range Line, SourceTexts &Texts,
                raw_ostream &OS)
      : P(P), Line(Line), OS(OS), Texts(Texts) {}

  void explain(unsigned Jobs);

private:
  /// Keeps the order in which sentences come, and each once.
  using Sentences =
      SetVector<std::string, std::vector<std::string>, std::set<std::string>>;

  bool isOnLine(const Context &Ctx, StepId S) const {
    return Line.contains(Ctx.locationOf(S));
  }
  bool isUnderLine(const Context &Ctx, StepId S) const;
  std::string at(Location L) { return L ? " at " + describe(P, L, Texts) : ""; }
  std::string describeCause(const Context &Ctx, StepId Cause, StringRef Verb);
  std::string describeValue(const Context &Ctx, ValueId V);
  std::string describeSilence(const Silence &Quiet, StringRef Subject);
  StringRef whyNothingRuns() const;
  void explainValues(const Contexts &All);
  void explainCheck(const CheckInfo &Check, const Contexts &All);
  void print(StringRef Title, ArrayRef<std::string> Items);

  const Program &P;
  const Range Line;
  raw_ostream &OS;
  SourceTexts &Texts;
};

} // namespace

bool LineExplainer::isUnderLine(const Context &Ctx, StepId S) const {
  while (S && !isOnLine(Ctx, S))
    S = Ctx.Flow.Frames[Ctx.Flow[S].Frame].Caller;
  return bool(S);
}

std::string LineExplainer::describeCause(const Context &Ctx, StepId Cause,
                                         StringRef Verb) {
  if (!Cause)
    return {};
  std::string Place = at(Ctx.locationOf(Cause));
  if (const std::optional<Doubt> Code = unknownCodeAt(Ctx, Cause))
    return (": it " + Verb + " " + describe(*Code) +
            (Place.empty() ? "" : ",") + Place)
        .str();
  return Place;
}

std::string LineExplainer::describeValue(const Context &Ctx, ValueId V) {
  static constexpr StringLiteral Devices[] = {
      "", "on the host", "on an unknown device", "on a GPU"};
  static constexpr StringLiteral Sizes[] = {"",
                                            "small",
                                            "of unknown size",
                                            "of moderate size",
                                            "of a size chosen at run time",
                                            "large"};
  std::string Text = quoted(Ctx.Mem.nameOf(Ctx.Values[V].Cell), "a value");
  if (Ctx.Bytes.device(V) == Device::Unset)
    return {};
  Text += " is " + Devices[size_t(Ctx.Bytes.device(V))].str();
  if (Ctx.Bytes.size(V) != Size::Unset)
    Text += " and " + Sizes[size_t(Ctx.Bytes.size(V))].str();
  if (!Ctx.Grad.carriesGraph(V))
    return Text + ", and carries no known graph";
  Text += ", and carries a graph that starts" +
          at(Ctx.locationOf(Ctx.Grad.startOfGraph(V)));
  if (!Ctx.Grad.isNeeded(V))
    return Text + " and that nothing needs";
  return Text + " and may be needed" +
         describeCause(Ctx, Ctx.Grad.needOf(V), "goes to");
}

std::string LineExplainer::describeSilence(const Silence &Quiet,
                                           StringRef Subject) {
  const Context &Ctx = *Quiet.Ctx;
  const std::string Within =
      isOnLine(Ctx, Quiet.At)
          ? ""
          : "in a call," + at(Ctx.locationOf(Quiet.At)) + ", ";
  const std::string Text =
      Within +
      quoted(Quiet.Holder ? Ctx.Mem.nameOf(Quiet.Holder) : "", Subject) + " " +
      Quiet.Why.Fact.str();
  if (!Quiet.Harm.empty())
    return Text + ": " + Quiet.Harm.str() + at(Quiet.HarmAt);
  return Text + describeCause(Ctx, Quiet.Why.Cause,
                              Quiet.Why.Kind == Objection::Unshown
                                  ? "comes from"
                                  : "goes to");
}

void LineExplainer::print(StringRef Title, ArrayRef<std::string> Items) {
  OS << Title << ":\n";
  constexpr size_t Shown = 6;
  for (const std::string &Item : Items.take_front(Shown))
    OS << "  " << Item << '\n';
  if (Items.size() > Shown)
    OS << "  and " << Items.size() - Shown << " more\n";
}

void LineExplainer::explainValues(const Contexts &All) {
  Sentences Values, Unknown;
  for (const Context &Ctx : All.suspects())
    for (const StepId S : Ctx.Order) {
      if (!isOnLine(Ctx, S))
        continue;
      for (const ValueId V :
           concat<const ValueId>(Ctx.Values.readBy(S), Ctx.Values.definedBy(S)))
        if (const CellId Home = Ctx.Values[V].Cell;
            Home && !Ctx.Mem.nameOf(Home).empty())
          if (const std::string Text = describeValue(Ctx, V); !Text.empty())
            Values.insert(Text);
      if (const std::optional<Doubt> Code = unknownCodeAt(Ctx, S);
          Code && Code->Kind != Doubt::Untracked)
        Unknown.insert(describe(*Code));
    }
  for (const Context &Ctx : All.suspects())
    for (const FrameId F : Ctx.Flow.Frames.ids())
      if (Ctx.Flow.isSummary(F) && isUnderLine(Ctx, Ctx.Flow.Frames[F].Caller))
        Unknown.insert(
            describe(Doubt{Doubt::Summary, Ctx.Flow.Frames[F].F->Spelling}));
  if (!Values.empty())
    print("values", Values.getArrayRef());
  if (!Unknown.empty())
    print("not followed", Unknown.getArrayRef());
}

void LineExplainer::explainCheck(const CheckInfo &Check, const Contexts &All) {
  auto IsWanted = [&](const Context &Ctx, StepId S) {
    return isUnderLine(Ctx, S);
  };
  Silences Silent(IsWanted);
  Sentences Said;
  for (const Finding &F : runFinders(Check, All, Silent))
    if (Line.contains(F.At) ||
        any_of(F.Notes, [&](const Note &N) { return Line.contains(N.At); }))
      Said.insert("finds" + at(F.At) + " that " + F.Message);
  if (!Said.empty())
    return print(Check.Name, Said.getArrayRef());

  // The candidate that came closest to a finding tells the most.
  auto Closeness = [&](const Silence &Quiet) {
    return std::pair(isOnLine(*Quiet.Ctx, Quiet.At), Quiet.Why.Kind);
  };
  std::pair Closest(false, Objection::None);
  for (const Silence &Quiet : Silent.all())
    Closest = std::max(Closest, Closeness(Quiet));
  for (const Silence &Quiet : Silent.all())
    if (Closeness(Quiet) == Closest)
      Said.insert(describeSilence(Quiet, Check.Subject));
  if (Said.empty())
    Said.insert(Check.Absent.str());
  print(Check.Name, Said.getArrayRef());
}

StringRef LineExplainer::whyNothingRuns() const {
  auto Overlaps = [&](Range Text) {
    return Text.contains(Line.Begin) || Line.contains(Text.Begin);
  };
  if (any_of(P.Unseen, [&](const UnseenCode &Code) {
        return Overlaps({Code.At, Code.End});
      }))
    return "this build leaves it out";
  for (const Function &F : P.Functions)
    if (Overlaps(F.Text) && !F.NotAnalysed.empty())
      return F.NotAnalysed;
  auto HoldsLine = [&](const Function &F) {
    return F.IsRelevant && any_of(F.Blocks, [&](const Block &B) {
             return any_of(B.Instructions, [&](const Instruction &I) {
               return Line.contains(I.At);
             });
           });
  };
  if (any_of(P.Functions,
             [&](const Function &F) { return F.MayWaste && HoldsLine(F); }))
    return "no path is known to reach it";
  if (any_of(P.Functions, HoldsLine))
    return "no code that is known to reach it shows a model, a device or a "
           "large tensor";
  return "it has no code that is known to touch libtorch or CUDA";
}

void LineExplainer::explain(unsigned Jobs) {
  auto RunsLine = [&](const Context &Ctx) {
    return any_of(Ctx.Order, [&](StepId S) { return isOnLine(Ctx, S); });
  };
  Screening Screened(P, RunsLine, {Jobs});
  if (Screened.cases().empty()) {
    OS << "no check looks at this line, because " << whyNothingRuns() << '\n';
    return;
  }
  tryCases(allChecks(), Screened, {Jobs});
  const Contexts All = Screened.openAll();
  explainValues(All);
  for (const CheckInfo &Check : allChecks())
    explainCheck(Check, All);
}

/// The facts of a statement mostly lie where it starts, so a later line of it
/// stands for the whole.
static Range widenToStatement(const Program &P, Range Line) {
  const unsigned Indent = P.text(Line).size() - P.text(Line).ltrim().size();
  const Location First{Line.Begin.File, Line.Begin.Offset + Indent};
  Range Widened = Line;
  for (const Function &F : P.Functions) {
    if (!F.Text.contains(First))
      continue;
    for (const Block &B : F.Blocks)
      if (any_of(B.Instructions,
                 [&](const Instruction &I) { return Line.contains(I.At); }))
        return Line;
    for (const StatementId Id : F.Statements.ids())
      if (const Range Text = F.Statements[Id].Text;
          Text.contains(First) &&
          (Widened.Begin == Line.Begin || Widened.contains(Text.Begin)) &&
          none_of(F.Statements,
                  [&](const Statement &S) { return S.Parent == Id; }))
        Widened = Text;
  }
  const bool IsDefinition = any_of(P.Functions, [&](const Function &F) {
    return !F.IsMain && Widened.contains(F.Text.Begin);
  });
  return IsDefinition ? Line : Widened;
}

void explainLine(const Program &P, Range Line, SourceTexts &Texts,
                 unsigned Jobs, raw_ostream &OS) {
  LineExplainer(P, widenToStatement(P, Line), Texts, OS).explain(Jobs);
}

std::vector<Silencer> rankSilencers(const Program &P, unsigned Jobs) {
  std::mutex Lock;
  std::map<std::string, std::set<Location>> Places;
  auto Everything = [](const Context &, StepId) { return true; };
  auto Collect = [&](const Context &Ctx) {
    Silences Silent(Everything);
    runFinders(allChecks(), Contexts(&Ctx, &Ctx), Silent);
    const std::scoped_lock Alone(Lock);
    // No model could say what the callers do.
    for (const Silence &Quiet : Silent.all())
      if (const std::optional<Doubt> Code = unknownCodeAt(Ctx, Quiet.Why.Cause);
          Code && Code->Kind != Doubt::Caller)
        Places[describe(*Code)].insert(Ctx.locationOf(Quiet.At));
    return false;
  };
  const Screening Screened(P, Collect, {Jobs});

  std::vector<Silencer> Ranked;
  Ranked.reserve(Places.size());
  for (const auto &[Code, Silenced] : Places)
    Ranked.push_back({Code, unsigned(Silenced.size())});
  stable_sort(Ranked, [](const Silencer &A, const Silencer &B) {
    return A.Places > B.Places;
  });
  return Ranked;
}

} // namespace tensorlife
