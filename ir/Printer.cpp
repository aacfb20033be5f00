//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Prints a function as blocks of instructions, one to a line.
///
//===----------------------------------------------------------------------===//

#include "ir/Printer.h"
#include "support/Paths.h"
#include "support/SourceTexts.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tensorlife {

std::string describe(const Doubt &D) {
  switch (D.Kind) {
  case Doubt::NoBody:
    return "'" + D.Name + "()', which has no body in sight";
  case Doubt::NoModel:
    return "'" + D.Name + "()', a library's function that has no model";
  case Doubt::Indirect:
    return "a call whose target is not known";
  case Doubt::Unparsed:
    return "code that could not be parsed";
  case Doubt::Summary:
    return "'" + D.Name + "()', which is too large to follow from each call";
  case Doubt::Caller:
    return D.Name.empty()
               ? "the class's users, who are out of sight"
               : "the callers of '" + D.Name + "()', which are out of sight";
  case Doubt::Untracked:
    break;
  }
  return "an expression that is not followed";
}

std::string describe(const Program &P, Location At, SourceTexts &Texts) {
  const StringRef Path = P.Files[At.File].Path;
  return (pathWithin(currentFolder(), Path).value_or(Path) + ":" +
          Twine(Texts.locate(Path, At.Offset).Line))
      .str();
}

static StringRef nameOf(Opcode Kind) {
  static constexpr StringLiteral Names[] = {
      "label",   "copy",        "bind",          "new",      "closure",
      "compute", "mutate",      "use",           "clear",    "end",
      "call",    "enter-guard", "leave-guard",   "set-mode", "assume",
      "catch",   "boundary",    "next-iteration"};
  static_assert(std::size(Names) == size_t(Opcode::NextIteration) + 1);
  return Names[size_t(Kind)];
}

static StringRef nameOf(UseKind Kind) {
  static constexpr StringLiteral Names[] = {"data",
                                            "metadata",
                                            "scalar",
                                            "export",
                                            "backward",
                                            "backward-retained",
                                            "inspect-graph",
                                            "opaque-input",
                                            "retain-grad",
                                            "per-token",
                                            "load-into",
                                            "attach",
                                            "detach-in-place",
                                            "require-grad",
                                            "freeze",
                                            "in-flight",
                                            "free",
                                            "adopt",
                                            "pass",
                                            "keep",
                                            "lend",
                                            "escape",
                                            "escape-mutable",
                                            "pin",
                                            "share",
                                            "callback",
                                            "glimpse",
                                            "memoise",
                                            "mention",
                                            "count",
                                            "front",
                                            "back",
                                            "keyed",
                                            "entries",
                                            "remove",
                                            "unfollowed",
                                            "synchronize",
                                            "synchronize-stream",
                                            "side-stream",
                                            "capture",
                                            "watch-lifetime",
                                            "read-grad-mode",
                                            "graph-in-gradient",
                                            "clear-casts",
                                            "in-place-layer",
                                            "query",
                                            "zero-grad",
                                            "move-model",
                                            "offload-model",
                                            "evaluate",
                                            "choose-mode",
                                            "end-epoch",
                                            "while-training",
                                            "idle-guard",
                                            "call-out",
                                            "throw",
                                            "keep-exception",
                                            "optimize",
                                            "lost-backward",
                                            "lost-call",
                                            "train"};
  static_assert(std::size(Names) == size_t(UseKind::Train) + 1);
  return Names[size_t(Kind)];
}

static StringRef nameOf(Origin Kind) {
  static constexpr StringLiteral Names[] = {
      "initial",   "unknown",  "settings",      "operator", "model",
      "parameter", "gradient", "device-malloc", "borrow",   "loan"};
  static_assert(std::size(Names) == size_t(Origin::Loan) + 1);
  return Names[size_t(Kind)];
}

static StringRef nameOf(Switch Kind) {
  static constexpr StringLiteral Names[] = {"autograd", "autocast",
                                            "collector"};
  static_assert(std::size(Names) == size_t(Switch::Collector) + 1);
  return Names[size_t(Kind)];
}

static StringRef nameOf(Mode Kind) {
  static constexpr StringLiteral Names[] = {"on", "off", "unknown"};
  static_assert(std::size(Names) == size_t(Mode::Unknown) + 1);
  return Names[size_t(Kind)];
}

namespace {

class Printer {
public:
  Printer(const Program &P, const Function &F, raw_ostream &OS)
      : P(P), F(F), OS(OS) {}

  void print(const Instruction &I);
  void print(const Place &Where);

private:
  void printDetail(const Instruction &I);
  void printFlags(const Instruction &I);

  const Program &P;
  const Function &F;
  raw_ostream &OS;
};

} // namespace

void Printer::print(const Place &Where) {
  if (!Where) {
    OS << '_';
    return;
  }
  const Variable &Root = F.Variables[Where.Root];
  if (Root.Kind == Storage::Result)
    OS << "%result";
  else if (Root.Name.empty() || Root.Kind == Storage::Temporary)
    OS << '%' << Where.Root.index();
  else
    OS << Root.Name;
  for (const Selector Next : Where.Path)
    OS << (Next == Element ? "" : ".")
       << StringRef(P.selectors()[Next].Text).split(' ').first;
}

void Printer::printDetail(const Instruction &I) {
  if (I.Kind == Opcode::Use)
    OS << ' ' << nameOf(I.Use);
  else if (I.Kind == Opcode::Compute)
    OS << ' ' << nameOf(I.Op.From);
  else if (I.Kind == Opcode::EnterGuard || I.Kind == Opcode::SetMode)
    OS << ' ' << nameOf(I.Sets) << '=' << nameOf(I.To);
  else if (I.Kind == Opcode::Assume)
    OS << " %" << I.Key.index() << '=' << nameOf(I.To);
  else if (I.Callee)
    OS << " @" << P.Functions[I.Callee].Spelling;
}

void Printer::printFlags(const Instruction &I) {
  const std::pair<bool, StringRef> Flags[] = {
      {I.Appends, "appends"},
      {I.Moves, "moves"},
      {I.Sweeps, "sweeps"},
      {I.OnlyComputes, "only-computes"},
      {I.Op.MayCutGraph, "may-cut-graph"},
      {I.Assumed, "assumed"},
      {I.IsVirtual, "virtual"},
      {I.Op.Alias == Aliasing::View, "view"},
      {I.Op.Alias == Aliasing::MayAlias, "may-alias"},
      {I.Op.Narrows, "narrows"},
      {I.Op.CutsGraph, "cuts-graph"},
      {I.Op.RequiresGrad, "requires-grad"},
      {I.Op.Target == Device::Host, "host"},
      {I.Op.Target == Device::Accelerator, "device"},
      {I.Op.Extent == Size::Small, "small"},
      {I.Op.Extent == Size::Large, "large"}};
  for (const auto &[IsSet, Name] : Flags)
    if (IsSet)
      OS << " [" << Name << ']';
  if (I.Cause && F.Doubts[I.Cause].Kind != Doubt::Untracked)
    OS << " ; " << describe(F.Doubts[I.Cause]);
}

void Printer::print(const Instruction &I) {
  if (I.Dest) {
    print(I.Dest);
    OS << " = ";
  }
  OS << nameOf(I.Kind);
  printDetail(I);
  ListSeparator Comma(",");
  for (const Place &Arg : concat<const Place>(I.Args, I.Settings)) {
    OS << Comma << ' ';
    print(Arg);
  }
  if (I.Subject) {
    OS << " of ";
    print(I.Subject);
  }
  printFlags(I);
}

void printFacts(const Program &P, const Function &F, SourceTexts &Texts,
                raw_ostream &OS) {
  Printer Out(P, F, OS);
  OS << "function @" << F.Spelling << '(';
  interleaveComma(F.Parameters, OS,
                  [&](VariableId V) { Out.print(Place{V, {}}); });
  OS << ") at " << describe(P, F.Text.Begin, Texts) << '\n';
  for (const BlockId B : F.Blocks.ids()) {
    OS << "block " << B.index() << ':';
    for (const BlockId Next : F.Blocks[B].Successors)
      OS << " -> " << Next.index();
    OS << '\n';
    for (const Instruction &I : F.Blocks[B].Instructions) {
      OS << "  ";
      Out.print(I);
      if (I.Kind == Opcode::Boundary && I.At)
        OS << " line "
           << Texts.locate(P.Files[I.At.File].Path, I.At.Offset).Line;
      OS << '\n';
    }
  }
}

} // namespace tensorlife
