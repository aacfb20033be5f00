//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Statements, and the paths between them.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tensorlife::python {

void Lowering::join(State &Into, const State &From) {
  if (!From || !Into) {
    Into = From ? From : Into;
    return;
  }
  Into->resize(std::max(Into->size(), From->size()));
  static const Binding Unbound;
  for (auto [Number, Mine] : enumerate(*Into)) {
    const Binding &Theirs = Number < From->size() ? (*From)[Number] : Unbound;
    Mine.T.add(Theirs.T);
    Mine.Depth = std::min(Mine.Depth, Theirs.Depth);
    Mine.Traits &= Theirs.Traits;
    if (!(Mine.Entry == Theirs.Entry))
      Mine.Entry = {};
  }
}

void Lowering::offer(Junction &To) {
  if (Now)
    link(Current, To.Block);
  join(To.Known, Now);
}

void Lowering::jump(Junction &To) {
  flushMentions();
  offer(To);
  Now.reset();
}

void Lowering::arrive(Junction &Here) {
  jump(Here);
  // Code that no path reaches still names its variables, on the nearest path.
  if (!Here.Known)
    return;
  Current = Here.Block;
  Now = std::move(Here.Known);
  MentionsSince = {Current, 0};
}

void Lowering::lowerSuite(const Node &Body, Condition How) {
  if (!Now)
    return mentionAll(Body);
  const SaveAndRestore InSuite(Suite, Range{locate(Body), Body.End});
  const SaveAndRestore Under(Runs, How);
  const SaveAndRestore Here(At);
  const Node *Last = nullptr;
  for (const Node &N : Body.children()) {
    if (!Now)
      break;
    const Node *Previous = std::exchange(Last, &N);
    if (N.is(Syntax::Expression) && N.first() &&
        N.first()->is(Syntax::String) && !N.contains(Syntax::Interpolation))
      continue;
    StatementId &Known = Statements[&N];
    if (!Known) {
      Statement S;
      S.Kind = N.is(Syntax::Return)       ? Statement::Return
               : N.is(Syntax::Break)      ? Statement::Break
               : N.is(Syntax::Continue)   ? Statement::Continue
               : N.is(Syntax::If)         ? Statement::Branch
               : N.is(Syntax::Expression) ? Statement::Expression
                                          : Statement::Other;
      S.Text = {locate(N), N.End};
      S.Parent = Of;
      S.Block = Suite;
      S.PreviousEnd = Previous ? Previous->End : N.Begin;

      S.In = In;
      S.Editable = !IsRepeatedText;
      S.Runs = Runs;
      Known = F.Statements.add(std::move(S));
    }
    const SaveAndRestore Within(Of, Known);
    At = locate(N);
    emit(Opcode::Boundary);
    MentionsSince = {Current, F.Blocks[Current].Instructions.size()};
    for (Junction *Handler : Handlers)
      join(Handler->Known, Now);
    lowerStatement(N);
    flushMentions();
  }
}

void Lowering::lowerAssignment(const Node &N) {
  SmallVector<const Node *, 1> Targets;
  if (const Node *Annotation = N.child(Role::Type))
    escapeNamed(*Annotation);
  const Node *Source = &N;
  for (; Source && Source->is(Syntax::Assignment);
       Source = Source->child(Role::Right))
    Targets.push_back(&(*Source)[Role::Left]);
  if (!Source || (Targets.size() == 1 && fillVariable(*Targets[0], *Source)))
    return;
  Differentiated = Def.Differentiated.contains(&N) ? Source : nullptr;
  Value V = evaluate(*Source);
  if (Source->is(Syntax::Call))
    switchGradMode(*this, V);
  // backward() would throw if the result of this unknown call had no graph.
  const ArrayRef<Instruction> Emitted = F.Blocks[Current].Instructions;
  const bool IsUnknown =
      V.Where ? !Emitted.empty() && Emitted.back().computes(Origin::Unknown) &&
                    Emitted.back().Dest == V.Where
              : V.T.has(Kind::Unknown);
  if (IsUnknown && Def.Differentiated.contains(&N))
    V = runLayer(*this, LayerKind::Unknown, Kind::Unknown, Arguments(*Source));
  if (Targets.size() > 1) {
    markAliased(V.T);
    V = V.IsFresh ? Value(V.T, put(temporary(), V).Dest) : snapshot(V);
  }
  for (const Node *Target : Targets) {
    At = locate(*Target);
    assign(*Target, V);
  }
}

/// Whether the member or the entry \p Target may have its first value, \p Old,
/// from a store that is not followed.
bool Lowering::mayBeUnset(const Node &Target, const Value &Old) {
  if (!Target.is(Syntax::Attribute))
    return Target.is(Syntax::Subscript) && Old.T.has(Kind::Unknown);
  const ClassDefinitionId Class = W.receiverOf(Self);
  return !Class || text(Target[Role::Object]) != Def.Parameters[0].Name ||
         !W.initialises(Class, text(Target[Role::Name]));
}

void Lowering::lowerAugmented(const Node &N) {
  const Node &Target = N[Role::Left];
  const StringRef Operator = text(N[Role::Operator]).drop_back();
  const size_t Calls = Self.Callees.size();
  const Value Old = evaluate(Target);
  // A getter, or indexing by a tensor, gives a copy that is then stored back.
  const ArrayRef<Instruction> Emitted = F.Blocks[Current].Instructions;
  const bool IsCopy =
      (Self.Callees.size() != Calls && Old.Where && isTemporary(Old.Where)) ||
      (Target.is(Syntax::Subscript) && !Emitted.empty() &&
       Emitted.back().Op.MayBeOperand);
  const Value Change = evaluate(N[Role::Right]);
  At = locate(N);
  if (Old.T.empty() || Change.T.empty())
    return;
  // A tuple that was made for this variable grows as a list does.
  if (const Type Lists = Old.T.filtered([&](Atom A) {
        return A.K == Kind::Container && (W.shape(A).Form != Shape::Tuple ||
                                          W.shape(A).Home == text(Target));
      });
      !Lists.empty() && !Old.T.mayBeTensor()) {
    for (const Atom A : Lists)
      extend(A, Old, Change, N);
    return;
  }
  // A number that gains a tensor is from then on a tensor that is changed in
  // place, so it is taken to be one from the start.
  if (Old.Where && Old.T.mayBeTensor() && !Old.T.has(Kind::Container)) {
    // The change needs a value to act on, even where no store in sight has
    // made one, as with a class's default.
    if (!isTemporary(Old.Where) && mayBeUnset(Target, Old))
      choose(2, [&](unsigned IsUnset) {
        if (IsUnset)
          emit(Opcode::Clear, Old.Where).Assumed = true;
      });
    mutate(*this, Old, Change);
    if (IsCopy)
      assign(Target, Old);
    return;
  }
  Value New = binary(Operator, Old, Change, N);
  if (const std::optional<unsigned> Number = findLocal(text(Target));
      Number && New.T.isPlain() && Operator == "+" &&
      Change.T.is(Kind::Integer))
    New.Key = counter().Key;
  assign(Target, New);
}

void Lowering::lowerDelete(const Node &Written) {
  const Node &Target = Written.bare();
  if (Target.is(Syntax::Name))
    unbind(text(Target));
  else if (Target.is(Syntax::Attribute))
    assign(Target, Kind::None);
  else if (Target.is(Syntax::Subscript))
    deleteSubscript(Target);
  else
    for (const Node &Part : Target.children())
      lowerDelete(Part);
}

void Lowering::lowerIf(const Node &N) {
  Junction Done = junction();
  Condition Otherwise = Runs;
  auto LowerArm = [&](const Node &Arm) {
    const Node &Test = Arm[Role::Condition];
    noteTested(Test);
    Junction Taken = junction(), Next = junction();
    if (!Now)
      mentionAll(Test);
    branch(Test, Taken, Next);
    const BlockId Fork = Current;
    const bool IsSure = !Taken.Known || !Next.Known;
    arrive(Taken);
    lowerSuite(Arm[Role::Body], IsSure ? Otherwise : conditionOf(Test, true));
    jump(Done);
    Current = Fork;
    arrive(Next);
    Otherwise = IsSure ? Otherwise : conditionOf(Test, false);
  };
  const Node &Flag = N[Role::Condition].is(Syntax::Not)
                         ? *N[Role::Condition].first()
                         : N[Role::Condition];
  F.Statements[Of].TestsFlag =
      Flag.is(Syntax::Name) || Flag.is(Syntax::Attribute);
  LowerArm(N);
  for (const Node &Arm : N.children())
    if (Arm.is(Syntax::Elif))
      LowerArm(Arm);
    else if (Arm.is(Syntax::Else))
      lowerSuite(Arm[Role::Body], Otherwise);
  arrive(Done);
}

void Lowering::lowerMatch(const Node &N) {
  SmallVector<Value, 1> Subjects;
  for (const Node &Part : N.children())
    if (Part.As != Role::Body)
      Subjects.push_back(evaluate(Part));
  Junction Done = junction();
  for (const Node &Case : N[Role::Body].children()) {
    Junction Next = junction(), Taken = junction();
    flushMentions();
    offer(Next);
    fallThrough();
    // A dotted name in a pattern is read.
    for (const Node &Pattern : Case.children())
      if (Pattern.is(Syntax::Other) && text(Pattern).contains('.'))
        escapeNamed(Pattern);
    for (const Node &Pattern : Case.children())
      for (const Node &Part :
           Pattern.is(Syntax::Other) ? Pattern.subtree() : ArrayRef<Node>())
        if (Part.is(Syntax::Name) && Def.Bound.count(text(Part)) &&
            !load(text(Part)).T.has(Kind::Class)) {
          for_each(Subjects, [&](const Value &V) { escape(V); });
          Type Either = load(text(Part)).T.filtered([](Atom A) {
            return A.K >= Kind::Library && !A.isTracked();
          });
          store(text(Part), Either.empty() ? Kind::Unknown : Either);
        }
    if (const Node *Guard = Case.child(Syntax::IfClause);
        Guard && Guard->first())
      branch(*Guard->first(), Taken, Next);
    arrive(Taken);
    lowerSuite(Case[Role::Body], Condition::Sometimes);
    jump(Done);
    arrive(Next);
  }
  arrive(Done);
}

void Lowering::lowerRepeated(const Node &N, Junction &Done,
                             function_ref<void()> Enter,
                             function_ref<void()> Body, Junction *Break) {
  flushMentions();
  const ScopeId Outer = In,
                Repeated = F.Scopes.add({Scope::Loop, In, locate(N)});
  In = Repeated;
  Loops.push_back({&N, Repeated, {}});
  for (const auto &[Number, Carried] : enumerate(Self.LoopTypes[&N]))
    binding(Number).T.add(Carried);
  const State AtHead = Now;
  const BlockId Head = fallThrough();
  Junction Latch = junction();
  Enter();
  Enclosures.push_back({Break, &Latch});
  Body();
  Enclosures.pop_back();
  arrive(Latch);

  if (Now) {
    At = locate(N);
    emit(Opcode::NextIteration);
    link(Current, Head);
    std::vector<Type> &Carried = Self.LoopTypes[&N];
    for (const unsigned Number : Loops.back().Carried) {
      Type Known = Number < AtHead->size() ? (*AtHead)[Number].T : Type();
      if (!Known.add(binding(Number).T))
        continue;
      Carried.resize(std::max<size_t>(Carried.size(), Number + 1));
      NeedsAnotherPass |= Carried[Number].add(Known);
    }
  }
  // The engine orders a loop's body before its exit if that comes last.
  for (Block &B : drop_begin(F.Blocks, Head.index()))
    std::stable_partition(
        B.Successors.begin(), B.Successors.end(), [&](BlockId Next) {
          return Next != Done.Block &&
                 (ArrayRef(F.Blocks[Next].Successors) != ArrayRef(Done.Block) ||
                  !F.Blocks[Next].Instructions.empty());
        });
  Loops.pop_back();
  In = Outer;
  for (Junction *After : {&Done, Break}) {
    if (!After || !After->Known)
      continue;
    join(After->Known, Now);
    for (Binding &Bound : *After->Known) {
      Bound.Depth = std::min<unsigned>(Bound.Depth, Loops.size());
      Bound.Entry = {};
    }
  }
  Now.reset();
}

void Lowering::lowerLoop(const Node &N) {
  const Value Iterable =
      N.is(Syntax::For) ? snapshot(evaluate(N[Role::Right])) : Value();
  Junction Done = junction(), Break = junction();
  auto Enter = [&] {
    if (N.is(Syntax::While)) {
      Junction Body = junction();
      branch(N[Role::Condition], Body, Done);
      return arrive(Body);
    }
    offer(Done);
    fallThrough();
    const Value Next = nextOf(Iterable, N);
    F.Scopes[In].Counter = Next.Key;
    assign(N[Role::Left], Next);
  };
  lowerRepeated(
      N, Done, Enter,
      [&] {
        lowerSuite(N[Role::Body],
                   Runs == Condition::Sometimes ? Condition::Always : Runs);
        for (const Node &S : N[Role::Body].children())
          F.Scopes[In].Last = Statements.lookup(&S);
      },
      &Break);
  arrive(Done);
  if (const Node *Else = N.child(Syntax::Else))
    lowerSuite((*Else)[Role::Body], Condition::Sometimes);
  arrive(Break);
}

/// Runs what the statements from the innermost down to \p Depth do on the way
/// out.
void Lowering::leave(size_t Depth) {
  const SmallVector<Enclosure> All = Enclosures;
  while (Enclosures.size() > Depth)
    if (const Enclosure Left = Enclosures.pop_back_val(); Left.Leave && Now)
      Left.Leave();
  Enclosures = All;
}

void Lowering::lowerReturn(const Value &V) {
  // The facts know no tests of a type. They would have the last arm of a walk
  // down nested containers return even those that earlier arms have rebuilt.
  const std::optional<unsigned> Number =
      V.Written ? findLocal(text(*V.Written)) : std::nullopt;
  if (Number && V.Where && !V.T.mayBeTensor() &&
      Locals[*Number].Facts.IsParameter && Locals[*Number].Facts.Stores == 1 &&
      any_of(Locals[*Number].Ever, [&](Atom A) {
        return A.K == Kind::Container && !is_contained(V.T, A);
      })) {
    escape(V);
    return lowerReturn(Kind::Unknown);
  }
  Returned.add(V.T);
  keep(Place{F.Result, {}}, V);
  flushMentions();
  leave(0);
  jump(Exit);
}

void Lowering::lowerStatement(const Node &N) {
  if (!N.child(Syntax::Block) && !N.is(Syntax::Decorated) &&
      N.contains(Syntax::Error)) {
    evaluateUnknown(N);
    return;
  }
  switch (N.Kind) {
  case Syntax::Expression:
    for (const Node &Part : N.children())
      if (Part.is(Syntax::Assignment))
        lowerAssignment(Part);
      else if (Part.is(Syntax::AugmentedAssignment))
        lowerAugmented(Part);
      else if (const Value V = evaluate(Part);
               V.T.has(Kind::Guard) && Part.is(Syntax::Call))
        switchGradMode(*this, V);
    return;
  case Syntax::Return:
    // A generator's result travels in an exception.
    if (N.first() && Def.IsGenerator)
      escape(evaluate(*N.first()));
    return lowerReturn(N.first() && !Def.IsGenerator
                           ? evaluate(*N.first())
                           : Value(Def.IsGenerator ? Type() : Kind::None));
  case Syntax::Break:
  case Syntax::Continue:
    for (size_t Depth = Enclosures.size(); Depth--;)
      if (const Enclosure Loop = Enclosures[Depth]; Loop.Break) {
        leave(Depth + 1);
        return jump(N.is(Syntax::Break) ? *Loop.Break : *Loop.Continue);
      }
    return;
  case Syntax::Raise:
  case Syntax::Assert:
    for (const Node &Part : N.children()) {
      const Value V = evaluate(Part);
      // A message shows whether a tensor has a graph.
      read(UseKind::Data, V,
           &Part == N.first() ? Access::None : Access::GradFlag);
      // A handler's variable is not followed.
      if (V.T.has(Kind::Instance))
        escape(V);
    }
    if (N.is(Syntax::Assert))
      return;
    At = locate(N);
    use(UseKind::Throw);
    if (!Handlers.empty())
      return jump(*Handlers.back());
    flushMentions();
    return Now.reset();
  case Syntax::Delete:
    return lowerDelete(N);
  case Syntax::If:
    return lowerIf(N);
  case Syntax::Match:
    return lowerMatch(N);
  case Syntax::For:
  case Syntax::While:
    return lowerLoop(N);
  case Syntax::Try:
    return lowerTry(N);
  case Syntax::With:
    return lowerWith(to_vector(make_pointer_range(N.first()->children())), N);
  case Syntax::Import:
  case Syntax::ImportFrom:
    return lowerImport(N);
  case Syntax::Function:
    return defineFunction(N);
  case Syntax::Class:
    return defineClass(N, nullptr);
  case Syntax::Decorated:
    if (const Node &Defined = N[Role::Definition]; Defined.is(Syntax::Class))
      defineClass(Defined, &N);
    else if (Defined.is(Syntax::Function))
      defineFunction(Defined);
    return;
  case Syntax::Pass:
  case Syntax::Global:
  case Syntax::Nonlocal:
    return;
  default:
    evaluateUnknown(N);
  }
}

} // namespace tensorlife::python
