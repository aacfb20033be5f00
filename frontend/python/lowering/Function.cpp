//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A function's parameters, its way out, and what its facts say of its
/// variables.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"

using namespace llvm;

namespace tensorlife::python {

Lowering::Lowering(World &W, Specialisation &Self)
    : Builder(Self.Facts), W(W), Self(Self), Def(W.Names.Definitions[Self.Of]),
      Now(std::in_place), Exit{Function::Exit, std::nullopt},
      MentionsSince(Current, 0) {
  F.Spelling = Def.Name;
  F.Text = {locate(*Def.Whole), Def.Whole->End};
  F.Link.Defined = At = F.Text.Begin;
  F.IsMain = Def.isModule();
  F.IsLambda = Def.Whole->is(Syntax::Lambda);
  F.IsPartial = Def.IsBroken;
}

/// What an annotation promises, as far as that is of use.
Type Lowering::annotated(const Node &Written) {
  const Node &N = Written.bare();
  Type T;
  if (N.is(Syntax::None))
    return Kind::None;
  if (N.is(Syntax::Binary)) {
    T = annotated(N[Role::Left]);
    T.add(annotated(N[Role::Right]));
    return T;
  }
  if ((N.is(Syntax::Subscript) || N.is(Syntax::GenericType)) &&
      (text(*N.first()).ends_with("Optional") ||
       text(*N.first()).ends_with("Union"))) {
    for (const Node &Part : N.is(Syntax::Subscript)
                                ? drop_begin(N.children())
                                : std::next(N.children().begin())->children())
      T.add(annotated(Part));
    return T;
  }
  if (!N.is(Syntax::Name) && !N.is(Syntax::Attribute))
    return Kind::Unknown;
  const Value Named = evaluate(N);
  if (const Atom *Class = Named.T.sole(Kind::Class))
    return Atom(Kind::Instance, Class->Detail, true);
  const Atom *Library = Named.T.sole(Kind::Library);
  const StringRef Name = Library ? W.word(*Library) : "";
  if (isTensorClass(Name))
    return Kind::Tensor;
  if (Library && isModuleBase(Name))
    return Atom(LayerKind::Unknown);
  if (Name == "torch.device" || Name == "torch.dtype")
    return Name == "torch.device" ? Kind::Device : Kind::Dtype;
  return is_contained({"builtins.int", "builtins.float", "builtins.bool",
                       "builtins.str"},
                      Name)
             ? Kind::Plain
             : Kind::Unknown;
}

void Lowering::bindParameters() {
  const bool HasReceiver = W.takesReceiver(Self.Of);
  F.Parameters.push_back(temporary().Root);
  F.KeyParameters.emplace_back();
  SmallVector<Value, 4> Given;
  for (const auto &[Position, P, T] :
       enumerate(Def.Parameters, Self.Parameters)) {
    Value &V = Given.emplace_back(T, Place{F.Parameters[0], {}});
    if (Position || !HasReceiver) {
      F.Parameters.push_back(temporary().Root);
      F.KeyParameters.push_back(temporary().Root);
      V.Where = Place{F.Parameters.back(), {}} / Pointee;
      V.Key = F.KeyParameters.back();
    }
    if (!T.isTracked())
      V.Where = {};
    if (const Type Promised = T.is(Kind::Unknown) && P.Annotation
                                  ? annotated(*P.Annotation)
                                  : Type();
        !Promised.empty() && !Promised.has(Kind::Unknown))
      V = Promised.is(Kind::Layer)
              ? asModel(V)
              : Value(Promised.opened(),
                      Promised.isTracked() ? value(Origin::Unknown) : Place());
    // A custom operator's first input is what it computes on.
    if (Position == 1 && V.T.is(Kind::Unknown) &&
        isGraphNode(Def.Parameters[0].Name))
      V = Value(Kind::Opaque, value(Origin::Unknown));
    // A module that knows of training gets another layer's output then.
    if (Position == 1 && HasReceiver && T.is(Kind::Unknown) &&
        Def.Name == "forward" && Def.OwnAttributes.contains("training")) {
      V = Value(
          V.T.isTracked() ? V.T : Kind::Opaque,
          runLayer(*this, LayerKind::Weighted, Value(), Arguments(*Def.Whole))
              .Where);
      use(UseKind::Escape, V.Where);
    }
  }

  for (const auto &[Name, Facts] : Def.Bound) {
    Local &L = Locals[addLocal(Name, Facts)];
    if (Def.isModule() || Facts.IsCaptured)
      L.Shared = &W.variable(Self.Of, Name);
    L.IsGlobal =
        Def.isModule() && (Facts.IsCaptured || W.read(L.Shared->IsImported));
  }
  for (const auto &[P, V] : zip(Def.Parameters, Given)) {
    const unsigned Number = *findLocal(P.Name);
    Local &L = Locals[Number];
    L.Key = V.Key;
    // A callee that only uses a container leaves it in its caller's variable.
    if (L.Shared || Def.Models.contains(P.Name)) {
      store(P.Name, V);
      continue;
    }
    put(cellOf(L), V);
    binding(Number).T = L.Ever = V.T;
    L.Widest = ScopeId(0);
  }
  At = F.Text.Begin;
  // A wrapper gets the arguments first.
  if (W.function(Self.Of).HasUnknownDecorator)
    for (const Value &V : Given)
      if (V.Where)
        use(UseKind::Glimpse, V.Where);
  if (!W.function(Self.Of).IsMemoised)
    return;
  read(UseKind::Metadata, ArrayRef(Given).drop_front(HasReceiver),
       Access::Identity);
  if (HasReceiver)
    use(UseKind::Memoise, Place{F.Parameters[0], {}});
}

void Lowering::callAsFramework() {
  F.Text.End = F.Text.Begin.Offset;
  F.Parameters.push_back(temporary().Root);
  Arguments Args(*Def.Whole,
                 Value(Self.Parameters[0], Place{F.Parameters[0], {}}));
  // The framework puts the model and each batch on the device.
  use(UseKind::MoveModel);
  if (Self.Protocol->endsEpoch())
    use(UseKind::EndEpoch);
  for (const Parameter &P : drop_begin(Def.Parameters))
    if (P.Kind == Parameter::Plain && !(P.Default && Self.Protocol->GetsModel))
      Args.Positional.emplace_back(Kind::Unknown);
  if (Self.Protocol->GetsModel && Args.Positional.size() > 1)
    Args.Positional[1] = asModel(Args[1]);
  emit(Opcode::EnterGuard).To = Self.Protocol->Runs;
  const Value Result = invoke(Self.Of, {}, Args);
  if (Self.Protocol->IsDifferentiated) {
    const Value Loss = forEachAtom(Result, [&](Atom A, const Value &V) {
      if (A.K != Kind::Container)
        return V;
      return getEntry(A, V, W.shape(A).isMapping() ? keyOf("loss") : keyOf(0U));
    });
    use(UseKind::Backward, placeOf(Loss));
    use(UseKind::Optimize);
  } else {
    escape(Result);
  }
  emit(Opcode::LeaveGuard);
  link(Current, Function::Exit);
}

void Lowering::finishVariables() {
  const bool IsNotebook =
      Def.isModule() && StringRef(W.P.Files[Def.File].Path).ends_with(".ipynb");
  for (Local &L : Locals) {
    for (const Place &Cell : {L.Cell, L.Storage}) {
      if (!Cell || L.IsGlobal)
        continue;
      F.Variables[Cell.Root].In =
          L.Widest && !L.Facts.IsCaptured ? L.Widest : ScopeId(0);
      if (L.Facts.IsCaptured)
        continue;
      emit(Opcode::End, Cell);
      if (L.IsPinned || !L.Ever.isTracked())
        continue;
      Name N;
      N.Where = Cell;
      N.Text = L.Name;
      N.Release = "del " + N.Text;
      N.Visible = F.Text;
      if (IsNotebook)
        N.Hazard = "another cell may be run again";
      // Every check empties a container in the same way, since a clear() would
      // fail after another's del.
      const bool IsCleared =
          Cell == L.Storage && none_of(L.Ever, [&](Atom A) {
            return A.K == Kind::Container && W.shape(A).Form == Shape::Tuple;
          });
      if (IsCleared) {
        N.Release = N.Text + ".clear()";
        N.Visible = L.Visible;
        if (!L.Ever.is(Kind::Container))
          N.Hazard = "the name may not mean a container there";
      }
      F.Locals.push_back(F.Names.add(std::move(N)));
      if (IsCleared)
        F.Containers.push_back(F.Locals.back());
    }
  }
  if (Def.HasForeignNames)
    F.Caveat = "two of the function's names may be one to Python";
  if (IsNotebook)
    F.Caveat = "the cells of a notebook may be run in any order";
}

/// Most variables never hold anything that is tracked.
void Lowering::dropUnusedFacts() {
  auto OnlyDefines = [&](const Instruction &I) {
    if (I.isUse(UseKind::Mention))
      return I.Args[0].Path.empty();
    if (!I.Dest || is_contained(I.Dest.Path, Pointee) ||
        is_contained(I.Dest.Path, Gradient))
      return false;
    return I.Kind == Opcode::Clear || I.Kind == Opcode::End ||
           I.computes(Origin::Unknown) ||
           (isTemporary(I.Dest) && (I.Kind == Opcode::Bind || I.Op.IsPart));
  };
  BitVector Used(F.Variables.size());
  auto Mark = [&](const Place &P) {
    if (P)
      Used.set(P.Root.index());
  };
  for (const VariableId V : F.Variables.ids())
    Used[V.index()] =
        F.Variables[V].Shared || (V == F.Result && Returned.isTracked());
  auto IsNeeded = [&](const Instruction &I) {
    return !OnlyDefines(I) ||
           Used.test((I.Dest ? I.Dest : I.Args[0]).Root.index());
  };
  for (size_t Before = ~size_t{0};
       std::exchange(Before, Used.count()) != Used.count();)
    for (const Block &B : reverse(F.Blocks))
      for (const Instruction &I : reverse(B.Instructions))
        if (IsNeeded(I)) {
          for_each(I.Args, Mark);
          for_each(I.Settings, Mark);
          Mark(I.Dest);
          Mark(I.Subject);
        }
  for (Block &B : F.Blocks) {
    bool IsUnfollowed = false;
    // One piece of unknown code in a statement is as good as many.
    erase_if(B.Instructions, [&](const Instruction &I) {
      IsUnfollowed &= I.Kind != Opcode::Boundary &&
                      I.Kind != Opcode::EnterGuard &&
                      I.Kind != Opcode::LeaveGuard;
      return !IsNeeded(I) || (I.isUse(UseKind::Unfollowed) &&
                              std::exchange(IsUnfollowed, true));
    });
  }
  erase_if(F.Locals, [&](NameId Id) {
    return !Used.test(F.Names[Id].Where.Root.index());
  });
}

/// About half of the blocks only lead on, and each would cost a step in every
/// context.
static void dropEmptyBlocks(Function &F) {
  auto OnlyLeadsOn = [&](BlockId B) {
    return B != Function::Entry && F.Blocks[B].Instructions.empty() &&
           F.Blocks[B].Successors.size() == 1;
  };
  std::vector<BlockId> Numbers(F.Blocks.size());
  unsigned Count = 0;
  for (const BlockId B : F.Blocks.ids())
    if (!OnlyLeadsOn(B))
      Numbers[B.index()] = BlockId(Count++);
  // Each loop has an instruction, so each such chain ends.
  for (const BlockId B : F.Blocks.ids()) {
    BlockId End = B;
    while (!Numbers[End.index()])
      End = F.Blocks[End].Successors[0];
    Numbers[B.index()] = Numbers[End.index()];
  }
  IdVector<Block> Kept;
  Kept.resize(Count);
  for (const BlockId B : F.Blocks.ids()) {
    if (OnlyLeadsOn(B))
      continue;
    Block &Same = Kept[Numbers[B.index()]];
    // This leaves their spare room behind.
    Same.Instructions.append(
        std::make_move_iterator(F.Blocks[B].Instructions.begin()),
        std::make_move_iterator(F.Blocks[B].Instructions.end()));
    for (const BlockId Next : F.Blocks[B].Successors)
      appendMissing(Same.Successors, ArrayRef(Numbers[Next.index()]));
  }
  F.Blocks = std::move(Kept);
}

/// Where a guard may first be evaluated: a decorator is with its definition.
static unsigned startOfGuards(const Lowering &Out) {
  unsigned Start =
      Out.Def.isModule() ? Out.F.Text.End : Out.F.Text.Begin.Offset;
  for (const Block &B : Out.F.Blocks)
    for (const Instruction &I : B.Instructions)
      if (I.At && (I.Kind == Opcode::Call || I.computes(Origin::Model)))
        Start = std::min(Start, I.At.Offset);
  return Start;
}

/// How the file spells torch.no_grad(), if it can.
static std::string findGuard(Lowering &Out) {
  const unsigned Start = startOfGuards(Out);
  const DefinitionId Module = Out.W.Names.Modules[Out.Def.File.index()];
  for (const auto &[Wanted, Suffix] :
       {std::pair("torch", ".no_grad()"), std::pair("torch.no_grad", "()")})
    for (const auto &[Name, End] : Out.W.Names.Definitions[Module].Imported) {
      const Atom *Library =
          Out.W.variable(Module, Name).Value.Held.sole(Kind::Library);
      if (Library && Out.W.word(*Library) == Wanted && End <= Start &&
          Out.W.Names.binderOf(Out.Self.Of, Name) == Module)
        return (Name + Suffix).str();
    }
  return {};
}

static bool computesWithTensors(const Specialisation &S) {
  auto Computes = [](const Instruction &I) {
    return I.isBackward() || I.computes(Origin::Model) ||
           (I.computes(Origin::Operator) && !I.Op.IsPart);
  };
  return any_of(
             S.Callees,
             [](const Specialisation *Callee) { return Callee->Computes; }) ||
         any_of(S.Facts.Blocks, [&](const Block &B) {
           return any_of(B.Instructions, Computes);
         });
}

void Lowering::lower() {
  if (Self.Protocol)
    return callAsFramework();
  const FunctionInfo &Info = W.function(Self.Of);
  W.watch(W.function(Self.Of));
  if (Info.Guard)
    emit(Opcode::EnterGuard).To = *Info.Guard;
  if (Info.Autocasts)
    switchAutocast(Mode::On);
  if (Info.HasUnknownDecorator) {
    Blame = {Doubt::Indirect};
    use(UseKind::Unfollowed);
    F.Caveat = "the function has a decorator that is not followed";
  }
  bindParameters();
  Blame = {};
  Start = Current;
  if (Def.IsGenerator)
    fallThrough();
  if (F.IsLambda) {
    lowerReturn(evaluate(*Def.Body));
  } else {
    lowerSuite(*Def.Body, Condition::Always);
    if (Now)
      lowerReturn(Def.IsGenerator ? Type() : Kind::None);
  }
  if (!Exit.Known)
    Returned.add(Kind::None);

  Current = Function::Exit;
  At = {};
  if (Info.HasUnknownDecorator && Returned.isTracked()) {
    use(UseKind::Metadata, Place{F.Result, {}}).Accesses = Access::Any;
    use(UseKind::Glimpse, Place{F.Result, {}});
  }
  // The wrapper or a later caller gets this result, and may differentiate it.
  if (Info.SharesResult && Returned.isTracked()) {
    use(UseKind::Escape, Place{F.Result, {}});
    use(UseKind::InspectGraph, Place{F.Result, {}});
  }
  finishVariables();
  if (Info.Autocasts)
    switchAutocast(Mode::Off);
  if (Info.Guard)
    emit(Opcode::LeaveGuard);
  if (NeedsAnotherPass)
    return W.invalidate(Self);
  W.write(Self.Result, Returned);
  dropUnusedFacts();
  Self.Computes = computesWithTensors(Self);
  if (Self.Computes && Def.Owner && isImplicitMethod(Def.Name))
    W.set(W.AltersModules);
  dropEmptyBlocks(F);
  std::apply([](auto &...Table) { (Table.shrinkToFit(), ...); },
             std::tie(F.Variables, F.Statements, F.Sites, F.Names, F.Doubts));
  F.GuardType = findGuard(*this);
  if (Def.Whole->is(Syntax::Function) && !Def.IsGenerator &&
      !text(*Def.Whole).starts_with("async"))
    F.Heading = F.Text.Begin;
  // A guard that a generator holds at a yield would cover its consumer.
  if (Def.IsGenerator || text(*Def.Whole).starts_with("async"))
    F.Caveat = "other code runs while the function is suspended";
}

void lowerFunction(World &W, Specialisation &S) {
  S.Facts = {};
  S.NonTensors = BitVector(W.Names.Definitions[S.Of].Whole->Size);
  S.Expressions.clear();
  Lowering(W, S).lower();
}

} // namespace tensorlife::python
