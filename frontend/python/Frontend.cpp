//===----------------------------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Decides which functions are entered from out of sight, and gathers the facts
/// of all that those reach.
///
//===----------------------------------------------------------------------===//

#include "frontend/python/Frontend.h"
#include "frontend/python/GuardedCode.h"
#include "frontend/python/models/Library.h"
#include "frontend/python/types/World.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tensorlife::python {

namespace {

class Project {
public:
  explicit Project(ArrayRef<ParsedFile> Files);
  Program lower();

private:
  bool isUncalled(DefinitionId Id) {
    return W.function(Id).Specialisations.empty() && !W.function(Id).IsCalled;
  }
  bool isTestCode(DefinitionId Id) const {
    return isTestFile(StringRef(W.P.Files[W.Names.Definitions[Id].File].Path)
                          .drop_front(Top.size()));
  }
  const Hook *hookFor(DefinitionId Id);
  bool keepsStatistics(DefinitionId Id);
  void enter(DefinitionId Id);
  void enterUncalled(function_ref<bool(DefinitionId)> IsWanted);
  SetVector<Specialisation *> reachable();
  void exposeMembers(ArrayRef<Specialisation *> Kept);
  bool hasLostCallers(DefinitionId Id);
  void describe(Specialisation &S, bool IsEntry);
  void assemble(ArrayRef<Specialisation *> Kept);
  void lowerPart(bool OfTests);
  std::vector<StringRef> privateMembers();
  void markSharedCode(const NameSet &Tested);
  void markScripted();

  World W;
  std::vector<Specialisation *> Roots;
  DenseSet<const Specialisation *> Entries;
  DenseSet<DefinitionId> Guarded;
  StringRef Top;                     ///< The folder that holds all the files.
  std::vector<DefinitionId> Origins; ///< Of the functions assembled so far.
  unsigned OldGlobals = 0;           ///< How many globals those have.
};

/// A visitor that gives functions their final numbers.
struct Renumbering {
  void operator()(FunctionId &Old) const {
    if (Old)
      Old = New[Old.index()];
  }
  std::vector<FunctionId> New;
};

} // namespace

Project::Project(ArrayRef<ParsedFile> Files) : W(Files) {
  if (!Files.empty())
    Top = sys::path::parent_path(Files[0].Path);
  for (const ParsedFile &File : Files)
    while (!Top.empty() && !StringRef(File.Path).starts_with((Top + "/").str()))
      Top = sys::path::parent_path(Top);
}

const Hook *Project::hookFor(DefinitionId Id) {
  const Definition &D = W.Names.Definitions[Id];
  const Hook *Found = nullptr;
  if (W.takesReceiver(Id))
    W.hasLibraryBase(D.Owner, [&](StringRef Base) {
      return (Found = findHook(Base, D.Name));
    });
  return Found;
}

/// A layer that updates its buffers in training is meant for inputs that have a
/// graph, whatever its callers here give it.
bool Project::keepsStatistics(DefinitionId Id) {
  const Definition &D = W.Names.Definitions[Id];
  return D.Owner && D.Name == "forward" &&
         D.OwnAttributes.contains("training") &&
         any_of(W.Names.Classes[D.Owner].Buffers,
                [&](StringRef Name) { return D.OwnAttributes.contains(Name); });
}

void Project::enter(DefinitionId Id) {
  const Definition &D = W.Names.Definitions[Id];
  SmallVector<Type, 4> Given(D.Parameters.size(), Kind::Unknown);
  if (W.takesReceiver(Id))
    Given[0] = Atom(Kind::Instance, D.Owner, true);
  else if (D.Owner && !Given.empty() &&
           W.function(Id).Binding == FunctionInfo::ClassMethod)
    Given[0] = Atom(Kind::Class, D.Owner);
  Roots.push_back(&W.enter(Id, Given, hookFor(Id)));
}

/// Callers tend to stand below their callees. Going upwards thus enters fewer
/// functions with unknown arguments that then turn out to have a caller.
void Project::enterUncalled(function_ref<bool(DefinitionId)> IsWanted) {
  for (const DefinitionId Id : reverse(W.Names.Definitions.ids())) {
    const Definition &D = W.Names.Definitions[Id];
    if (!IsWanted(Id) || (D.IsAbstract && D.Name != "__init__"))
      continue;
    // An object's members get their types from its constructor.
    if (W.takesReceiver(Id) &&
        !std::exchange(W.classInfo(D.Owner).IsConstructed, true))
      if (const DefinitionId Constructor = W.findMethod(D.Owner, "__init__");
          Constructor && W.takesReceiver(Constructor)) {
        SmallVector<Type, 4> Given(
            W.Names.Definitions[Constructor].Parameters.size(), Kind::Unknown);
        Given[0] = Atom(Kind::Instance, D.Owner, true);
        Roots.push_back(&W.enter(Constructor, Given));
      }
    if (IsWanted(Id))
      enter(Id);
  }
}

/// A root that turns out to have a caller gives way to what that caller runs. A
/// test does not count, since it is not what the function is written for.
SetVector<Specialisation *> Project::reachable() {
  DenseSet<DefinitionId> Called, Covered;
  SetVector<Specialisation *> Kept;
  auto Keep = [&](Specialisation *Root) {
    size_t Done = Kept.size();
    if (Kept.insert(Root))
      Entries.insert(Root);
    for (; Done != Kept.size(); ++Done) {
      Covered.insert(Kept[Done]->Of);
      Kept.insert(Kept[Done]->Callees.begin(), Kept[Done]->Callees.end());
    }
  };
  for (const Specialisation &S : W.Specialisations)
    if (S.Callers && !isTestCode(S.Of))
      for (const Specialisation *Callee : S.Callees)
        if (Callee->Of != S.Of)
          Called.insert(Callee->Of);
  Entries.clear();
  for (Specialisation *Root : Roots)
    if (!Called.contains(Root->Of) || Root->Protocol ||
        keepsStatistics(Root->Of) ||
        W.Names.Definitions[Root->Of].Name == "__init__")
      Keep(Root);
  for (Specialisation *Root : Roots)
    if (!Covered.contains(Root->Of))
      Keep(Root);
  return Kept;
}

/// A class's contexts run only the methods that are lowered for it. What the
/// others of its bases and subclasses name is out of their sight.
void Project::exposeMembers(ArrayRef<Specialisation *> Kept) {
  MapVector<ClassDefinitionId, DenseSet<DefinitionId>> Lowered;
  for (const Specialisation *S : Kept)
    if (const ClassDefinitionId Class = W.receiverOf(*S))
      Lowered[Class].insert(S->Of);
  for (const auto &[Class, Methods] : Lowered) {
    SmallVector<ClassDefinitionId> Family = W.lineageOf(Class);
    const size_t Own = Family.size();
    append_range(Family, W.subclassesOf(Class));
    for (const StringRef Name : W.classInfo(Class).TensorMembers)
      for (const auto &[Position, Relative] : enumerate(Family))
        for (const auto &[Spelling, Method] : W.Names.Classes[Relative].Methods)
          if (W.Names.Definitions[Method].OwnAttributes.contains(Name) &&
              !Methods.contains(Method) && Spelling != "__init__" &&
              (Position >= Own || W.findMethod(Class, Spelling) == Method))
            W.set(W.member(Class, Name).IsExposed);
  }
}

bool Project::hasLostCallers(DefinitionId Id) {
  const Definition &D = W.Names.Definitions[Id];
  if (D.isModule())
    return false;
  // A library that gets an object may index it, iterate over it or call it.
  if (D.Owner && D.Name.starts_with("__") && D.Name.ends_with("__") &&
      D.Name != "__init__" && W.classInfo(D.Owner).IsHandedOut)
    return true;
  // `model.train()` calls no function train(), unless modules go by other
  // names.
  const bool MayBeAttribute =
      D.Owner || W.HasLooseModules || W.Names.StoredAttributes.contains(D.Name);
  return W.function(Id).IsHandedOut ||
         (MayBeAttribute &&
          (W.LooseMethods.contains(D.Name) || W.looseAttribute(D.Name).IsSet));
}

/// Much code only passes strings and containers around, which look like tensors
/// of unknown origin.
static bool mayStartFinding(const Instruction &I) {
  if (I.Kind == Opcode::Use)
    return I.isBackward() ||
           is_contained({UseKind::RequireGrad, UseKind::PerToken,
                         UseKind::MoveModel, UseKind::Attach, UseKind::Memoise,
                         UseKind::IdleGuard},
                        I.Use);
  return I.Kind == Opcode::SetMode ||
         (I.Kind == Opcode::Compute &&
          (I.Op.From > Origin::Operator || I.Op.Target == Device::Accelerator ||
           !I.Settings.empty() || I.Op.Extent >= Size::Moderate || I.Op.Loads ||
           I.Op.RequiresGrad));
}

/// Whether \p Entry calls backward(), itself or through its object's methods.
static bool trains(World &W, const Specialisation &Entry) {
  const ClassDefinitionId Class = W.receiverOf(Entry);
  SmallSetVector<const Specialisation *, 8> Methods;
  Methods.insert(&Entry);
  for (size_t Done = 0; Done != Methods.size(); ++Done) {
    if (W.Names.Definitions[Methods[Done]->Of].Trains)
      return true;
    for (const Specialisation *Callee : Methods[Done]->Callees)
      if (const ClassDefinitionId Other = W.receiverOf(*Callee);
          Other && is_contained(W.lineageOf(Other), Class))
        Methods.insert(Callee);
  }
  return false;
}

void Project::describe(Specialisation &S, bool IsEntry) {
  const Definition &D = W.Names.Definitions[S.Of];
  Function &F = S.Facts;
  F.IsConstructor = D.Owner && D.Name == "__init__";
  const bool HasFallback = any_of(
      F.Scopes, [](const Scope &S) { return S.Kind == Scope::Fallback; });
  F.IsRelevant =
      HasFallback || any_of(F.Blocks, [](const Block &B) {
        return any_of(B.Instructions, [](const Instruction &I) {
          return (I.Kind == Opcode::Compute && !I.computes(Origin::Unknown)) ||
                 I.Kind == Opcode::Mutate || I.Kind == Opcode::SetMode ||
                 I.Kind == Opcode::Closure || I.isBackward() ||
                 I.makesWeights() || I.isUse(UseKind::Optimize) ||
                 I.isUse(UseKind::Memoise);
        });
      });
  F.MayWaste = HasFallback || any_of(F.Blocks, [](const Block &B) {
                 return any_of(B.Instructions, mayStartFinding);
               });
  // Callers that are not followed have autograd on, if no guard is around them.
  F.IsBoundToPython = (IsEntry || D.Evaluates) && !F.IsConstructor &&
                      !D.isModule() && !isTestCode(S.Of) && !D.IsGenerator &&
                      !Guarded.contains(S.Of);
  if (!IsEntry)
    return;
  const bool IsNested = D.Parent && !W.Names.Definitions[D.Parent].isModule();
  F.HasLostCallers = !S.Protocol && (hasLostCallers(S.Of) || isTestCode(S.Of) ||
                                     mayOverrideLibrary(W, S.Of) || IsNested ||
                                     D.IsGenerator || D.Name.starts_with("_") ||
                                     W.function(S.Of).IsCalled);
  F.IsBoundToPython |=
      !isTestCode(S.Of) &&
      (trains(W, S) || (D.Name == "forward" && D.Owner && W.isModule(D.Owner)));
  F.HasHiddenCallers = S.Protocol;
  F.IsTest = isTestCode(S.Of) && D.Name.starts_with("test");
  F.IsLambda = false;
}

/// A top level that only starts a global off as None has no use for it.
static SmallSetVector<GlobalId, 4> globalsUsedBy(const Function &F) {
  SmallSetVector<GlobalId, 4> Used;
  auto Note = [&](const Place &Named) {
    if (Named && F.Variables[Named.Root].Shared)
      Used.insert(F.Variables[Named.Root].Shared);
  };
  for (const Block &B : F.Blocks)
    for (const Instruction &I : B.Instructions) {
      if (!F.IsMain || I.Kind != Opcode::Clear)
        Note(I.Dest);
      Note(I.Subject);
      for_each(concat<const Place>(I.Args, I.Settings), Note);
    }
  return Used;
}

void Project::assemble(ArrayRef<Specialisation *> Kept) {
  Program &P = W.P;
  Renumbering Numbers{std::vector<FunctionId>(W.Specialisations.size())};
  // One text serves all of a function's specialisations.
  DenseMap<DefinitionId, BitVector> NonTensors;
  DenseSet<ClassDefinitionId> Entered;
  DenseSet<DefinitionId> Framed;
  for (const auto &[Position, S] : enumerate(Kept)) {
    Numbers.New[S->Number] = FunctionId(P.Functions.size() + Position);
    NonTensors[S->Of] |= S->NonTensors;
    if (Entries.contains(S) && W.Names.Definitions[S->Of].Name != "__init__")
      Entered.insert(W.receiverOf(*S));
    if (S->Protocol)
      Framed.insert(S->Of);
  }

  DenseSet<std::pair<ClassDefinitionId, StringRef>> Offered;
  for (Specialisation *S : Kept) {
    const bool IsEntry = Entries.contains(S);
    describe(*S, IsEntry);
    Function &F = S->Facts;
    const ClassDefinitionId Receiver = W.receiverOf(*S);
    F.Owner = Receiver ? ClassId(Receiver.index()) : ClassId();
    // If unknown code calls one method of a class, it may call each.
    const StringRef Name = W.Names.Definitions[S->Of].Name;
    const bool IsOffered = Receiver && Entered.contains(Receiver) &&
                           W.findMethod(Receiver, Name) == S->Of &&
                           !Framed.contains(S->Of) &&
                           (F.IsConstructor || !Name.starts_with("_")) &&
                           Offered.insert({Receiver, Name}).second;
    F.IsNoEntry = !IsEntry && !IsOffered;
    for (const auto &[Read, Expression] : S->Expressions)
      F.Sites[Read].IsTensor &= !NonTensors[S->Of].test(Expression);
    for (Block &B : F.Blocks)
      for (Instruction &I : B.Instructions)
        Numbers(I.Callee);
    const FunctionId Id = P.Functions.add(std::move(F));
    Origins.push_back(S->Of);
    for (const GlobalId Shared : globalsUsedBy(P.Functions[Id]))
      if (Shared.index() >= OldGlobals || isTestCode(S->Of))
        P.Globals[Shared].Users.push_back(Id);
  }
  for (Global &G : drop_begin(P.Globals, OldGlobals))
    Numbers(G.Initialiser);
  OldGlobals = P.Globals.size();
}

void Project::lowerPart(bool OfTests) {
  auto IsOwn = [&](DefinitionId Id) { return isTestCode(Id) == OfTests; };
  for (const DefinitionId Module : make_filter_range(W.Names.Modules, IsOwn))
    Roots.push_back(&W.enter(Module, {}));
  W.settle();

  // A function that something names may yet get a caller.
  auto IsNamed = [&](DefinitionId Id) {
    const Definition &D = W.Names.Definitions[Id];
    return W.Names.Mentioned.contains(D.Name) || D.Name.starts_with("__") ||
           D.Name == "forward" || !W.Names.Definitions[D.Parent].isModule();
  };
  enterUncalled([&](DefinitionId Id) {
    return isUncalled(Id) && IsOwn(Id) && !IsNamed(Id);
  });
  W.giveUpWaiting();
  for (const DefinitionId Id : W.Names.Definitions.ids())
    if (IsOwn(Id) && (hookFor(Id) || keepsStatistics(Id)))
      enter(Id);
  enterUncalled([&](DefinitionId Id) { return isUncalled(Id) && IsOwn(Id); });
  W.giveUpWaiting();

  // A caller of an earlier pass may have gone.
  DenseSet<DefinitionId> Covered;
  for (const Specialisation *S : reachable())
    Covered.insert(S->Of);
  for (const DefinitionId Id : W.Names.Definitions.ids())
    if (!Covered.contains(Id) && !W.Names.Definitions[Id].IsAbstract &&
        IsOwn(Id))
      enter(Id);
  W.giveUpWaiting();
  exposeMembers(reachable().getArrayRef());
  W.giveUpWaiting();
  Guarded = findGuardedCode(W);
  assemble(reachable().getArrayRef());
  Roots.clear();
  W.forgetCalls();
}

/// The tensor members that no code so far reads from an unknown object.
std::vector<StringRef> Project::privateMembers() {
  std::vector<StringRef> Names;
  for (const ClassDefinitionId Class : W.Names.Classes.ids())
    copy_if(W.classInfo(Class).TensorMembers, std::back_inserter(Names),
            [&](StringRef Name) { return !W.looseAttribute(Name).IsSet; });
  return Names;
}

static bool exposesVariables(World &W, DefinitionId Id) {
  const Definition &D = W.Names.Definitions[Id];
  return D.isModule() && (W.HasLooseModules || W.function(Id).IsReflected ||
                          D.Bound.count("__all__"));
}

/// Tests read the members in \p Tested, which the project's facts do not show.
void Project::markSharedCode(const NameSet &Tested) {
  for (auto [F, Origin] : zip_equal(W.P.Functions, Origins)) {
    if (!F.Caveat.empty() || F.IsConstructor)
      continue;
    if (exposesVariables(W, Origin))
      F.Caveat = "other code may reach the module's variables by their names";
    else if (hasLostCallers(Origin) && !F.HasLostCallers && !F.HasHiddenCallers)
      F.Caveat = "code that is not followed may call the function too";
    else if (any_of(W.Names.Definitions[Origin].OwnAttributes,
                    [&](StringRef Name) { return Tested.contains(Name); }))
      F.Caveat = "a test may read a member that the function uses";
  }
}

/// TorchScript compiles all that a function calls, and its variables keep their
/// types.
void Project::markScripted() {
  SetVector<FunctionId> Scripted;
  for (const auto &[Id, Origin] : zip_equal(W.P.Functions.ids(), Origins))
    if (W.function(Origin).IsScripted ||
        (W.ScriptsUnknownModel && W.P.Functions[Id].Spelling == "forward"))
      Scripted.insert(Id);
  for (size_t Done = 0; Done != Scripted.size(); ++Done) {
    Function &F = W.P.Functions[Scripted[Done]];
    F.Caveat = "TorchScript may compile the function";
    for (const Block &B : F.Blocks)
      for (const Instruction &I : B.Instructions)
        if (I.Callee)
          Scripted.insert(I.Callee);
  }
}

Program Project::lower() {
  // The many models of tests would crowd out what the project's own code gives
  // its functions. So tests come last, and get copies of all that they call.
  lowerPart(/*OfTests=*/false);
  const std::vector<StringRef> Private = privateMembers();
  lowerPart(/*OfTests=*/true);
  NameSet Tested;
  for (const StringRef Name : Private)
    if (W.looseAttribute(Name).IsSet)
      Tested.insert(Name);
  markSharedCode(Tested);
  markScripted();

  for (const ClassDefinitionId Id : W.Names.Classes.ids()) {
    const ClassDefinition &Written = W.Names.Classes[Id];
    Class C;
    C.Link.Defined = {W.Names.Definitions[Written.Parent].File,
                      (*Written.Whole)[Role::Name].Begin};
    C.IsModule = W.isModule(Id);
    W.P.Classes.add(std::move(C));
  }
  return std::move(W.P);
}

Program lower(ArrayRef<ParsedFile> Files) { return Project(Files).lower(); }

} // namespace tensorlife::python
