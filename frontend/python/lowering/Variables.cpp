//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Loads and stores of variables, and the targets of assignments.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/models/Models.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tensorlife::python {

std::optional<unsigned> Lowering::findLocal(StringRef Name) const {
  const auto Found = LocalNumbers.find(Name);
  return Found == LocalNumbers.end() ? std::nullopt
                                     : std::optional(Found->second);
}

unsigned Lowering::addLocal(StringRef Name, Binder Facts) {
  Local &L = Locals.emplace_back();
  L.Name = Name;
  L.Facts = Facts;
  return LocalNumbers[Name] = Locals.size() - 1;
}

Lowering::Binding &Lowering::binding(unsigned Number) {
  if (!Now)
    Now.emplace();
  if (Now->size() <= Number)
    Now->resize(Number + 1);
  return (*Now)[Number];
}

Place Lowering::globalCell(GlobalId &Id, DefinitionId Module, StringRef Name) {
  if (!Id) {
    Global G;
    G.Name = Name;
    G.Link.Defined = {W.Names.Definitions[Module].File, 0};
    G.Initialiser = FunctionId(W.function(Module).Specialisations[0]->Number);
    Id = W.P.Globals.add(std::move(G));
  }
  Place &Cell = GlobalCells[Id];
  if (!Cell) {
    Cell = variable(Storage::Global, Name);
    F.Variables[Cell.Root].Shared = Id;
  }
  return Cell;
}

Place Lowering::cellOf(Local &L) {
  if (!L.Cell)
    L.Cell = L.IsGlobal ? globalCell(L.Shared->Cell, Self.Of, L.Name)
                        : variable(Storage::Local, L.Name);
  return L.Cell;
}

Place Lowering::storageOf(Local &L) {
  if (!L.Storage)
    L.Storage = L.IsGlobal ? globalCell(L.Shared->Storage, Self.Of, L.Name)
                           : variable(Storage::Local, L.Name);
  return L.Storage;
}

/// A closure points to the variables that it shares.
Place Lowering::capturedCell(StringRef Name) {
  return Place{F.Parameters[0], {}} / Pointee / W.P.field(("#" + Name).str()) /
         Pointee;
}

void Lowering::noteUse(Local &L, unsigned Depth) {
  ScopeId Needed = Depth ? Loops[Depth - 1].Scope : ScopeId(0);
  ScopeId Known = L.Widest ? L.Widest : Needed;
  while (Known != Needed) {
    ScopeId &Inner = Known < Needed ? Needed : Known;
    Inner = F.Scopes[Inner].Parent;
  }
  L.Widest = Known;
}

/// A name has to be bound wherever it is read, even if no fact needs its value.
void Lowering::flushMentions() {
  const ArrayRef<Instruction> Emitted =
      F.Blocks[MentionsSince.first].Instructions;
  const size_t Since = std::min(MentionsSince.second, Emitted.size());
  // A new instruction may move those that Emitted refers to.
  for (const Instruction &I : drop_begin(Emitted, Since))
    for (const Place &Arg : I.Args)
      erase(Mentions, Arg.Root);
  for (const VariableId V : std::exchange(Mentions, {}))
    use(UseKind::Mention, Place{V, {}});
  MentionsSince = {Current, F.Blocks[Current].Instructions.size()};
}

void Lowering::mentionAll(const Node &N) {
  for (const Node &Part : N.subtree())
    if (const std::optional<unsigned> Number =
            Part.is(Syntax::Name) ? findLocal(text(Part)) : std::nullopt)
      for (const Place &Cell : {Locals[*Number].Cell, Locals[*Number].Storage})
        if (Cell)
          use(UseKind::Mention, Cell);
}

void Lowering::escapeNamed(const Node &N) {
  for (const Node &Part : N.subtree())
    if (Part.is(Syntax::Name) && Part.As != Role::Name)
      if (const Value Named = load(text(Part)); Named.T.isTracked())
        escape(Named);
}

void Lowering::readVariables() {
  F.Caveat = "the function may reach its variables by their names";
  W.function(W.Names.Modules[Def.File.index()]).IsReflected = true;
  for (const auto &[Number, L] : enumerate(Locals))
    if (binding(Number).T.isTracked() && findLocal(L.Name) == Number)
      escape(load(L.Name));
}

static bool livesAt(World &W, Atom A, StringRef Home, DefinitionId Scope) {
  if (A.K != Kind::Container)
    return false;
  const Shape &S = W.shape(A);
  return !S.IsAliased && S.Home == Home && S.HomeScope == Scope;
}

Value Lowering::loadFromHome(const Type &T, const Place &Cell,
                             function_ref<Place()> Storage, StringRef Home,
                             DefinitionId Scope) {
  if (!T.isTracked() || !Cell)
    return T;
  const Type Elsewhere =
      T.filtered([&](Atom A) { return !livesAt(W, A, Home, Scope); });
  if (Elsewhere == T)
    return {T, Cell};
  Value Direct(T, Storage());
  Direct.IsDirect = true;
  return Elsewhere.isTracked() ? anyOf({Direct, Value(Elsewhere, Cell)})
                               : Direct;
}

Instruction *Lowering::storeAtHome(const Place &Cell,
                                   function_ref<Place()> Storage,
                                   const Type &Old, const Value &V,
                                   StringRef Home, DefinitionId Scope) {
  if (const Atom *Made =
          V.IsFresh && !Home.empty() ? V.T.sole(Kind::Container) : nullptr) {
    Shape &S = W.shape(*Made);
    if (S.Home.empty() && !S.isLazy() && !S.isModule() && !S.IsAliased)
      std::tie(S.Home, S.HomeScope) = std::tie(Home, Scope);
    if (livesAt(W, *Made, Home, Scope)) {
      if (any_of(Old, [&](Atom A) {
            return A.isTracked() && !livesAt(W, A, Home, Scope);
          }))
        emit(Opcode::Clear, Cell);
      emit(Opcode::Copy, Storage(), V.Where);
      return nullptr;
    }
    // The same expression may be assigned to several targets.
    markAliased(V.T);
  }
  keep(Cell, V);
  const size_t Store = F.Blocks[Current].Instructions.size() - 1;
  if (any_of(Old, [&](Atom A) { return livesAt(W, A, Home, Scope); }))
    emit(Opcode::Clear, Storage());
  return &F.Blocks[Current].Instructions[Store];
}

Value Lowering::load(StringRef Name) {
  if (const std::optional<unsigned> Number = findLocal(Name)) {
    Local &L = Locals[*Number];
    const Binding &Bound = binding(*Number);
    const unsigned Depth = std::min<unsigned>(Bound.Depth, Loops.size());
    noteUse(L, Depth);
    for (OpenLoop &Loop : drop_begin(Loops, Depth))
      Loop.Carried.insert(*Number);
    if (Def.isModule() && Bound.T.empty() && Loops.empty() &&
        !L.Facts.IsStoredInside)
      return loadGlobal({}, Name);

    Type T = L.Facts.IsStoredInside ? W.read(L.Shared->Value).opened()
             : Bound.T.empty()      ? Type(Kind::None).opened()
                                    : Bound.T;
    // A script's settings are there to be changed.
    T.IsOpen |= Def.isModule();
    Value V =
        loadFromHome(T, cellOf(L), [&] { return storageOf(L); }, Name, Self.Of);
    for (const Place &Cell : {L.Cell, L.Storage})
      if (Cell && !L.IsGlobal)
        appendMissing(Mentions, ArrayRef(Cell.Root));
    if (!T.isTracked() && !L.Key)
      L.Key = temporary().Root;
    V.Key = T.isTracked() ? VariableId() : L.Key;
    V.Entry = Bound.Entry;
    V.Traits = Bound.Traits;
    return V;
  }

  const DefinitionId Scope = W.Names.binderOf(Def.Parent, Name);
  if (!Scope || W.Names.Definitions[Scope].isModule())
    return loadGlobal(Scope, Name);
  const Type T = W.read(W.variable(Scope, Name).Value).opened();
  if (!T.isTracked())
    return T;
  return Def.Owner ? Value(Kind::Unknown) : Value(T, capturedCell(Name));
}

NameId Lowering::nameFor(const Node &Target, const Place &Where) {
  Name N;
  N.Where = Where;
  N.Text = text(Target);
  N.Visible = F.Text;
  N.IsFixed = !Target.contains(Syntax::Subscript);
  if (!Target.contains(Syntax::Call) && !Target.contains(Syntax::Walrus) &&
      !StringRef(N.Text).contains('\n'))
    N.Release = N.Text + " = None";
  if (!N.IsFixed)
    N.Hazard = "the container may not take None";
  return F.Names.add(std::move(N));
}

void Lowering::store(StringRef Name, Value V, const Node *Target) {
  if (Def.Models.contains(Name))
    V = asModel(V);
  const std::optional<unsigned> Number = findLocal(Name);
  const DefinitionId Scope =
      Number ? Self.Of : W.Names.binderOf(Def.Parent, Name);
  if (!Scope)
    return escape(V);
  Local *L = Number ? &Locals[*Number] : nullptr;
  SharedVariable *Shared = L ? L->Shared : &W.variable(Scope, Name);
  const bool IsGlobal = W.Names.Definitions[Scope].isModule();
  if (Shared)
    W.write(Shared->Value, V.T);
  if (L ? L->Facts.IsSeenByClass : !IsGlobal && Def.Owner)
    escape(V);

  const Type Old = L && !L->Facts.IsStoredInside ? binding(*Number).T
                                                 : W.read(Shared->Value);
  const bool MayBeHome =
      IsGlobal || (L && !L->Facts.IsParameter && !L->Facts.IsCaptured);
  Instruction *Store = nullptr;
  if (L ? !L->IsGlobal || V.T.isTracked() || Old.isTracked() : Old.isTracked())
    Store = storeAtHome(
        L          ? cellOf(*L)
        : IsGlobal ? globalCell(Shared->Cell, Scope, Name)
                   : capturedCell(Name),
        [&] {
          return L ? storageOf(*L) : globalCell(Shared->Storage, Scope, Name);
        },
        Old, V, MayBeHome ? Name : "", Scope);
  if (Store && Target && Store->Kind == Opcode::Copy)
    Store->Target = nameFor(*Target, Store->Dest);
  if (!L)
    return;

  binding(*Number) = {V.T, unsigned(Loops.size()), V.Entry, V.Traits};
  noteUse(*L, Loops.size());
  L->Ever.add(V.T);
  if (V.Key && F.Variables[V.Key].Counts)
    L->Key = V.Key;
  if (!L->Visible.Begin && Of)
    L->Visible = {F.Statements[Of].Text.end(), Suite.End};
}

void Lowering::unbind(StringRef Name) {
  const std::optional<unsigned> Number = findLocal(Name);
  if (!Number)
    return store(Name, Kind::None);
  Local &L = Locals[*Number];
  L.Ever.add(Kind::None);
  noteUse(L, std::min<unsigned>(binding(*Number).Depth, Loops.size()));
  for (const Place &Cell : {cellOf(L), L.Storage})
    if (Cell)
      emit(Opcode::End, Cell);
  binding(*Number) = {};
}

void Lowering::unpack(const Node &Targets, const Value &Whole) {
  const Value V = snapshot(Whole);
  bool IsPastStar = false;
  unsigned Position = 0;
  for (const Node &Target : Targets.children()) {
    IsPastStar |= Target.is(Syntax::Star);
    Value Item = forEachAtom(V, [&](Atom A, const Value &Narrowed) {
      // What a loader of models returns may be a model with its helpers.
      if (A.K == Kind::Layer)
        return callUnknown({Doubt::Untracked}, Arguments(Target), Narrowed);
      const bool HasPositions = A.K == Kind::Container &&
                                W.shape(A).Form == Shape::Tuple && !IsPastStar;
      return HasPositions ? getEntry(A, Narrowed, keyOf(Position))
                          : nextOf(Narrowed, Target);
    });
    if (Item.T.is(Kind::Unknown) && Def.Differentiated.contains(&Target))
      Item =
          runLayer(*this, LayerKind::Unknown, Kind::Unknown, Arguments(Target));
    if (Position < V.Entries.size())
      Item.Entry = V.Entries[Position];
    if (Position++ == 0 && V.Key && !Item.T.isTracked())
      Item.Key = V.Key;
    if (Target.is(Syntax::Star) && Target.first()) {
      const Value Rest = makeContainer(Target, Shape::List);
      putEntry(*Rest.T.begin(), Rest, {}, Item);
      assign(*Target.first(), Rest);
    } else {
      assign(Target, Item);
    }
  }
}

/// Whether \p Name is the context that a custom operator's forward() is given.
bool Lowering::isGraphNode(StringRef Name) {
  return Def.Owner && Def.Name == "forward" && !Def.Parameters.empty() &&
         Name == Def.Parameters[0].Name &&
         W.hasLibraryBase(Def.Owner, [](StringRef Base) {
           return Base == "torch.autograd.Function";
         });
}

void Lowering::assign(const Node &Target, const Value &V) {
  switch (Target.Kind) {
  case Syntax::Name:
    return store(text(Target), V, &Target);
  case Syntax::Attribute: {
    const Location Here = At;
    const Value Object = evaluate(Target[Role::Object]);
    At = Here;
    if (V.T.mayBeTensor() && isGraphNode(text(Target[Role::Object])))
      use(UseKind::Attach, V.Where);
    return storeAttribute(Object, text(Target[Role::Name]), V, &Target);
  }
  case Syntax::Subscript:
    // This is what add_module() does.
    if (const Node &Table = Target[Role::Value];
        Table.is(Syntax::Attribute) && text(Table[Role::Name]) == "_modules") {
      callMethod(
          evaluate(Table[Role::Object]), "add_module",
          Arguments(Target,
                    {evaluate(*std::next(Target.children().begin())), V}));
      return;
    }
    return storeSubscript(evaluate(Target[Role::Value]), Target, V);
  case Syntax::Tuple:
    // One name in parentheses is no tuple.
    if (Target.Size > 1 && !text(Target).contains(','))
      return assign(*Target.first(), V);
    [[fallthrough]];
  case Syntax::List:
    return unpack(Target, V);
  default:
    return Target.is(Syntax::Group) && Target.first()
               ? assign(*Target.first(), V)
               : escape(V);
  }
}

Value Lowering::closureOf(DefinitionId Id) {
  const Definition &Nested = W.Names.Definitions[Id];
  if (Nested.Free.empty())
    return Atom(Kind::Function, Id);
  const Place Closure = allocate();
  for (const auto &[Name, Scope] : Nested.Free) {
    const std::optional<unsigned> Number =
        Scope == Self.Of ? findLocal(Name) : std::nullopt;
    Slot &Captured = W.variable(Scope, Name).Value;
    W.watch(Captured);
    if (Captured.Held.isTracked() && (Number || !Def.Owner))
      emit(Opcode::Bind, Closure / Pointee / W.P.field(("#" + Name).str()),
           Number ? cellOf(Locals[*Number]) : capturedCell(Name));
  }
  return {Atom(Kind::Closure, Id), Closure};
}

} // namespace tensorlife::python
