//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Reachability in a graph with a node for each member and for each variable.
///
//===----------------------------------------------------------------------===//

#include "analysis/lifetimes/MemberFates.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace tensorlife {

Selector memberIn(const Program &P, const Place &Where) {
  for (const Selector S : reverse(Where.Path))
    if (!P.spelling(S).empty())
      return S;
  return {};
}

bool isOnlyLent(const Instruction &Escape, const Instruction &Previous) {
  return Escape.isUse(UseKind::Pass) ||
         (Previous.isUse(UseKind::Pass) && Previous.At == Escape.At &&
          Previous.Args == Escape.Args);
}

namespace {

/// Where values flow. A pointer to a place has the node of that place.
class FlowGraph {
public:
  using Node = unsigned;
  /// The two sinks. The members, the globals and the variables follow them.
  static constexpr Node Freed = 0, Escaped = 1, FirstMember = 2;

  /// A function passes what a member holds on to another node.
  struct Mention {
    FunctionId In;
    Selector Member;
    Node To;
  };

  explicit FlowGraph(const Program &P);

  DenseSet<Node> reaching(Node Sink) const;

  std::vector<Mention> Mentions;
  /// The functions that give unknown code an object which they were given.
  std::vector<FunctionId> Exposers;

private:
  Node nodeOf(FunctionId F, VariableId V) const;
  Node nodeOf(FunctionId F, const Place &Where) const;
  void addFlow(FunctionId F, const Place &From, Node To);
  void addCall(FunctionId F, const Instruction &Call);
  void addInstruction(FunctionId F, const Instruction &I,
                      const Instruction &Previous);

  const Program &P;
  std::vector<Node> FirstVariables;
  DenseMap<Node, SmallVector<Node, 2>> Sources;
};

} // namespace

FlowGraph::FlowGraph(const Program &P) : P(P) {
  Node Next = FirstMember + P.selectors().size() + P.Globals.size();
  for (const Function &F : P.Functions)
    FirstVariables.push_back(std::exchange(Next, Next + F.Variables.size()));
  for (const FunctionId F : P.Functions.ids()) {
    for (const Block &B : P.Functions[F].Blocks)
      for (const auto [Index, I] : enumerate(B.Instructions))
        addInstruction(F, I, B.Instructions[Index == 0 ? 0 : Index - 1]);
    // Callers out of sight may take over what they are returned.
    if (const Function &Body = P.Functions[F];
        Body.IsDefined &&
        (Body.InHeader || Body.HasHiddenCallers || Body.HasLostCallers))
      Sources[Escaped].push_back(nodeOf(F, Body.Result));
  }
}

FlowGraph::Node FlowGraph::nodeOf(FunctionId F, VariableId V) const {
  if (const GlobalId Shared = P.Functions[F].Variables[V].Shared)
    return FirstMember + P.selectors().size() + Shared.index();
  return FirstVariables[F.index()] + V.index();
}

FlowGraph::Node FlowGraph::nodeOf(FunctionId F, const Place &Where) const {
  const Selector Member = memberIn(P, Where);
  return Member ? FirstMember + Member.index() : nodeOf(F, Where.Root);
}

void FlowGraph::addFlow(FunctionId F, const Place &From, Node To) {
  if (!From)
    return;
  Sources[To].push_back(nodeOf(F, From));
  if (const Selector Member = memberIn(P, From))
    Mentions.push_back({F, Member, To});
}

void FlowGraph::addCall(FunctionId F, const Instruction &Call) {
  const SmallVector<FunctionId, 1> Callees = P.calleesOf(Call);
  if (Callees.empty())
    for (const Place &Arg : drop_begin(Call.Args))
      addFlow(F, Arg, Escaped);
  for (const FunctionId Id : Callees) {
    const Function &Callee = P.Functions[Id];
    for (const auto [Arg, Parameter] : zip(Call.Args, Callee.Parameters))
      addFlow(F, Arg,
              Callee.NotAnalysed.empty() ? nodeOf(Id, Parameter) : Freed);
    Sources[nodeOf(F, Call.Dest)].push_back(nodeOf(Id, Callee.Result));
  }
}

/// Whether the member at the end of \p Where, if any, is only on the way.
static bool endsBehindPointer(const Program &P, const Place &Where) {
  for (const Selector S : reverse(Where.Path))
    if (S == Pointee || !P.spelling(S).empty())
      return S == Pointee;
  return false;
}

void FlowGraph::addInstruction(FunctionId F, const Instruction &I,
                               const Instruction &Previous) {
  if (I.Kind == Opcode::Call) {
    addCall(F, I);
  } else if (I.Kind == Opcode::Closure) {
    // Its captures are what its code reaches through the receiver.
    if (I.Callee && P.Functions[I.Callee].IsLambda)
      addFlow(F, I.Dest, nodeOf(I.Callee, P.Functions[I.Callee].Parameters[0]));
  } else if (I.Kind == Opcode::Copy || I.Kind == Opcode::Bind) {
    // We don't know whose place it is stored in.
    addFlow(F, I.Args[0],
            endsBehindPointer(P, I.Dest) ? Freed : nodeOf(F, I.Dest));
  } else if (I.isUse(UseKind::Free) || I.isUse(UseKind::Adopt)) {
    addFlow(F, I.Args[0], Freed);
  } else if (I.isEscape() && !isOnlyLent(I, Previous)) {
    for (const Place &Arg : I.Args) {
      addFlow(F, Arg, Escaped);
      if (!memberIn(P, Arg) &&
          is_contained(P.Functions[F].Parameters, Arg.Root))
        Exposers.push_back(F);
    }
  }
}

DenseSet<FlowGraph::Node> FlowGraph::reaching(Node Sink) const {
  DenseSet<Node> Found{Sink};
  for (SmallVector<Node> Pending{Sink}; !Pending.empty();)
    if (const auto Known = Sources.find(Pending.pop_back_val());
        Known != Sources.end())
      for (const Node Source : Known->second)
        if (Found.insert(Source).second)
          Pending.push_back(Source);
  return Found;
}

/// \p Root, and all that it may call.
static SetVector<FunctionId> functionsUnder(const Program &P, FunctionId Root) {
  SetVector<FunctionId> Found;
  Found.insert(Root);
  for (size_t Done = 0; Done != Found.size(); ++Done)
    for (const Block &B : P.Functions[Found[Done]].Blocks)
      for (const Instruction &I : B.Instructions)
        Found.set_union(P.calleesOf(I));
  return Found;
}

MemberFates::MemberFates(const Program &P)
    : P(P), Fates(P.selectors().size()), RunBy(P.Functions.size()) {
  for (const FunctionId Id : P.Functions.ids())
    if (const Function &F = P.Functions[Id]; F.IsDestructor && F.Owner)
      for (const FunctionId Callee : functionsUnder(P, Id))
        RunBy[Callee.index()].push_back(F.Owner);

  const FlowGraph Flow(P);
  Hiding.insert(Flow.Exposers.begin(), Flow.Exposers.end());
  const auto ToFree = Flow.reaching(FlowGraph::Freed);
  const auto ToEscape = Flow.reaching(FlowGraph::Escaped);
  DenseSet<FunctionId> Teardowns;
  for (const FlowGraph::Mention &M : Flow.Mentions)
    if (ToFree.contains(M.To))
      Teardowns.insert(M.In);

  for (const FlowGraph::Mention &M : Flow.Mentions) {
    Fate &Known = Fates[M.Member.index()];
    const bool Frees = ToFree.contains(M.To), Escapes = ToEscape.contains(M.To);
    Known.IsFreed |= Frees;
    Known.Escapes |= Escapes;
    Known.EscapesInTeardown |=
        Escapes && (Teardowns.contains(M.In) || !RunBy[M.In.index()].empty());
    if (Frees)
      appendMissing(Known.Freers, ArrayRef(M.In));
    if (Frees || Escapes)
      appendMissing(Known.Destroyers, RunBy[M.In.index()]);
  }
}

bool MemberFates::hidesFrees(FunctionId Function) const {
  return any_of(functionsUnder(P, Function), [&](FunctionId Id) {
    const auto &F = P.Functions[Id];
    return !F.NotAnalysed.empty() ||
           (Hiding.contains(Id) && F.Owner == P.Functions[Function].Owner);
  });
}

bool MemberFates::hidesFrees(ClassId C) const {
  auto IsUnseen = [&](FunctionId Id) {
    const Function &F = P.Functions[Id];
    return !F.Link.Defined || (F.IsDestructor && !F.IsDefined);
  };
  return any_of(P.Classes[C].DeclaredMethods, IsUnseen) ||
         any_of(P.Functions.ids(), [&](FunctionId Id) {
           const Function &F = P.Functions[Id];
           return F.IsDestructor && F.Owner == C && hidesFrees(Id);
         });
}

} // namespace tensorlife
